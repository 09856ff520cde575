package followup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// Preview is what releases that have not been made would do to each consumer.
type Preview struct {
	// Consumers has the worst impact first. Their outcomes are a dry run's, with no regard to waves.
	Consumers []Consumer
	// Private counts the consumers that are left out of those, by standing.
	Private map[string]int
}

// The standings in a preview, besides the impacts.
const (
	unreadable = "unreadable"
	leftAlone  = "left alone"
)

// standingIn is a previewed consumer's impact, unreadable or leftAlone.
func standingIn(c Consumer) string {
	switch {
	case c.Impact != "":
		return c.Impact
	case c.Err != nil || len(c.Pins) == 0 && len(c.Problems) > 0:
		return unreadable
	}
	return leftAlone
}

// worstFirst orders standings. What cannot be read is as bad as what is unseen.
func worstFirst(a, b string) int {
	impactOf := func(standing string) upgrade.Impact {
		if standing == unreadable {
			return upgrade.Unseen
		}
		return upgrade.Impact(standing)
	}
	if order := impactOf(b).Compare(impactOf(a)); order != 0 || a == b {
		return order
	}
	if a == unreadable {
		return 1
	}
	return -1
}

// MakePreview judges each consumer against the working tree, and writes nothing. For a public reader, it names no repository that
// is private or internal, or that it could not look at. An error means bad input; a consumer's failure is in the result.
func MakePreview(ctx context.Context, request Request, options Options, public bool) (Preview, error) {
	offers, err := request.offers(request.Releases)
	if err != nil {
		return Preview{}, err
	}
	found, err := findDestinations(ctx, request.Audience, offers, nil)
	if err != nil {
		return Preview{}, err
	}
	request.DryRun = true
	b := newBumper(ctx, request, options)
	b.brief = true
	defer func() { _ = b.describer.Close() }() // its warnings are about notes, and the impact says what is unseen
	preview := Preview{Private: map[string]int{}}
	for _, c := range append(found.failures, processAll(ctx, found.destinations, b.preview, request.Progress)...) {
		if public && c.private {
			preview.Private[standingIn(c)]++
		} else {
			preview.Consumers = append(preview.Consumers, c)
		}
	}
	slices.SortStableFunc(preview.Consumers, func(a, b Consumer) int { return worstFirst(standingIn(a), standingIn(b)) })
	return preview, nil
}

func (b *bumper) preview(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	m, err := b.tryMove(ctx, at, t)
	if err != nil {
		return c, err
	}
	c = c.withMove(m)
	c.PossiblePins = b.possiblePins(ctx, at, t, m.Result)
	switch {
	case len(m.Edited) == 0:
		c.Outcome = proposal.UpToDate
	case at.folder != "":
		c.Outcome = Edited
	default:
		c.Outcome = proposal.Created
	}
	// A range or a short pin takes the release with no pull request, which is not being left alone.
	takes := func(p pin.Pin) bool {
		return p.Floats && (p.Reason == pin.Admitted || p.Reason == pin.Current || p.Reason == pin.FluxRange && pin.Admits(p, t.Version))
	}
	if slices.ContainsFunc(m.Pins, takes) {
		c.Reason, m.goal.RaisesRanges = "a range or a short pin takes it with no pull request", true
		if m, err = b.moveTo(ctx, at, t, m.goal); err != nil {
			return c, err
		}
		for i, p := range m.Pins {
			if takes(p) { // it has no other way to be written
				m.Pins[i].New, m.Pins[i].Reason = p.Old, ""
			}
		}
	}
	if slices.ContainsFunc(m.Pins, pin.Pin.Moved) {
		c = c.withVerdict(b.judge(ctx, at, m))
	}
	return c.orNoPins(), nil
}

// Totals counts the consumers, worst first: "1 breaking, 2 restart". private is the same for those that are not named.
func (p Preview) Totals() (all, private string) {
	counts := maps.Clone(p.Private)
	for _, c := range p.Consumers {
		counts[standingIn(c)]++
	}
	words := func(counts map[string]int) string {
		var parts []string
		for _, standing := range slices.SortedFunc(maps.Keys(counts), worstFirst) {
			parts = append(parts, fmt.Sprint(counts[standing], " ", standing))
		}
		return strings.Join(parts, ", ")
	}
	return cmp.Or(words(counts), "none, as no release is due or the config lists none"), words(p.Private)
}

// Rows gives each named consumer's label, standing and the detail of that. They change only if the consumer or the release does.
func (p Preview) Rows() [][3]string {
	rows := make([][3]string, len(p.Consumers))
	for i, c := range p.Consumers {
		label, detail := withEnv(c.Name, c.Env), joinClauses(c.Effect, c.Reason)
		if c.Component != "" {
			label += " (" + c.Component + ")"
		}
		if left := slices.IndexFunc(c.Pins, pin.Pin.LeftBehind); detail == "" && left >= 0 {
			detail = "a pin stays: " + string(c.Pins[left].Reason)
		}
		rows[i] = [3]string{label, standingIn(c), cmp.Or(detail, string(c.Outcome))}
	}
	return rows
}

// Markdown is the preview as a part of a pull request or a step summary.
func (p Preview) Markdown() string {
	all, private := p.Totals()
	return notes.Preview(all, private, p.Rows())
}
