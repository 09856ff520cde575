package proposal

import (
	"context"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
)

// branch is the proposal's branch as it was found.
type branch struct {
	head   forge.Commit
	owned  bool
	spent  bool     // its pull request was merged, and nothing was added since
	landed bool     // the base holds all its commits
	ended  *ownPull // a closed or merged pull request that ended at this head
	marker marker   // of its newest commit that has one

	tree tree
	// fork is the tree at which it left the base. If the base has not touched the files that the
	// branch changes, it is not read and is nil.
	fork    tree
	shared  bool            // people have made or amended commits on it
	touched map[string]bool // the files they changed
	steps   []step          // their changes to generated files, oldest first
}

// step is one person's change to one file.
type step struct {
	path          string
	before, after file
	version       *semver.Version // that the branch proposed at the time; nil before our first commit
}

func (s *state) readBranch(ctx context.Context, f Forge) error {
	head, err := f.Branch(ctx, s.base.Repo, s.request.ID.Branch())
	if isNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	b := &branch{head: head, marker: s.request.ID.find(commitMarker, head.Message), touched: map[string]bool{}}
	s.branch = b
	if i := slices.IndexFunc(s.pulls, func(pull ownPull) bool { return pull.Head == head.SHA }); i >= 0 && s.open == nil {
		b.ended, b.spent = &s.pulls[i], s.pulls[i].State == forge.Merged
	}
	b.owned = s.open != nil || b.ended != nil
	if b.ended != nil && len(s.paths) == 0 && !s.mayRemove() {
		return nil
	}
	h := &history{state: s, forge: f, trees: map[string]tree{s.base.Commit.SHA: s.base.tree}, seen: map[string]bool{}}
	if !b.spent && len(s.paths) > 0 && b.marker.from == s.base.tree.digestOf(s.paths) {
		if b.tree, err = h.treeOf(ctx, head.SHA); err != nil || b.tree.digest() == b.marker.tree {
			b.owned = true
			return err
		}
	}
	return h.read(ctx)
}

// mayRemove reports whether a branch with nothing to propose is ours to clean up. One that a person
// left behind, on closing or merging, stays unless it is asked for.
func (s *state) mayRemove() bool {
	return s.request.Withdraw || s.branch.ended == nil || s.branch.ended.State == forge.Closed && s.branch.ended.withdrawn
}

// history reads who did what on a branch.
type history struct {
	*state
	forge      Forge
	comparison forge.Comparison
	trees      map[string]tree
	seen       map[string]bool
	version    *semver.Version // of the last commit visited that has a marker
}

func (h *history) read(ctx context.Context) (err error) {
	b := h.branch
	if h.comparison, err = h.forge.Compare(ctx, h.base.Repo, h.base.Commit.SHA, b.head.SHA); err != nil {
		if isNotFound(err) && !b.owned { // no shared history
			return nil
		}
		return err
	}
	b.landed = len(h.comparison.Ahead) == 0
	b.owned = b.owned || slices.ContainsFunc(h.comparison.Ahead, func(c forge.Commit) bool { return h.request.ID.InCommit(c.Message) != nil })
	if b.spent && !h.request.keepBranch || !b.owned {
		return nil
	}
	if b.tree, err = h.treeOf(ctx, b.head.SHA); err != nil {
		return err
	}
	if b.fork, err = h.treeOf(ctx, h.comparison.MergeBase.SHA); err != nil {
		return err
	}
	if b.spent {
		return nil
	}
	if err := h.visit(ctx, b.head.SHA); err != nil || len(h.paths) == 0 {
		return err
	}
	return h.loadContents(ctx)
}

func (h *history) ahead(sha string) (forge.Commit, bool) {
	i := slices.IndexFunc(h.comparison.Ahead, func(c forge.Commit) bool { return c.SHA == sha })
	if i < 0 {
		return forge.Commit{}, false
	}
	return h.comparison.Ahead[i], true
}

func (h *history) treeOf(ctx context.Context, sha string) (_ tree, err error) {
	if t, known := h.trees[sha]; known {
		return t, nil
	}
	commit, known := h.ahead(sha)
	switch {
	case sha == h.branch.head.SHA:
		commit = h.branch.head
	case sha == h.comparison.MergeBase.SHA:
		commit = h.comparison.MergeBase
	case !known:
		if commit, err = h.forge.Commit(ctx, h.base.Repo, sha); err != nil {
			return nil, err
		}
	}
	listed, err := h.forge.Tree(ctx, h.base.Repo, commit)
	if err != nil {
		return nil, err
	}
	h.trees[sha] = toTree(listed)
	return h.trees[sha], nil
}

// visit notes people's changes in a commit and those before it, oldest first.
func (h *history) visit(ctx context.Context, sha string) error {
	commit, isAhead := h.ahead(sha)
	if !isAhead || h.seen[sha] {
		return nil
	}
	h.seen[sha] = true
	m := h.request.ID.find(commitMarker, commit.Message)
	if !h.branch.marker.ours() {
		h.branch.marker = m
	}
	after, err := h.treeOf(ctx, sha)
	if err != nil {
		return err
	}
	intact := m.ours() && m.tree == after.digest()
	if intact && m.from != "" { // it vouches for all before it
		h.version = m.version
		return nil
	}
	for _, parent := range commit.Parents {
		if err := h.visit(ctx, parent); err != nil {
			return err
		}
	}
	if m.ours() {
		h.version = m.version
	}
	if intact {
		return nil
	}
	return h.noteChanges(ctx, commit, m, after)
}

func (h *history) noteChanges(ctx context.Context, commit forge.Commit, m marker, after tree) error {
	var before tree
	changed := slices.Sorted(maps.Keys(after))
	for i, parent := range commit.Parents {
		other, err := h.treeOf(ctx, parent)
		if err != nil {
			return err
		}
		if i == 0 {
			before, changed = other, other.differing(after)
		}
		// A merge's own changes are those that none of its parents has.
		changed = slices.DeleteFunc(changed, func(path string) bool { return other[path] == after[path] })
	}
	isMerge := len(commit.Parents) > 1
	if isMerge && len(changed) == 0 || m.edit == after.digestOf(changed) { // only brought up to date
		return nil
	}
	h.branch.shared = true
	for _, path := range changed {
		h.branch.touched[path] = true
	}
	for i, path := range h.request.Generated {
		change := step{path, before[path], after[path], h.version}
		amended := i < len(m.wrote) && m.wrote[i] != ""
		if amended {
			change.before = file{forge.Regular, m.wrote[i]}
		}
		if change.before.blob != change.after.blob && (amended || !isMerge) {
			h.branch.steps = append(h.branch.steps, change)
		}
	}
	return nil
}

// loadContents reads what Prepare may have to edit or merge.
func (h *history) loadContents(ctx context.Context) error {
	b := h.branch
	contested := slices.DeleteFunc(b.fork.differing(b.tree), func(path string) bool {
		return h.base.tree[path] == b.fork[path] || h.base.tree[path] == b.tree[path]
	})
	trees := []tree{h.base.tree, b.fork}
	if b.shared {
		trees = append(trees, b.tree)
	}
	for _, t := range trees {
		if err := h.base.load(ctx, h.forge, t, append(h.base.wanted(t), contested...)); err != nil {
			return err
		}
	}
	for _, change := range b.steps {
		for _, f := range []file{change.before, change.after} {
			// What we wrote before an amendment may have been collected since. Prepare copes.
			if err := h.base.load(ctx, h.forge, tree{change.path: f}, []string{change.path}); err != nil && (!isNotFound(err) || f == change.after) {
				return err
			}
		}
	}
	return nil
}
