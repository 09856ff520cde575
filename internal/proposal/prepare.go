package proposal

import (
	"errors"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/notes"
)

// The errors for zero values, which Go lets any package make.
var (
	ErrNotRead     = errors.New("the proposal's state was not read")
	ErrNotPrepared = errors.New("the proposal was not prepared")
	ErrNotApplied  = errors.New("the proposal was not applied")
)

// markerRoom is kept free in a body for the marker and a closing note.
const markerRoom = 2000

const cutNote = "Cut to fit. The release notes hold the rest."

// WasCut reports whether a pull request's body lacks some of what was asked for.
func WasCut(body string) bool { return strings.Contains(body, cutNote) }

// Prepared is a set of writes that has not been made. Only Prepare fills one.
type Prepared struct{ work *work }

// work is the writes, in the order in which Apply makes them.
type work struct {
	Plan
	repo    forge.Repo
	request Request

	reopen  bool
	close   *forge.PullEdit
	remove  string        // the head at which to delete the branch
	catchUp *forge.Change // comes before change, which then builds on it
	change  *forge.Change
	create  *forge.NewPull
	edit    *forge.PullEdit
	triage  forge.Triage

	// ended is the closed or merged pull request at whose head the branch is, if there is one.
	ended forge.Pull
}

// Plan is what would happen.
type Plan struct {
	Summary
	Branch, Base string
	// Title, Body and Diff show the proposal. They are set if the outcome is Created or Updated.
	Title, Body, Diff string
}

// Plan tells what Apply would do.
func (p Prepared) Plan() (Plan, error) {
	if p.work == nil {
		return Plan{}, ErrNotPrepared
	}
	return p.work.Plan, nil
}

// Prepare decides on the writes. It does no I/O.
func Prepare(s State) (Prepared, error) {
	if s.state == nil {
		return Prepared{}, ErrNotRead
	}
	w := &work{repo: s.base.Repo, request: s.request, Plan: Plan{Branch: s.request.ID.Branch(), Base: s.base.Branch}}
	if summary, settled := s.settledByPulls(); settled {
		w.Summary = summary
		return Prepared{w}, nil
	}
	if s.open != nil {
		w.Pull = s.open.Pull
	}
	switch b := s.branch; {
	case b != nil && !b.owned && len(s.paths) > 0:
		w.Outcome, w.Reason = Foreign, "the branch "+w.Branch+" is not goldpin's; rename or delete it"
	case b != nil && b.owned && !b.spent && s.isHigher(b.marker) && (len(s.paths) > 0 || s.open != nil):
		w.Outcome, w.Reason = Superseded, "the branch proposes "+b.marker.version.String()
	case len(s.paths) == 0:
		s.prepareWithdrawal(w)
	default:
		if err := s.prepareCommit(w); err != nil {
			return Prepared{}, err
		}
		s.preparePull(w)
	}
	return Prepared{w}, nil
}

func (s *state) preparePull(w *work) {
	title := strings.Join(strings.Fields(s.request.Title), " ")
	if letters := []rune(title); len(letters) > forge.MaxTitle {
		title = string(letters[:forge.MaxTitle-1]) + "…"
	}
	body := notes.Cut(s.body, forge.MaxBody-markerRoom, cutNote)
	m := marker{version: s.request.Version, text: s.request.digest(), gaps: s.gaps, leaves: s.request.Leaves}
	if from := s.request.From; from != nil {
		m.was, m.files = from.String(), fileEdits(s.base.tree, s.goal, s.paths)
	}
	marked := s.request.ID.markBody(body, m)
	w.triage, w.Outcome, w.reopen = s.triage, Updated, s.open != nil && s.open.ClosedByForge
	switch open := s.open; {
	case open == nil:
		w.Outcome = Created
		w.create = &forge.NewPull{Branch: w.Branch, Base: w.Base, Title: title, Body: marked, Draft: s.request.Draft}
	case !s.openIsCurrent() || s.gaps < open.gaps:
		w.edit = &forge.PullEdit{Title: title, Body: marked}
	case w.change == nil && w.triage.Empty() && !w.reopen:
		w.Outcome = Unchanged
		return
	}
	w.Title, w.Body = title, body
	for _, path := range s.paths {
		w.Diff += Diff(path, s.base.Files[path], s.base.blobs[s.goal[path].blob])
	}
}

// prepareWithdrawal handles having nothing to propose.
func (s *state) prepareWithdrawal(w *work) {
	b := s.branch
	w.Outcome = UpToDate
	if b == nil || !b.owned || !s.mayRemove() || b.ended != nil && b.ended.branchStays {
		return
	}
	switch keep := s.reasonToKeep(); {
	case s.open != nil && s.isRetracted(s.open.marker):
		if w.Outcome, w.Reason = Withdrawn, s.open.version.String()+" is retracted"; !b.shared {
			w.remove = b.head.SHA
		}
	case keep == "":
		w.Outcome, w.remove, w.Reason = Withdrawn, b.head.SHA, "it is no longer needed"
	case s.open != nil || s.request.Withdraw:
		w.Outcome, w.Reason = Kept, keep
		return
	default:
		return
	}
	if b.ended != nil {
		w.ended = b.ended.Pull
	}
	if open := s.open; open != nil {
		// The marker goes in with the close, in one write, so that no run can take it for a refusal.
		body := "goldpin closed this: " + w.Reason + ".\n\n" + notes.Cut(Unmarked(open.Body), forge.MaxBody-markerRoom, "")
		w.close = &forge.PullEdit{Title: open.Title, Body: s.request.ID.markBody(body, marker{version: open.version, withdrawn: true}), Close: true}
	}
}

func (s *state) reasonToKeep() string {
	b := s.branch
	changed := b.fork.differing(b.tree)
	switch {
	case b.shared:
		return "it holds other people's commits"
	case s.request.Withdraw || s.isRetracted(b.marker):
		return ""
	case s.request.Unsure:
		return "goldpin cannot tell whether it is still needed"
	case len(changed) > 0 && !slices.ContainsFunc(changed, func(path string) bool { return s.base.tree[path] != b.fork[path] }):
		// It is the request that changed, perhaps by mistake, and not the base.
		return "nothing is left to change, yet the base lacks its changes"
	}
	return ""
}

// holdsValues finds the files in which the lines near a change may be a Secret's values, or a chart's.
var holdsValues = lazyregexp.New(`Secret|HelmRelease|argoproj\.io`)

// Diff is a unified diff of one file, which is new if before is nil.
func Diff(path string, before, after []byte) string {
	from, context := "a/"+path, udiff.DefaultContextLines
	if before == nil {
		from = "/dev/null"
	}
	if holdsValues.Match(before) {
		context = 0
	}
	diff, _ := udiff.ToUnified(from, "b/"+path, string(before), udiff.Lines(string(before), string(after)), context) // its own edits are consistent
	return diff
}
