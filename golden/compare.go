package golden

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// compare tells how a snapshot differs from the owned files in its folder. Content decides, and names only pair up
// what is left, so that check fails exactly when the hash differs. objects are what the snapshot was taken from.
func compare(folder string, rendered snapshot, objects []manifest.Object, files []stored) ([]Difference, diag.List) {
	rendered, files = dropEqual(rendered, files)
	for i := range files {
		files[i].parse()
	}
	warnings := exposureWarnings(files, objects)
	rendered, files = dropEqual(rendered, files)

	unpaired := map[string][]stored{}
	for _, file := range files {
		unpaired[stemOf(file.name)] = append(unpaired[stemOf(file.name)], file)
	}
	var differences []Difference
	for _, e := range rendered {
		difference := Difference{State: Missing, Object: e.object.ID().String(), Golden: path.Join(folder, e.name), At: e.object.Source}
		if twins := unpaired[stemOf(e.name)]; len(twins) > 0 {
			unpaired[stemOf(e.name)] = twins[1:]
			difference.Golden, difference.State = twins[0].path, Changed
			if damage := twins[0].damage; damage != nil {
				difference.State, difference.At, difference.Damage = Damaged, damage.Position, damage.Problem
				difference.pastLimit = damage.Code == "limit"
			} else {
				difference.Fields = changedFields(twins[0].object, e.object)
			}
		}
		differences = append(differences, difference)
	}
	for _, twins := range unpaired {
		for _, file := range twins {
			differences = append(differences, obsolete(file)...)
		}
	}
	slices.SortFunc(differences, func(a, b Difference) int { return cmp.Compare(a.Golden, b.Golden) })
	return differences, warnings
}

// obsolete returns a difference for each object of a file, when none is rendered any more.
func obsolete(file stored) []Difference {
	file.parse()
	switch {
	case file.isDigests && file.damage != nil:
		return []Difference{leftOver(file)}
	case file.isDigests:
		return obsoleteDigests(file.path, file.digests)
	case file.damage != nil:
		file.object.Source = file.damage.Position
	}
	return []Difference{{State: Obsolete, Object: file.object.ID().String(), Golden: file.path, At: file.object.Source}}
}

// leftOver is for a file that has no use, whatever it holds.
func leftOver(file stored) Difference {
	return Difference{State: Obsolete, Golden: file.path, At: diag.Position{File: file.path}}
}

func stemOf(name string) string {
	stem, _, _ := strings.Cut(strings.TrimSuffix(name, ".yaml"), twinMark)
	return stem
}

func dropEqual(rendered snapshot, files []stored) (snapshot, []stored) {
	byBody := make(map[[sha256.Size]byte][]int, len(files))
	for i, file := range files {
		if file.damage == nil {
			sum := sha256.Sum256(file.body)
			byBody[sum] = append(byBody[sum], i)
		}
	}
	var unmatched snapshot
	matched := make([]bool, len(files))
	for _, e := range rendered {
		sum := e.sum
		if e.hidesMore {
			sum = sha256.Sum256(e.body)
		}
		if equal := byBody[sum]; len(equal) > 0 {
			matched[equal[0]], byBody[sum] = true, equal[1:]
		} else {
			unmatched = append(unmatched, e)
		}
	}
	var left []stored
	for i, file := range files {
		if !matched[i] {
			left = append(left, file)
		}
	}
	return unmatched, left
}

// drift names each dependency that resolves to another version than when a differing golden was written.
func drift(differences []Difference, files []stored, resolved map[string]string) []string {
	differs := map[string]bool{}
	for _, difference := range differences {
		differs[difference.Golden] = true
	}
	onlyMissing := !slices.ContainsFunc(differences, func(d Difference) bool { return d.State != Missing })
	drifted := map[string]bool{}
	for _, file := range files {
		for name, was := range file.dependencies {
			if now := resolved[name]; now != "" && now != was && len(differences) > 0 && (differs[file.path] || onlyMissing) {
				drifted[fmt.Sprintf("%s from %s to %s", name, was, now)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(drifted))
}
