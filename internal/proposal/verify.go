package proposal

import (
	"context"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// mostVerifiedCommits bounds the requests of Verify, which reads each commit's tree.
const mostVerifiedCommits = 30

// Verify makes sure that merging a head gives the base with the request's edit and nothing else, and that every commit is ours.
// It compares the files themselves. It returns the head's commit, or else a clause that says what is wrong.
func Verify(ctx context.Context, f Forge, base *Base, request Request, head string) (_ forge.Commit, wrong string, err error) {
	goal, err := base.edited(base.tree, request.Edit)
	if err != nil {
		return forge.Commit{}, "", err
	}
	comparison, err := f.Compare(ctx, base.Repo, base.Commit.SHA, head)
	if err != nil {
		return forge.Commit{}, "", err
	}
	const notOurs, otherDiff = "it holds someone else's commit", "its diff is not the edit that goldpin would make now"
	last := slices.IndexFunc(comparison.Ahead, func(commit forge.Commit) bool { return commit.SHA == head })
	switch {
	case last < 0:
		return forge.Commit{}, otherDiff, nil
	case len(comparison.Ahead) > mostVerifiedCommits:
		return forge.Commit{}, "it has too many commits to check", nil
	}
	trees := map[string]tree{base.Commit.SHA: base.tree}
	for _, commit := range append(slices.Clip(comparison.Ahead), comparison.MergeBase) {
		if trees[commit.SHA] == nil {
			listed, err := f.Tree(ctx, base.Repo, commit)
			if err != nil {
				return forge.Commit{}, "", err
			}
			trees[commit.SHA] = toTree(listed)
		}
		if commit.SHA != comparison.MergeBase.SHA && request.ID.find(commitMarker, commit.Message).tree != trees[commit.SHA].digest() {
			return forge.Commit{}, notOurs, nil
		}
	}
	fork, proposed, paths := trees[comparison.MergeBase.SHA], trees[head], base.tree.differing(goal)
	if !slices.Equal(fork.differing(proposed), paths) {
		return forge.Commit{}, otherDiff, nil
	}
	for _, t := range []tree{fork, proposed} {
		if err := base.load(ctx, f, t, paths); err != nil {
			return forge.Commit{}, "", err
		}
	}
	if merged, conflicts := base.mergeTrees(fork, base.tree, proposed); len(conflicts) > 0 || !maps.Equal(merged, goal) {
		return forge.Commit{}, otherDiff, nil
	}
	return comparison.Ahead[last], "", nil
}
