package release

import (
	"cmp"
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartpush"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// asRetracted is the publication of a merged release that is retracted. It gets nothing that it lacks, and its number is spent.
func asRetracted(unit unitState, merged mergedRelease, tagName string, dryRun bool) (*Publication, error) {
	publication := &Publication{Version: merged.version, Tag: tagName, applied: !dryRun}
	tag, err := unit.tags.Find(merged.version)
	if tag != nil {
		publication.Commit = tag.Commit
	} else {
		publication.deletedAt = merged.commit
	}
	return publication, err
}

// retract has each retracted release say so, and moves the floating tags and "latest" to good ones. It also returns the newest good
// release, which has no version if there is none. merged is what this run has published, which the listings may lack.
func retract(ctx context.Context, request Request, repo repository, unit *schema.Config, merged *Publication) (*Publication, *Released, error) {
	retractions := versiontag.RetractionsOf(unit)
	if len(retractions) == 0 {
		return nil, nil, nil
	}
	tags, err := repo.readTagsOf(ctx, unit)
	if err != nil {
		return nil, nil, err
	}
	good, err := readOffered(ctx, repo, unit, tags)
	if err != nil {
		return nil, nil, err
	}
	if merged != nil && merged.Published {
		tags = tags.With(versiontag.Tag{Name: merged.Tag, Version: merged.Version, Commit: merged.Commit})
		good = slices.SortedFunc(slices.Values(append(good, merged.Version)), (*semver.Version).Compare)
	}
	lastGood, err := findLastGood(ctx, unit, tags, good)
	if err != nil || repo.offline {
		return nil, lastGood, err
	}

	wanted, warnings, err := retractionFor(ctx, repo, unit, tags, good)
	if err != nil {
		return nil, lastGood, err
	}
	prepared, err := publish.ReadRetraction(ctx, repo.forge, wanted)
	if err != nil {
		return nil, lastGood, err
	}
	done := &Publication{Version: retractions[0].Version, Tag: wanted.Notices[0].Tag, Summary: prepared.Plan(), Warnings: warnings, applied: !request.DryRun}
	if !request.DryRun {
		var applied publish.Applied
		applied, err = prepared.Apply(ctx, repo.forge)
		done.Summary = applied.Report()
		for _, refusal := range applied.Refusals() {
			problem, remedy := forge.SplitRemedy(refusal.Err.Error())
			done.Warnings.Add(diag.Position{}, "retracted", problem, cmp.Or(remedy, "make that change to "+refusal.Step.Tag+" yourself"))
		}
	}
	if len(done.Steps)+len(done.Warnings) == 0 {
		done = nil
	}
	return done, lastGood, err
}

// mostGoodVersionsSought bounds the requests to a registry that has none of a unit's releases.
const mostGoodVersionsSought = 10

func findLastGood(ctx context.Context, unit *schema.Config, tags versiontag.List, good []*semver.Version) (*Released, error) {
	for _, version := range slices.Backward(good[max(len(good)-mostGoodVersionsSought, 0):]) {
		tag, err := tags.Find(version)
		if err != nil {
			return nil, err
		}
		if lacking, err := chartpush.FindLacking(ctx, unit, version); err != nil {
			return nil, err
		} else if tag != nil && lacking == "" {
			return &Released{Unit: unit, Version: version, SHA: tag.Commit}, nil
		}
	}
	return &Released{Unit: unit}, nil
}

// retractionFor says what should hold on the forge. It warns of a floating tag that has no good release to lead to.
func retractionFor(ctx context.Context, repo repository, unit *schema.Config, tags versiontag.List, good []*semver.Version) (wanted publish.Retraction, warnings diag.List, _ error) {
	settings := unit.Release
	stable := slices.DeleteFunc(slices.Clone(good), func(version *semver.Version) bool { return !versiontag.IsStable(version) })
	slices.Reverse(stable)
	if wanted.Repo = repo.name; len(stable) > 0 {
		wanted.Latest = settings.TagFor(stable[0].String())
	}
	seen := map[string]bool{}
	for _, retraction := range versiontag.RetractionsOf(unit) {
		version := retraction.Version
		wanted.Notices = append(wanted.Notices, publish.Notice{Tag: settings.TagFor(version.String()), Markdown: notes.Retraction(version.String(), retraction.Why)})
		for _, precision := range settings.FloatingTags {
			name := floatingTag(settings, precision, version)
			if seen[name] || !versiontag.IsStable(version) || settings.By == schema.ByExternal {
				continue
			}
			seen[name] = true
			var best *versiontag.Tag
			var err error
			if i := slices.IndexFunc(stable, func(other *semver.Version) bool { return floatingTag(settings, precision, other) == name }); i >= 0 {
				best, err = tags.Find(stable[i])
			} else if _, err = (listedForge{repo}).Tag(ctx, repo.name, name); err == nil {
				warnings.Add(diag.Position{}, "retracted", "the floating tag "+name+" has only retracted releases to lead to", "release a good version of that line, or delete the tag")
			}
			if ignoreNotFound(err) != nil {
				return wanted, nil, err
			}
			if best != nil && best.Version.LessThan(version) { // a later release has moved it already
				wanted.Floating = append(wanted.Floating, forge.Tag{Name: name, Commit: best.Commit})
			}
		}
	}
	return wanted, warnings, nil
}
