package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
)

// findUndone marks what is reverted in a log, which is oldest first, the reverts themselves, and what is told already.
// It starts from the newest, so a revert that was reverted undoes nothing.
func (f Files) findUndone(ctx context.Context, history *git.History, head string, log []logged, told func(conventional.Commit) bool) ([]bool, error) {
	undone := make([]bool, len(log))
	for i, item := range log {
		undone[i] = told(item.Commit)
	}
	for i, revert := range slices.Backward(log) {
		if undone[i] || revert.RevertsTitle == "" && revert.RevertsIDs == nil {
			continue
		}
		// A squash repeats in its list the revert that its title names.
		if again := slices.IndexFunc(log[i+1:], revert.isRepeatedBy); again >= 0 {
			undone[i] = undone[i+1+again]
			continue
		}
		targets, complete := f.findTargets(ctx, history, head, revert, log[:i], undone)
		var reverted []string
		for _, target := range targets {
			undone[target], reverted = true, append(reverted, log[target].entry.Files...)
			if log[target].Listed {
				continue
			}
			commits, err := f.broughtIn(ctx, history, log[target].entry)
			if err != nil {
				return undone, err
			}
			for j, item := range log[:i] {
				undone[j] = undone[j] || slices.Contains(commits, item.SHA)
			}
		}
		// A feature that takes the place of what it reverts is still a feature, and a commit that changes more is still news.
		saysMore := revert.ReleaseAs != "" || revert.Bump() > impact.Patch && revert.Type != "revert" ||
			revert.RevertsTitle == "" && !f.touchesAllOf(reverted, revert.entry)
		undone[i] = complete && !saysMore
	}
	return undone, nil
}

func (l logged) isRepeatedBy(other logged) bool {
	return other.entry == l.entry && !l.Listed && l.RevertsTitle != "" && other.RevertsTitle == l.RevertsTitle
}

// findTargets returns where, among the earlier items, are those that a revert undoes, and whether that is all it undoes.
func (f Files) findTargets(ctx context.Context, history *git.History, head string, revert logged, earlier []logged, undone []bool) (targets []int, complete bool) {
	newest := func(fits func(logged) bool) {
		for i, item := range slices.Backward(earlier) {
			if !undone[i] && fits(item) && f.touchesAllOf(revert.entry.Files, item.entry) {
				targets = append(targets, i)
				return
			}
		}
	}
	for _, id := range revert.RevertsIDs {
		newest(func(item logged) bool { return !item.Listed && strings.HasPrefix(item.SHA, id) })
	}
	if len(targets) > 0 || revert.RevertsTitle == "" {
		return targets, len(targets) == len(revert.RevertsIDs)
	}
	// A rebase or a squash gives commits new ids, so the title decides, unless the id is that of another commit of the branch.
	onBranch := func(id string) bool {
		commit := f.checkout.Resolve(ctx, id)
		return commit != "" && history.Contains(ctx, head, commit)
	}
	newest(func(item logged) bool {
		switch {
		case conventional.Title(item.Subject) != revert.RevertsTitle:
			return false
		case item.entry == revert.entry:
			return item.Listed
		}
		// Where a squash has the title of a commit that it lists, the whole squash is meant.
		return !item.Listed || conventional.Title(parse(item.entry).Subject) != revert.RevertsTitle
	})
	if len(targets) == 0 || slices.ContainsFunc(revert.RevertsIDs, onBranch) {
		return nil, false
	}
	return targets, true
}

// touchesAllOf reports whether files include each of the unit's that a commit changes, as those of a whole revert do.
func (f Files) touchesAllOf(files []string, commit *git.Commit) bool {
	return !slices.ContainsFunc(commit.Files, func(file string) bool {
		return f.covers(file) && !f.goldens.Covers(file) && !slices.Contains(files, file)
	})
}

// broughtIn returns the id of a commit and, for a merge, those of the commits that it merged.
func (f Files) broughtIn(ctx context.Context, history *git.History, entry *git.Commit) ([]string, error) {
	if !entry.Merge {
		return []string{entry.SHA}, nil
	}
	parents := f.checkout.Parents(ctx, entry.SHA)
	if len(parents) == 0 {
		return nil, ctx.Err()
	}
	merged, err := history.Log(ctx, parents[0], entry.SHA)
	ids := make([]string, len(merged))
	for i, commit := range merged {
		ids[i] = commit.SHA
	}
	return ids, err
}
