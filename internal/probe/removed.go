package probe

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// maxKeys bounds how many keys of one chart are tried.
const maxKeys = 200

// proof shows that a key had an effect.
type proof struct {
	key   templates.Key
	value any
	// switches are the other settings that it needs, and effect is what it changed.
	switches settings
	effect   []difference
}

// removedValues finds the keys whose value changed the old version's output and changes nothing in the new one's.
// unchecked counts those that were past the limit.
func removedValues(ctx context.Context, both starts) (findings []impact.Finding, unchecked int) {
	groups, order := map[templates.Key][]templates.Key{}, []templates.Key(nil)
	for _, key := range both.suspects() {
		parent := both.next.highestGone(key)
		if groups[parent] = append(groups[parent], key); len(groups[parent]) == 1 {
			order = append(order, parent)
		}
	}
	tried := 0
	for _, parent := range order {
		for _, key := range groups[parent] {
			if tried++; tried > maxKeys {
				unchecked++
				continue
			}
			had, found := both.old.prove(ctx, key, both.old.waysToUse(key))
			if !found || !both.becameList(key) && both.next.stillHeeds(ctx, had) || both.alwaysOnNow(ctx, had) {
				continue
			}
			subject := parent
			if len(groups[parent]) == 1 {
				subject = key
			}
			findings = append(findings, both.removal(ctx, subject, had))
			break
		}
	}
	for _, finding := range slices.Concat(both.ineffective(ctx), both.partlyRemoved(ctx)) {
		if !slices.ContainsFunc(findings, func(other impact.Finding) bool { return strings.HasPrefix(finding.Subject+".", other.Subject+".") }) {
			findings = append(findings, finding)
		}
	}
	return findings, unchecked
}

// partlyRemoved finds the keys that have lost one of their uses and gained none. Such a key is still read, but those who
// set it for that use get nothing.
func (s starts) partlyRemoved(ctx context.Context) (findings []impact.Finding) {
	for _, key := range s.old.leafKeys() {
		lost := s.lostUsers(key)
		if len(lost) == 0 || len(s.next.index.wholesAbove(key)) > 0 || s.next.mayName(key) {
			continue
		}
		// A key that was read for another part of the chart was read by mistake.
		ways := slices.DeleteFunc(s.old.waysTo(lost), func(way settings) bool {
			return slices.ContainsFunc(way, func(one setting) bool { return !one.key.Within(key.Parent()) })
		})
		had, found := s.old.prove(ctx, key, ways)
		if !found {
			continue
		}
		set := had.switches.with(setting{key: key, value: had.value})
		with, without := s.next.renderWith(ctx, set), s.next.renderWith(ctx, had.switches)
		if with.fault == nil && without.fault == nil && len(differences(without.objects, with.objects)) == 0 && !s.old.spoils(ctx, s.old.renderWith(ctx, set)) {
			finding := s.removal(ctx, key, had)
			finding.Why, finding.Values = "the chart no longer reads it in "+lost[0].Path+", only elsewhere", s.old.shown(ctx, had.switches)
			if slices.Contains(s.old.index.compared[key], had.value) && !slices.Contains(s.next.index.compared[key], had.value) {
				finding.Why, finding.Fix = fmt.Sprintf("the chart no longer knows the choice %#v", had.value), "set another one"
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// lostUsers returns the old statements that used a key, if the new version has only some of them and no others.
func (s starts) lostUsers(key templates.Key) []*templates.Statement {
	before, after := s.old.index.users[key], s.next.index.users[key]
	if len(after) == 0 || len(after) >= len(before) {
		return nil
	}
	among := func(users []*templates.Statement, user *templates.Statement) bool {
		return slices.ContainsFunc(users, func(other *templates.Statement) bool {
			return path.Base(other.Path) == path.Base(user.Path) && reflect.DeepEqual(other.Guard(), user.Guard())
		})
	}
	if slices.ContainsFunc(after, func(user *templates.Statement) bool { return !among(before, user) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(before), func(user *templates.Statement) bool { return among(after, user) })
}

// becameList reports whether the key lay in a mapping that is a list now.
func (s starts) becameList(key templates.Key) bool {
	for above := key.Parent(); above != ""; above = above.Parent() {
		wasMapping := len(manifest.Map(above.In(s.old.defaults))) > 0 && !s.old.index.usesWhole(above)
		if wasMapping && s.next.index.has(above, templates.AsList) && manifest.Map(above.In(s.next.defaults)) == nil {
			return true
		}
	}
	return false
}

// alwaysOnNow reports whether a key that only the templates named was a way round a fault, and what it did is now done anyway.
func (s starts) alwaysOnNow(ctx context.Context, had proof) bool {
	if s.old.documents(had.key) {
		return false
	}
	now := s.next.renderWith(ctx, had.switches)
	return now.fault == nil && sameEffect(had.effect, differences(s.old.renderWith(ctx, had.switches).objects, now.objects))
}

// suspects returns the keys that the old version reads, and that no template of the new one names.
func (s starts) suspects() []templates.Key {
	old, next := s.old.index, s.next.index
	return slices.DeleteFunc(s.old.leafKeys(), func(key templates.Key) bool {
		passedOnByBoth := !old.names(key) && len(next.wholesAbove(key)) > 0
		// The name of an entry in a comment is the user's to choose.
		isExampleEntry := key.In(s.old.defaults) == nil && slices.ContainsFunc(old.keys, func(used templates.Key) bool { return used.HasItem() && used.Within(key) && key.Within(used) })
		return !old.reads(key) || isExampleEntry && next.reads(key) || !s.becameList(key) && (next.names(key) || passedOnByBoth || s.next.mayName(key))
	})
}

// waysToUse returns settings under which a template may use the key, a part of it, or a whole that it is part of.
func (s start) waysToUse(key templates.Key) []settings { return s.waysTo(s.usersOf(key)) }

func (s start) usersOf(key templates.Key) []*templates.Statement {
	users := slices.Clone(s.index.users[key])
	for _, used := range s.index.keys {
		if used != key && (used.Within(key) || key.Within(used) && s.index.usesWhole(used)) {
			users = append(users, s.index.users[used]...)
		}
	}
	return users
}

// waysTo returns a few different settings under which some of the statements run.
func (s start) waysTo(statements []*templates.Statement) (ways []settings) {
	const most = 8
	listed := map[string]bool{}
	for _, statement := range statements {
		guard := statement.Guard()
		if statement.Branch != nil {
			guard = statement.Branch.Then.Guard()
		}
		for _, way := range s.solve(guard, nil) {
			// A built-in API version that the server lacks is one that nobody has.
			if id := fmt.Sprint(way); !listed[id] && !slices.ContainsFunc(way.apiVersions(), isBuiltIn) {
				listed[id], ways = true, append(ways, way)
			}
		}
		if len(ways) >= most {
			break
		}
	}
	return ways
}

func isBuiltIn(apiVersion string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return !strings.Contains(group, ".") || strings.HasPrefix(group, "networking.k8s.io")
}

// prove looks for a value of the key that changes the output.
func (s start) prove(ctx context.Context, key templates.Key, ways []settings) (proof, bool) {
	const mostValues = 4
	for _, way := range ways {
		way = s.complete(ctx, way)
		switches := way.without(key)
		now := key.In(switches.over(s.values))
		values := s.otherValues(key, now)
		if needed := key.In(way.over(s.values)); !reflect.DeepEqual(needed, now) {
			values = append([]any{needed}, values...)
		}
		var rendered []rendering
		for _, set := range append([]settings{switches}, withEach(switches, key, values[:min(len(values), mostValues)])...) {
			result := s.renderWith(ctx, set)
			if result.fault != nil {
				continue
			}
			if rendered = append(rendered, result); len(rendered) > 1 {
				if effect := differences(rendered[0].objects, result.objects); len(effect) > 0 {
					return proof{key: key, value: set[len(set)-1].value, switches: switches, effect: effect}, true
				}
			}
		}
	}
	return proof{}, false
}

func withEach(switches settings, key templates.Key, values []any) []settings {
	all := make([]settings, len(values))
	for i, value := range values {
		all[i] = switches.with(setting{key: key, value: value})
	}
	return all
}

// stillHeeds reports whether the value has an effect, or whether that cannot be ruled out.
func (s start) stillHeeds(ctx context.Context, had proof) bool {
	ways := s.waysToUse(had.key)
	if len(ways) == 0 && s.index.reads(had.key) {
		return true
	}
	for _, way := range append(ways, had.switches) {
		switches := s.complete(ctx, way.without(had.key))
		with, without := s.renderWith(ctx, switches.with(setting{key: had.key, value: had.value})), s.renderWith(ctx, switches)
		switch {
		case with.fault != nil && without.fault == nil && with.fault.Code == "values-schema" && !s.index.reads(had.key):
		case with.fault != nil || without.fault != nil:
			if s.index.reads(had.key) {
				return true
			}
		case len(differences(without.objects, with.objects)) > 0:
			return true
		}
	}
	return false
}

func (s starts) removal(ctx context.Context, subject templates.Key, had proof) impact.Finding {
	finding := impact.Finding{
		Code: impact.ValueRemoved, Level: impact.Breaking, Subject: subject.String(), Source: diag.Position{File: s.next.pathOf(valuesFile)},
		Why: "the chart no longer reads it", Fix: "remove it from your values, and check that you do not need what it did",
	}
	if moved, found := s.successor(ctx, had); found {
		if rest := had.key[len(subject):]; strings.HasSuffix(string(moved), string(rest)) && len(moved) > len(rest) {
			finding.Fix = "set " + moved[:len(moved)-len(rest)].String()
		} else {
			finding.Fix = "set " + moved.String() + " in place of " + had.key.String()
		}
	}
	return finding
}
