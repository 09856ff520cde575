package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/schema"
)

const fetchTimeout = 5 * time.Minute

// history gives the producer's units as they were at their tags.
type history struct {
	root     *schema.Config
	checkout *git.Repo // nil if there is none
	dryRun   bool

	snapshots memo[snapshotKey, *past]
	newSides  memo[*schema.Config, *comparison]
	// turn lets one git command fetch at a time, and guards the fields below.
	turn      sync.Mutex
	completed bool
	opened    []*past
}

type snapshotKey struct {
	destination
	tag string
}

// unknown is why an upgrade cannot be judged, in words that are the same on every run. The cause is for the log.
type unknown struct {
	reason, remedy string
	cause          error
	// untagged is set if the tag is not to be had.
	untagged bool
}

func (u *unknown) Error() string { return u.reason }

// ownsTags tells a producer from a project that merely lies in another's repository, where a config further up
// makes tags of the same pattern.
func (h *history) ownsTags(unit *schema.Config) bool {
	if h.checkout == nil {
		return false
	}
	for folder := h.checkout.Prefix; folder != "."; {
		folder = path.Dir(folder)
		outer, err := schema.Load(filepath.Join(h.checkout.Top, folder, schema.ConfigFile))
		if err == nil && slices.ContainsFunc(outer.Units(), func(other *schema.Config) bool { return other.Release.Tag == unit.Release.Tag }) {
			return false
		}
	}
	return true
}

// hasTags reports whether the checkout holds any release of the unit.
func (h *history) hasTags(ctx context.Context, unit *schema.Config) bool {
	if !h.ownsTags(unit) {
		return false
	}
	local, _ := h.checkout.Tags(ctx) // with no commit, there are none
	return len(localTags(unit, local).tags) > 0
}

// ends returns the unit at both ends of a leap. In a dry run for a version with no tag, the new one is the working tree's.
func (h *history) ends(ctx context.Context, l leap) (old *past, now *schema.Config, err error) {
	if old, err = h.at(ctx, l.destination, l.Unit.Release.TagFor(l.from.String()), ""); err != nil {
		return nil, nil, err
	}
	tagged, err := h.at(ctx, l.destination, l.Tag(), l.SHA)
	if why, is := errors.AsType[*unknown](err); is && why.untagged && h.dryRun && l.SHA == "" {
		return old, l.Unit, nil
	} else if err != nil {
		return nil, nil, err
	}
	return old, tagged.unit, nil
}

// at takes a tag out of the repository, by its commit if that is known.
func (h *history) at(ctx context.Context, d destination, tag, commit string) (*past, error) {
	return h.snapshots.get(snapshotKey{d, tag}, func() (*past, error) {
		if !h.ownsTags(d.Unit) {
			return nil, &unknown{reason: "the producer's git history is not at hand", remedy: "run goldpin in a git checkout of the producer"}
		}
		h.turn.Lock()
		defer h.turn.Unlock()
		found := h.find(ctx, cmp.Or(commit, "refs/tags/"+tag), d.online)
		if found == "" {
			return nil, &unknown{reason: "the tag " + tag + " was not found", remedy: "if it exists, check out with `fetch-depth: 0`", untagged: true}
		}
		p, err := openPast(ctx, h.checkout, h.root, d.Unit, found, true)
		if err != nil {
			return nil, &unknown{reason: "the files of " + tag + " cannot be read", remedy: "run again", cause: err}
		}
		if h.opened = append(h.opened, p); p.unit == nil {
			return nil, &unknown{reason: tag + " lacks what the config names", remedy: "none is needed for consumers on later versions"}
		}
		return p, nil
	})
}

func (h *history) find(ctx context.Context, revision string, online bool) string {
	if commit := h.checkout.Resolve(ctx, revision); commit != "" || !online {
		return commit
	}
	ctx, stop := context.WithTimeout(ctx, fetchTimeout)
	defer stop()
	if !h.completed {
		h.completed = true
		_ = h.checkout.Complete(ctx) // the one revision may still be fetched
	}
	return h.checkout.Find(ctx, revision)
}

func (h *history) close() {
	for _, p := range h.opened {
		p.Close()
	}
}

// compare judges a leap by the producer's own targets, as a plan does.
func (h *history) compare(ctx context.Context, l leap, old *past, now *schema.Config) (impact.Plan, error) {
	unrendered := func(tag string, cause error) (impact.Plan, error) {
		return impact.Plan{}, &unknown{reason: "the producer's targets do not render at " + tag, remedy: "check out that tag and run `goldpin render` to see more", cause: cause}
	}
	shared, err := h.newSides.get(now, func() (*comparison, error) { return newComparison(ctx, now) })
	if err != nil {
		return unrendered(l.Tag(), err)
	}
	sides := &comparison{unit: now, now: maps.Clone(shared.now), other: maps.Clone(shared.other), stored: map[string]bool{}, warnings: slices.Clone(shared.warnings)}
	fromTag := l.Unit.Release.TagFor(l.from.String())
	failures, err := sides.renderBase(ctx, old)
	if len(failures) > 0 {
		err = sides.fallBack(ctx, old, fromTag, failures)
	}
	if err == nil {
		err = sides.keepTestValues(ctx, old)
	}
	if err != nil {
		return unrendered(fromTag, err)
	}
	return sides.plan(), nil
}

func (u *upgrades) impactSection(ctx context.Context, l leap) section {
	// Offline, a checkout with no releases is an example or a first try, and has nothing to be told.
	if len(l.Unit.Targets) == 0 || !l.online && !u.history.hasTags(ctx, l.Unit) {
		return section{}
	}
	var plan impact.Plan
	old, now, err := u.history.ends(ctx, l)
	if err == nil {
		plan, err = u.history.compare(ctx, l, old, now)
	}
	if why, failed := errors.AsType[*unknown](err); failed {
		problem := fmt.Sprintf("the follow-ups from %s to %s lack upgrade notes: %s", &l.from, l.Version, why.reason)
		if why.cause != nil {
			problem += ": " + why.cause.Error()
		}
		u.warn(problem, why.remedy)
		return section{markdown: notes.NoUpgrade(why.reason), gaps: 1}
	}
	toTag := l.Tag()
	if now == l.Unit {
		toTag = ""
	}
	return section{markdown: notes.Upgrade(l.Unit.Release.TagFor(l.from.String()), toTag, plan)}
}
