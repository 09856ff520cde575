package githubtest

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Limits are rate limits for each token. Zero means none.
type Limits struct {
	RequestsPerHour int // the primary limit
	PointsPerMinute int // a read is 1 and a write 5
	WritesPerMinute int
	WritesPerHour   int
}

// DocumentedLimits are GitHub's for a user's token, read strictly: points count over all endpoints,
// and every write creates content.
var DocumentedLimits = Limits{RequestsPerHour: 5000, PointsPerMinute: 900, WritesPerMinute: 80, WritesPerHour: 500}

// usage is what a token has spent.
type usage struct {
	used                               int
	reset                              time.Time
	points, minuteWrites, hourlyWrites []time.Time
	refused                            int
}

// Limited counts the requests that were refused for a rate limit.
func (s *Server) Limited() int {
	defer s.locked()()
	total := 0
	for _, account := range s.tokens {
		total += account.refused
	}
	return total
}

// spend charges the request to its token, or refuses it.
func (c *call) spend() (refusal reply, limited bool) {
	limits, now, u := c.server.options.Limits, c.server.options.Clock.Now(), &c.account.usage
	if limit := limits.RequestsPerHour; limit > 0 {
		if !now.Before(u.reset) {
			u.used, u.reset = 0, now.Add(time.Hour)
		}
		u.used++
		c.header.Set("X-Ratelimit-Limit", strconv.Itoa(limit))
		c.header.Set("X-Ratelimit-Remaining", strconv.Itoa(max(limit-u.used, 0)))
		c.header.Set("X-Ratelimit-Reset", strconv.FormatInt(u.reset.Unix(), 10))
		if u.used > limit {
			u.refused++
			return failure(http.StatusForbidden, "API rate limit exceeded"), true
		}
	}
	points, writes := 1, 0
	if c.writes() {
		points, writes = 5, 1
	}
	wait := max(
		charge(&u.points, points, limits.PointsPerMinute, time.Minute, now),
		charge(&u.minuteWrites, writes, limits.WritesPerMinute, time.Minute, now),
		charge(&u.hourlyWrites, writes, limits.WritesPerHour, time.Hour, now))
	if wait == 0 {
		return reply{}, false
	}
	u.refused++
	c.header.Set("Retry-After", strconv.Itoa(int(wait.Seconds())+1))
	return failure(http.StatusForbidden, "You have exceeded a secondary rate limit."), true
}

// charge adds units to a sliding window, or returns how long it takes until they fit.
func charge(spent *[]time.Time, units, limit int, span time.Duration, now time.Time) time.Duration {
	if limit == 0 {
		return 0
	}
	for len(*spent) > 0 && now.Sub((*spent)[0]) >= span {
		*spent = (*spent)[1:]
	}
	if excess := len(*spent) + units - limit; excess > 0 {
		return span - now.Sub((*spent)[excess-1])
	}
	for range units {
		*spent = append(*spent, now)
	}
	return 0
}

// Clock is a forge.Clock on which sleeping takes no time. The zero value is ready to use.
type Clock struct {
	mu      sync.Mutex
	elapsed time.Duration
}

var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// Now implements forge.Clock.
func (c *Clock) Now() time.Time { return epoch.Add(c.Elapsed()) }

// SleepUntil implements forge.Clock.
func (c *Clock) SleepUntil(ctx context.Context, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.elapsed = max(c.elapsed, t.Sub(epoch))
	return ctx.Err()
}

// Elapsed is how far the clock has moved.
func (c *Clock) Elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.elapsed
}
