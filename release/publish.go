package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// Publication is a version on its way from a merged pull request to a published release.
type Publication struct {
	Version *semver.Version
	Tag     string
	publish.Summary
	Warnings diag.List

	applied      bool
	floatingTags []string
	// chartErr is why a chart of this version is not in the registry.
	chartErr error
	// ownRelease is set if an earlier run made the release.
	ownRelease bool
	// deletedAt is the commit that the tag was at, if a person has deleted it.
	deletedAt string
}

// Applied reports whether the steps are facts, from the forge's replies, and not a dry run's forecast.
func (p Publication) Applied() bool { return p.applied }

// publishMerged gives the last merged release whatever it still lacks. It returns nil if there is no such release.
func publishMerged(ctx context.Context, request Request, repo repository, unit unitState) (*Publication, error) {
	merged, err := findMerged(ctx, repo, unit)
	if err != nil || merged == nil {
		return nil, err
	}
	// A higher version on this branch, such as one tagged by hand, leaves that release behind.
	if later, err := unit.tags.FindLast(ctx, repo.history, repo.history.Head, nil, merged.version.LessThan); err != nil || later != nil {
		return nil, err
	}
	wanted := publishRequest(repo, unit, merged.version, merged.commit)
	if versiontag.RetractionsOf(unit.config).Has(merged.version) {
		return asRetracted(unit, *merged, wanted.Tag, request.DryRun)
	}
	if deleted, err := wasDeleted(ctx, repo, *merged, wanted.Tag); err != nil {
		return nil, err
	} else if deleted {
		waiting := publish.Summary{Waiting: "the tag " + wanted.Tag + " was deleted, so its number is spent"}
		return &Publication{Version: merged.version, Tag: wanted.Tag, Summary: waiting, applied: !request.DryRun, deletedAt: merged.commit}, nil
	}
	var late []conventional.Commit
	wanted.Notes = sync.OnceValues(func() (string, error) {
		entry, err := readNotes(ctx, repo, unit, *merged)
		if err == nil {
			late, err = findLateCommits(ctx, request.Config, repo, unit, *merged, entry)
		}
		return notes.WithLateCommits(entry, late), err
	})
	var state publish.State
	if !repo.offline {
		if state, err = publish.Read(ctx, listedForge{repo}, wanted); err != nil {
			return nil, err
		}
	}
	prepared, err := publish.Prepare(wanted, state)
	if err != nil {
		return nil, err
	}
	publication := &Publication{Version: merged.version, Tag: wanted.Tag, floatingTags: wanted.Floating, applied: !request.DryRun, ownRelease: state.HasOwnRelease()}
	if request.DryRun {
		publication.Summary, err = prepared.Plan()
	} else {
		*publication, err = applyPublication(ctx, repo, unit, *merged, prepared, *publication)
	}
	if err == nil && !repo.offline && len(publication.Steps) > 0 && publication.Steps[0].Tag == wanted.Tag {
		_, err = wanted.Notes() // finds the late commits, also where no release is created
	}
	publication.Warnings = append(publication.Warnings, lateWarning(wanted.Tag, late)...)
	return publication, err
}

// applyPublication makes the writes, and marks the pull request once the tag exists. What the release can do without only warns.
func applyPublication(ctx context.Context, repo repository, unit unitState, merged mergedRelease, prepared publish.Prepared, p Publication) (Publication, error) {
	warn := func(code string, refusal error, otherwise string) {
		problem, remedy := forge.SplitRemedy(refusal.Error())
		p.Warnings.Add(diag.Position{}, code, problem, cmp.Or(remedy, otherwise))
	}
	applied, err := prepared.Apply(ctx, repo.forge)
	p.Summary = applied.Report()
	for _, refusal := range applied.Refusals() {
		warn("floating-tag", refusal.Err, "point "+refusal.Step.Tag+" at "+p.Tag+" yourself")
		p.floatingTags = slices.DeleteFunc(slices.Clone(p.floatingTags), func(name string) bool { return name == refusal.Step.Tag })
	}
	if p.Commit == "" || unit.marked {
		return p, err
	}
	unmarked := markTagged(ctx, repo, merged)
	if !forge.IsRefusal(unmarked) {
		return p, cmp.Or(err, unmarked)
	}
	if len(p.Steps) > 0 {
		warn("pull-request", fmt.Errorf("if %s is deleted, it will be made again: %w", p.Tag, unmarked), "add the line "+taggedMarker+" to that pull request")
	}
	return p, err
}

func lateWarning(tag string, late []conventional.Commit) (warnings diag.List) {
	if len(late) > 0 {
		warnings.Add(diag.Position{}, "late-commits",
			fmt.Sprintf("%s holds commits that landed after its pull request was last updated, such as %s, so its version and changelog leave them out", tag, late[0].Short()),
			"if they need a higher version, release one with --to; before merging a release pull request, let the last push's run finish")
	}
	return warnings
}

// previewMerge tells what merging the pull request for a plan would lead to.
func previewMerge(repo repository, unit unitState, next Plan) (*Publication, error) {
	wanted := publishRequest(repo, unit, next.Next, "")
	prepared, err := publish.Prepare(wanted, publish.State{})
	summary, _ := prepared.Plan() // with nothing in the way, only Prepare can fail
	return &Publication{Version: next.Next, Tag: wanted.Tag, Summary: summary, floatingTags: wanted.Floating}, err
}

func publishRequest(repo repository, unit unitState, version *semver.Version, commit string) publish.Request {
	settings, stable, retracted := unit.config.Release, versiontag.IsStable(version), versiontag.RetractionsOf(unit.config)
	request := publish.Request{
		Repo: repo.name, Tag: settings.TagFor(version.String()), Commit: commit, StopAfter: settings.StopAfter,
		Prerelease: !stable, Latest: stable && !unit.tags.HasStableAbove(version, func(other *semver.Version) bool { return !retracted.Has(other) }),
	}
	for _, precision := range settings.FloatingTags {
		name := floatingTag(settings, precision, version)
		if stable && !unit.tags.HasStableAbove(version, func(other *semver.Version) bool {
			return floatingTag(settings, precision, other) == name && !retracted.Has(other)
		}) {
			request.Floating = append(request.Floating, name)
		}
	}
	return request
}

// floatingTag names the short tag that a version belongs to. precision is major or minor.
func floatingTag(settings schema.Release, precision string, version *semver.Version) string {
	if precision == "major" {
		return settings.TagFor(fmt.Sprint(version.Major()))
	}
	return settings.TagFor(fmt.Sprint(version.Major(), ".", version.Minor()))
}

// findExternalRelease returns the latest good release that another tool has published, or nil.
func findExternalRelease(ctx context.Context, repo repository, unit unitState) (*Publication, error) {
	versions, err := readOffered(ctx, repo, unit.config, unit.tags)
	if len(versions) == 0 {
		return nil, err
	}
	tag, err := unit.tags.Find(versions[len(versions)-1])
	if tag == nil {
		return nil, err
	}
	return &Publication{Version: tag.Version, Tag: tag.Name, Summary: publish.Summary{Commit: tag.Commit, Published: true}}, nil
}

// readOffered returns a unit's published versions that are not retracted, lowest first. Offline, every tag counts as published.
func readOffered(ctx context.Context, repo repository, unit *schema.Config, tags versiontag.List) (_ []*semver.Version, err error) {
	names := tags.Names()
	if !repo.offline {
		if names, err = versiontag.ReadPublished(ctx, repo.listed.releases, func() ([]string, error) { return tags.Names(), nil }, unit); err != nil {
			return nil, err
		}
	}
	return versiontag.Offered(unit, names), nil
}
