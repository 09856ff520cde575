package followup

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/versiontag"
)

// gate decides which version of a unit one wave may have. It is safe for concurrent use.
type gate struct {
	bumper *bumper
	latest *offer
	// earlier is the unit's consumers in the earlier waves, whether or not the run covers them.
	earlier []*destination
	// unlisted is set if an earlier wave has an organisation that could not be listed.
	unlisted string

	mutex    sync.Mutex
	progress map[taskKey]progress
	answers  map[care]allowance
}

// care is how much a gate reads before it answers.
type care int

const (
	// quickly takes markers at their word and soaks from merges alone. Its answer may be too generous, so no write goes by it.
	quickly care = iota
	// surely goes by the pins, and by the history of their files.
	surely
)

// allowance is the newest release that a wave may have, or nil. reason says why that is not the latest.
type allowance struct {
	offer  *offer
	reason string
}

// newGate returns nil for a wave that has none before it. done is what the run has found so far.
func (b *bumper) newGate(found *destinationList, latest *offer, wave int, done []Consumer) *gate {
	isEarlier := func(t task) bool { return t.offer == latest && waveOf(t.entry) < wave }
	g := &gate{bumper: b, latest: latest, progress: map[taskKey]progress{}, answers: map[care]allowance{}}
	g.earlier = withTasks(found.all, func(_ *destination, t task) bool { return isEarlier(t) })
	if i := slices.IndexFunc(found.unlisted, isEarlier); i >= 0 {
		entry := found.unlisted[i].entry
		g.unlisted = fmt.Sprintf("wave %d is not through: the repositories of %s cannot be listed", waveOf(entry), entry.Org)
	} else if len(g.earlier) == 0 {
		return nil
	}
	g.learn(done)
	return g
}

func (g *gate) learn(consumers []Consumer) {
	for _, c := range consumers {
		if c.key.unit == g.latest.Unit && c.Version != nil {
			g.progress[c.key] = progressIn(c)
		}
	}
}

func (g *gate) ask(ctx context.Context, level care) (allowance, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if answer, known := g.answers[surely]; known {
		return answer, nil
	}
	if answer, known := g.answers[level]; known {
		return answer, nil
	}
	needed := fromMarker
	if level == surely {
		if needed = fromFiles; g.latest.Unit.FollowUps.Soak > 0 {
			needed = fromHistory
		}
	}
	toRead := withTasks(g.earlier, func(d *destination, t task) bool { return g.progress[d.keyOf(t)].evidence < needed })
	g.learn(processAll(ctx, toRead, func(ctx context.Context, at *contents, t task, c Consumer) (_ Consumer, err error) {
		c.progress, err = g.bumper.readProgress(ctx, at, t, needed)
		return c, err
	}, nil))
	answer, err := g.decide(ctx)
	if err == nil {
		g.answers[level] = answer
	}
	return answer, err
}

func (g *gate) decide(ctx context.Context) (allowance, error) {
	reason := g.holdUp(g.latest.Version)
	if reason == "" {
		return allowance{offer: g.latest}, nil
	}
	versions, err := g.bumper.releases.offered(g.latest.Unit)
	if err != nil {
		return allowance{}, err
	}
	for _, version := range slices.Backward(versions) {
		if version.LessThan(g.latest.Version) && versiontag.IsStable(version) && g.holdUp(version) == "" {
			earlier, err := g.bumper.releases.offerOf(ctx, g.latest, version)
			return allowance{earlier, reason}, err
		}
	}
	return allowance{reason: reason}, nil
}

// holdUp says what keeps a version from being through the earlier waves and their soak, or returns "".
func (g *gate) holdUp(version *semver.Version) string {
	if g.unlisted != "" {
		return g.unlisted
	}
	var last time.Time
	var first string
	firstWave, lacking := 0, 0
	for _, d := range g.earlier {
		for _, t := range d.tasks {
			p := g.progress[d.keyOf(t)]
			if p.lacking.vouchesFor(version, g.latest.retractions) {
				last = slices.MaxFunc([]time.Time{last, p.since(version, g.latest.retractions)}, time.Time.Compare)
			} else if lacking++; first == "" || waveOf(t.entry) < firstWave {
				first, firstWave = withEnv(d.name, t.entry.Env)+" "+p.state, waveOf(t.entry)
			}
		}
	}
	switch soak := g.latest.Unit.FollowUps.Soak; {
	case lacking > 1:
		return fmt.Sprintf("wave %d is not through with %s: %s, and %d more lack it", firstWave, version, first, lacking-1)
	case lacking == 1:
		return fmt.Sprintf("wave %d is not through with %s: %s", firstWave, version, first)
	case soak > 0 && g.bumper.options.Now().Before(last.Add(soak)):
		return fmt.Sprintf("the soak of %s in the earlier wave ends at %s", version, last.Add(soak).UTC().Format(time.RFC3339))
	}
	return ""
}
