package release

import (
	"context"
	"errors"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/plan"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// taggedMarker goes into a merged release pull request once its tag exists. A tag that is then missing was deleted.
const taggedMarker = "<!-- goldpin-tagged v1 -->"

var taggedLine = lazyregexp.New(`(?m)^` + taggedMarker + `\s*$`)

// wasDeleted reports whether a merged release had its tag and has it no longer.
func wasDeleted(ctx context.Context, repo repository, merged mergedRelease, tag string) (bool, error) {
	if merged.pull == nil || !taggedLine.MatchString(merged.pull.Body) {
		return false, nil
	}
	_, err := listedForge{repo}.Tag(ctx, repo.name, tag)
	return errors.Is(err, forge.ErrNotFound), ignoreNotFound(err)
}

// taggedPullBefore returns the last release pull request that got its tag before another was opened, or nil.
func (u unitState) taggedPullBefore(branch string, later *forge.Pull) *forge.Pull {
	if later == nil {
		return nil
	}
	u.pulls = slices.DeleteFunc(slices.Clone(u.pulls), func(pull forge.Pull) bool {
		return pull.Number >= later.Number || !taggedLine.MatchString(pull.Body)
	})
	return u.lastMergedPull(branch)
}

// aboveSpent returns the override that takes a plan past a deleted release, if it needs one: the release's commit is gone too.
func aboveSpent(merged *Publication, next Plan) (plan.Override, bool) {
	if merged == nil || merged.deletedAt == "" || !next.Due || next.Next.GreaterThan(merged.Version) ||
		!versiontag.IsStable(merged.Version) || !versiontag.IsStable(next.Next) {
		return plan.Override{}, false
	}
	return plan.Override{Version: new(merged.Version.IncPatch()), By: "the deletion of " + merged.Tag, Soft: true}, true
}

// markTagged adds the marker to the release's pull request, unless it is there.
func markTagged(ctx context.Context, repo repository, merged mergedRelease) error {
	pull := merged.pull
	if pull == nil || taggedLine.MatchString(pull.Body) {
		return nil
	}
	_, err := repo.forge.EditPull(ctx, repo.name, pull.Number, forge.PullEdit{Title: pull.Title, Body: pull.Body + "\n\n" + taggedMarker})
	return err
}
