package upgrade

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/internal/workflowapi"
	"github.com/goldpin/goldpin/schema"
)

const fetchTimeout = 5 * time.Minute

// history gives the producer's units as they were at their tags.
type history struct {
	root     *schema.Config
	checkout *git.Repo // nil if there is none
	dryRun   bool

	snapshots memo[snapshotKey, *baseline.Snapshot]
	rendered  memo[*schema.Config, baseline.Rendered]
	sources   memo[*schema.Config, render.Sources]
	// mutex lets one git command fetch at a time, and guards the fields below.
	mutex     sync.Mutex
	completed bool
	opened    []*baseline.Snapshot
}

type snapshotKey struct {
	unit        *schema.Config
	tag, commit string
	online      bool
}

// unknown is why an upgrade cannot be judged, in words that are the same on every run. The cause is for the log.
type unknown struct {
	reason, remedy string
	cause          error
	// untagged is set if the tag is not to be had.
	untagged bool
}

func (u *unknown) Error() string { return u.reason }

// checkOwnTags tells a producer from a project that merely lies in another's repository, where a config further up
// makes tags of the same pattern.
func (h *history) checkOwnTags(unit *schema.Config) bool {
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

// checkForTags looks in the checkout for any release of the unit.
func (h *history) checkForTags(ctx context.Context, unit *schema.Config) bool {
	return len(h.tagNames(ctx, unit)) > 0
}

func (h *history) tagNames(ctx context.Context, unit *schema.Config) []string {
	if !h.checkOwnTags(unit) {
		return nil
	}
	local, _ := h.checkout.Tags(ctx) // with no commit, there are none
	return versiontag.Local(unit, local).Names()
}

// exportBoth returns the unit at both ends of an upgrade. In a dry run for a version with no tag, the new one is the working tree's.
func (h *history) exportBoth(ctx context.Context, u upgrade) (old *baseline.Snapshot, now *schema.Config, err error) {
	if old, err = h.export(ctx, u.to, u.fromTag(), ""); err != nil {
		return nil, nil, err
	}
	tagged, err := h.export(ctx, u.to, u.to.tag(), u.to.Commit)
	if why, is := errors.AsType[*unknown](err); is && why.untagged && h.dryRun && u.to.Commit == "" && !u.from.GreaterThan(u.to.Version) {
		return old, u.to.Unit, nil
	} else if err != nil {
		return nil, nil, err
	}
	return old, tagged.Unit, nil
}

// export takes a tag out of the repository, by its commit if that is known.
func (h *history) export(ctx context.Context, release Release, tag, commit string) (*baseline.Snapshot, error) {
	return h.snapshots.get(snapshotKey{release.Unit, tag, commit, release.Online}, func() (*baseline.Snapshot, error) {
		if !h.checkOwnTags(release.Unit) {
			return nil, &unknown{reason: "the producer's git history is not at hand", remedy: "run goldpin in a git checkout of the producer"}
		}
		h.mutex.Lock()
		defer h.mutex.Unlock()
		found := h.find(ctx, cmp.Or(commit, "refs/tags/"+tag), release.Online)
		if found == "" {
			return nil, &unknown{reason: "the tag " + tag + " was not found", remedy: "if it exists, check out with `fetch-depth: 0`", untagged: true}
		}
		sources, _ := h.sources.get(release.Unit, func() (render.Sources, error) { return render.ReadSources(ctx, release.Unit), nil })
		snapshot, err := baseline.Export(ctx, baseline.Request{
			Checkout: h.checkout, Root: h.root, Unit: release.Unit, Sources: sources, Name: tag, Commit: found, Offline: !release.Online,
		})
		if err != nil {
			return nil, &unknown{reason: "the files of " + tag + " cannot be read", remedy: "run again", cause: err}
		}
		if h.opened = append(h.opened, snapshot); snapshot.Unit == nil {
			return nil, &unknown{reason: tag + " lacks what the config names", remedy: "none is needed for consumers on later versions"}
		}
		return snapshot, nil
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
	for _, snapshot := range h.opened {
		snapshot.Close()
	}
}

// compare judges an upgrade by the producer's own targets, as a plan does.
func (h *history) compare(ctx context.Context, u upgrade, old *baseline.Snapshot, now *schema.Config) (impact.Plan, error) {
	unrendered := func(tag string, cause error) (impact.Plan, error) {
		return impact.Plan{}, &unknown{reason: "the producer's targets do not render at " + tag, remedy: "check out that tag and run `goldpin render` to see more", cause: cause}
	}
	rendered, err := h.rendered.get(now, func() (baseline.Rendered, error) { return baseline.Render(ctx, now) })
	if err != nil {
		return unrendered(u.to.tag(), err)
	}
	comparison, err := baseline.Compare(ctx, old, rendered)
	if err != nil {
		return unrendered(u.fromTag(), err)
	} else if comparison.Incomplete != nil {
		return unrendered(u.to.tag(), comparison.Incomplete)
	}
	called, err := h.compareWorkflows(ctx, u, now == u.to.Unit)
	return impact.Join(comparison.Impact, called.Accepting(now.Impact.Accept)), err
}

// compareWorkflows tells what an upgrade takes from callers of the producer's workflows and actions.
func (h *history) compareWorkflows(ctx context.Context, u upgrade, toWorkingTree bool) (impact.Plan, error) {
	to := cmp.Or(u.to.Commit, "refs/tags/"+u.to.tag())
	if toWorkingTree {
		to = ""
	}
	old, oldErr := workflowapi.Read(ctx, h.checkout, h.root, u.to.Unit, "refs/tags/"+u.fromTag())
	now, err := workflowapi.Read(ctx, h.checkout, h.root, u.to.Unit, to)
	if err = errors.Join(oldErr, err); err != nil {
		return impact.Plan{}, &unknown{reason: "the producer's workflows cannot be read", remedy: "run again", cause: err}
	}
	return workflowapi.Compare(old, now), nil
}
