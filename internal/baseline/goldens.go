package baseline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/secret"
)

const fullGoldens = "with `golden.store: files`, later plans have whole objects to fall back on"

// targetGoldens is what a commit stores of one target: its objects, or their digests, or nothing.
type targetGoldens struct {
	objects []manifest.Object
	digests []digests.Entry
}

func (g targetGoldens) isEmpty() bool { return g.objects == nil && g.digests == nil }

// readGoldens returns them by target. Where a merge has left both stores' files, the config decides.
func (s *Snapshot) readGoldens() (map[string]targetGoldens, error) {
	if s.probe {
		return nil, nil
	}
	objects, objectsErr := golden.Stored(s.Unit)
	entries, digestsErr := digests.Read(s.Unit)
	if err := cmp.Or(objectsErr, digestsErr); err != nil {
		return nil, err
	}
	goldens := map[string]targetGoldens{}
	for name := range objects {
		goldens[name] = targetGoldens{objects: objects[name]}
	}
	for name := range entries {
		if objects[name] == nil || s.Unit.Golden.Store == digests.Store {
			goldens[name] = targetGoldens{digests: entries[name]}
		}
	}
	return goldens, nil
}

// onlyObject names an object of the goldens that none of the lists has.
func (g targetGoldens) onlyObject(lists ...[]manifest.Object) (string, bool) {
	ids, names := map[manifest.ID]bool{}, map[string]bool{}
	for _, object := range slices.Concat(lists...) {
		ids[object.ID()], names[object.ID().String()] = true, true
	}
	for _, object := range g.objects {
		if id := object.ID(); !ids[id] {
			return id.Kind + " " + id.Name, true
		}
	}
	for _, entry := range g.digests {
		if !names[entry.Object] {
			return entry.Object, true
		}
	}
	return "", false
}

// rendersAs reports whether a target's render is what the commit's goldens hold.
func (s *Snapshot) rendersAs(ctx context.Context, target string, output source.Output, stored targetGoldens) bool {
	objects, err := renderForGoldens(ctx, s.Unit, target, pin.StandIn, output.Objects)
	if stored.objects != nil {
		return err == nil && sameObjects(stored.objects, asStored(objects))
	}
	return err == nil && len(objects) == len(stored.digests) && len(notAmong(stored.digests, objects)) == 0
}

// asStored takes objects from the form that a digest covers to that of a golden's file, which may hide more.
func asStored(hashed []manifest.Object) []manifest.Object {
	stored := slices.Clone(hashed)
	for i, object := range hashed {
		stored[i], _ = secret.ForGolden(object)
	}
	return stored
}

// notAmong names the entries whose digests none of the objects has, each object counting once.
func notAmong(entries []digests.Entry, objects []manifest.Object) []string {
	spare := map[digests.Sum]int{}
	for _, object := range objects {
		spare[sha256.Sum256(manifest.AppendYAML(nil, object.Tree))]++
	}
	var names []string
	for _, entry := range entries {
		if spare[entry.Sum]--; spare[entry.Sum] < 0 {
			names = append(names, entry.Object)
		}
	}
	return names
}

// withDigests is for a target that does not render, and whose goldens are digests. They tell which objects are new.
// The others count as they are today, and those that have changed or gone are named as unseen.
func (o baseObjects) withDigests(ctx context.Context, base *Snapshot, target string, stored []digests.Entry, now Rendered, at diag.Position, why doubt) (baseObjects, error) {
	today, err := renderForGoldens(ctx, now.unit, target, pin.StandIn, now.outputs[target].Objects)
	if err != nil {
		return o, err
	}
	unseen := fmt.Sprintf("target %q at %s is known by its digests alone", base.Unit.Label(target), base.name)
	if names := notAmong(stored, today); len(names) > 0 {
		unseen += ", so what happens to these is not judged: " + summarize(names, today)
	}
	existed := map[string]bool{}
	for _, entry := range stored {
		existed[entry.Object] = true
	}
	kept := slices.DeleteFunc(today, func(object manifest.Object) bool { return !existed[object.ID().String()] })
	o.targets = maps.Clone(o.targets)
	o.targets[target] = baseTarget{Output: source.Output{Objects: asStored(kept)}, fromGoldens: true}
	o.warnings.Add(at, "base-inexact", base.notAsItWas(target, why)+", and its goldens are digests, so the plan cannot tell what changes in it", fullGoldens)
	return o.withUnseen(cmp.Or(why.file, at.File), unseen), nil
}

// summarize lists the first few objects, and before the changed ones those that are gone, as that is the greater harm.
func summarize(names []string, today []manifest.Object) string {
	const mostNamed = 5
	exists := map[string]bool{}
	for _, object := range today {
		exists[object.ID().String()] = true
	}
	var gone, changed []string
	for _, name := range names {
		if exists[name] {
			changed = append(changed, name+" (changed)")
		} else {
			gone = append(gone, name+" (gone)")
		}
	}
	all := slices.Concat(gone, changed)
	if len(all) > mostNamed {
		all = append(all[:mostNamed], fmt.Sprintf("and %d more", len(all)-mostNamed))
	}
	return strings.Join(all, ", ")
}
