package upgrade

import (
	"context"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
)

// section is a part of the notes. gaps counts what is missing from it that another run might find.
type section struct {
	markdown string
	gaps     int
}

// Notes gives the Markdown for a consumer. gaps counts what is missing from it that another run might find.
func (d *Describer) Notes(ctx context.Context, to Release, consumer Consumer) (markdown string, gaps int) {
	u, found := d.longestUpgrade(ctx, to, consumer)
	if !found {
		return "", 0
	}
	var sections []section
	// Offline, a checkout with no releases is an example or a first try, and has nothing to be told.
	if to.Online || d.history.checkForTags(ctx, to.Unit) {
		a := d.assess(ctx, to, consumer)
		sections = append(sections, a.section(), d.impactSection(ctx, u, a))
	}
	if u.from.LessThan(to.Version) {
		entries, _ := d.entries.get(u, func() (section, error) { return d.readReleasesOnce(ctx, to).section(u), nil })
		sections = append(sections, entries)
	}
	var parts []string
	for _, part := range sections {
		if gaps += part.gaps; part.markdown != "" {
			parts = append(parts, part.markdown)
		}
	}
	return strings.Join(parts, "\n"), gaps
}

// longestUpgrade starts at the earliest version of the moved pins or, if they all go down, at the latest.
func (d *Describer) longestUpgrade(ctx context.Context, to Release, consumer Consumer) (longest upgrade, found bool) {
	for _, p := range consumer.Pins {
		if !p.Moved() || p.Version == nil {
			continue
		}
		switch u := d.upgradeFor(ctx, to, p); {
		case u.from.Equal(to.Version):
		case !found, u.from.LessThan(to.Version) && u.from.LessThan(&longest.from), longest.from.GreaterThan(to.Version) && u.from.GreaterThan(&longest.from):
			longest, found = u, true
		}
	}
	return longest, found
}

func (a assessment) section() section {
	var told []notes.Installation
	for _, one := range a.installations {
		if one.HasValues || one.Failure != errNoChart.Error() {
			told = append(told, one.Installation)
		}
	}
	return section{notes.Installations(told, a.skipped, a.doubts), a.gaps}
}

func (d *Describer) impactSection(ctx context.Context, u upgrade, a assessment) section {
	if len(u.to.Unit.Targets) == 0 {
		return section{}
	}
	own, err := d.releaseImpact(ctx, u)
	if err != nil {
		return section{markdown: notes.NoUpgrade(err.Error()), gaps: 1}
	}
	toTag := u.to.tag()
	if own.unit == u.to.Unit {
		toTag = ""
	}
	// What a probe shows is not how the producer renders it. The releases' own notes, which follow, tell of that.
	own.plan.Changes = filtered(own.plan.Changes, func(change impact.Change) bool { return len(change.Values) == 0 })
	plan, isPart := d.usedBy(a, own)
	return section{markdown: notes.Upgrade(u.fromTag(), toTag, plan, isPart)}
}
