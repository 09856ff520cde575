package kubernetes

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// markRenames gives both halves of each rename the other's name.
func markRenames(renames []pair, changes map[*entry]*impact.Change) {
	for _, rename := range renames {
		changes[rename.was].RenamedTo = otherName(rename.now.id, rename.was.id)
		changes[rename.now].RenamedFrom = otherName(rename.was.id, rename.now.id)
	}
}

// otherName gives the name of id, with its namespace where that differs from the one of beside.
func otherName(id, beside manifest.ID) string {
	if id.Namespace == beside.Namespace || id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// addRenamedFields lists on the delete of each rename what else changes. A field would make a delete that every upgrade does count for the version.
func (c *comparison) addRenamedFields(renames []pair, changes map[*entry]*impact.Change) {
	for _, rename := range renames {
		if change := changes[rename.was]; change != nil && !change.Recurring {
			change.Fields = c.fieldsBesidesName(rename)
		}
	}
}

// findRenames keeps the lookalikes that are one thing under two names. Most of an object is boilerplate,
// so it goes by what the object runs or refers to, and failing that by its name and by what else is renamed.
func findRenames(matched matching, changes map[*entry]*impact.Change) []pair {
	candidates := findLookalikes(matched.deleted, matched.created)
	if candidates == nil {
		return nil
	}
	followed, usual := changedValues(changes), usualValues(candidates, matched.pairs)
	sameApp, otherApp := map[respelling]bool{}, map[respelling]bool{}
	for _, objects := range candidates {
		switch objects.agreeOn(runs) {
		case agree:
			sameApp[objects.respelling()] = true
		case disagree:
			otherApp[objects.respelling()] = true
		}
	}
	return slices.DeleteFunc(candidates, func(objects pair) bool {
		if onApp := objects.agreeOn(runs); onApp != silent {
			return onApp == disagree
		}
		names, onReferences := objects.respelling(), objects.agreeOn(refersTo)
		if onReferences == agree || names.onlyAddsOrDropsWords() || sameApp[names] || followed[respelling{objects.was.id.Name, objects.now.id.Name}] {
			return false
		}
		return onReferences == disagree || otherApp[names] || !objects.shareOwnValues(usual[kindIdentity(objects.was)])
	})
}

// respelling is a text before and after.
type respelling struct{ was, now string }

// respelling returns the words in which two names differ: billing and wiki, for shop-billing-db and shop-wiki-db.
func (p pair) respelling() respelling {
	words := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-.:_", r) })
	}
	was, now := words(p.was.id.Name), words(p.now.id.Name)
	for len(was) > 0 && len(now) > 0 && was[0] == now[0] {
		was, now = was[1:], now[1:]
	}
	for len(was) > 0 && len(now) > 0 && was[len(was)-1] == now[len(now)-1] {
		was, now = was[:len(was)-1], now[:len(now)-1]
	}
	return respelling{strings.Join(was, "-"), strings.Join(now, "-")}
}

func (r respelling) onlyAddsOrDropsWords() bool {
	was, now := "-"+r.was+"-", "-"+r.now+"-"
	return r.was == "" || r.now == "" || strings.Contains(was, now) || strings.Contains(now, was) ||
		strings.ReplaceAll(was, "-", "") == strings.ReplaceAll(now, "-", "")
}

// changedValues returns the texts that change in the objects that stay, among which are references that follow a rename.
func changedValues(changes map[*entry]*impact.Change) map[respelling]bool {
	changed := map[respelling]bool{}
	for _, change := range changes {
		for _, field := range change.Fields {
			changed[respelling{manifest.Text(field.Old), manifest.Text(field.New)}] = true
		}
	}
	return changed
}

var (
	// runs matches the keys that say which program or which source an object stands for.
	runs = lazyregexp.New(`\.(image|imageName|image\.repository|chart|chartRef\.name|repoURL)$|^\.spec\.((sources?\.)?path|url|names\.kind)$`)
	// refersTo matches the keys that say which objects or addresses it is about. A chart's names and labels reach them.
	refersTo = lazyregexp.New(`^\.spec\.(selector|podSelector|endpointSelector)\.|[rR]ef\.(name|key)$|^\.subjects\.name$|` +
		`\.(hosts?|hostnames|dnsNames|commonName|externalName|secretName|volumeName|url)$`)
)

type agreement int

const (
	silent agreement = iota // one of the two has no such value
	agree
	disagree
)

// agreeOn says whether two objects share most of their values under some keys.
func (p pair) agreeOn(keys *lazyregexp.Regexp) agreement {
	was, now := valuesUnder(keys, p.was), valuesUnder(keys, p.now)
	switch {
	case len(was) == 0 || len(now) == 0:
		return silent
	case 2*countShared(was, now) > min(len(was), len(now)):
		return agree
	}
	return disagree
}

func valuesUnder(keys *lazyregexp.Regexp, e *entry) []string {
	if e.is("ConfigMap", "Secret") {
		return nil // their keys are the author's own words
	}
	var values, selector, command []string
	diff.EachLeaf(e.Tree, func(under string, value any) {
		text, isText := value.(string)
		switch {
		case !isText || strings.HasPrefix(under, ".metadata.") || strings.HasPrefix(under, ".status."):
		case keys == runs && e.is(jobKind, "CronJob.batch", "Pod") && (strings.HasSuffix(under, ".command") || strings.HasSuffix(under, ".args")):
			command = append(command, text) // many of these share an image such as busybox
		case !keys.MatchString(under):
		case strings.Contains(under, "elector."):
			selector = append(selector, under+"="+text)
		case strings.Contains(under[strings.LastIndexByte(under, '.'):], "image") || strings.HasSuffix(under, ".repository"):
			values = append(values, imageName(text))
		default:
			values = append(values, path.Clean(text))
		}
	})
	for _, whole := range [][]string{selector, command} {
		if slices.Sort(whole); whole != nil {
			values = append(values, strings.Join(whole, " "))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// imageName leaves out an image's registry, tag and digest.
func imageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

// usualValues returns, for the kinds of some objects, the values that several others of the kind have and most do.
func usualValues(candidates, staying []pair) map[identity]map[string]bool {
	counts, objects := map[identity]map[string]int{}, map[identity]int{}
	for _, candidate := range candidates {
		counts[kindIdentity(candidate.was)] = map[string]int{}
	}
	for _, stays := range staying {
		if kind := kindIdentity(stays.was); counts[kind] != nil {
			objects[kind]++
			for _, value := range slices.Compact(content(stays.was)) {
				counts[kind][value]++
			}
		}
	}
	usual := map[identity]map[string]bool{}
	for kind, values := range counts {
		usual[kind] = map[string]bool{}
		for value, count := range values {
			usual[kind][value] = count > max(1, objects[kind]/2)
		}
	}
	return usual
}

// shareOwnValues reports whether two objects are still alike without the values that are usual for their kind.
func (p pair) shareOwnValues(usual map[string]bool) bool {
	own := func(e *entry) []string {
		return slices.DeleteFunc(content(e), func(value string) bool { return usual[value] })
	}
	return likeness(own(p.was), own(p.now)) > leastLikeness
}
