package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
)

// logged is what a commit says, or one of the commits that were squashed into it.
type logged struct {
	conventional.Part
	entry *git.Commit
}

func parse(entry *git.Commit) conventional.Commit {
	if entry.Merge {
		return conventional.ParseMerge(entry.SHA, entry.Message)
	}
	return conventional.Parse(entry.SHA, entry.Message)
}

// ReadCommits returns the unit's commits from base to head, newest first, without those that only release or were reverted.
func (f Files) ReadCommits(ctx context.Context, history *git.History, base, head string) ([]conventional.Commit, error) {
	return f.ReadCommitsBeyond(ctx, history, base, head, func(conventional.Commit) bool { return false })
}

// ReadCommitsBeyond is ReadCommits without those that are told of already. A revert of one of them is news, and stays.
func (f Files) ReadCommitsBeyond(ctx context.Context, history *git.History, base, head string, told func(conventional.Commit) bool) ([]conventional.Commit, error) {
	entries, err := history.Log(ctx, base, head)
	if err != nil {
		return nil, err
	}
	log := f.readLog(entries)
	undone, err := f.findUndone(ctx, history, head, log, told)
	var commits []conventional.Commit
	// asked holds the step that each title has asked for, since a merge repeats the title of one of its commits.
	asked := map[string]impact.Bump{}
	for i, item := range joinRepeats(log, undone) {
		commit, title := f.withOwnStep(item), conventional.Title(item.Subject)
		addsNothing := item.entry.Merge && commit.Bump() <= asked[title] || item.Listed && commit.Bump() == impact.NoBump
		if !item.entry.Merge {
			asked[title] = commit.Bump()
		}
		if !undone[i] && (!addsNothing || commit.ReleaseAs != "") {
			commits = append(commits, commit)
		}
	}
	slices.Reverse(commits)
	return commits, err
}

// readLog takes entries, newest first, and returns what those that concern the unit say, oldest first.
func (f Files) readLog(entries []*git.Commit) (log []logged) {
	for _, entry := range slices.Backward(entries) {
		switch {
		case !f.concerns(entry) || f.onlyReleases(entry):
		case entry.Merge: // its commits speak for themselves
			log = append(log, logged{conventional.Part{Commit: parse(entry)}, entry})
		default:
			for _, part := range conventional.ParseParts(entry.SHA, entry.Message) {
				log = append(log, logged{part, entry})
			}
		}
	}
	return log
}

// concerns goes by the files that a commit changes or, if it changes none, by its scope.
func (f Files) concerns(entry *git.Commit) bool {
	if len(entry.Files) == 0 {
		return f.unit.Name == "" || strings.Contains(entry.Message, "(") && scopeNames(parse(entry).Scope, f.unit)
	}
	return slices.ContainsFunc(entry.Files, f.covers) ||
		slices.ContainsFunc(entry.Files, f.goldens.Covers) && !slices.ContainsFunc(entry.Files, f.isUnpackagedTestValues)
}

func (f Files) covers(file string) bool {
	return f.sources.Covers(file) || f.folder.Covers(file) && !f.components.Covers(file)
}
