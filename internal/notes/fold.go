package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Item is one paragraph of a plan: an object, or several objects that change alike.
type Item struct {
	// Change stands for all of them. Its fields are those of Parts.
	impact.Change
	Targets
	// Holders names them all, if there are several.
	Holders []Holders
	// OtherNames holds what further targets call them.
	OtherNames []string
	// Parts starts with the one that all the targets have, which may be empty.
	Parts []Part
	// Apps holds what applies them, in a fleet.
	Apps []App
}

// Holders are objects that have a change in the same targets.
type Holders struct {
	Objects []manifest.ID
	Targets
}

// Part holds fields that change in the same targets. Those are left out if they are all the item's.
type Part struct {
	Targets
	Fields []impact.Field
	// PrefixVaries says that where a field has the prefix of the object's name, each target has its own.
	PrefixVaries bool
}

// unfolded gives an item for each change.
func unfolded(plan impact.Plan) (items []Item) {
	for _, change := range ShownChanges(plan) {
		items = append(items, Item{Change: change, Targets: Targets{change.Target}, Parts: []Part{{Fields: change.Fields}}})
	}
	return items
}

// object gathers what happens to one object in each target.
type object struct {
	change  impact.Change
	values  string // those of change, for keys
	targets Targets
	ids     map[string]manifest.ID // what each of targets calls it
	// details holds each field and warning once, in order, and places finds one by its key.
	details []detail
	places  map[string]int
}

// detail is a field or else a warning.
type detail struct {
	key          string
	field        *impact.Field
	warning      string
	targets      Targets
	prefixVaries bool
}

// fold gives each change once, however many targets and objects share it.
func fold(changes []impact.Change) []Item {
	shared, objects := hoistShared(acrossTargets(changes))
	items := make([]Item, 0, len(objects)+len(shared))
	for _, o := range objects {
		items = append(items, o.item())
	}
	items = append(items, shared...)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(b.Severity(), a.Severity()) })
	return items
}

// acrossTargets gives each object once, under whatever names the targets have for it.
func acrossTargets(changes []impact.Change) []*object {
	objects := byObject(changes)
	if !slices.ContainsFunc(changes, func(change impact.Change) bool { return change.Target != changes[0].Target }) {
		return objects
	}
	return mergePrefixed(mergeSame(mergeAlike(mergeAlike(objects, false), true)))
}

func byObject(changes []impact.Change) (objects []*object) {
	known := map[string]*object{}
	for _, change := range changes {
		values := ""
		if len(change.Values) > 0 {
			values = fmt.Sprint(change.Values)
		}
		key := ChangeHeading(change) + change.Group + values
		if known[key] == nil || slices.Contains(known[key].targets, change.Target) {
			known[key] = &object{change: change, values: values, ids: map[string]manifest.ID{}, places: map[string]int{}}
			objects = append(objects, known[key])
		}
		o, targets := known[key], Targets{change.Target}
		o.targets, o.ids[change.Target] = append(o.targets, change.Target), change.ID()
		for _, field := range withRulesAsOne(change.Fields) {
			key, short := fieldKey(field)
			o.add(detail{key: key, field: &short, targets: targets})
		}
		for _, warning := range change.Warnings {
			o.add(detail{key: "!" + warning, warning: warning, targets: targets})
		}
	}
	return objects
}

func (o *object) add(d detail) {
	if at, seen := o.places[d.key]; seen {
		o.details[at].targets = o.details[at].targets.with(d.targets)
		return
	}
	o.places[d.key], o.details = len(o.details), append(o.details, d)
}

var (
	hexDigest   = lazyregexp.New(`^[0-9a-f]{32,}$`)
	metadataKey = lazyregexp.New(`metadata\.(annotations|labels)\b`)
)

// isChecksum tells a checksum from a commit's id, which somebody chose. Only a key can vouch for a value of that length.
func isChecksum(path, value string) bool {
	const commitLength = 40
	return hexDigest.MatchString(value) && metadataKey.MatchString(path) && (len(value) != commitLength || strings.Contains(path, "checksum"))
}

// fieldKey is the same for two fields that change alike, or that differ in nothing but a checksum among the annotations
// or labels. short is the field with only the start of such a checksum, since nobody reads more.
func fieldKey(field impact.Field) (key string, short impact.Field) {
	const shown = 8
	key = field.Path + "\x00" + field.Action.String() + field.Why + "\x00"
	old, _ := field.Old.(string)
	next, _ := field.New.(string)
	if isChecksum(field.Path, old) && isChecksum(field.Path, next) && old[:shown] != next[:shown] {
		field.Old, field.New = old[:shown]+"...", next[:shown]+"..."
		return key, field
	}
	head, body := fieldValue(field)
	lines := []string{key + head.Role.Sign() + head.Text}
	for _, line := range body {
		lines = append(lines, line.Role.Sign()+line.Text)
	}
	if body != nil {
		lines = append(lines, diff.Fingerprint(field.Old, field.New))
	}
	return strings.Join(lines, "\n"), field
}

func (o *object) item() Item {
	item := Item{Change: o.change, Targets: o.targets, OtherNames: o.otherNames(o.targets), Parts: []Part{{}}}
	item.Fields, item.Warnings = nil, nil
	places := map[string]int{}
	for _, d := range o.details {
		if d.field == nil {
			if len(d.targets) < len(o.targets) {
				d.warning = "In " + someOf(d.targets, Printable) + ": " + d.warning
			}
			item.Warnings = append(item.Warnings, d.warning)
			continue
		}
		at := 0
		if len(d.targets) < len(o.targets) {
			key := fmt.Sprintf("%q", d.targets)
			if places[key] == 0 {
				places[key], item.Parts = len(item.Parts), append(item.Parts, Part{Targets: d.targets})
			}
			at = places[key]
		}
		item.Fields, item.Parts[at].Fields = append(item.Fields, *d.field), append(item.Parts[at].Fields, *d.field)
		item.Parts[at].PrefixVaries = item.Parts[at].PrefixVaries || d.prefixVaries
	}
	return item
}
