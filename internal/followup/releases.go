package followup

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartpush"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// releases is the producer's published releases. They are read when a wave, a merge or a retraction first needs them.
type releases struct {
	audience Audience
	// checkout, if it is set, has the tags that stand for the releases in a run that stays offline.
	checkout *git.Repo
	offline  bool
	readTags func() ([]string, error)
}

func newReleases(ctx context.Context, request Request, options Options) *releases {
	units := request.Config.Units()
	r := &releases{audience: request.Audience, checkout: request.Checkout, offline: options.Offline || !request.NeedsForge(units)}
	r.readTags = sync.OnceValues(func() ([]string, error) {
		if r.offline {
			return slices.Collect(maps.Keys(r.localTags(ctx))), nil
		}
		readNames := func() ([]string, error) { return request.Home.TagNames(ctx, request.Producer, "") }
		return versiontag.ReadPublished(ctx, forge.NewReleaseList(request.Home, request.Producer), readNames, units...)
	})
	return r
}

func (r *releases) localTags(ctx context.Context) map[string]string {
	if r.checkout == nil {
		return nil
	}
	tags, _ := r.checkout.Tags(ctx) // with no commit, there are none
	return tags
}

// offered returns a unit's versions that consumers may get, lowest first.
func (r *releases) offered(unit *schema.Config) ([]*semver.Version, error) {
	tags, err := r.readTags()
	return versiontag.Offered(unit, tags), err
}

func (r *releases) isPublished(released Released) (bool, error) {
	tags, err := r.readTags()
	return !r.offline && slices.Contains(tags, released.Tag()), err
}

// commitOf returns a tag's commit, or "" if there is no such tag.
func (r *releases) commitOf(ctx context.Context, tag string) (string, error) {
	if r.offline {
		return r.localTags(ctx)[tag], nil
	}
	found, err := r.audience.Home.Tag(ctx, r.audience.Producer, tag)
	if errors.Is(err, forge.ErrNotFound) {
		return "", nil
	}
	return found.Commit, err
}

// offerOf returns the offer of an earlier version of the same unit, or nil if its registry lacks that.
func (r *releases) offerOf(ctx context.Context, latest *offer, version *semver.Version) (_ *offer, err error) {
	released := Released{Unit: latest.Unit, Version: version}
	if lacking, err := chartpush.FindLacking(ctx, latest.Unit, version); err != nil || lacking != "" {
		return nil, err
	}
	if released.SHA, err = r.commitOf(ctx, released.Tag()); err != nil {
		return nil, err
	}
	return latest.of(released), nil
}
