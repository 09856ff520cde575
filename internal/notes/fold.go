package notes

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Item is one paragraph of a plan: an object, or several objects that change alike.
type Item struct {
	// Change stands for all of them. Its fields are those of Parts.
	impact.Change
	Targets
	// Objects names them all, if there are several. OtherNames holds what further targets call the one object.
	Objects    []manifest.ID
	OtherNames []string
	Parts      []Part
}

// Part holds fields that change in the same targets. Those are left out if they are all the item's.
type Part struct {
	Targets
	Fields []impact.Field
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
	change     impact.Change
	targets    Targets
	otherNames []string
	// details holds each field and warning once, in order, and places finds one by its key.
	details []detail
	places  map[string]int
}

// detail is a field or else a warning.
type detail struct {
	key     string
	field   *impact.Field
	warning string
	targets Targets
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
	return mergeRenamed(mergeRenamed(byObject(changes), false), true)
}

func byObject(changes []impact.Change) (objects []*object) {
	known := map[string]*object{}
	for _, change := range changes {
		key := fmt.Sprint(ChangeHeading(change), change.Group, change.Values)
		if known[key] == nil || slices.Contains(known[key].targets, change.Target) {
			known[key] = &object{change: change, places: map[string]int{}}
			objects = append(objects, known[key])
		}
		o, targets := known[key], Targets{change.Target}
		o.targets = append(o.targets, change.Target)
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

var checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// fieldKey is the same for two fields that differ in nothing but a checksum among the annotations or labels.
// short is the field with only the start of such a checksum, since nobody reads more.
func fieldKey(field impact.Field) (key string, short impact.Field) {
	const shown = 8
	key = fmt.Sprint(field.Path, "\x00", field.Action, field.Why, "\x00", field.Permissions)
	old, _ := field.Old.(string)
	next, _ := field.New.(string)
	if strings.Contains(field.Path, "metadata.") && checksum.MatchString(old) && checksum.MatchString(next) && old[:shown] != next[:shown] {
		field.Old, field.New = old[:shown]+"...", next[:shown]+"..."
		return key, field
	}
	values, _ := json.Marshal([]any{field.Old, field.New}) // a tree always encodes
	return key + string(values), field
}

// mergeRenamed joins objects of different targets that change alike, and whose names differ only in a prefix.
// With inDetails, that prefix may be in their fields and warnings too.
func mergeRenamed(objects []*object, inDetails bool) (merged []*object) {
	const mostTried = 100 // keeps the time linear where one target has many that are alike
	candidates := map[string][]*object{}
	for _, o := range objects {
		key := o.keyWithoutPrefix(inDetails)
		tried := candidates[key][max(0, len(candidates[key])-mostTried):]
		at := slices.IndexFunc(tried, func(other *object) bool { return !other.targets.overlaps(o.targets) })
		if at < 0 {
			candidates[key], merged = append(candidates[key], o), append(merged, o)
			continue
		}
		into := tried[at]
		into.targets, into.otherNames = into.targets.with(o.targets), slices.Concat(into.otherNames, []string{qualifiedName(o.change.ID())}, o.otherNames)
		for i, d := range o.details {
			into.details[i].targets = into.details[i].targets.with(d.targets)
		}
	}
	return merged
}

func qualifiedName(id manifest.ID) string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// keyWithoutPrefix describes the object and its details, without its namespace and with only the last part of its name.
func (o *object) keyWithoutPrefix(inDetails bool) string {
	name := o.change.Name
	prefixes := []string{o.change.Namespace + "/", "/"}
	for end := strings.LastIndexByte(name, '-'); end > 0; end = strings.LastIndexByte(name[:end], '-') {
		prefixes = append(prefixes, name[:end+1], "")
	}
	keys := []string{o.change.RenamedTo}
	for _, d := range o.details {
		keys = append(keys, d.key)
	}
	details := strings.Join(keys, "\x01")
	if inDetails {
		details = strings.NewReplacer(prefixes...).Replace(details)
	}
	return fmt.Sprint(o.change.Kind, verdict(o.change), o.change.Values, name[strings.LastIndexByte(name, '-')+1:], details)
}

// hoistShared takes out the details that many objects have, such as a label, and gives an item for each set of objects.
func hoistShared(objects []*object) (shared []Item, rest []*object) {
	const many = 3
	holders := map[string][]int{}
	keyOf := func(o *object, d detail) string { return fmt.Sprint(d.key, o.change.Values) }
	for i, o := range objects {
		for _, d := range o.details {
			if o.mayShare(d) {
				holders[keyOf(o, d)] = append(holders[keyOf(o, d)], i)
			}
		}
	}
	sets := map[string]string{}
	for key, indexes := range holders {
		if len(indexes) >= many {
			sets[key] = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, indexes)))
		}
	}
	var groups []*object
	bySet, members := map[string]*object{}, map[*object][]int{}
	for _, o := range objects {
		all := len(o.details)
		o.details = slices.DeleteFunc(o.details, func(d detail) bool {
			set, isShared := sets[keyOf(o, d)]
			if !isShared || !o.mayShare(d) {
				return false
			}
			if bySet[set] == nil {
				bySet[set] = &object{change: impact.Change{Values: o.change.Values}, places: map[string]int{}}
				groups, members[bySet[set]] = append(groups, bySet[set]), holders[keyOf(o, d)]
			}
			group := bySet[set]
			group.targets = group.targets.with(d.targets)
			if group.add(d); d.field != nil {
				group.change.Action = max(group.change.Action, d.field.Action)
			}
			return true
		})
		if all == 0 || len(o.details) > 0 || o.change.Action > impact.Restart {
			rest = append(rest, o)
		}
	}
	for _, group := range groups {
		item := group.item()
		for _, i := range members[group] {
			item.Objects = append(item.Objects, objects[i].change.ID())
		}
		item.Group, item.Kind = item.Objects[0].Group, item.Objects[0].Kind // how a field is shown may depend on it
		shared = append(shared, item)
	}
	return shared, rest
}

// mayShare keeps a replace, a delete or a create together with all that is said of it, unless the deployer handles it.
func (o *object) mayShare(d detail) bool {
	return o.change.Action <= impact.Restart || o.change.Handled != "" && d.field != nil && d.field.Action <= impact.Restart
}

func (o *object) item() Item {
	item := Item{Change: o.change, Targets: o.targets, OtherNames: o.otherNames, Parts: []Part{{}}}
	item.Fields, item.Warnings = nil, nil
	places := map[string]int{}
	for _, d := range o.details {
		if d.field == nil {
			item.Warnings = append(item.Warnings, d.warning)
			continue
		}
		at := 0
		if key := fmt.Sprintf("%q", d.targets); len(d.targets) < len(o.targets) {
			if places[key] == 0 {
				places[key], item.Parts = len(item.Parts), append(item.Parts, Part{Targets: d.targets})
			}
			at = places[key]
		}
		item.Fields, item.Parts[at].Fields = append(item.Fields, *d.field), append(item.Parts[at].Fields, *d.field)
	}
	return item
}
