package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/lazyregexp"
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
	hook   string // the events of a hook, which may share its name with other objects
}

func match(before, after *inventory) matching {
	m := matching{deleted: before.entries, created: after.entries}
	m.pairByName()
	m.pairBy(func(e *entry) (identity, bool) { return identity{ID: e.id}, true })
	m.pairBy(successorIdentity)
	m.pairBy(func(e *entry) (identity, bool) { return kindIdentity(e), goesByFile(e) })
	m.pairImpliedNamespaces(func(e *entry) bool {
		crd := cmp.Or(after.crd(e), before.crd(e))
		return crd != nil && manifest.Text(crd.Tree, "spec", "scope") == "Namespaced"
	})
	return m
}

// pairByName pairs the objects of one target that are one object in the cluster.
func (m *matching) pairByName() {
	m.pairBy(func(e *entry) (identity, bool) { return identity{placeOf(e), e.target, e.annotation(helmHook)}, true })
	m.pairBy(func(e *entry) (identity, bool) { return identity{ID: placeOf(e), target: e.target}, true })
}

// pairBy pairs, in order of appearance, the objects left over that have the same identity.
func (m *matching) pairBy(identify func(*entry) (identity, bool)) { m.pairSides(identify, identify) }

func (m *matching) pairSides(identifyOld, identifyNew func(*entry) (identity, bool)) {
	waiting, paired := make(map[identity][]*entry, len(m.deleted)), make(map[*entry]bool, len(m.deleted)+len(m.created))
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
// In a release that one is known, so this is left for the kinds that may have no namespace at all.
func (m *matching) pairImpliedNamespaces(namespaced func(*entry) bool) {
	named := func(withNamespace bool) func(*entry) (identity, bool) {
		return func(e *entry) (identity, bool) {
			key := kindIdentity(e)
			key.Name = e.id.Name
			return key, (e.id.Namespace != "") == withNamespace && (e.release == nil || kube.Builtin(e.kind()) == nil && !namespaced(e))
		}
	}
	m.pairSides(named(false), named(true))
	m.pairSides(named(true), named(false))
}

func kindIdentity(e *entry) identity {
	return identity{ID: manifest.ID{Group: e.id.Group, Kind: e.id.Kind}, target: e.target}
}

func goesByFile(e *entry) bool { return e.id.Name == e.Source.File && !e.Named() }

// successorIdentity leaves the hash out of a name that is meant to change with the object's content.
func successorIdentity(e *entry) (identity, bool) {
	key := identity{ID: placeOf(e), target: e.target}
	cut := strings.LastIndex(e.id.Name, "-")
	if cut < 0 {
		return key, false
	}
	key.Name = e.id.Name[:cut]
	return key, runsOnce(e) || e.is("ConfigMap", "Secret") && looksLikeHash(e.id.Name[cut+1:])
}

func runsOnce(e *entry) bool { return e.is(jobKind) && e.annotation("goldpin/run") == "once" }

var (
	kustomizeHash = lazyregexp.New(`^[245-9bcdfghkmt]{10}$`)
	hexHash       = lazyregexp.New(`^[0-9a-f]{6,64}$`)
	mixedHash     = lazyregexp.New(`^[0-9a-z]{8,16}$`)
	digitRun      = lazyregexp.New(`[0-9]+`)
)

// looksLikeHash must refuse words, such as "facade" and "postgres14".
func looksLikeHash(suffix string) bool {
	numbers := len(digitRun.FindAllString(suffix, 2))
	return kustomizeHash.MatchString(suffix) || hexHash.MatchString(suffix) && (numbers > 0 || len(suffix) >= 8) ||
		mixedHash.MatchString(suffix) && numbers > 1
}
