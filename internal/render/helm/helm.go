// Package helm renders Helm targets in process, with Helm's own loader, values and functions.
// Helm writes to the standard logger about odd values, and quotes them.
package helm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"sync"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

// Renderer loads each chart once, however many targets use it. It lives for one run, as it never looks at
// a chart's files again. The zero value is ready, and safe for concurrent use. Close it when done.
type Renderer struct {
	// Values, if set, gives each render its values, in place of the target's.
	Values func() (map[string]any, error)

	// Funcs are further template functions, for templates that an overlay has put calls into.
	Funcs template.FuncMap

	charts  sync.Map // chartKey → func() (*loaded, error)
	folders sync.Map // chartKey → []string
}

// Forget lets go of the target's chart.
func (h *Renderer) Forget(tree *source.Tree, target schema.Target) {
	h.charts.Delete(chartKey{tree, path.Clean(target.Helm)})
}

// Close lets go of all charts.
func (h *Renderer) Close() { h.charts.Clear() }

type chartKey struct {
	tree *source.Tree
	name string
}

// loadOnce keeps what the first caller's load gave for a chart, until Forget or Close.
func (h *Renderer) loadOnce(tree *source.Tree, name string, load func() (*loaded, error)) (*loaded, error) {
	once, _ := h.charts.LoadOrStore(chartKey{tree, name}, sync.OnceValues(load))
	return once.(func() (*loaded, error))()
}

// rendering is one target on its way through Helm.
type rendering struct {
	*loaded
	target     schema.Target
	cluster    source.Cluster // its Revision is 1 for an install
	chart      *chart.Chart   // this target's copy of the root, without its disabled subcharts
	values     map[string]any
	caps       *common.Capabilities
	extraFuncs template.FuncMap
	task       watchdog.Task
	watch      *watchdog.Watch
	warnings   diag.List
	varies     bool // the templates have asked for chance or the time
	lookedUp   bool
}

// Render returns what `helm template --include-crds` prints for the target, hooks and tests included.
func (h *Renderer) Render(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	return h.Upgrade(ctx, tree, target, source.Cluster{Revision: 1})
}

// Upgrade returns what `helm upgrade` renders in a cluster, with the chart's crds/ besides. The tree must be Modelled.
func (h *Renderer) Upgrade(ctx context.Context, tree *source.Tree, target schema.Target, cluster source.Cluster) (source.Output, error) {
	name := path.Clean(target.Helm)
	if !isChart(tree, name) {
		return source.Output{}, diag.New(target.At("helm"), "missing-file", name+" is not a chart: it has no Chart.yaml",
			"give the chart's folder, from the config's folder")
	}
	l, err := h.loadOnce(tree, name, func() (*loaded, error) { return loadFetching(ctx, tree, name) })
	if err != nil {
		return source.Output{}, err
	}
	return h.run(ctx, h.newRendering(l, target, cluster), h.Values)
}

func (h *Renderer) newRendering(l *loaded, target schema.Target, cluster source.Cluster) *rendering {
	return &rendering{loaded: l, target: target, cluster: cluster, chart: copyChart(l.root), extraFuncs: h.Funcs, warnings: slices.Clone(l.warnings)}
}

func (h *Renderer) run(ctx context.Context, r *rendering, values func() (map[string]any, error)) (_ source.Output, err error) {
	l, tree, target := r.loaded, r.tree, r.target
	var objects []manifest.Object
	err = r.withinLimits(ctx, func() (err error) {
		if err := r.prepare(values); err != nil {
			return err
		}
		objects, err = r.objects()
		return err
	})
	if err != nil {
		return source.Output{}, err
	}
	return source.Output{
		LooksUp:      r.lookedUp,
		TellsUpgrade: tree.Modelled && (r.varies || r.lookedUp || r.mentions(releaseState)),
		ReadsAPIs:    tree.Modelled && r.mentions(apiVersions),
		KubeVersion:  r.caps.KubeVersion.Version,
		Objects:      objects,
		Warnings:     r.warnings.Sorted(),
		Sources:      slices.Concat(l.sources, target.Values),
		Dependencies: resolvedVersions(r.chart),
		Resolved:     slices.Clone(r.resolved),
	}, nil
}

func isChart(tree *source.Tree, name string) bool {
	if info, err := os.Stat(tree.DiskPath(name)); err == nil && !info.IsDir() {
		return true
	}
	_, err := os.Stat(tree.DiskPath(path.Join(name, "Chart.yaml")))
	return err == nil
}

// prepare makes the checks that `helm install` makes, and settles which subcharts are on.
func (r *rendering) prepare(values func() (map[string]any, error)) (err error) {
	at, metadata := r.target.At("helm"), r.chart.Metadata
	if metadata.Type == "library" {
		return diag.New(at, "chart", metadata.Name+" is a library chart, which renders nothing", "make a chart that uses it the target")
	}
	if err := chartutil.ValidateReleaseName(r.release().Name); err != nil {
		return diag.New(r.target.At("release"), "value", "Helm refuses the release name", "use at most 53 lower-case letters, digits, dots and dashes")
	}
	if r.tree.Modelled {
		r.caps, err = r.modelledCapabilities()
	} else {
		r.caps, err = capabilities(r.target.KubeVersion, r.target.APIVersions)
	}
	if err != nil {
		return diag.New(r.target.At("kubeVersion"), "value", fmt.Sprintf("kubeVersion %q is not a version", r.target.KubeVersion), `write it like "1.34.0"`)
	}
	if metadata.KubeVersion != "" && !chartutil.IsCompatibleRange(metadata.KubeVersion, r.caps.KubeVersion.String()) {
		return diag.New(at, "chart", fmt.Sprintf("the chart needs Kubernetes %s, and is rendered for %s", metadata.KubeVersion, r.caps.KubeVersion.Version),
			"set kubeVersion on the target")
	}
	if values == nil {
		values = func() (map[string]any, error) { return userValues(r.tree, r.target) }
	}
	if r.values, err = r.readValues(values); err != nil {
		return err
	}
	if err := chartutil.ProcessDependencies(r.chart, r.values); err != nil {
		return r.subchartValuesError(err)
	}
	r.warnOfMissing()
	r.caps.APIVersions = append(r.caps.APIVersions, r.cluster.APIVersions...)
	if r.tree.Modelled && r.release().IsInstall && r.mentions(apiVersions) {
		installedFirst, _ := r.crds() // the render reports their faults
		r.caps.APIVersions = append(r.caps.APIVersions, ServedBy(installedFirst)...)
	}
	return nil
}

// ReleaseOf returns the name and the namespace of a target's release.
func ReleaseOf(target schema.Target) (name, namespace string) {
	return cmp.Or(target.Release, defaultRelease), cmp.Or(target.Namespace, defaultNamespace)
}

func (r *rendering) release() common.ReleaseOptions {
	name, namespace := ReleaseOf(r.target)
	revision := r.cluster.Revision
	if r.cluster.AsInstall {
		revision = 1
	}
	return common.ReleaseOptions{
		Name:      name,
		Namespace: namespace,
		Revision:  revision,
		IsInstall: revision == 1,
		IsUpgrade: revision > 1,
	}
}

// scope builds what templates see. Each run of the engine needs its own, as templates may change values.
func (r *rendering) scope() (common.Values, error) {
	const skipSchema = true
	scope, err := util.ToRenderValuesWithSchemaValidation(r.chart, r.values, r.release(), r.caps, skipSchema)
	if err != nil {
		return nil, r.subchartValuesError(err)
	}
	return scope, nil
}
