package render

import (
	"slices"

	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/exec"
	"github.com/goldpin/goldpin/internal/render/files"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/kustomize"
	"github.com/goldpin/goldpin/internal/render/nomad"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/render/workload"
	"github.com/goldpin/goldpin/schema"
)

// kind is one way to turn a target into objects.
type kind struct {
	is  func(schema.Target) bool
	new func() source.Renderer
	// writesStandIn is set if the renderer puts the stand-in at its VersionPlace itself, after it has read the file.
	writesStandIn bool
	// loads, if set, names the input that several targets may share, and that is worth loading once for all of them.
	loads func(schema.Target) string
	// readsAnyFile is set if a render may read more than its Sources.
	readsAnyFile bool
	// find is set for a deployer's repository, and lists its apps.
	find fleet.Finder
}

// kinds has a row for each kind of target. A target takes the first that fits.
var kinds = []*kind{
	{is: func(t schema.Target) bool { return t.Workload != "" }, new: newRenderer[workload.Renderer], writesStandIn: true},
	{
		is: func(t schema.Target) bool { return t.Helm != "" }, new: newRenderer[helm.Renderer], writesStandIn: true,
		loads: func(t schema.Target) string { return t.Helm },
	},
	{is: func(t schema.Target) bool { return t.Kustomize != "" }, new: newRenderer[kustomize.Renderer]},
	fleetKind(func(t schema.Target) bool { return t.Flux != "" }, flux.Find),
	fleetKind(func(t schema.Target) bool { return len(t.ArgoCD) > 0 }, argocd.Find),
	{is: func(t schema.Target) bool { return len(t.Exec) > 0 }, new: newRenderer[exec.Renderer], readsAnyFile: true},
	{is: func(t schema.Target) bool { return t.Nomad != "" }, new: newRenderer[nomad.Renderer]},
	{is: func(schema.Target) bool { return true }, new: newRenderer[files.Renderer]},
}

func newRenderer[R any, P interface {
	*R
	source.Renderer
}]() source.Renderer {
	return P(new(R))
}

func kindOf(target schema.Target) *kind {
	return kinds[slices.IndexFunc(kinds, func(k *kind) bool { return k.is(target) })]
}

// sharedInput is what the target's renderer loads once for all targets that name it, or "".
func sharedInput(target schema.Target) string {
	if loads := kindOf(target).loads; loads != nil {
		return loads(target)
	}
	return ""
}

// ReadsAnyFile reports whether a target may read more than its Sources, as a program does.
func ReadsAnyFile(target schema.Target) bool { return kindOf(target).readsAnyFile }

// renderers holds one Renderer of each kind, for one run.
type renderers map[*kind]source.Renderer

func newRenderers() renderers {
	all := renderers{}
	for _, k := range kinds {
		all[k] = k.new()
	}
	return all
}

func (r renderers) of(target schema.Target) source.Renderer { return r[kindOf(target)] }

func (r renderers) close() {
	for _, renderer := range r {
		renderer.Close()
	}
}
