package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
)

// GitHub's documented secondary limits. It does not say which writes create content, so all count.
const (
	pointsPerMinute = 900
	readPoints      = 1
	writePoints     = 5
	writesPerHour   = 500
	writeGap        = time.Second // also keeps under the limit of 80 writes a minute
	maxInFlight     = 16
)

const noticeableWait = 5 * time.Second

// pacer holds each request back until it breaks no limit. Requests are stamped when they end,
// which is never earlier than when GitHub counted them.
type pacer struct {
	clock     forge.Clock
	patient   bool // without it, a failed request is repeated at once
	paced     bool // without it, only what the server asks for is waited for
	maxWait   time.Duration
	waiting   func(time.Duration)
	slots     chan struct{}
	writeSlot chan struct{}

	mu             sync.Mutex
	points, writes window
	pendingPoints  int
	nextWrite      time.Time
	quotas         map[string]*quota // by token
	announced      time.Time
}

// quota is what the server has said about one token.
type quota struct {
	remaining, pending int
	reset, heldUntil   time.Time
}

func newPacer(options Options, patient, limited bool) *pacer {
	return &pacer{
		clock:     cmp.Or[forge.Clock](options.Clock, forge.SystemClock{}),
		patient:   patient,
		paced:     patient && limited,
		maxWait:   max(cmp.Or(options.MaxWait, DefaultMaxWait), writeGap),
		waiting:   options.Waiting,
		slots:     make(chan struct{}, maxInFlight),
		writeSlot: make(chan struct{}, 1),
		points:    window{span: time.Minute, limit: pointsPerMinute - maxInFlight}, // room for redirects
		writes:    window{span: time.Hour, limit: writesPerHour},
		quotas:    map[string]*quota{},
	}
}

// do runs send, which fills in the exchange, as soon as the limits allow.
func (p *pacer) do(ctx context.Context, current *exchange, write bool, send func()) error {
	cost := readPoints
	if write {
		cost = writePoints
		p.writeSlot <- struct{}{}
		defer func() { <-p.writeSlot }()
	}
	for until := p.reserve(current.account, cost); !until.IsZero(); until = p.reserve(current.account, cost) {
		if err := p.wait(ctx, until); err != nil {
			return err
		}
	}
	p.slots <- struct{}{}
	send()
	<-p.slots
	p.record(current, cost)
	return nil
}

// reserve books a request and returns the zero time, or else the time at which to ask again.
func (p *pacer) reserve(token string, cost int) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.quotas[token] == nil {
		p.quotas[token] = &quota{}
	}
	q, now := p.quotas[token], p.clock.Now()
	until := q.heldUntil
	if q.remaining <= q.pending {
		until = later(until, q.reset)
	}
	if p.paced {
		until = later(until, p.points.admits(now, p.pendingPoints+cost))
	}
	if p.paced && cost == writePoints {
		until = later(until, later(p.nextWrite, p.writes.admits(now, 1)))
	}
	if until.After(now) {
		return until
	}
	q.pending++
	p.pendingPoints += cost
	return time.Time{}
}

func (p *pacer) record(done *exchange, cost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q, now := p.quotas[done.account], p.clock.Now()
	q.pending--
	q.observe(done.header)
	p.pendingPoints -= cost
	if !p.paced {
		return
	}
	p.points.add(now, cost*done.hops)
	if cost == writePoints {
		p.writes.add(now, 1)
		p.nextWrite = now.Add(writeGap)
	}
}

func (q *quota) observe(header http.Header) {
	remaining, err := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	if err != nil {
		return
	}
	seconds, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	reset := time.Unix(seconds+1, 0) // the header is rounded down
	// Replies arrive out of order: within one period, the lowest count is the latest.
	if reset.After(q.reset) || reset.Equal(q.reset) && remaining < q.remaining {
		q.remaining, q.reset = remaining, reset
	}
}

// hold stops a token's requests after GitHub refused one, for as long as its documentation asks.
func (p *pacer) hold(refused *exchange, try int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q, now := p.quotas[refused.account], p.clock.Now()
	until := now.Add(time.Minute << try)
	after := refused.header.Get("Retry-After")
	if seconds, err := strconv.Atoi(after); err == nil {
		until = now.Add(time.Duration(seconds) * time.Second)
	} else if date, err := http.ParseTime(after); err == nil {
		until = date
	} else if q.remaining == 0 && q.reset.After(now) {
		until = q.reset
	}
	q.heldUntil = later(q.heldUntil, until)
}

func (p *pacer) wait(ctx context.Context, until time.Time) error {
	length := until.Sub(p.clock.Now())
	if length > p.maxWait {
		return &forge.Error{
			Kind:    forge.ErrBudget,
			Problem: fmt.Sprintf("the server's rate limit lifts in %s, which is longer than this run may wait", length.Round(time.Second)),
			Remedy:  "run again after " + until.UTC().Format("15:04 UTC") + " to continue, or raise --max-wait",
			Until:   until,
		}
	}
	p.mu.Lock()
	if p.waiting != nil && length >= noticeableWait && until.After(p.announced.Add(noticeableWait)) {
		p.announced = until
		p.waiting(length.Round(time.Second))
	}
	p.mu.Unlock()
	return p.clock.SleepUntil(ctx, until)
}

// backOff pauses between tries after a failure.
func (p *pacer) backOff(ctx context.Context, try int) error {
	if !p.patient {
		return ctx.Err()
	}
	return p.clock.SleepUntil(ctx, p.clock.Now().Add(time.Second<<try))
}

// window is a sliding count: one stamp for each unit spent, oldest first.
type window struct {
	span   time.Duration
	limit  int
	stamps []time.Time
}

func (w *window) add(now time.Time, units int) {
	for range units {
		w.stamps = append(w.stamps, now)
	}
}

// admits returns the time from which there is room for that many more units.
func (w *window) admits(now time.Time, units int) time.Time {
	for len(w.stamps) > 0 && !w.stamps[0].Add(w.span).After(now) {
		w.stamps = w.stamps[1:]
	}
	excess := min(len(w.stamps)+units-w.limit, len(w.stamps))
	if excess <= 0 {
		return time.Time{}
	}
	return w.stamps[excess-1].Add(w.span)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
