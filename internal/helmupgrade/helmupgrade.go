// Package helmupgrade renders two charts as `helm upgrade` meets them: the old one installed, and the new one over it.
package helmupgrade

import (
	"errors"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Chart is one chart with its values.
type Chart struct {
	// Installed is its render as an install, in a Modelled tree.
	Installed source.Output
	// Upgrade renders it in a cluster. It is called only if the chart can tell the difference.
	Upgrade func(source.Cluster) (source.Output, error)
}

// Request is one release and the two charts.
type Request struct {
	Target          string
	Name, Namespace string
	Old, New        Chart
	// NewAtOtherVersion is optional. AppliesCRDs is as in impact.Release.
	NewAtOtherVersion Chart
	AppliesCRDs       bool
	Rules             []schema.ImpactRule

	provided []string
}

// Result is the input for platforms.Compare, and what must be joined to its plan.
type Result struct {
	Input impact.Input
	Found impact.Plan
}

// Model renders what it takes to judge the upgrade. A chart that refuses to be upgraded is a finding, and no error.
func Model(request Request) (Result, error) {
	request.provided = providedFor(request.Old.Installed.Objects)
	request, err := request.installedInCluster()
	if err != nil {
		return Result{}, err
	}
	past, err := request.settle(request.Old)
	if err != nil {
		return Result{}, err
	}
	future, err := request.settle(request.New)
	if err != nil {
		return Result{}, err
	}
	upgraded, err := request.New.upgrade(past.cluster)
	if err != nil {
		return Result{}, err
	}
	result := Result{Found: request.refusals(past, upgraded, future), Input: impact.Input{
		Target: request.Target, Old: past.cluster.objects, New: upgraded.objects,
		Release: &impact.Release{
			Name: request.Name, Namespace: request.Namespace, AppliesCRDs: request.AppliesCRDs,
			OldAgain: past.again.objects, NewInstalled: future.cluster.objects, NewAgain: future.again.objects,
			OldFresh: request.Old.Installed.Objects, NewFresh: request.New.Installed.Objects,
		},
	}}
	if upgraded.refusal != nil {
		// The two installs are the best guess at what the upgrade does once it is let through.
		result.Input.Old, result.Input.Release.OldAgain = request.Old.Installed.Objects, request.Old.Installed.Objects
		result.Input.NewAtOtherVersion = request.NewAtOtherVersion.Installed.Objects
		return result, nil
	}
	atOtherVersion, err := request.NewAtOtherVersion.upgrade(past.cluster)
	if err != nil {
		return Result{}, err
	}
	if atOtherVersion.refusal == nil {
		result.Input.NewAtOtherVersion = atOtherVersion.objects
	}
	foreign, err := request.withForeignObjects(past, upgraded)
	result.Found = impact.Join(result.Found, foreign)
	return result, err
}

// installedInCluster renders the installs again that can tell what the cluster had before them.
func (r Request) installedInCluster() (Request, error) {
	for _, chart := range []*Chart{&r.Old, &r.New, &r.NewAtOtherVersion} {
		if chart.Installed.LooksUp || chart.Installed.ReadsAPIs && r.provided != nil {
			installed, err := chart.upgrade(cluster{release: r.Name, namespace: r.Namespace, provided: r.provided})
			if err != nil {
				return r, err
			}
			chart.Installed.Objects = installed.objects
		}
	}
	return r, nil
}

// rendered is a chart as an upgrade. If it refuses, objects are those of its install.
type rendered struct {
	objects []manifest.Object
	refusal *diag.Diagnostic
	// missed holds the lookups that found nothing.
	missed []query
}

func (c Chart) upgrade(over cluster) (rendered, error) {
	result, served := rendered{objects: c.Installed.Objects}, over.apiVersions()
	if !c.Installed.TellsUpgrade && (!c.Installed.ReadsAPIs || slices.Equal(served, c.apiVersionsAtInstall())) {
		return result, nil
	}
	var missed []query
	contents := sync.OnceValue(over.contents)
	output, err := c.Upgrade(source.Cluster{Revision: over.revision + 1, APIVersions: served,
		Lookup: func(apiVersion, kind, namespace, name string) map[string]any {
			asked := query{apiVersion, kind, namespace, name}
			answer := over.lookup(contents(), asked)
			if len(answer) == 0 {
				missed = append(missed, asked)
			}
			return answer
		},
	})
	if problems, ok := errors.AsType[diag.List](err); ok && problems[0].Code != "limit" {
		result.refusal = &problems[0]
		return result, nil
	} else if err != nil {
		return result, err
	}
	if output.LooksUp {
		output.Objects = over.withoutRepeated(output.Objects)
	}
	return rendered{objects: output.Objects, missed: missed}, nil
}

func (c Chart) apiVersionsAtInstall() []string {
	installedFirst := slices.DeleteFunc(slices.Clone(c.Installed.Objects), func(object manifest.Object) bool { return !object.Origin.HelmCRD })
	return slices.Sorted(slices.Values(helm.ServedBy(installedFirst)))
}

// settled is a release of one chart, and that chart rendered as an upgrade of it.
type settled struct {
	cluster cluster
	again   rendered
}

// settle installs a chart. Some users have upgraded it since, so the cluster also gets what only an upgrade renders.
func (r Request) settle(chart Chart) (settled, error) {
	installed := cluster{release: r.Name, namespace: r.Namespace, revision: 1, objects: chart.Installed.Objects, provided: r.provided}
	second, err := chart.upgrade(installed)
	added := installed.without(second.objects, installed.objects)
	if err != nil || len(added) == 0 {
		return settled{installed, second}, err
	}
	upgraded := installed
	upgraded.revision, upgraded.objects = 2, slices.Concat(installed.objects, added)
	third, err := chart.upgrade(upgraded)
	if err != nil || third.refusal != nil {
		return settled{installed, second}, err
	}
	// An object that each upgrade renames is there once, under whichever name.
	gone := installed.without(installed.objects, second.objects)
	for _, renamed := range installed.without(added, third.objects) {
		if at := slices.IndexFunc(gone, func(object manifest.Object) bool { return sameTemplate(object, renamed) }); at >= 0 {
			gone, added = slices.Delete(gone, at, at+1), installed.without(added, []manifest.Object{renamed})
		}
	}
	upgraded.objects = slices.Concat(installed.objects, added)
	return settled{upgraded, third}, nil
}

func sameTemplate(a, b manifest.Object) bool {
	return a.Source.File == b.Source.File && a.ID().Kind == b.ID().Kind
}
