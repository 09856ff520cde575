package release

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
)

// parallelConsumers bounds memory as well as requests: a consumer's files are dropped once it is done.
const parallelConsumers = 8

// site is a stop with its files read.
type site struct {
	stop
	former string
	base   *proposal.Base // nil for a folder
	files  pin.Files
}

// visitor does one task at a site, and fills in the result.
type visitor func(ctx context.Context, at *site, t task, c *Consumer) error

// visitAll gives one result for each task, in order. No failure stops another consumer, except that
// an owner whose budget has run out gets no further requests.
func (a Audience) visitAll(ctx context.Context, stops []*stop, visit visitor) []Consumer {
	results := make([][]Consumer, len(stops))
	var spent sync.Map // an owner's error
	var progress sync.Mutex
	done := 0
	var group errgroup.Group
	group.SetLimit(parallelConsumers)
	// In a fixed order, runs on a small budget would spend it all on checking the same consumers.
	for _, i := range rand.Perm(len(stops)) {
		group.Go(func() error {
			results[i] = visitOne(ctx, &site{stop: *stops[i]}, &spent, visit)
			progress.Lock()
			defer progress.Unlock()
			if done++; a.Progress != nil {
				a.Progress(done, len(stops))
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
	return slices.Concat(results...)
}

func visitOne(ctx context.Context, at *site, spent *sync.Map, visit visitor) []Consumer {
	owner := strings.ToLower(at.repository.Repo.Owner)
	var readErr error
	if earlier, isSpent := spent.Load(owner); isSpent {
		readErr = earlier.(error)
	} else {
		readErr = at.read(ctx)
	}
	var results []Consumer
	for _, t := range at.tasks {
		c := Consumer{Name: at.name, Folder: at.folder != "", Former: at.former, Component: t.Unit.Name, Walked: at.base != nil && at.base.Walked}
		if !t.prune {
			c.Version = t.Version
		}
		err := readErr
		if err == nil {
			err = visit(ctx, at, t, &c)
		}
		if err != nil {
			c.fail(err)
		}
		if errors.Is(err, forge.ErrBudget) {
			spent.Store(owner, err)
		}
		results = append(results, c)
	}
	return results
}

func (s *site) wants(path string) bool {
	return !strings.Contains("/"+path, "/node_modules/") &&
		slices.ContainsFunc(s.tasks, func(t task) bool { return !t.prune && t.rules.Wants(path) })
}

func (s *site) read(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.folder != "" {
		return s.readFolder(ctx)
	}
	if listed := s.repository.Repo; !s.discovered {
		if s.repository, err = s.forge.Repository(ctx, listed); err != nil {
			return err
		}
		if !s.repository.Repo.Is(listed) {
			s.former, s.name = s.name, s.repository.Repo.String()
		}
	}
	if s.repository.Archived {
		return forge.ErrArchived
	}
	if s.base, err = proposal.ReadBase(ctx, s.forge, s.repository, s.branch, s.wants); err != nil {
		return err
	}
	s.files = s.base.Files
	return nil
}

// fail gives an error its outcome. An archived or empty repository has nothing to bump, which is no failure.
func (c *Consumer) fail(err error) {
	c.Err = err
	switch {
	case c.applied: // the pull request stands; only its labels or reviewers are missing
	case errors.Is(err, forge.ErrArchived):
		c.Outcome, c.Err = Archived, nil
	case errors.Is(err, forge.ErrEmpty):
		c.Outcome, c.Err = Empty, nil
	case errors.Is(err, forge.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		c.Outcome = Unreachable
	case errors.Is(err, forge.ErrPermission), errors.Is(err, fs.ErrPermission):
		c.Outcome = Denied
	case errors.Is(err, forge.ErrTruncated):
		c.Outcome = Truncated
	case errors.Is(err, forge.ErrBudget):
		c.Outcome = Left
	default:
		c.Outcome = Failed
	}
}
