package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/render"
)

// Publication is a version on its way from a merged pull request to a published release.
type Publication struct {
	Version *semver.Version
	Tag     string
	publish.Summary

	applied       bool
	floating      []string
	upcomingNotes string
}

// Applied reports whether the steps are facts, from the forge's replies, and not a dry run's forecast.
func (p Publication) Applied() bool { return p.applied }

// mergedRelease is a release pull request that was merged.
type mergedRelease struct {
	version      *semver.Version
	commit, body string
}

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
	request.Notes = func() (string, error) { return u.notesOf(ctx, merged) }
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
	return err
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

func (u *unitPass) lastMerged(ctx context.Context) (*mergedRelease, error) {
	if u.Offline {
		return u.mergedInHistory(ctx)
	}
	at := slices.IndexFunc(u.pulls, func(pull forge.Pull) bool {
		return pull.State == forge.Merged && pull.Base == u.Branch && u.id().InPull(pull) != nil
	})
	if at < 0 {
		return nil, nil
	}
	pull := u.pulls[at]
	merged := &mergedRelease{version: u.id().InPull(pull), commit: pull.MergeCommit, body: proposal.Unmarked(pull.Body)}
	if tag, err := u.tags.of(ctx, merged.version); err != nil || tag != nil {
		return merged, err
	}
	// The tag must name what the files say, which a person's commit or a run cut short can make differ from the title.
	written, err := u.statedAt(ctx, merged.commit)
	if written != nil {
		merged.version = written
	}
	return merged, err
}

func (u *unitPass) statedAt(ctx context.Context, commit string) (*semver.Version, error) {
	places, err := render.ReadPlaces(u.unit)
	if err != nil || stated(places) == nil {
		return nil, err
	}
	name := stated(places).File
	content, err := u.Home.File(ctx, u.repository.Repo, commit, u.Checkout.FromTop(name))
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return versionAt(stated(places.With(pin.Files{name: content}))), err
}

// mergedInHistory finds, with no forge, a release commit that has no tag yet.
func (u *unitPass) mergedInHistory(ctx context.Context) (*mergedRelease, error) {
	last, err := u.tags.last(ctx, u.Checkout, "HEAD", nil, anyVersion)
	if err != nil {
		return nil, err
	}
	if last == nil {
		last = &versionTag{}
	}
	log, err := u.Checkout.Log(ctx, last.commit, "HEAD")
	for _, commit := range log {
		found := releaseSubject.FindStringSubmatch(commit.Message)
		if found == nil || found[2] != u.unit.Name {
			continue
		}
		if version, err := semver.StrictNewVersion(found[3]); err == nil && (last.version == nil || version.GreaterThan(last.version)) {
			return &mergedRelease{version: version, commit: commit.SHA}, nil
		}
	}
	return nil, err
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
		for _, release := range published {
			names = append(names, release.Tag)
		}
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
