package golden

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

// digestFile is the one file that the store of digests keeps of a snapshot.
func (s snapshot) digestFile() entry {
	entries := make([]digests.Entry, len(s))
	for i, e := range s {
		entries[i] = digests.Entry{Name: strings.TrimSuffix(e.name, ".yaml"), Object: e.object.ID().String(), Sum: e.sum}
	}
	return entry{name: digests.FileName, body: digests.Append(nil, entries)}
}

// parseDigests is parse for a file of digests.
func (s *stored) parseDigests() {
	entries, err := digests.Parse(s.path, s.content)
	if problems, damaged := errors.AsType[diag.List](err); damaged {
		s.damage = &problems[0]
	} else {
		s.digests, s.body = entries, digests.Append(nil, entries)
	}
}

// compareDigests is compare for the store of digests. files holds the target's file of digests, if it has one.
func compareDigests(folder string, rendered snapshot, files []stored) []Difference {
	file := stored{path: path.Join(folder, digests.FileName)}
	if len(files) > 0 {
		if file = files[0]; bytes.Equal(file.body, rendered.digestFile().body) {
			return nil
		}
		if file.parse(); file.damage != nil {
			return []Difference{{State: Damaged, Golden: file.path, At: file.damage.Position, Damage: file.damage.Problem, pastLimit: file.damage.Code == "limit"}}
		}
	}
	rendered, left := dropEqualDigests(rendered, file.digests)
	unpaired := map[string][]digests.Entry{}
	for _, digest := range left {
		unpaired[stemOf(digest.Name+".yaml")] = append(unpaired[stemOf(digest.Name+".yaml")], digest)
	}
	var differences []Difference
	for _, e := range rendered {
		difference := Difference{State: Missing, Object: e.object.ID().String(), Golden: file.path, At: e.object.Source}
		if twins := unpaired[stemOf(e.name)]; len(twins) > 0 {
			unpaired[stemOf(e.name)] = twins[1:]
			difference.State, difference.byDigest = Changed, &digestChange{stored: twins[0].Sum, rendered: e.object}
		}
		differences = append(differences, difference)
	}
	for _, twins := range unpaired {
		differences = append(differences, obsoleteDigests(file.path, twins)...)
	}
	slices.SortStableFunc(differences, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.State, b.State))
	})
	return differences
}

func dropEqualDigests(rendered snapshot, stored []digests.Entry) (unmatched snapshot, left []digests.Entry) {
	spare := make(map[digests.Sum]int, len(stored))
	for _, digest := range stored {
		spare[digest.Sum]++
	}
	for _, e := range rendered {
		if spare[e.sum]--; spare[e.sum] < 0 {
			unmatched = append(unmatched, e)
		}
	}
	for _, digest := range stored {
		if spare[digest.Sum]--; spare[digest.Sum] >= 0 {
			left = append(left, digest)
		}
	}
	return unmatched, left
}

func obsoleteDigests(file string, entries []digests.Entry) []Difference {
	differences := make([]Difference, len(entries))
	for i, digest := range entries {
		differences[i] = Difference{State: Obsolete, Object: digest.Object, Golden: file, At: diag.Position{File: file}}
	}
	return differences
}

// digestChange is what it takes to work out a changed object's fields, once its earlier form is found.
type digestChange struct {
	stored   digests.Sum
	rendered manifest.Object
}

// WithFields gives Fields to each changed object whose golden is a digest, if one of the earlier objects has that digest.
// They are in the form of AsHashed, and may come from any revision.
func (t Target) WithFields(earlier []manifest.Object) Target {
	bySum := make(map[digests.Sum]manifest.Object, len(earlier))
	for _, object := range earlier {
		bySum[sha256.Sum256(manifest.AppendYAML(nil, object.Tree))], _ = secret.ForGolden(object)
	}
	t.Differences = slices.Clone(t.Differences)
	for i, difference := range t.Differences {
		if change := difference.byDigest; change != nil && bySum[change.stored].Tree != nil {
			t.Differences[i].Fields, t.Differences[i].byDigest = changedFields(bySum[change.stored], change.rendered), nil
		}
	}
	return t
}
