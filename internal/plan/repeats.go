package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
)

// joinRepeats gives the first mention of a change in a squash all that its repeats ask for, and leaves those asking for nothing.
// A squash's title is often that of a listed commit, with a scope added or the type corrected.
func joinRepeats(log []logged, undone []bool) []logged {
	log = slices.Clone(log)
	firstAt := map[string]int{}
	for i, item := range log {
		if !item.Listed {
			clear(firstAt)
		}
		summary := strings.ToLower(conventional.Title(item.Summary))
		switch at, repeats := firstAt[summary]; {
		case undone[i]:
		case repeats && (item.Scope == "" || log[at].Scope == "" || item.Scope == log[at].Scope):
			log[at].Commit = joined(log[at].Commit, item.Commit)
			log[i].Commit = conventional.Commit{SHA: item.SHA}
		default:
			firstAt[summary] = i
		}
	}
	return log
}

// joined has the words of the first, unless the repeat is of another type that asks for more.
func joined(first, repeat conventional.Commit) conventional.Commit {
	both := first
	if repeat.Bump() > first.Bump() && repeat.Type != first.Type {
		both = repeat
		both.Scope = cmp.Or(repeat.Scope, first.Scope)
	}
	both.Breaking = first.Breaking || repeat.Breaking
	both.BreakingNote, both.ReleaseAs = cmp.Or(repeat.BreakingNote, first.BreakingNote), cmp.Or(repeat.ReleaseAs, first.ReleaseAs)
	return both
}
