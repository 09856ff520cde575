package fleetplan

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/goldpin/goldpin/internal/helmupgrade"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/source"
)

// app is one side of a pair. It lacks its charts' objects until it is rendered.
type app struct {
	fleet.Examined
	checkout  *fleet.Checkout
	parent    *pair
	installed source.Output
	mayVary   bool
}

func (a *app) render(ctx context.Context) error {
	if a == nil || len(a.Charts) == 0 {
		return nil
	}
	rendered, err := a.checkout.Render(ctx, a.App)
	a.App, a.installed, a.mayVary = rendered.App, rendered.Installed, rendered.MayVary
	return err
}

// pair is an app before and after. A side that does not have it is nil.
type pair struct {
	target                   *Target
	was, now, atOtherVersion *app
	changed                  bool
	upgrade                  *helmupgrade.Result
	varies                   variation
}

func (p *pair) either() *app { return cmp.Or(p.now, p.was) }

func pairApps(ctx context.Context, target Target) ([]*pair, error) {
	var pairs []*pair
	byKey := map[string]*pair{}
	for i, side := range []Side{target.New, target.Old, target.NewAtOtherVersion} {
		for at, found := range side.Apps {
			p := byKey[found.Key()]
			if at == 0 && len(pairs) > 0 {
				p = pairs[0] // the target's own folder, whatever defines it
			}
			if p == nil && i == 2 {
				continue // its name holds the version
			} else if p == nil {
				p = &pair{target: &target}
				pairs = append(pairs, p)
			}
			byKey[found.Key()] = p
			*[]**app{&p.now, &p.was, &p.atOtherVersion}[i] = &app{Examined: fleet.Examined{App: found}, checkout: side.Checkout, parent: byKey[found.Parent]}
		}
	}
	err := inParallel(ctx, pairs, func(p *pair, ctx context.Context) (err error) {
		for _, a := range []*app{p.was, p.now, p.atOtherVersion} {
			if a != nil && err == nil {
				a.Examined, err = a.checkout.Examine(ctx, a.App)
			}
		}
		return err
	})
	for _, p := range pairs {
		p.changed = differ(p.was, p.now) || p.reinstall() != "" || p.atOtherVersion != nil && differ(p.now, p.atOtherVersion)
	}
	return pairs, err
}

func differ(a, b *app) bool {
	sameTree := func(a, b manifest.Object) bool { return manifest.Equal(a.Tree, b.Tree) }
	return a == nil || b == nil || a.Digest != b.Digest || a.Cluster != b.Cluster || !slices.EqualFunc(a.Objects, b.Objects, sameTree)
}

func (p *pair) renderIfChanged(ctx context.Context) error {
	if !p.changed {
		return nil
	}
	if p.atOtherVersion != nil && !differ(p.now, p.atOtherVersion) {
		p.atOtherVersion = nil
	}
	return cmp.Or(p.was.render(ctx), p.now.render(ctx), p.atOtherVersion.render(ctx))
}

// renderUnchanged gives both sides the objects of one render. A fault that both have is none of the change's.
func (p *pair) renderUnchanged(ctx context.Context) error {
	rendered, err := p.now.checkout.Render(ctx, p.now.App)
	p.was.Objects, p.now.Objects = rendered.Objects, rendered.Objects
	return err
}

// isComparable reports whether both sides tell what they have. One that lacks the app may only be unable to reach it.
func (p *pair) isComparable() bool {
	switch {
	case p.was != nil && !p.was.Known(), p.now != nil && !p.now.Known():
		return false
	case p.was == nil || p.now == nil:
		parent := p.either().parent
		return parent == nil || parent.isComparable()
	}
	return true
}

// keptBecause says why the objects that leave the app stay in the cluster, or is "".
func (p *pair) keptBecause() string {
	switch {
	case p.was == nil, p.isRecreated(): // deleting an app takes even what it would not prune
		return ""
	case p.now != nil && p.now.Cluster != p.was.Cluster:
		return p.now.Name + " now applies to another cluster"
	case p.now != nil:
		return p.now.Policy.KeepsRemoved
	case p.ownerStays() != "":
		return p.was.Name + " stays (" + p.ownerStays() + ")"
	case p.was.parent != nil && p.was.parent.keptBecause() != "":
		return p.was.parent.keptBecause()
	}
	return p.was.Policy.KeepsOnDeletion
}

// ownerStays returns the mark that keeps the old owner in the cluster, or "".
func (p *pair) ownerStays() string {
	if p.was.parent != nil && p.was.parent.now == nil {
		return p.was.Policy.OwnerOutlivesParent
	}
	return p.was.Policy.OwnerStays
}

// isRecreated reports whether the owner is deleted with the app that applied it, and then applied by another.
func (p *pair) isRecreated() bool {
	if p.was == nil || p.now == nil || p.was.parent == nil || p.was.Policy.OwnerOutlivesParent != "" || p.was.Policy.KeepsOnDeletion != "" {
		return false
	}
	parent := p.was.parent
	return parent.now == nil && parent.keptBecause() == "" && parent.isComparable() || parent.isRecreated()
}

// reinstall says why the app's objects are deleted and applied again, or is "".
func (p *pair) reinstall() string {
	if p.isRecreated() {
		return p.was.Name + " is deleted with " + p.was.parent.was.Name + ", and takes its objects with it"
	} else if p.was == nil || p.now == nil || p.was.Release == nil || p.now.Release == nil {
		return ""
	}
	was, now := *p.was.Release, *p.now.Release
	if now.RenamesInPlace || was.ChartName == "" || now.ChartName == "" {
		was.ChartName = now.ChartName
	}
	for _, field := range [][3]string{
		{"name", was.Name, now.Name}, {"namespace", was.Namespace, now.Namespace},
		{"storage namespace", was.StorageNamespace, now.StorageNamespace}, {"chart's name", was.ChartName, now.ChartName},
	} {
		if field[1] != field[2] {
			return fmt.Sprintf("%s uninstalls the release and installs it again, as its %s changes from %s to %s", p.target.Deployer, field[0], field[1], field[2])
		}
	}
	return ""
}

// inputs gives the app's part of each cluster that it applies to: two, if it has moved.
func (p *pair) inputs() iter.Seq2[string, impact.Input] {
	last := p.either()
	applied := &impact.App{
		Deployer: p.target.Deployer, Name: last.Name, IsRelease: last.Release != nil,
		Keeps: p.keptBecause(), Forces: last.Policy.Forces, Uninstalls: p.reinstall(),
		ClientSide: last.Policy.ClientSide, Overwrites: last.Policy.Overwrites,
	}
	if p.now == nil && applied.Keeps == "" && p.target.New.Checkout != nil {
		applied.Uninstalls = "it is deleted with " + last.Name
	}
	if last.Release != nil {
		applied.CreatesCRDs, applied.TakesOwnership = last.Release.CreatesCRDs, last.Release.TakesOwnership
	}
	input := impact.Input{App: applied, Old: objectsOf(p.was), New: objectsOf(p.now), NewAtOtherVersion: objectsOf(p.atOtherVersion)}
	switch {
	case !p.isComparable():
		// What is known of it still answers the references of others.
		if input.NewAtOtherVersion, applied.Uninstalls = nil, ""; input.New == nil {
			input.New = input.Old
		}
		input.Old = input.New
	case !p.changed:
		input.Old, input.NewAtOtherVersion = input.New, nil
	case p.upgrade != nil:
		input = p.upgrade.Input
		input.App = applied
	}
	if input.KubeVersion = last.installed.KubeVersion; input.NewAtOtherVersion == nil && p.target.NewAtOtherVersion.Checkout != nil {
		input.NewAtOtherVersion = input.New
	}
	return func(yield func(string, impact.Input) bool) {
		if p.was != nil && p.was.Cluster != last.Cluster && p.isComparable() {
			if !yield(p.was.Cluster, impact.Input{App: applied, Old: input.Old}) {
				return
			}
			input.Old = nil
		}
		yield(last.Cluster, input)
	}
}

func objectsOf(a *app) []manifest.Object {
	if a == nil {
		return nil
	}
	return a.Objects
}
