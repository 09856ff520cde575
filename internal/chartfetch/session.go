package chartfetch

import (
	"context"
	"os"
	"sync"
)

// session is what one run has asked and been told, so that both sides of a plan get the same answers.
type session struct {
	settings func() (*settings, error)
	progress progress

	indexes memo[index]
	tags    memo[[]string]
	charts  memo[Chart]
}

type sessionKey struct{}

// WithSession starts a run, unless ctx is part of one. If report is set, it is told of downloads, by one goroutine at a time.
func WithSession(ctx context.Context, report func(done, total int)) context.Context {
	if ctx.Value(sessionKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, sessionKey{}, &session{
		settings: sync.OnceValues(func() (*settings, error) { return readSettings(os.Getenv) }),
		progress: progress{report: report},
	})
}

func sessionOf(ctx context.Context) *session {
	return WithSession(ctx, nil).Value(sessionKey{}).(*session)
}

// versions lists what a repository offers of a chart.
func (s *session) versions(ctx context.Context, from location) ([]string, error) {
	if from.isRegistry {
		return s.tags.get(ctx, from.key(), func() ([]string, error) {
			defer s.progress.start()()
			return listTags(ctx, from)
		})
	}
	index, err := s.index(ctx, from)
	return index.versions(from.name), err
}

func (s *session) index(ctx context.Context, from location) (index, error) {
	return s.indexes.get(ctx, from.url.String(), func() (index, error) {
		defer s.progress.start()()
		return downloadIndex(ctx, from)
	})
}

// chart returns the chart with a version or a digest. Neither moves, so the cache may answer.
func (s *session) chart(ctx context.Context, from location, reference string) (Chart, error) {
	key := from.key() + " " + reference
	return s.charts.get(ctx, key, func() (Chart, error) {
		if chart, ok := from.settings.cache.load(key); ok {
			return chart, nil
		}
		defer s.progress.start()()
		download := s.downloadListed
		if from.isRegistry {
			download = s.pullVersion
		}
		chart, err := download(ctx, from, reference)
		if err == nil {
			from.settings.cache.store(key, chart)
		}
		return chart, err
	})
}

// tagged returns the chart that a tag stood for when its digest was recorded, or else stands for now.
func (s *session) tagged(ctx context.Context, from location, tag, recorded string) (Chart, error) {
	if recorded != "" {
		return s.chart(ctx, from, recorded)
	}
	return s.charts.get(ctx, from.key()+" tag "+tag, func() (Chart, error) {
		defer s.progress.start()()
		chart, err := pull(ctx, from, tag)
		if err == nil {
			from.settings.cache.store(from.key()+" "+chart.Digest, chart)
		}
		return chart, err
	})
}

// memo works out each key's value once. It keeps a failure too, unless its caller was cancelled.
type memo[T any] struct{ entries sync.Map }

type memoEntry[T any] struct {
	sync.Mutex
	known bool
	value T
	err   error
}

func (m *memo[T]) get(ctx context.Context, key string, compute func() (T, error)) (T, error) {
	stored, _ := m.entries.LoadOrStore(key, &memoEntry[T]{})
	entry := stored.(*memoEntry[T])
	entry.Lock()
	defer entry.Unlock()
	if !entry.known {
		entry.value, entry.err = compute()
		entry.known = entry.err == nil || ctx.Err() == nil
	}
	return entry.value, entry.err
}
