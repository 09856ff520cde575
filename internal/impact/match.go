package impact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// pair is one object, or an object and its successor, before and after.
type pair struct {
	was, now *entry
}

type matching struct {
	pairs            []pair
	deleted, created []*entry
}

// identity is what two objects must share to be paired in one round.
type identity struct {
	manifest.ID
	target string
}

func match(before, after *inventory) matching {
	m := matching{deleted: before.entries, created: after.entries}
	m.pairBy(func(e *entry) (identity, bool) { return identity{e.id, e.target}, true })
	m.pairBy(func(e *entry) (identity, bool) { return identity{ID: e.id}, true })
	m.pairBy(successorIdentity)
	m.pairBy(func(e *entry) (identity, bool) { return kindIdentity(e), goesByFile(e) })
	m.pairImpliedNamespaces()
	return m
}

// pairBy pairs, in order of appearance, the objects left over that have the same identity.
func (m *matching) pairBy(identify func(*entry) (identity, bool)) { m.pairSides(identify, identify) }

func (m *matching) pairSides(identifyOld, identifyNew func(*entry) (identity, bool)) {
	waiting, paired := map[identity][]*entry{}, map[*entry]bool{}
	for _, was := range m.deleted {
		if key, ok := identifyOld(was); ok {
			waiting[key] = append(waiting[key], was)
		}
	}
	for _, now := range m.created {
		if key, ok := identifyNew(now); ok && len(waiting[key]) > 0 {
			was := waiting[key][0]
			waiting[key], paired[was], paired[now] = waiting[key][1:], true, true
			m.pairs = append(m.pairs, pair{was, now})
		}
	}
	isPaired := func(e *entry) bool { return paired[e] }
	m.deleted = slices.DeleteFunc(slices.Clone(m.deleted), isPaired)
	m.created = slices.DeleteFunc(slices.Clone(m.created), isPaired)
}

// pairImpliedNamespaces takes a namespace that only one side writes out for the one that the other is applied to.
func (m *matching) pairImpliedNamespaces() {
	named := func(withNamespace bool) func(*entry) (identity, bool) {
		return func(e *entry) (identity, bool) {
			key := kindIdentity(e)
			key.Name = e.id.Name
			return key, (e.id.Namespace != "") == withNamespace
		}
	}
	m.pairSides(named(false), named(true))
	m.pairSides(named(true), named(false))
}

func kindIdentity(e *entry) identity {
	return identity{manifest.ID{Group: e.id.Group, Kind: e.id.Kind}, e.target}
}

func goesByFile(e *entry) bool { return e.id.Name == e.Source.File && !e.Named() }

// successorIdentity leaves the hash out of a name that is meant to change with the object's content.
func successorIdentity(e *entry) (identity, bool) {
	key := identity{e.id, e.target}
	cut := strings.LastIndex(e.id.Name, "-")
	if cut < 0 {
		return key, false
	}
	key.Name = e.id.Name[:cut]
	return key, runsOnce(e) || e.is("ConfigMap", "Secret") && looksLikeHash(e.id.Name[cut+1:])
}

func runsOnce(e *entry) bool { return e.is(jobKind) && e.annotation("goldpin/run") == "once" }

var (
	kustomizeHash = regexp.MustCompile(`^[245-9bcdfghkmt]{10}$`)
	hexHash       = regexp.MustCompile(`^[0-9a-f]{6,64}$`)
	mixedHash     = regexp.MustCompile(`^[0-9a-z]{8,16}$`)
	digitRun      = regexp.MustCompile(`[0-9]+`)
)

// looksLikeHash must refuse words, such as "facade" and "postgres14".
func looksLikeHash(suffix string) bool {
	numbers := len(digitRun.FindAllString(suffix, 2))
	return kustomizeHash.MatchString(suffix) || hexHash.MatchString(suffix) && (numbers > 0 || len(suffix) >= 8) ||
		mixedHash.MatchString(suffix) && numbers > 1
}
