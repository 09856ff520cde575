package release

import (
	"context"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/plan"
)

// byCommit is plan.Override.By for a version that a person wrote on the release pull request's branch.
const byCommit = "a commit on the release pull request"

// overrideMarker keeps in the pull request an override that the branch's history does not hold, so that the next push does not undo it.
var overrideMarker = lazyregexp.New(`(?m)^<!-- goldpin-release-as v1 (\S+)( by=commit)? -->\s*$`)

// markerFor is the line for overrideMarker, if the override needs one and decided the next version.
func markerFor(override plan.Override, next *semver.Version) string {
	source, needed := map[string]string{plan.ByFlag: "", byCommit: " by=commit"}[override.By]
	if !needed || !next.Equal(override.Version) {
		return ""
	}
	return "<!-- goldpin-release-as v1 " + next.String() + source + " -->\n"
}

// readOverride returns the version that a person wrote on the open pull request's branch, or else the one in its marker.
func readOverride(ctx context.Context, repo repository, unit unitState) (plan.Override, error) {
	pull := unit.openPull()
	if pull == nil {
		return plan.Override{}, nil
	}
	if written, err := readHandWrittenVersion(ctx, repo, unit, *pull); err != nil || written != nil {
		return plan.Override{Version: written, By: byCommit, Soft: true}, err
	}
	found := overrideMarker.FindStringSubmatch(pull.Body)
	if found == nil {
		return plan.Override{}, nil
	}
	version, _ := semver.StrictNewVersion(found[1]) // one that somebody garbled asks for nothing
	if found[2] != "" {
		return plan.Override{Version: version, By: byCommit, Soft: true}, nil
	}
	return plan.Override{Version: version, By: plan.ByFlag, Soft: true}, nil
}

// readHandWrittenVersion returns the version in the branch's files, if it is above the proposed one and goldpin did not write it.
// goldpin may have, in a run that was cut short before it could update the pull request.
func readHandWrittenVersion(ctx context.Context, repo repository, unit unitState, pull forge.Pull) (*semver.Version, error) {
	written, err := repo.readVersionAt(ctx, unit.config, pull.Head)
	if err != nil || written == nil || !written.GreaterThan(unit.id.InPull(pull)) {
		return nil, err
	}
	head, err := repo.forge.Commit(ctx, repo.name, pull.Head)
	if ours := unit.id.InCommit(head.Message); err != nil || ours != nil && ours.Equal(written) {
		return nil, err
	}
	return written, nil
}
