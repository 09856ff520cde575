package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/publish"
)

// Publication is a version on its way from a merged pull request to a published release.
type Publication struct {
	Version *semver.Version
	Tag     string
	publish.Summary
	Warnings diag.List

	applied       bool
	floating      []string
	upcomingNotes string
}

// Applied reports whether the steps are facts, from the forge's replies, and not a dry run's forecast.
func (p Publication) Applied() bool { return p.applied }

// finishMerged gives the last merged release whatever it still lacks.
func (u *unitPass) finishMerged(ctx context.Context) error {
	merged, err := u.lastMerged(ctx)
	if err != nil || merged == nil {
		return err
	}
	// A higher version on this branch, such as one tagged by hand, leaves that release behind.
	if later, err := u.tags.last(ctx, u.Checkout, "HEAD", nil, merged.version.LessThan); err != nil || later != nil {
		return err
	}
	request := u.publishRequest(merged.version, merged.commit)
	var late []conventional.Commit
	request.Notes = sync.OnceValues(func() (string, error) {
		entry, err := u.notesOf(ctx, merged)
		if err == nil {
			late, err = u.lateCommits(ctx, merged, merged.body+entry)
		}
		return notes.WithLateCommits(entry, late), err
	})
	var state publish.State
	if !u.Offline {
		if state, err = publish.Read(ctx, u.Home, request); err != nil {
			return err
		}
	}
	prepared, err := publish.Prepare(request, state)
	if err != nil {
		return err
	}
	publication := &Publication{Version: merged.version, Tag: request.Tag, floating: request.Floating, applied: !u.DryRun}
	if u.outcome.Merged = publication; u.DryRun {
		publication.Summary, err = prepared.Plan()
	} else {
		var applied publish.Applied
		applied, err = prepared.Apply(ctx, u.Home)
		publication.Summary = applied.Report()
	}
	if publication.Commit != "" {
		u.tags.add(versionTag{name: request.Tag, version: merged.version, commit: publication.Commit})
	}
	if err == nil && !u.Offline && len(publication.Steps) > 0 && publication.Steps[0].Tag == request.Tag {
		_, err = request.Notes() // finds the late commits, also where no release is created
	}
	publication.Warnings = lateWarning(request.Tag, late)
	return err
}

func lateWarning(tag string, late []conventional.Commit) (warnings diag.List) {
	if len(late) > 0 {
		warnings.Add(diag.Position{}, "late-commits",
			fmt.Sprintf("%s holds commits that landed after its pull request was last updated, such as %s, so its version and changelog leave them out", tag, late[0].Short()),
			"if they need a higher version, release one with --to; before merging a release pull request, let the last push's run finish")
	}
	return warnings
}

func (u *unitPass) publishRequest(version *semver.Version, commit string) publish.Request {
	config := u.unit.Release
	request := publish.Request{
		Repo: u.repository.Repo, Tag: config.TagFor(version.String()), Commit: commit, StopAfter: config.StopAfter,
		Prerelease: !isStable(version), Latest: isStable(version) && !u.tags.above(version, anyVersion),
	}
	for _, precision := range config.FloatingTags {
		short := func(v *semver.Version) string {
			if precision == "major" {
				return fmt.Sprint(v.Major())
			}
			return fmt.Sprint(v.Major(), ".", v.Minor())
		}
		if isStable(version) && !u.tags.above(version, func(other *semver.Version) bool { return short(other) == short(version) }) {
			request.Floating = append(request.Floating, config.TagFor(short(version)))
		}
	}
	return request
}

// notesOf prefers the changelog as it was merged, since people edit it on the pull request.
func (u *unitPass) notesOf(ctx context.Context, merged *mergedRelease) (string, error) {
	if name := u.unit.Release.Changelog; name != "" {
		changelog, err := u.Home.File(ctx, u.repository.Repo, merged.commit, u.Checkout.FromTop(name))
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return "", err
		}
		if entry, found := notes.Entry(changelog, merged.version.String()); found {
			return entry, nil
		}
		if entry, found := notes.Entry(changelog, cmp.Or(merged.proposed, merged.version).String()); found {
			return entry, nil
		}
	}
	_, entry, _ := strings.Cut(strings.ReplaceAll(merged.body, "\r\n", "\n"), notesDivider)
	return strings.TrimSpace(versionAskedFor.ReplaceAllString(entry, "")), nil
}

// findExternal takes the latest release that another tool has published.
func (u *unitPass) findExternal(ctx context.Context) error {
	var names []string
	if u.Offline {
		for _, tag := range u.tags.tags {
			names = append(names, tag.name)
		}
	} else {
		published, err := u.published()
		if err != nil {
			return err
		}
		names = PublishedTags(published, u.unit)
	}
	versions := ReleasedVersions(u.unit, names)
	if len(versions) == 0 {
		return nil
	}
	tag, err := u.tags.of(ctx, versions[len(versions)-1])
	if tag != nil {
		u.outcome.Merged = &Publication{Version: tag.version, Tag: tag.name, Summary: publish.Summary{Commit: tag.commit, Published: true}}
	}
	return err
}
