package followup

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/proposal"
)

// inWaves handles the destinations' tasks one wave after the other, so that a later one sees what this run did to the earlier ones.
func (b *bumper) inWaves(ctx context.Context, found *destinationList, destinations []*destination, handle handler) (done []Consumer) {
	var waves []int
	for _, d := range destinations {
		for _, t := range withPrunesBeforeEnv(d).tasks {
			waves = append(waves, waveOf(t.entry))
		}
	}
	slices.Sort(waves)
	for _, wave := range slices.Compact(waves) {
		current := withTasks(destinations, func(_ *destination, t task) bool { return waveOf(t.entry) == wave })
		gates := map[*offer]*gate{}
		for _, d := range current {
			for i, t := range d.tasks {
				if _, made := gates[t.offer]; !made {
					gates[t.offer] = b.newGate(found, t.offer, wave, done)
				}
				d.tasks[i].gate = gates[t.offer]
			}
		}
		done = append(done, processAll(ctx, current, handle, b.audience.Progress)...)
	}
	return done
}

// chooseMove returns the move to the newest version that the consumer's wave may have. If there is none that it lacks, it is
// the move to the latest, held. The consumer's Reason says what keeps it from the latest.
func (b *bumper) chooseMove(ctx context.Context, at *contents, t task, past proposal.Past, c Consumer) (move, Consumer, error) {
	latest, err := b.makeMove(ctx, at, t)
	if err != nil {
		return latest, c, err
	}
	c = c.withMove(latest)
	c.progress = progressOf(lackingIn(latest.Result), past, fromFiles)
	if t.gate == nil || len(latest.Edited) == 0 || len(latest.leaves()) > 0 {
		return latest, c, nil
	}
	open, behind := past.Open(), c.progress.lacking
	allowed, err := t.gate.ask(ctx, quickly)
	// What the pull request proposes already was made sure of when it was written.
	if err == nil && allowed.offer != nil && !behind.has(allowed.offer.Version) && (open == nil || !open.Version.Equal(allowed.offer.Version)) {
		allowed, err = t.gate.ask(ctx, surely)
	}
	if c.Reason = allowed.reason; err != nil || allowed.offer == t.offer {
		return latest, c, err
	}
	if open != nil {
		c.Pull = open.Pull
	}
	latest.held = true
	if allowed.offer == nil {
		return latest, c, nil
	}
	isAhead := open != nil && open.Version.GreaterThan(allowed.offer.Version) && !t.retractions.Has(open.Version)
	t.offer = allowed.offer
	earlier, err := b.makeMove(ctx, at, t)
	if err != nil || isAhead || len(earlier.Edited) == 0 && open == nil {
		return latest, c, err
	}
	return earlier, c.withMove(earlier), nil
}

// wait gives the outcome of a move that is held.
func (b *bumper) wait(ctx context.Context, at *contents, m move, c Consumer) Consumer {
	c.Outcome, c.applied = Waiting, !b.dryRun
	c.PossiblePins = b.possiblePins(ctx, at, m.task, m.Result)
	return c.withVerdict(b.judge(ctx, at, m))
}
