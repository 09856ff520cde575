package proposal

import (
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/forge"
)

// prepareCommit plans the one commit, if any, after which merging the branch gives the goal
// together with people's changes.
func (s *state) prepareCommit(w *work) error {
	b := s.branch
	switch {
	case b == nil || b.spent:
		w.change = s.change(s.base.Commit, s.base.tree, s.goal, s.base.tree)
		switch {
		case b == nil:
		case s.request.keepBranch:
			w.catchUp = s.catchUp()
		case b.landed:
			w.change.Head = b.head.SHA
		default:
			// After a squash or rebase, its commits would show again in every later pull request.
			w.remove = b.head.SHA
		}
	case b.fork == nil:
		s.advance(w, b.tree.with(s.goal, s.paths), b.tree.with(s.base.tree, s.paths))
	default:
		return s.prepareOnFork(w)
	}
	return nil
}

// catchUp is a merge that gives a spent branch the base's files, where it cannot be deleted and made anew.
func (s *state) catchUp() *forge.Change {
	b, id := s.branch, s.request.ID
	mark := func(subject string, next tree) string {
		return id.markMessage(subject+conventional.Trailers(s.request.Message), marker{version: s.request.Version, tree: next.digest(), from: next.digestOf(nil), undo: true})
	}
	change := &forge.Change{
		Branch: id.Branch(), Base: s.base.Branch, Head: b.head.SHA, Parent: b.head, Merge: &s.base.Commit,
		Message: mark("Start again from "+s.base.Branch, s.base.tree),
	}
	if _, conflicts := s.base.mergeTrees(b.fork, s.base.tree, b.tree); len(conflicts) > 0 {
		undone := b.tree.with(b.fork, conflicts)
		change.Undo = forge.Undo{Message: mark("Take back what "+s.base.Branch+" has changed since", undone), Files: s.base.changes(b.tree, undone)}
	}
	return change
}

// prepareOnFork handles a branch that people have changed, or whose files the base has.
func (s *state) prepareOnFork(w *work) error {
	b := s.branch
	editedFork, err := s.base.edited(b.fork, s.request.Edit)
	if err != nil && b.shared {
		return err
	}
	if err != nil { // the request needs something that only the newer base has
		s.mergeBase(w, s.goal, b.fork)
		return nil
	}
	next, err := s.withPeoplesChanges(editedFork)
	if err != nil {
		return err
	}
	// With the edit made on all three sides, only people's changes are left to conflict.
	wanted, conflicts := s.base.mergeTrees(editedFork, s.goal, next)
	w.Warnings = s.replay(wanted, s.goal)
	w.Conflicts = slices.DeleteFunc(conflicts, func(path string) bool { return slices.Contains(s.request.Generated, path) })
	byGit, gitConflicts := s.base.mergeTrees(b.fork, s.base.tree, next)
	if len(w.Conflicts) > 0 || len(gitConflicts) == 0 && maps.Equal(byGit, wanted) {
		s.advance(w, next, b.fork)
	} else {
		withoutEdit, _ := s.base.mergeTrees(editedFork, b.fork, next)
		s.mergeBase(w, wanted, withoutEdit.with(b.fork, s.request.Generated))
	}
	return nil
}

// withPeoplesChanges is what the branch should hold if it stays where it left the base.
func (s *state) withPeoplesChanges(editedFork tree) (next tree, err error) {
	b := s.branch
	switch {
	case !b.shared:
		return editedFork, nil
	case b.marker.ours() && !b.marker.undo && b.marker.version.Equal(s.request.Version):
		next = maps.Clone(b.tree) // a person may have undone part of this very edit
	default:
		theirs := b.fork.with(b.tree, slices.Collect(maps.Keys(b.touched)))
		if next, err = s.base.edited(theirs.with(b.fork, s.request.Generated), s.request.Edit); err != nil {
			return nil, err
		}
	}
	s.replay(next, editedFork)
	return next, nil
}

// replay sets the generated files to those of fresh with people's changes made again.
func (s *state) replay(into, fresh tree) (warnings []string) {
	for _, path := range s.request.Generated {
		current, allClean := fresh[path], true
		for _, change := range s.branch.steps {
			if change.path == path {
				var clean bool
				current, clean = s.base.mergeFile(s.restated(change.before, change.version), current, s.restated(change.after, change.version), lenient)
				allClean = allClean && clean
			}
		}
		if into.set(path, current); !allClean {
			warnings = append(warnings, "a person changed lines of "+path+" that goldpin would now write differently; theirs stay, so check them")
		}
	}
	return warnings
}

func (s *state) restated(f file, earlier *semver.Version) file {
	content, known := s.base.blobs[f.blob]
	if !known || s.request.Restate == nil || earlier == nil || earlier.Equal(s.request.Version) {
		return f
	}
	return s.base.store(f.mode, s.request.Restate(content, earlier))
}

func (s *state) advance(w *work, next, fork tree) {
	if b := s.branch; !maps.Equal(next, b.tree) {
		w.change = s.change(b.head, b.tree, next, fork)
		w.change.Head = b.head.SHA
	}
}

// mergeBase plans a merge that gives next. withoutEdit is the branch with only people's changes.
func (s *state) mergeBase(w *work, next, withoutEdit tree) {
	w.change = s.change(s.branch.head, s.base.tree, next, s.base.tree)
	w.change.Head, w.change.Merge = s.branch.head.SHA, &s.base.Commit
	if s.open != nil {
		w.change.Pull = s.open.Number
	}
	w.change.Undo = s.undo(withoutEdit)
}

// undo takes our edit back in the files that the base has changed too. It is marked, so that a run
// which stops after it is finished by the next.
func (s *state) undo(withoutEdit tree) forge.Undo {
	b := s.branch
	undone := b.tree.with(withoutEdit, b.fork.differing(s.base.tree))
	if _, conflicts := s.base.mergeTrees(b.fork, s.base.tree, undone); len(conflicts) > 0 {
		return forge.Undo{}
	}
	m := s.marker(b.tree, undone, b.fork)
	m.undo = true
	message := "Take back the edit, to make it again on top of " + s.base.Branch + conventional.Trailers(s.request.Message)
	return forge.Undo{Message: s.request.ID.markMessage(message, m), Files: s.base.changes(b.tree, undone)}
}

// change makes a marked commit that turns the tree start into next, on a branch that leaves the base at fork.
func (s *state) change(parent forge.Commit, start, next, fork tree) *forge.Change {
	id := s.request.ID
	return &forge.Change{
		Branch: id.Branch(), Base: s.base.Branch, Parent: parent,
		Message: id.markMessage(s.request.Message, s.marker(start, next, fork)), Files: s.base.changes(start, next),
	}
}

func (s *state) marker(start, next, fork tree) marker {
	m := marker{version: s.request.Version, tree: next.digest(), edit: next.digestOf(start.differing(next))}
	if s.branch == nil || !s.branch.shared {
		m.from = fork.digestOf(fork.differing(next))
	}
	for _, path := range s.request.Generated {
		m.wrote = append(m.wrote, next[path].blob)
	}
	return m
}
