package deployed

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// candidates keeps the objects of one name that rank highest, without repeats.
type candidates struct {
	kind, namespace, name string
	best                  []manifest.Object
	rank                  int
}

func (c *candidates) consider(object manifest.Object, rank int) {
	id := object.ID()
	if id.Kind != c.kind || id.Name != c.name || id.Group != sourceGroup && id.Group != "" || id.Namespace != c.namespace && id.Namespace != "" && c.namespace != "" {
		return
	}
	if rank *= 2; id.Namespace == c.namespace {
		rank++
	}
	if rank > c.rank {
		c.best, c.rank = nil, rank
	}
	if rank == c.rank && !slices.ContainsFunc(c.best, func(other manifest.Object) bool { return manifest.Equal(other.Tree, object.Tree) }) {
		c.best = append(c.best, object)
	}
}

// lookUp returns what an object refers to. What its build lacks may be in a file that is applied beside it: the nearest
// counts, and if those that are as near differ, all are returned.
func (s *search) lookUp(from applied, kind, namespace, name string) []manifest.Object {
	found := candidates{kind: kind, namespace: cmp.Or(namespace, from.ID().Namespace), name: name}
	for i, app := range from.in.apps {
		for _, object := range app.Objects {
			if &from.in.apps[i] == from.app {
				found.consider(object, 1)
			} else if app.Cluster == from.app.Cluster {
				found.consider(object, 0)
			}
		}
	}
	if found.best != nil || name == "" {
		return found.best
	}
	near := cmp.Or(from.in.start.folder, path.Dir(from.Source.File)) + "/"
	for _, file := range s.mentioning(kind, name) {
		for _, object := range from.in.objects(file) {
			// The overlays that include data may patch it, and a cluster's own folder would have led to it.
			if !isData(object) || s.includers(file) == nil && !from.in.start.isCluster {
				found.consider(object, sharedFolders(file, near))
			}
		}
	}
	if found.best != nil && isData(found.best[0]) && s.mayBeNamesake(found.best[0], from, near) {
		return nil
	}
	return found.best
}

// mayBeNamesake reports whether a ConfigMap or a Secret outside a release's build may be another cluster's: something as near
// makes one of that name, or a release of the same name is nearer to it.
func (s *search) mayBeNamesake(data manifest.Object, release applied, near string) bool {
	id, nearness := data.ID(), sharedFolders(data.Source.File, near)
	return slices.ContainsFunc(s.mentioning(id.Name), func(file string) bool {
		isAsNear := sharedFolders(file, near) >= nearness
		if IsKustomization(file) {
			return isAsNear && slices.ContainsFunc(s.generatorsIn(file), func(generator any) bool { return manifest.Text(generator, "name") == id.Name })
		}
		return slices.ContainsFunc(s.objects(file), func(other manifest.Object) bool {
			kind, name := other.ID().Kind, cmp.Or(manifest.Text(other.Tree, "spec", "target", "name"), other.ID().Name)
			if kind == release.ID().Kind {
				return name == release.ID().Name && file != release.Source.File && sharedFolders(file, data.Source.File) > nearness
			}
			// Such as a SealedSecret or an ExternalSecret.
			return isAsNear && name == id.Name && strings.HasSuffix(kind, id.Kind) && (kind != id.Kind || s.includers(file) != nil)
		})
	})
}

func sharedFolders(a, b string) (shared int) {
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			shared++
		}
	}
	return shared
}
