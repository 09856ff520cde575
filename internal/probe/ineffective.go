package probe

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/templates"
)

// ineffective finds the keys that the new version's templates still come to, and that change nothing all the same: a fallback
// that a default always beats, a variable that nothing prints, or a field that the items of a list no longer have.
func (s starts) ineffective(ctx context.Context) (findings []impact.Finding) {
	keys := s.touchedKeys()
	for _, key := range keys[:min(len(keys), maxKeys)] {
		if !s.next.surelyIgnores(ctx, key) {
			continue
		}
		had, found := s.old.prove(ctx, key, s.old.waysToUse(key))
		if !found || s.next.stillHeeds(ctx, had) || s.alwaysOnNow(ctx, had) || s.old.spoils(ctx, s.old.renderWith(ctx, had.switches.with(setting{key: key, value: had.value}))) {
			continue
		}
		finding := s.removal(ctx, key, had)
		if s.next.index.names(key) {
			finding.Why = "the chart still names it, but setting it changes nothing"
		}
		findings = append(findings, finding)
	}
	return findings
}

// touchedKeys returns the innermost keys that both versions read, and that a changed statement or default concerns.
func (s starts) touchedKeys() []templates.Key {
	defaults := changedDefaults(s.old.defaults, s.next.defaults, "")
	keys := slices.Concat(s.old.index.keys, s.next.index.keys)
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key templates.Key) bool {
		isLeaf := key != "" && key.Name() != templates.Item && len(s.old.index.children(key))+len(s.next.index.children(key)) == 0
		// A field of an item is read by whatever goes over the list, so only the old version's own names count.
		if !isLeaf || !s.old.index.reads(key) || !s.next.index.reads(key) || !s.old.index.names(key) && !s.old.documents(key) {
			return true
		}
		return len(s.old.affectedUsers(key))+len(s.next.affectedUsers(key)) == 0 &&
			!slices.ContainsFunc(s.next.index.users[key], func(user *templates.Statement) bool {
				return !isArchive(user.Path) && s.next.changedInput(user, defaults, nil) != ""
			})
	})
}

// surelyIgnores reports whether renders come to each statement that may use the key, and no value of it changes them.
func (s start) surelyIgnores(ctx context.Context, key templates.Key) bool {
	users := s.usersOf(key)
	if s.mayName(key) || slices.ContainsFunc(users, func(user *templates.Statement) bool { return s.hidesUse(user, key) }) {
		return false
	}
	ways := s.waysTo(users)
	if _, heeds := s.prove(ctx, key, ways); heeds {
		return false
	}
	for _, user := range users {
		place := user.Place
		if user.Branch != nil {
			place = user.Branch.Then
		}
		at := slices.IndexFunc(ways, func(way settings) bool {
			result := s.renderWith(ctx, s.complete(ctx, way))
			return result.fault == nil && result.entered(place.Blocks())
		})
		if at < 0 {
			return false
		}
		// One statement can choose between values, as `ternary` does.
		if _, heeds := s.prove(ctx, key, s.withEachSwitchOf(user, key, ways[at])); heeds {
			return false
		}
	}
	return true
}

// hidesUse reports whether a statement may heed the key for values or clusters that no probe has.
func (s start) hidesUse(user *templates.Statement, key templates.Key) bool {
	isOpaque := slices.ContainsFunc(user.Uses, func(use templates.Use) bool {
		return (use.As == templates.Computed || use.As == templates.Required) && key.Within(use.Key)
	})
	// What a switch does may take further values, and so may what a variable made from the key does.
	isNamed := slices.Contains(s.index.users[key], user)
	passesOn := isNamed && slices.ContainsFunc(s.scan.Statements, func(later *templates.Statement) bool {
		return later.Follows(user) && !slices.Contains(s.index.users[key], later)
	})
	return user.TellsUpgrade || user.Guard().Has(templates.Upgrade) || isOpaque || isNamed && user.Branch != nil || passesOn
}

// withEachSwitchOf returns the way with each other key of the statement turned over, or given each choice that it has.
func (s start) withEachSwitchOf(user *templates.Statement, key templates.Key, way settings) (ways []settings) {
	for _, other := range user.Inputs() {
		if other.Within(key) || key.Within(other) {
			continue
		}
		now := other.In(way.over(s.values))
		values := slices.Clone(s.index.compared[other])
		if _, isBool := now.(bool); isBool || !templates.Truthy(now) {
			values = append(values, s.otherValues(other, now)...)
		}
		ways = append(ways, withEach(way.without(other), other, values)...)
	}
	return ways
}
