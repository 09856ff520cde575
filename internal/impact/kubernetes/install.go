package kubernetes

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// A chart may render an object only at an install, or otherwise than at an upgrade. Both must be valid and whole.

// harmsAtInstall finds the errors that a fresh install of the new charts has, if that differs from their upgrade.
func (c *comparison) harmsAtInstall(inputs []impact.Input) []harm {
	sameTree := func(a, b manifest.Object) bool { return manifest.Equal(a.Tree, b.Tree) }
	rendersOtherwise := func(input impact.Input) bool { return !slices.EqualFunc(input.New, installedSide(input), sameTree) }
	skipped := func(e *entry) bool { return e.skippedByUpgrade() && !e.Origin.HelmCRD && podOf(e) == nil }
	if !slices.ContainsFunc(inputs, rendersOtherwise) && !slices.ContainsFunc(c.after.entries, skipped) {
		return nil
	}
	installed := comparison{before: c.before, after: newInventory(inputs, installedSide)}
	harms := installed.audit(inputs, match(installed.before, installed.after), installed.after).harms
	return slices.DeleteFunc(harms, func(h harm) bool { return h.level != impact.Error })
}

func installedSide(input impact.Input) []manifest.Object {
	if input.Release == nil || input.Release.NewInstalled == nil {
		return input.New
	}
	return input.Release.NewInstalled
}

// clusterAfter returns what references find once the change is applied: the new side, but with the old object where
// the new chart has one that only an install applies.
func (c *comparison) clusterAfter(inputs []impact.Input, matched matching) *inventory {
	if !slices.ContainsFunc(inputs, func(input impact.Input) bool { return input.Release != nil }) {
		return c.after
	}
	cluster, installed := newInventory(nil, newSide), newInventory(inputs, installedSide)
	for _, object := range c.after.entries {
		if object.skippedByUpgrade() && c.live(object) != nil {
			object = c.live(object)
		}
		cluster.entries = append(cluster.entries, object)
	}
	for _, object := range matched.deleted {
		if object.release != nil && installed.sameInRelease(object) != nil {
			cluster.entries = append(cluster.entries, object)
		}
	}
	return cluster
}

// editOfInstalledOnce returns how the new chart differs in a kept object that only an install renders. Other labels alone
// are no edit, as they may hold the chart's version.
func (c *comparison) editOfInstalledOnce(objects pair, done repeated) (_ impact.Change, isEdited bool) {
	was := objects.was
	if objects.now != nil || done.next != nil || !done.traceless || was.release == nil || !was.managed() {
		return impact.Change{}, false
	}
	at := slices.IndexFunc(was.release.NewFresh, func(object manifest.Object) bool { return object.ID() == was.id })
	if at < 0 {
		return impact.Change{}, false
	}
	fresh := *was
	fresh.Object = was.release.NewFresh[at]
	edit := notApplied(c.judge(pair{was, &fresh}), &fresh)
	impact.Warn(&edit, "Only an install renders it, and Helm keeps it, so the change reaches no release that exists.")
	return edit, slices.ContainsFunc(edit.Fields, func(field impact.Field) bool { return !strings.HasPrefix(field.Path, "metadata.labels") })
}
