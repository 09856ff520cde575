package followup

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// anyCommit stands for the release's commit in a trial, as a bump would know it.
const anyCommit = "0000000000000000000000000000000000000000"

// move is the edit that takes one consumer's pins to a task's version.
type move struct {
	task task
	goal pin.Goal
	pin.Result
	// remarks are warnings for the producer, which stay out of the pull request.
	remarks diag.List
	// held is set if an earlier wave keeps the consumer from the version.
	held bool
}

func (t task) goal() pin.Goal {
	goal := pin.Goal{Version: t.Version, SHA: t.SHA, Tag: t.Unit.Release.Tag}
	if len(t.entry.Files) > 0 {
		goal.Covers = func(file string) bool { return covers(t.entry, file) }
	}
	return goal
}

// makeMove edits the files as they were read, and writes nothing. The producer is asked for its short refs only if a pin is one.
// For a folder there is no forge to ask, so short refs move unchecked, and the pin editor says so.
func (b *bumper) makeMove(ctx context.Context, at *contents, t task) (move, error) {
	goal, hasShortRef := t.goal(), false
	if at.folder == "" {
		goal.HasTag = func(string) bool { hasShortRef = true; return false }
	}
	m, err := b.moveTo(ctx, at, t, goal)
	if !hasShortRef || err != nil {
		return m, err
	}
	if goal.HasTag, err = t.hasShortRef(ctx, b.audience, goal); err != nil {
		return m, err
	}
	return b.moveTo(ctx, at, t, goal)
}

// tryMove is makeMove for a release whose commit and short tags are taken to exist.
func (b *bumper) tryMove(ctx context.Context, at *contents, t task) (move, error) {
	goal := t.goal()
	goal.SHA, goal.HasTag = anyCommit, func(string) bool { return true }
	return b.moveTo(ctx, at, t, goal)
}

func (b *bumper) moveTo(ctx context.Context, at *contents, t task, goal pin.Goal) (m move, err error) {
	m = move{task: t, goal: goal}
	if err := at.readFiles(ctx); err != nil {
		return m, err
	}
	if m.remarks, err = checkEnvs(ctx, at, t); err != nil {
		return m, err
	}
	if m.Result, err = at.bump(ctx, t.rules, goal); err != nil {
		return m, err
	}
	m, err = b.withWayBack(ctx, at, m)
	m.Warnings = append(m.Warnings, m.movesOntoRetracted()...)
	m.remarks = append(m.remarks, m.staysOnRetracted()...)
	return m, err
}

// lowest returns the lowest version among the pins that move, or nil.
func (m move) lowest() (lowest *semver.Version) {
	for _, p := range m.Pins {
		if p.Moved() && p.Version != nil && (lowest == nil || p.Version.LessThan(lowest)) {
			lowest = p.Version
		}
	}
	return lowest
}

func (c Consumer) withMove(m move) Consumer {
	c.Version = m.task.Version
	return c.withPins(pin.Result{Pins: m.Pins, Problems: m.Problems, Warnings: slices.Concat(m.Warnings, m.remarks)})
}

func (b *bumper) judge(ctx context.Context, at *contents, m move) upgrade.Verdict {
	return b.describer.Judge(ctx, b.release(at, m.task), at.asConsumer(ctx, m.Result), m.task.policy().trustRelease)
}
