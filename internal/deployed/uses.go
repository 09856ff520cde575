package deployed

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// applied is an object, and the app that applies it.
type applied struct {
	manifest.Object
	in  *cluster
	app *fleet.App
}

// uses pairs the deployers' objects of both sides, and keeps those whose version differs.
func (s *search) uses(ctx context.Context, before, after *cluster) (uses []Use) {
	was := map[string][]applied{}
	for _, object := range before.deployersObjects() {
		was[object.key()] = append(was[object.key()], object)
	}
	for _, now := range after.deployersObjects() {
		earlier := was[now.key()]
		if len(earlier) == 0 {
			s.doubt(now.Source.File, "the edit gives a deployer's object another name")
			continue
		}
		old := earlier[0]
		was[now.key()] = earlier[1:]
		switch id := now.ID(); {
		case id.Group == argoGroup:
			uses = append(uses, s.argoUses(ctx, old, now)...)
		case is(now.Object, helmGroup, "HelmRelease"):
			uses = append(uses, s.helmReleaseUses(old, now)...)
		case id.Kind != "HelmChart":
			uses = append(uses, s.sourceUses(old, now)...)
		}
	}
	return uses
}

func (c *cluster) deployersObjects() (objects []applied) {
	for i, app := range c.apps {
		for _, object := range app.Objects {
			if group := object.ID().Group; strings.HasSuffix(group, ".fluxcd.io") || group == argoGroup && strings.HasPrefix(object.ID().Kind, "Application") {
				objects = append(objects, applied{object, c, &c.apps[i]})
			}
		}
	}
	return objects
}

func (a applied) key() string { return a.app.Key() + "\x00" + a.ID().String() }

// ancestors returns the app that applies the object, and those that lead to it.
func (a applied) ancestors() []fleet.App {
	apps := []fleet.App{*a.app}
	for len(apps) <= len(a.in.apps) {
		parent := apps[len(apps)-1].Parent
		at := slices.IndexFunc(a.in.apps, func(app fleet.App) bool { return app.Key() == parent })
		if at < 0 || parent == "" {
			break
		}
		apps = append(apps, a.in.apps[at])
	}
	return apps
}

// newUse has what can be told of any object.
func (s *search) newUse(object applied) Use {
	id := object.ID()
	use := Use{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, File: object.Source.File, declared: object.Source, SetIn: []Place{{object.Source.File, id.Kind, id.Name}}}
	if folders := s.foldersOf(object.app.Owner); folders != nil {
		use.Overlay = folders[0].name
		for _, file := range slices.Sorted(maps.Keys(object.app.Read)) {
			// An artifact has folders of its own, so the overlay is told from what was read.
			if folders[0].isVague && IsKustomization(file) && !slices.ContainsFunc(s.namedBy[file], func(other string) bool { _, isRead := object.app.Read[other]; return isRead }) {
				use.Overlay = path.Dir(file)
			}
		}
	}
	if use.Overlay == path.Dir(use.File) {
		use.Overlay = ""
		if owner := object.app.Owner; editsWhatItApplies(owner) && !isBelow(use.File, path.Dir(owner.Source.File)) {
			use.Overlay = path.Dir(owner.Source.File)
		}
	}
	for _, app := range object.ancestors() {
		use.SetIn = append(use.SetIn, Place{app.Owner.Source.File, app.Owner.ID().Kind, app.Owner.ID().Name})
	}
	for _, file := range slices.Sorted(maps.Keys(object.app.Read)) {
		if s.generators[file] == nil || slices.Contains(s.generators[file], "") {
			use.SetIn = append(use.SetIn, Place{file, id.Kind, id.Name})
		}
	}
	return use
}

func (u *Use) cannotRead(what, why string) {
	if unread := (Unread{what, why}); !slices.Contains(u.Unread, unread) {
		u.Unread = append(u.Unread, unread)
	}
}

// checkKnown notes the values that are encrypted, and those that Flux may substitute with something that is not in git.
func (u *Use) checkKnown(object applied, settings *Settings) {
	text := fleet.JSONText(settings.Options) + string(settings.Release.Values) + fleet.JSONText(settings.Release.Parameters) + settings.Release.Name + settings.Release.Namespace
	if fleet.IsEncrypted(text) {
		u.cannotRead("values that are encrypted", "")
	}
	apps := object.ancestors()
	mayBeSubstituted := apps[0].Owner.Source.File == "" && !object.in.start.isCluster && object.ID().Group != argoGroup || slices.ContainsFunc(apps, func(app fleet.App) bool {
		return strings.Contains(fleet.JSONText(manifest.Get(app.Owner.Tree, "spec", "postBuild")), "${") ||
			slices.ContainsFunc(app.Gaps, func(gap fleet.Gap) bool { return strings.HasPrefix(gap.Assumes, "variable ") })
	})
	if mayBeSubstituted && strings.Contains(text, "${") {
		u.cannotRead("values that Flux substitutes", "")
	}
}
