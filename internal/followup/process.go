package followup

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/forge"
)

// parallelConsumers bounds memory as well as requests: a consumer's files are dropped once it is done.
const parallelConsumers = 8

// handler does one task at a destination, and returns the consumer with the result filled in.
type handler func(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error)

// processAll gives one result for each task, in order. No failure stops another consumer, except that
// an owner whose rate limit is used up gets no further requests.
func processAll(ctx context.Context, destinations []*destination, handle handler, progress func(done, total int)) []Consumer {
	results := make([][]Consumer, len(destinations))
	var rateLimited sync.Map // an owner's name → its error
	var counting sync.Mutex
	done := 0
	var group errgroup.Group
	group.SetLimit(parallelConsumers)
	// In a fixed order, runs with few requests to spend would spend them all on the same consumers.
	for _, i := range rand.Perm(len(destinations)) {
		group.Go(func() error {
			results[i] = process(ctx, destinations[i], &rateLimited, handle)
			counting.Lock()
			defer counting.Unlock()
			if done++; progress != nil {
				progress(done, len(destinations))
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the results
	return slices.Concat(results...)
}

func process(ctx context.Context, d *destination, rateLimited *sync.Map, handle handler) []Consumer {
	owner := strings.ToLower(d.repository.Repo.Owner)
	at := &contents{destination: *d}
	var readErr error
	if earlier, isLimited := rateLimited.Load(owner); isLimited {
		readErr = earlier.(error)
	} else {
		at, readErr = open(ctx, d)
	}
	var results []Consumer
	for _, t := range at.tasks {
		if t.beforeEnv && !at.hadFiles {
			continue
		}
		c := Consumer{
			Name: at.name, Folder: at.folder != "", Former: at.former, Component: t.Unit.Name, Env: t.entry.Env, Wave: waveOf(t.entry),
			key: d.keyOf(t), private: at.folder == "" && (at.repository.Private || at.repository.URL == ""),
		}
		if !t.prune {
			c.Version = t.Version
		}
		err := readErr
		if err == nil {
			c, err = handle(ctx, at, t, c)
		}
		if c.Walked = at.base != nil && at.base.Walked; err != nil {
			c = c.withError(err)
		}
		if errors.Is(err, forge.ErrBudget) {
			rateLimited.Store(owner, err)
		}
		if c.Outcome != "" || !t.beforeEnv {
			results = append(results, c)
		}
	}
	return results
}
