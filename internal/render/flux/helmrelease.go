package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// commitStandIn takes the place of the commit in a chart's version, or every commit would change the goldens.
const commitStandIn = "000000000000"

// ReleaseOf returns how a HelmRelease names its release, and treats it. It leaves out what the chart decides.
func ReleaseOf(object manifest.Object) fleet.Release {
	spec, id := manifest.Get(object.Tree, "spec"), object.ID()
	target := manifest.Text(spec, "targetNamespace")
	name := cmp.Or(manifest.Text(spec, "releaseName"), strings.TrimPrefix(target+"-"+id.Name, "-"))
	const longest, kept = 53, 40
	if len(name) > longest {
		name = fmt.Sprintf("%s-%x", name[:kept], sha256.Sum256([]byte(name)))[:longest]
	}
	crds := manifest.Text(spec, "upgrade", "crds")
	return fleet.Release{
		Name: name, Namespace: cmp.Or(target, namespaceOf(object)), StorageNamespace: cmp.Or(manifest.Text(spec, "storageNamespace"), namespaceOf(object)),
		RenamesInPlace: manifest.Text(spec, "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate",
		CreatesCRDs:    strings.HasPrefix(crds, "Create"), ReplacesCRDs: crds == "CreateReplace",
		TakesOwnership: manifest.Get(spec, "upgrade", "disableTakeOwnership") != true,
	}
}

func (w *walk) helmRelease(ctx context.Context, app fleet.App) (fleet.App, error) {
	app.Release, app.Read = new(ReleaseOf(app.Owner)), fleet.Digests{}
	values, err := ValuesOf(app.Owner, func(kind, name string) (manifest.Object, bool) {
		return w.lookUp(reference{app.OwnerCluster, kind, namespaceOf(app.Owner), name})
	})
	known, encrypted := fleet.WithoutCiphertexts(values.All)
	if app.Inputs, app.Gaps = values.From, slices.Concat(values.Gaps, encrypted); err != nil {
		return app.Fail(err)
	}
	found, err := w.chart(ctx, app, app.Read)
	if err != nil {
		return app.Fail(err)
	}
	app.Inputs, app.Release.ChartName, app.Release.WaitsForVersion = slices.Concat(found.objects, app.Inputs), found.name, found.waitsForVersion
	if found.why != "" || found.fault != nil {
		return found.stop(app)
	}
	app.Gaps = append(app.Gaps, found.gaps...)
	chart := found.chart
	chart.Release, chart.Namespace, chart.Values, chart.Secrets = app.Release.Name, app.Release.Namespace, known, values.Secrets
	if chart, err = WithOptions(chart, app.Owner); err != nil {
		return app.Fail(err)
	}
	if app.Charts = []fleet.Chart{chart}; strings.Contains(fleet.JSONText([]any{chart.Release, chart.Remote}), "${") {
		return app.Unfollowed("its release or its chart is named by a variable that is not known", "none is needed; set it in git to have it followed"), nil
	}
	return app, nil
}

// WithOptions returns a chart with what a HelmRelease has done to its objects.
func WithOptions(chart fleet.Chart, release manifest.Object) (fleet.Chart, error) {
	spec := manifest.Map(release.Tree, "spec")
	chart.SkipCRDs = !ReleaseOf(release).CreatesCRDs && (manifest.Text(spec, "install", "crds") == "Skip" || manifest.Get(spec, "install", "skipCRDs") == true)
	chart.Labels, chart.Annotations = manifest.Map(spec, "commonMetadata", "labels"), manifest.Map(spec, "commonMetadata", "annotations")
	chart.SparesHooks, chart.Unfollowed = spec["postRenderStrategy"] == "nohooks", []string{"Kustomization." + kustomizeGroup, "HelmRelease." + helmGroup}
	for _, renderer := range manifest.List(spec, "postRenderers") {
		patches, err := editsOf(manifest.Map(renderer, "kustomize"))
		if err != nil {
			return chart, err
		}
		chart.Patches = append(chart.Patches, patches.writtenInto(types.Kustomization{}))
	}
	return chart, nil
}

// foundChart is where a HelmRelease's chart is, or why it cannot be had.
type foundChart struct {
	origin
	chart           fleet.Chart
	name            string
	waitsForVersion string
}

func (w *walk) chart(ctx context.Context, app fleet.App, read fleet.Digests) (foundChart, error) {
	spec := manifest.Map(app.Owner.Tree, "spec")
	if template := manifest.Map(spec, "chart", "spec"); template != nil {
		return w.chartFromSpec(ctx, app.OwnerCluster, app.Owner, template, read)
	} else if spec["chartRef"] == nil {
		return foundChart{}, diag.New(diag.Position{}, "missing-key", "it names no chart", "add chart or chartRef")
	}
	wanted := sourceOf(app, spec["chartRef"])
	object, defined := w.lookUp(wanted)
	switch {
	case defined && wanted.kind == "HelmChart":
		found, err := w.chartFromSpec(ctx, wanted.cluster, object, manifest.Map(object.Tree, "spec"), read)
		found.objects = append([]manifest.Object{object}, found.objects...)
		return found, err
	case defined && wanted.kind == "OCIRepository":
		found, err := chartInRegistry(object)
		found.chart.BuildIsDigest = w.appendsDigests()
		return found, err
	case wanted.kind != "ExternalArtifact":
		return notDefined(wanted), nil
	}
	source, err := w.source(ctx, wanted, nil)
	if err != nil || source.files == nil {
		return foundChart{origin: source}, err
	}
	folder := "."
	if entries := source.files.List("."); len(entries) == 1 {
		folder = entries[0].Name // as in a chart's archive
	}
	return chartInFiles(source, folder, nil, read)
}

// appendsDigests holds unless an object switches that off for helm-controller: its Deployment, a FluxInstance, or values for one.
func (w *walk) appendsDigests() bool {
	if w.tracksDigests == nil {
		w.tracksDigests = new(!slices.ContainsFunc(w.apps, func(app fleet.App) bool {
			return slices.ContainsFunc(app.Objects, func(object manifest.Object) bool {
				return fleet.HasText(object.Tree, "DisableChartDigestTracking=true")
			})
		}))
	}
	return *w.tracksDigests
}

func notDefined(source reference) foundChart {
	return foundChart{origin: origin{why: "its source " + source.String() + " is not in this repository", fix: "none is needed if the cluster has it"}}
}

func chartInRegistry(repository manifest.Object) (foundChart, error) {
	spec := manifest.Get(repository.Tree, "spec")
	request := chartfetch.Request{
		Repository: manifest.Text(spec, "url"), At: repository.Source,
		Digest: manifest.Text(spec, "ref", "digest"), Version: manifest.Text(spec, "ref", "semver"), Tag: cmp.Or(manifest.Text(spec, "ref", "tag"), "latest"),
	}
	if filter := manifest.Text(spec, "ref", "semverFilter"); filter != "" {
		var err error
		if request.Filter, err = regexp.Compile(filter); err != nil {
			return foundChart{}, diag.New(repository.Source, "value", "semverFilter is no regular expression", "mend it")
		}
	}
	return foundChart{origin: origin{objects: []manifest.Object{repository}}, chart: fleet.Chart{Remote: &request}, name: path.Base(request.Repository)}, nil
}

// chartFromSpec reads the spec of a HelmChart, or a HelmRelease's template for one.
func (w *walk) chartFromSpec(ctx context.Context, cluster string, holder manifest.Object, spec map[string]any, read fleet.Digests) (foundChart, error) {
	wanted, name := referenceFrom(cluster, holder, spec["sourceRef"]), manifest.Text(spec, "chart")
	if wanted.kind != "HelmRepository" {
		source, err := w.source(ctx, wanted, nil)
		if err != nil || source.files == nil {
			return foundChart{origin: source}, err
		}
		return chartInFiles(source, fleet.Within(".", name), spec, read)
	}
	repository, defined := w.lookUp(wanted)
	if !defined {
		found := notDefined(wanted)
		found.name = name
		return found, nil
	}
	request := chartfetch.Request{Repository: manifest.Text(repository.Tree, "spec", "url"), Name: name, Version: "*", At: holder.Source}
	if version := spec["version"]; version != nil && version != "" {
		request.Version = fmt.Sprint(version)
	}
	chart := fleet.Chart{Remote: &request, DefaultsFrom: ValuesFiles(spec), SkipsMissingDefaults: spec["ignoreMissingValuesFiles"] == true}
	return foundChart{origin: origin{objects: []manifest.Object{repository}}, chart: chart, name: path.Base(name)}, nil
}

// ValuesFiles lists those of a HelmChart's spec.
func ValuesFiles(spec map[string]any) (names []string) {
	for _, name := range append([]any{spec["valuesFile"]}, manifest.List(spec, "valuesFiles")...) {
		if manifest.Text(name) != "" {
			names = append(names, manifest.Text(name))
		}
	}
	return names
}

// chartInFiles takes a chart's folder or archive from a source. Its values files start from the source's top.
func chartInFiles(source origin, name string, spec map[string]any, read fleet.Digests) (foundChart, error) {
	files := source.files
	found := foundChart{origin: source, chart: fleet.Chart{Folder: files.Place(name)}}
	if files.Kind(name) != fleet.File {
		documents, err := fleet.ReadObjects(files, path.Join(name, "Chart.yaml"), read)
		if errors.Is(err, fs.ErrNotExist) {
			return found, diag.New(diag.Position{}, "missing-file", "its source has no chart at "+name, "mend the path, which starts from the top of the source")
		} else if err != nil {
			return found, err
		}
		if len(documents) > 0 {
			found.name = manifest.Text(documents[0].Tree, "name")
		}
	}
	if made, ok := files.(*artifact); ok && !made.isPlainCopy(name) {
		found.why, found.fix = "its chart is put together from several places", "none is needed"
	}
	if repository, ok := files.(*unignored); ok {
		found.gaps = slices.Concat(found.gaps, repository.gapsInChart(name))
	}
	if spec["reconcileStrategy"] == "Revision" {
		found.chart.Build = commitStandIn
	} else if spec != nil {
		found.waitsForVersion = fleet.JSONText(spec) // the chart is packaged anew when its spec changes
	}
	for _, written := range ValuesFiles(spec) {
		file := fleet.Within(".", written)
		data, err := read.ReadFile(files, file)
		if errors.Is(err, fs.ErrNotExist) && spec["ignoreMissingValuesFiles"] == true {
			continue
		}
		if errors.Is(err, fs.ErrNotExist) {
			return found, diag.New(diag.Position{}, "missing-file", "its source has no values file "+written, "mend the path, which starts from the top of the source")
		} else if err != nil {
			return found, err
		}
		values, err := fleet.ParseValues(files.Place(file).Shown, data)
		if err != nil {
			return found, err
		}
		found.chart.Defaults = fleet.MergeValues(found.chart.Defaults, values)
	}
	return found, nil
}
