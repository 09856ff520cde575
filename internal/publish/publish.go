// Package publish gives a merged release its tag, its release and its floating tags.
//
// A pass is Read, Prepare and Apply. Prepare does no I/O, and a dry run stops there. A version's tag and release are
// read or created, and never moved or deleted. The one edit to a published release is the notice that it is retracted.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/schema"
)

const marker = "<!-- goldpin-release v1 -->"

// Owns reports whether a release's body carries goldpin's marker.
func Owns(body string) bool { return strings.HasSuffix(strings.TrimSpace(body), marker) }

// Forge is the part of a forge that publishing uses.
type Forge interface {
	forge.Tags
	forge.Releases
}

// Reader is the part of a forge that Read uses.
type Reader interface {
	Tag(ctx context.Context, repo forge.Repo, name string) (forge.Tag, error)
	Release(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error)
}

// Request is a release to bring about.
type Request struct {
	Repo        forge.Repo
	Tag, Commit string
	// Notes is asked only if a release has to be created.
	Notes              func() (string, error)
	Prerelease, Latest bool
	// Floating names the short tags that should lead to this release once it is published.
	Floating  []string
	StopAfter string
}

// State is what exists. The zero value is a forge that has none of it.
type State struct {
	tag      *forge.Tag
	release  *forge.Release
	floating map[string]string
}

// HasOwnRelease reports whether the release exists, and goldpin made it.
func (s State) HasOwnRelease() bool { return s.release != nil && Owns(s.release.Body) }

// Read finds out what exists. It writes nothing.
func Read(ctx context.Context, f Reader, request Request) (state State, err error) {
	if state.tag, err = optional(f.Tag(ctx, request.Repo, request.Tag)); err != nil {
		return state, err
	}
	if state.release, err = optional(f.Release(ctx, request.Repo, request.Tag)); err != nil {
		return state, err
	}
	state.floating = map[string]string{}
	for _, name := range request.Floating {
		tag, err := optional(f.Tag(ctx, request.Repo, name))
		if err != nil {
			return state, err
		}
		if tag != nil {
			state.floating[name] = tag.Commit
		}
	}
	return state, nil
}

func optional[T any](value T, err error) (*T, error) {
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return &value, err
}

// Action is one kind of write.
type Action string

// The actions.
const (
	CreateTag      Action = "create-tag"
	CreateDraft    Action = "create-draft"
	CreateRelease  Action = "create-release"
	PublishDraft   Action = "publish-draft"
	CreateFloating Action = "create-floating-tag"
	MoveFloating   Action = "move-floating-tag"
)

// Step is one write.
type Step struct {
	Action Action `json:"action"`
	Tag    string `json:"tag"`
	Commit string `json:"commit,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Summary is what a pass would do or did, and where that leaves the release.
type Summary struct {
	Steps []Step
	// Commit is the tag's; it is empty if the tag is still to be made by somebody else.
	Commit    string
	Published bool
	// Waiting says what somebody else has to do next, if anything.
	Waiting string
}

// Prepared is a set of writes that has not been made. Only Prepare fills one.
type Prepared struct {
	request Request
	state   State
	summary *Summary
}

// Prepare decides on the writes. It does no I/O.
func Prepare(request Request, state State) (Prepared, error) {
	order := []string{schema.StopAfterPR, schema.StopAfterTag, schema.StopAfterDraft, schema.StopAfterRelease, schema.StopAfterFollowUps}
	reaches := func(step string) bool { return slices.Index(order, request.StopAfter) >= slices.Index(order, step) }
	s := &Summary{Published: state.release != nil && !state.release.Draft}
	add := func(action Action, tag string) {
		s.Steps = append(s.Steps, Step{Action: action, Tag: tag, Commit: s.Commit})
	}
	switch {
	case state.tag == nil && !reaches(schema.StopAfterTag):
		s.Waiting = "the tag " + request.Tag + " is yours to make"
		return Prepared{request, state, s}, nil
	case state.tag == nil:
		s.Commit = request.Commit
		add(CreateTag, request.Tag)
	case state.tag.Commit != request.Commit && reaches(schema.StopAfterTag):
		return Prepared{}, misplaced(request, state.tag.Commit)
	default:
		s.Commit = state.tag.Commit
	}
	switch {
	case s.Published && state.release.Prerelease && !request.Prerelease:
		s.Published, s.Waiting = false, "the release "+request.Tag+" is marked as a prerelease, and is yours to promote"
	case s.Published:
	case state.release == nil && reaches(schema.StopAfterRelease):
		add(CreateRelease, request.Tag)
		s.Published = true
	case state.release != nil && reaches(schema.StopAfterRelease) && Owns(state.release.Body):
		add(PublishDraft, request.Tag)
		s.Published = true
	case state.release == nil && reaches(schema.StopAfterDraft):
		add(CreateDraft, request.Tag)
		fallthrough
	default:
		s.Waiting = "the release " + request.Tag + " is yours to publish"
	}
	for _, name := range request.Floating {
		if at, exists := state.floating[name]; s.Published && !exists {
			add(CreateFloating, name)
		} else if s.Published && at != s.Commit {
			add(MoveFloating, name)
		}
	}
	return Prepared{request, state, s}, nil
}

func misplaced(request Request, found string) error {
	return &forge.Error{
		Problem: fmt.Sprintf("the tag %s is at commit %s, not at the release commit %s", request.Tag, found, request.Commit),
		Remedy:  "goldpin never moves a tag: delete it if it is a mistake, or tag a higher version to leave this one behind",
	}
}

// ErrNotPrepared is for the zero values, which Go lets any package make.
var ErrNotPrepared = errors.New("the release was not prepared")

// Plan tells what Apply would do.
func (p Prepared) Plan() (Summary, error) {
	if p.summary == nil {
		return Summary{}, ErrNotPrepared
	}
	return *p.summary, nil
}

// Applied holds the writes that the forge confirmed. Only Apply fills one.
type Applied struct {
	summary Summary
	refused []Refusal
}

// Refusal is a write that the forge would not make, and that the others stand without.
type Refusal struct {
	Step Step
	Err  error
}

// Refusals lists those writes.
func (a Applied) Refusals() []Refusal { return a.refused }

// Report tells what was done.
func (a Applied) Report() Summary { return a.summary }

// Apply makes the writes. What another run did meanwhile is taken as done. With an error come the writes made before it.
func (p Prepared) Apply(ctx context.Context, f Forge) (Applied, error) {
	if p.summary == nil {
		return Applied{}, ErrNotPrepared
	}
	var applied Applied
	if p.state.tag != nil {
		applied.summary.Commit = p.summary.Commit
	}
	for _, step := range p.summary.Steps {
		confirmed, err := p.take(ctx, f, step)
		switch {
		case err == nil:
			applied.summary.Steps = append(applied.summary.Steps, confirmed)
		case errors.Is(err, forge.ErrExists):
			err = p.acceptExisting(ctx, f, step, err)
		case forge.IsRefusal(err) && (step.Action == CreateFloating || step.Action == MoveFloating):
			applied.refused, err = append(applied.refused, Refusal{step, err}), nil
		}
		if err != nil {
			return applied, err
		}
		applied.summary.Commit = p.summary.Commit
	}
	applied.summary.Published, applied.summary.Waiting = p.summary.Published, p.summary.Waiting
	return applied, nil
}

func (p Prepared) take(ctx context.Context, f Forge, step Step) (Step, error) {
	r := p.request
	tag := forge.Tag{Name: step.Tag, Commit: step.Commit}
	var release forge.Release
	var err error
	switch step.Action {
	case CreateTag, CreateFloating:
		tag, err = f.CreateTag(ctx, r.Repo, tag)
	case MoveFloating:
		tag, err = f.MoveTag(ctx, r.Repo, tag)
	case PublishDraft:
		release, err = f.PublishRelease(ctx, r.Repo, p.state.release.ID, r.Latest)
	case CreateDraft, CreateRelease:
		release, err = p.createRelease(ctx, f, step)
	}
	return Step{Action: step.Action, Tag: tag.Name, Commit: tag.Commit, URL: release.URL}, err
}

func (p Prepared) createRelease(ctx context.Context, f Forge, step Step) (forge.Release, error) {
	r := p.request
	body, err := r.Notes()
	if err != nil {
		return forge.Release{}, err
	}
	wanted := forge.NewRelease{
		Tag: r.Tag, Name: r.Tag, Commit: step.Commit, Draft: step.Action == CreateDraft, Prerelease: r.Prerelease, Latest: r.Latest,
		Body: notes.Cut(body, notes.MaxReleaseBody-100, "The rest is in the changelog.") + "\n\n" + marker,
	}
	// Naming a commit whose workflows are not the default branch's takes a further permission, for a draft also when it is
	// published. The tag exists, so it need not be named.
	if wanted.Draft {
		wanted.Commit = ""
	}
	release, err := f.CreateRelease(ctx, r.Repo, wanted)
	if errors.Is(err, forge.ErrPermission) && wanted.Commit != "" {
		wanted.Commit = ""
		return f.CreateRelease(ctx, r.Repo, wanted)
	}
	return release, err
}

// acceptExisting makes sure that what got there first is what this run would have made.
func (p Prepared) acceptExisting(ctx context.Context, f Forge, step Step, refusal error) error {
	if step.Action != CreateTag {
		if step.Action == CreateRelease {
			// An immutable release that was deleted leaves its name spent, and nothing to reuse.
			if _, err := f.Release(ctx, p.request.Repo, step.Tag); err != nil {
				return refusal
			}
		}
		return nil
	}
	tag, err := f.Tag(ctx, p.request.Repo, step.Tag)
	if err == nil && tag.Commit != step.Commit {
		return misplaced(p.request, tag.Commit)
	}
	return err
}
