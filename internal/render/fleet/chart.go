package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	Build string
	// BuildIsDigest makes it the start of a fetched chart's digest instead, in plans.
	BuildIsDigest bool
	SkipCRDs      bool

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

// isEditable reports whether the chart is in the working tree.
func (c Chart) isEditable() bool { return c.Remote == nil && c.Folder.Commit == "" }

// settings is a digest of all but the chart's own files.
func (c Chart) settings() Digest {
	var remote []string
	if r := c.Remote; r != nil {
		remote = []string{r.Repository, r.Name, r.Version, r.Tag, r.Digest, fmt.Sprint(r.Filter)}
	}
	patches := JSONText(c.Patches)
	c.Folder, c.Remote, c.Patches = Place{}, nil, nil
	return DigestOf(c, remote, patches)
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
	// MayVary is set if a chart may render otherwise the next time.
	MayVary bool
}

// Render installs an app's charts. One that does not render makes it fail, or is a gap if it lacks what cannot be known.
func (c *Checkout) Render(ctx context.Context, app App) (Rendered, error) {
	return c.render(ctx, app, source.Cluster{Revision: 1})
}

// RenderAgain is Render at a later time and with other random values, for an app that has Combine.
func (c *Checkout) RenderAgain(ctx context.Context, app App) (Rendered, error) {
	return c.render(ctx, app, source.Cluster{Revision: 2, AsInstall: true})
}

func (c *Checkout) render(ctx context.Context, app App, cluster source.Cluster) (Rendered, error) {
	rendered, ofCharts := Rendered{App: app}, [][]manifest.Object(nil)
	for _, chart := range app.Charts {
		output, gaps, err := c.renderChart(ctx, app, chart, cluster)
		if err != nil {
			rendered.App, err = c.failed(app, chart, err)
			return rendered, err
		}
		rendered.Installed, rendered.Resolved = output, append(rendered.Resolved, output.Resolved...)
		rendered.Objects, rendered.Gaps = slices.Concat(rendered.Objects, output.Objects), slices.Concat(rendered.Gaps, gaps)
		rendered.Warnings = slices.Concat(rendered.Warnings, app.Naming(output.Warnings))
		rendered.MayVary, ofCharts = rendered.MayVary || output.TellsUpgrade, append(ofCharts, output.Objects)
	}
	if app.Combine != nil && ofCharts != nil {
		objects, gaps := app.Combine(ofCharts)
		rendered.Objects, rendered.Gaps = objects, slices.Concat(rendered.Gaps, gaps)
	}
	return rendered, nil
}

// Upgrade renders a Release's chart over what a cluster has.
func (c *Checkout) Upgrade(ctx context.Context, app App, cluster source.Cluster) (source.Output, error) {
	output, _, err := c.renderChart(ctx, app, app.Charts[0], cluster)
	return output, err
}

// Has reports whether a chart is in the repository, or can be fetched.
func (c *Checkout) Has(ctx context.Context, chart Chart) bool {
	_, _, _, err := c.locate(ctx, chart)
	return err == nil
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
	lacksValues := len(unknownsIn(chart.Values)) > 0 || slices.ContainsFunc(app.Gaps, func(gap Gap) bool { return !gap.IsQuiet() })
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
	if !chart.isEditable() {
		output.Warnings = nil
	}
	output.Objects, err = chart.finish(ctx, output.Objects, app.Owner.Source)
	return output, gaps, err
}

func (c *Checkout) locate(ctx context.Context, chart Chart) (*source.Tree, helm.Release, []chartfetch.Resolution, error) {
	release := helm.Release{Defaults: chart.defaults(), Target: schema.Target{
		Name: c.target.Name, Helm: chart.Folder.name, Release: chart.Release, Namespace: chart.Namespace,
		KubeVersion: cmp.Or(chart.KubeVersion, c.target.KubeVersion), APIVersions: slices.Concat(chart.APIVersions, c.target.APIVersions),
	}}
	release.Version = withBuild(chart.Build)
	if chart.Remote == nil {
		return chart.Folder.tree, release, nil, nil
	}
	fetched, err := c.fetch(ctx, chart)
	release.Archive, release.Target.Helm = fetched.Archive, chart.name()+":"+cmp.Or(fetched.Version, fetched.Digest)
	const digits = 12
	if _, sum, _ := strings.Cut(fetched.Digest, ":"); chart.BuildIsDigest && c.Tree().Modelled && len(sum) >= digits {
		release.Version = withBuild(sum[:digits])
	}
	return c.Tree(), release, fetched.Resolved, err
}

// withBuild gives a version other build metadata. It is nil for none.
func withBuild(build string) func(stated string) string {
	if build == "" {
		return nil
	}
	return func(stated string) string {
		version, _, _ := strings.Cut(stated, "+")
		return version + "+" + build
	}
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
	faults = slices.Clone(faults)
	for i, fault := range faults {
		if fault.File != "" && fault.Code != fetchFailed && !c.isEditable() {
			faults[i].Position, faults[i].Problem = diag.Position{}, fault.File+": "+fault.Problem
		}
		if fault.Code == "template" {
			faults[i].Remedy = "mend the values, or the template"
		}
	}
	return faults
}
