package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Chart is a chart with all that a deployer gives it. One of Folder and Remote is set.
type Chart struct {
	// Folder may also be an archive.
	Folder Place
	Remote *chartfetch.Request

	// Release and Namespace are as for `helm template`. An object that needs a namespace and has none gets this one.
	Release, Namespace string
	// KubeVersion and APIVersions go before and beside the target's.
	KubeVersion string
	APIVersions []string

	// Values may hold ${NAME} for what is not known. Secrets is the part of them that comes from Secrets.
	Values, Secrets map[string]any
	// Defaults takes the place of values.yaml. So do the files of the chart that DefaultsFrom names, merged in order.
	Defaults             map[string]any
	DefaultsFrom         []string
	SkipsMissingDefaults bool
	// Build, if set, is the build metadata of the chart's version.
	Build    string
	SkipCRDs bool

	// Patches are applied one by one to what Helm prints, but not to crds/, and to hooks unless SparesHooks.
	// Then come Labels and Annotations.
	Patches             []types.Kustomization
	Labels, Annotations map[string]any
	SparesHooks         bool

	// Unfollowed holds kinds, as KIND.GROUP, that would lead to further apps. One among the chart's objects is a gap.
	Unfollowed []string
}

// name is what messages call the chart.
func (c Chart) name() string {
	if c.Remote == nil {
		return c.Folder.Shown
	}
	return strings.TrimSuffix(strings.TrimSuffix(WithoutCredentials(c.Remote.Repository), "/")+"/"+c.Remote.Name, "/")
}

// settings is a digest of all but the chart's own files.
func (c Chart) settings() Digest {
	var remote []string
	if r := c.Remote; r != nil {
		remote = []string{r.Repository, r.Name, r.Version, r.Tag, r.Digest, fmt.Sprint(r.Filter)}
	}
	patches := jsonText(c.Patches)
	c.Folder, c.Remote, c.Patches = Place{}, nil, nil
	return DigestOf(c, remote, patches)
}

// chartFiles is what is known of a chart in the repository before it is rendered.
type chartFiles struct {
	read    Digests
	version string
	// floats is set if it has a dependency whose version the target's record decides.
	floats bool
}

func (c *Checkout) filesOf(chart Place) (chartFiles, error) {
	once, _ := c.chartSums.LoadOrStore(chart, sync.OnceValues(func() (chartFiles, error) { return readChartFiles(chart) }))
	return once.(func() (chartFiles, error))()
}

func readChartFiles(chart Place) (chartFiles, error) {
	found := chartFiles{read: Digests{}}
	if data, err := chart.tree.ReadFile(chart.name); err == nil {
		found.read[chart.Shown] = sha256.Sum256(data)
		return found, nil
	}
	for _, folder := range helm.ChartFolders(chart.tree, chart.name) {
		files, err := helm.ReadChart(chart.tree, folder)
		if err := new(diag.List).Collect(err); err != nil && folder == chart.name {
			return found, err // the render reports bad input, and a dependency that is gone
		}
		for _, file := range files {
			found.read[chart.shown(path.Join(folder, file.Name))] = sha256.Sum256(file.Data)
			if file.Name != "Chart.yaml" && file.Name != "requirements.yaml" {
				continue
			}
			documents, _ := manifest.ParseDocuments("", file.Data)
			for _, document := range documents {
				if folder == chart.name && found.version == "" {
					found.version = fmt.Sprint(manifest.Get(document.Tree, "version"))
				}
				found.floats = found.floats || slices.ContainsFunc(manifest.List(document.Tree, "dependencies"), func(dependency any) bool {
					return !chartfetch.IsExact(manifest.Text(dependency, "version"))
				})
			}
		}
	}
	return found, nil
}

// shown gives a name in the place's tree as it is from the config's folder.
func (p Place) shown(name string) string {
	return path.Join(strings.TrimSuffix(p.Shown, p.name), name)
}

// Examined is an app with what it takes to tell whether it has changed.
type Examined struct {
	App
	// Digest covers all that decides its objects.
	Digest Digest
	// ChartDigest covers the files of its charts in the repository, and ChartVersion is what the first of those states.
	ChartDigest  Digest
	ChartVersion string
}

// Examine renders nothing, and fetches a chart only if its version is not fixed. It adds the charts' files to Read.
func (c *Checkout) Examine(ctx context.Context, app App) (Examined, error) {
	var parts, contents []any
	version := ""
	for _, chart := range app.Charts {
		parts = append(parts, chart.settings(), c.target.KubeVersion, c.target.APIVersions)
		if r := chart.Remote; r != nil && (r.Digest != "" || chartfetch.IsExact(cmp.Or(r.Version, r.Tag))) {
			continue
		} else if r != nil {
			fetched, err := c.fetch(ctx, chart)
			if err != nil {
				app, err = app.Fail(err)
				return Examined{App: app}, err
			}
			parts = append(parts, fetched.Version, fetched.Digest)
			continue
		}
		files, err := c.filesOf(chart.Folder)
		if err != nil {
			return Examined{}, err
		}
		if charts := c.Tree().Charts; files.floats && charts != nil {
			parts = append(parts, *charts)
		}
		read := Digests{}
		maps.Copy(read, app.Read)
		if chart.Folder.Commit == "" {
			maps.Copy(read, files.read)
		}
		app.Read, contents, version = read, append(contents, files.read, chart.Defaults), cmp.Or(version, files.version)
	}
	return Examined{App: app, Digest: DigestOf(parts, contents, app.Gaps, app.Read), ChartDigest: DigestOf(contents), ChartVersion: version}, nil
}

// fetchFailed is the code of the one fault that is not bad input.
const fetchFailed = "fetch"

func (c *Checkout) fetch(ctx context.Context, chart Chart) (chartfetch.Chart, error) {
	fetched, err := c.Tree().Charts.Get(ctx, *chart.Remote)
	return fetched, asFault(err)
}

// asFault keeps a failed fetch to the app that it is for.
func asFault(err error) error {
	if failed, ok := errors.AsType[*chartfetch.Error](err); ok {
		return diag.New(failed.At, fetchFailed, failed.Problem, failed.Remedy)
	}
	return err
}

// FailedToFetch reports whether one of the faults is a fetch that failed.
func FailedToFetch(faults diag.List) bool {
	return slices.ContainsFunc(faults, func(fault diag.Diagnostic) bool { return fault.Code == fetchFailed })
}

// Err returns the faults of some apps as one error, which is bad input unless a fetch has failed.
func Err(faults diag.List) error {
	if FailedToFetch(faults) {
		return errors.New(faults.Sorted().Error())
	}
	return faults.Err()
}

// Rendered is an app with the objects of its charts among its Objects.
type Rendered struct {
	App
	// Installed is the render of its last chart, which for a Release is the only one.
	Installed source.Output
	Resolved  []chartfetch.Resolution
}

// Render installs an app's charts. One that does not render makes it fail, or is a gap if it lacks what cannot be known.
func (c *Checkout) Render(ctx context.Context, app App) (Rendered, error) {
	rendered := Rendered{App: app}
	for _, chart := range app.Charts {
		output, gaps, err := c.renderChart(ctx, app, chart, source.Cluster{Revision: 1})
		if err != nil {
			rendered.App, err = c.failed(app, chart, err)
			return rendered, err
		}
		rendered.Installed, rendered.Resolved = output, append(rendered.Resolved, output.Resolved...)
		rendered.Objects, rendered.Gaps = slices.Concat(rendered.Objects, output.Objects), slices.Concat(rendered.Gaps, gaps)
		rendered.Warnings = slices.Concat(rendered.Warnings, app.Naming(output.Warnings))
	}
	return rendered, nil
}

// Upgrade renders a Release's chart over what a cluster has.
func (c *Checkout) Upgrade(ctx context.Context, app App, cluster source.Cluster) (source.Output, error) {
	output, _, err := c.renderChart(ctx, app, app.Charts[0], cluster)
	return output, err
}

// Mentions reports whether a file of a chart has all the words of one of the lists. A chart that cannot be had has none.
func (c *Checkout) Mentions(ctx context.Context, chart Chart, lists [][]string) bool {
	if len(lists) == 0 {
		return false
	}
	tree, release, _, err := c.locate(ctx, chart)
	return err == nil && c.charts.AnyFile(ctx, tree, release, func(data []byte) bool {
		return slices.ContainsFunc(lists, func(words []string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(data, []byte(word)) })
		})
	})
}

func (c *Checkout) failed(app App, chart Chart, cause error) (App, error) {
	var faults diag.List
	if err := faults.Collect(cause); err != nil {
		return app, err
	}
	lacksValues := len(unknownsIn(chart.Values)) > 0 || slices.ContainsFunc(app.Gaps, func(gap Gap) bool { return !gap.Quiet })
	switch fault := faults[0]; {
	case fault.Code == "missing-dependency" && c.Tree().Charts == nil && !strings.Contains(fault.Remedy, "file://"):
		return app.Unfollowed(fault.Problem, SwitchOnFetch), nil
	case lacksValues && (fault.Code == "template" || strings.HasPrefix(fault.Code, "values")):
		return app.Unfollowed("its chart does not render without the values that are not known: "+fault.Problem, "none is needed if the cluster has them"), nil
	}
	return app.Fail(faults)
}

// SwitchOnFetch is the Fix of a gap that fetching would close.
const SwitchOnFetch = "add `fetch: true` to the config"

// renderChart gives the final objects, and a gap for each unknown value that does more than to be printed.
func (c *Checkout) renderChart(ctx context.Context, app App, chart Chart, cluster source.Cluster) (source.Output, []Gap, error) {
	tree, release, resolved, err := c.locate(ctx, chart)
	if err != nil {
		return source.Output{}, nil, err
	}
	with := func(values map[string]any) (source.Output, error) {
		release.Values = manifest.Map(manifest.Clone(values)) // Helm writes to them
		return c.charts.RenderRelease(ctx, tree, release, cluster)
	}
	output, gaps, err := withUnknowns(chart.Values, with)
	if err != nil {
		return output, nil, chart.explain(asFault(err))
	}
	if chart.Secrets != nil && tree.StandIn {
		output.Objects = hideSecrets(output.Objects, chart, app.Name, with)
	}
	for _, object := range output.Objects {
		if id := object.ID(); slices.Contains(chart.Unfollowed, id.Kind+"."+id.Group) {
			gaps = append(gaps, Gap{Why: "its chart makes " + id.String() + ", and what that applies is not followed", Fix: "none is needed"})
		}
	}
	output.Resolved = slices.Concat(output.Resolved, resolved)
	output.Warnings = chart.placed(output.Warnings)
	output.Objects, err = chart.finish(ctx, output.Objects, app.Owner.Source)
	return output, gaps, err
}

func (c *Checkout) locate(ctx context.Context, chart Chart) (*source.Tree, helm.Release, []chartfetch.Resolution, error) {
	release := helm.Release{Defaults: chart.defaults(), Target: schema.Target{
		Name: c.target.Name, Helm: chart.Folder.name, Release: chart.Release, Namespace: chart.Namespace,
		KubeVersion: cmp.Or(chart.KubeVersion, c.target.KubeVersion), APIVersions: slices.Concat(chart.APIVersions, c.target.APIVersions),
	}}
	if chart.Build != "" {
		release.Version = func(stated string) string {
			version, _, _ := strings.Cut(stated, "+")
			return version + "+" + chart.Build
		}
	}
	if chart.Remote == nil {
		return chart.Folder.tree, release, nil, nil
	}
	fetched, err := c.fetch(ctx, chart)
	release.Archive, release.Target.Helm = fetched.Archive, chart.name()+":"+cmp.Or(fetched.Version, fetched.Digest)
	return c.Tree(), release, fetched.Resolved, err
}

func (c Chart) defaults() func(func(string) []byte) (map[string]any, error) {
	if c.Defaults == nil && c.DefaultsFrom == nil {
		return nil
	}
	return func(chartFile func(string) []byte) (map[string]any, error) {
		merged := manifest.Map(manifest.Clone(c.Defaults))
		for _, name := range c.DefaultsFrom {
			data := chartFile(Within(".", name))
			if data == nil && !c.SkipsMissingDefaults {
				return nil, diag.New(diag.Position{}, "missing-file", "the chart has no values file "+name, "mend the path, which starts in the chart")
			}
			values, err := ParseValues(name, data)
			if err != nil {
				return nil, err
			}
			merged = MergeValues(merged, values)
		}
		return merged, nil
	}
}

// explain words a chart's faults for a release. The renderer has taken the values out of them.
func (c Chart) explain(cause error) error {
	var faults diag.List
	if err := faults.Collect(cause); err != nil {
		return err
	}
	faults = c.placed(faults)
	for i, fault := range faults {
		if fault.Code == "template" {
			faults[i].Remedy = "mend the values, or the template"
		}
	}
	return faults
}

// placed leaves a place only to the diagnostics that are about a file of the working tree.
func (c Chart) placed(problems diag.List) diag.List {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		if problem.File != "" && (c.Remote != nil || c.Folder.Commit != "") {
			problems[i].Position, problems[i].Problem = diag.Position{}, problem.File+": "+problem.Problem
		}
	}
	return problems
}
