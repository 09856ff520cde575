package forge

import (
	"context"
	"errors"
	"slices"
)

// MaxListedReleases is where GitHub may stop listing. An older release can be found only by its tag.
const MaxListedReleases = 1000

// ReleaseList reads a repository's releases, newest first, as far as it is asked to, and each page once.
// It is not for concurrent use.
type ReleaseList struct {
	from Releases
	repo Repo

	read            []Release
	pages           int
	ended, complete bool
}

// NewReleaseList sends no request.
func NewReleaseList(from Releases, repo Repo) *ReleaseList {
	return &ReleaseList{from: from, repo: repo}
}

// Complete reports whether every release has been read.
func (l *ReleaseList) Complete() bool { return l.complete }

// Published returns the published releases among the newest MaxListedReleases.
func (l *ReleaseList) Published(ctx context.Context) ([]Release, error) {
	err := l.readUntil(ctx, MaxListedReleases, func(Release) bool { return false })
	return slices.DeleteFunc(slices.Clone(l.read), func(release Release) bool { return release.Draft }), err
}

// Find looks for a tag's release among that many of the newest, and else for its draft. Of several drafts, every run must
// pick the same, so it is the oldest.
func (l *ReleaseList) Find(ctx context.Context, tag string, newest int) (found Release, exists bool, err error) {
	if err := l.readUntil(ctx, newest, func(release Release) bool { return release.Tag == tag && !release.Draft }); err != nil {
		return found, false, err
	}
	for _, release := range l.read {
		if release.Tag == tag && (!exists || found.Draft) {
			found, exists = release, true
		}
	}
	return found, exists, nil
}

// FindPublished asks for a tag's published release, however old. It fails with ErrNotFound.
func (l *ReleaseList) FindPublished(ctx context.Context, tag string) (Release, error) {
	return l.from.PublishedRelease(ctx, l.repo, tag)
}

// FindAnywhere also finds a published release that is too old to be listed. It fails with ErrNotFound.
func (l *ReleaseList) FindAnywhere(ctx context.Context, tag string) (Release, error) {
	published, notFound := l.FindPublished(ctx, tag)
	if !errors.Is(notFound, ErrNotFound) {
		return published, notFound
	}
	draft, exists, err := l.Find(ctx, tag, MaxListedReleases)
	if err == nil && !exists {
		err = notFound
	}
	return draft, err
}

func (l *ReleaseList) readUntil(ctx context.Context, count int, wanted func(Release) bool) error {
	for !l.ended && len(l.read) < count && !slices.ContainsFunc(l.read, wanted) {
		page, more, err := l.from.ReleasePage(ctx, l.repo, l.pages+1)
		if err != nil && !errors.Is(err, ErrTruncated) {
			return err
		}
		l.read, l.pages = append(l.read, page...), l.pages+1
		l.ended, l.complete = !more || len(page) == 0, !more && err == nil
	}
	return nil
}
