package fleetplan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

type objectKey struct {
	target, cluster string
	id              manifest.ID
}

// holders finds the app that applies an object.
type holders map[objectKey]*pair

func holdersOf(pairs []*pair) holders {
	found := holders{}
	for _, p := range slices.Backward(pairs) {
		for _, object := range objectsOf(p.now) {
			found[objectKey{p.target.Label, p.now.Cluster, object.ID()}] = p
		}
	}
	return found
}

// placeToEdit returns where the change to an app's object was made. That is the object's own place, unless only a patch,
// a values file, or something that the app is made from has changed.
func (h holders) placeToEdit(p *pair, own diag.Position) diag.Position {
	own = p.outsideFetchedChart(own)
	for seen := map[*pair]bool{}; p != nil && !seen[p] && p.was != nil && p.now != nil; {
		seen[p] = true
		changed := p.changedFiles()
		if slices.Contains(changed, own.File) {
			break
		}
		before := append([]manifest.Object{p.was.Owner}, p.was.Inputs...)
		after := append([]manifest.Object{p.now.Owner}, p.now.Inputs...)
		at := slices.IndexFunc(after, func(object manifest.Object) bool {
			return !slices.ContainsFunc(before, func(old manifest.Object) bool { return manifest.Equal(old.Tree, object.Tree) })
		})
		objects := slices.Concat(p.was.Objects, p.now.Objects)
		for _, file := range changed {
			// A file that only one side reads may be as it was, such as a component that the owner now lists.
			isEdited := at < 0 || p.was.Read[file] != fleet.Digest{} && p.now.Read[file] != fleet.Digest{}
			if isEdited && !slices.ContainsFunc(objects, func(object manifest.Object) bool { return object.Source.File == file }) {
				return diag.Position{File: file}
			}
		}
		if at < 0 && len(changed) == 0 && p.takesOtherVersions() {
			return diag.Position{File: p.target.Record}
		} else if at < 0 {
			break
		}
		p, own = h[objectKey{p.target.Label, p.now.OwnerCluster, after[at].ID()}], after[at].Source
	}
	return own
}

// outsideFetchedChart gives the Chart.yaml that asks for a fetched dependency, in place of an archive that is in no checkout.
func (p *pair) outsideFetchedChart(place diag.Position) diag.Position {
	archive, _, isArchive := strings.Cut(place.File, ".tgz")
	if !isArchive || p.either().reads(archive+".tgz") || path.Base(path.Dir(archive)) != "charts" {
		return place
	}
	return diag.Position{File: path.Join(path.Dir(path.Dir(archive)), "Chart.yaml")}
}

// takesOtherVersions reports whether an app with charts has changed, and so has the record of their versions.
func (p *pair) takesOtherVersions() bool {
	record := func(a *app) fleet.Digest {
		return fleet.DigestOf(*cmp.Or(a.checkout.Tree().Charts, chartfetch.New(nil)))
	}
	return len(p.now.Charts) > 0 && p.was.Digest != p.now.Digest && p.target.Record != "" && record(p.was) != record(p.now)
}

func (p *pair) changedFiles() []string {
	names := slices.AppendSeq(slices.Sorted(maps.Keys(p.now.Read)), slices.Values(slices.Sorted(maps.Keys(p.was.Read))))
	names = slices.DeleteFunc(names, func(name string) bool { return p.was.Read[name] == p.now.Read[name] })
	// A chart's version moves with any other edit, which then says more.
	if others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Base(name) == "Chart.yaml" }); len(others) > 0 {
		return others
	}
	return names
}
