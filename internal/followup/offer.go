package followup

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// offer is a release, with the rules that find its pins.
type offer struct {
	Released
	rules       *pin.Rules
	scanner     *pin.Scanner
	retractions versiontag.Retractions
	rollsOut    bool // the unit has environments, waves, automerge or a retraction

	shortOnce sync.Once
	shortRefs []string
	shortErr  error
}

// offers validates what it is given, and leaves out the units that nobody can pin.
func (a Audience) offers(releases []Released) ([]*offer, error) {
	var offers []*offer
	var problems, ruleless diag.List
	var units []*schema.Config
	for _, released := range releases {
		unit := released.Unit
		if len(unit.Pins) == 0 {
			if len(a.entries(unit)) > 0 {
				ruleless.Add(unit.At("pins"), "no-pins", "the config does not say how consumers pin this repository", "add a rule under pins, such as `- uses: OWNER/REPO`")
			}
			continue
		}
		rules, err := pin.Compile(unit.Pins)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		problems = append(problems, CheckTemplates(unit.FollowUps)...)
		o := &offer{Released: released, rules: rules, scanner: a.newScanner(unit), retractions: versiontag.RetractionsOf(unit), rollsOut: rollsOut(unit)}
		_ = problems.Collect(o.retractions.Refuse(released.Version)) // it is a diagnostic
		offers, units = append(offers, o), append(units, unit)
	}
	if !slices.ContainsFunc(a.Config.Units(), func(unit *schema.Config) bool { return len(unit.Pins) > 0 }) {
		problems = append(problems, ruleless...)
	}
	if a.NeedsForge(units) && a.Producer == (forge.Repo{}) {
		problems = append(problems, unknownProducer)
	}
	return offers, problems.Err()
}

var unknownProducer = diag.Diagnostic{
	Code: "usage", Problem: "follow-ups are named after this repository, and nothing says what it is called",
	Remedy: "set GITHUB_REPOSITORY to its OWNER/NAME, or give the checkout a git remote",
}

// of returns the same unit's offer of another release.
func (o *offer) of(released Released) *offer {
	return &offer{Released: released, rules: o.rules, scanner: o.scanner, retractions: o.retractions, rollsOut: o.rollsOut}
}

// hasShortRef returns the test of whether the producer has a short ref. It asks the forge once.
func (o *offer) hasShortRef(ctx context.Context, a Audience, goal pin.Goal) (func(string) bool, error) {
	o.shortOnce.Do(func() { o.shortRefs, o.shortErr = a.existingRefs(ctx, goal.ShortTags()) })
	return func(ref string) bool { return slices.Contains(o.shortRefs, ref) || slices.Contains(o.Floating, ref) }, o.shortErr
}

// existingRefs keeps the names that the producer has as a tag or, as many actions do, as a branch.
func (a Audience) existingRefs(ctx context.Context, names []string) ([]string, error) {
	var existing []string
	for _, name := range names {
		_, err := a.Home.Tag(ctx, a.Producer, name)
		if errors.Is(err, forge.ErrNotFound) {
			_, err = a.Home.Branch(ctx, a.Producer, name)
		}
		if err == nil {
			existing = append(existing, name)
		} else if !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	return existing, nil
}
