package argocd

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// FindBelow lists the apps that an app's objects lead to. Unlike Find it renders no chart, and so misses those that a chart makes.
func FindBelow(ctx context.Context, checkout *fleet.Checkout, parent fleet.App) ([]fleet.App, error) {
	apps, listed := []fleet.App{parent}, map[string]bool{}
	for i := 0; i < len(apps) && len(apps) < mostApps; i++ {
		for _, object := range definitionsIn(apps[i].Objects) {
			app, build := childOf(apps[i], object), application
			if listed[app.Key()] {
				continue
			}
			if listed[app.Key()] = true; isSet(app) {
				build = applicationSet
			}
			app, err := build(ctx, checkout, app)
			if err != nil {
				return nil, err
			}
			apps = append(apps, app)
		}
	}
	return apps[1:], nil
}

// Sources returns an Application's source or sources.
func Sources(application manifest.Object) []any {
	return sourcesOf(manifest.Get(application.Tree, "spec"))
}

// GivenChart is what an Application gives a chart whose files are elsewhere.
type GivenChart struct {
	// Chart has the values without the Parameters, which are in the order in which they apply.
	fleet.Chart
	Parameters []Parameter
	Policy     fleet.Policy
	Gaps       []fleet.Gap
	Read       fleet.Digests
}

// Parameter is one --set of Helm, or with ForceString one --set-string.
type Parameter struct {
	Name, Value string
	ForceString bool
}

// ChartOf reads one of an Application's Sources as a chart. Bad input is a diag.List.
func ChartOf(ctx context.Context, checkout *fleet.Checkout, application manifest.Object, index int) (GivenChart, error) {
	sources, err := decode[[]appSource](Sources(application))
	if err != nil {
		return GivenChart{}, err
	}
	r := reader{checkout, childOf(fleet.App{}, application), sources[index], map[string]appSource{}}
	for _, source := range sources {
		r.refs["$"+source.Ref] = source
	}
	given, revision := GivenChart{Policy: r.app.Policy, Read: r.app.Read}, revisionIn(r.source)
	for _, forceString := range []bool{false, true} {
		for _, parameter := range r.source.Helm.Parameters {
			if parameter.ForceString == forceString {
				given.Parameters = append(given.Parameters, Parameter{parameter.Name, r.expand(os.Expand(parameter.Value, revision)), forceString})
			}
		}
	}
	r.source.Helm.Parameters = nil
	r.source.Helm.ValueFiles = slices.DeleteFunc(r.source.Helm.ValueFiles, func(written string) bool {
		isOutside := !strings.HasPrefix(written, "$") && !strings.Contains(written, "://") && !filepath.IsLocal(written)
		if isOutside {
			given.Gaps = append(given.Gaps, withoutValues(written, origin{why: "is outside the chart", fix: noRemedy}))
		}
		return isOutside
	})
	found, err := r.chart(ctx, fleet.Chart{}, nil, ".")
	if err != nil {
		return given, err
	}
	given.Chart, given.Gaps = *found.chart, append(given.Gaps, found.gaps...)
	return given, nil
}

// revisionIn fills in the variables for a source's revision, which must differ between two versions, and keeps the others.
func revisionIn(source appSource) func(name string) string {
	revision := source.TargetRevision
	if source.Chart == "" {
		revision = fmt.Sprintf("%x", sha256.Sum256([]byte(revision)))[:len(commitStandIn)]
	}
	lengths := map[string]int{"ARGOCD_APP_REVISION": len(revision), "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8}
	return func(name string) string {
		if length, found := lengths[name]; found {
			return revision[:min(length, len(revision))]
		}
		return "${" + name + "}"
	}
}

// AsApplied returns a chart's objects as a sync takes them.
func AsApplied(objects []manifest.Object, namespace string) []manifest.Object {
	return asApplied(objects, namespace)
}
