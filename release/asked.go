package release

import (
	"context"
	"regexp"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
)

// The overrides that the branch's history does not hold, and that the pull request has to remember.
const (
	byFlag   = "--to"
	byCommit = "a commit on the release pull request"
)

// versionAskedFor keeps such an override in the pull request, so that the next push does not undo it.
var versionAskedFor = regexp.MustCompile(`(?m)^<!-- goldpin-release-as v1 (\S+)( by=commit)? -->\s*$`)

// reminder is the line for versionAskedFor, if the override needs one and decided the next version.
func (o override) reminder(next *semver.Version) string {
	source, needed := map[string]string{byFlag: "", byCommit: " by=commit"}[o.by]
	if !needed || !next.Equal(o.version) {
		return ""
	}
	return "<!-- goldpin-release-as v1 " + next.String() + source + " -->\n"
}

// askedBefore returns the version that a person wrote on the open pull request's branch, or else the one it remembers.
func (u *unitPass) askedBefore(ctx context.Context) (override, error) {
	for _, pull := range u.pulls {
		if pull.State != forge.Open || u.id.InPull(pull) == nil {
			continue
		}
		if written, err := u.writtenByHand(ctx, pull); err != nil || written != nil {
			return override{version: written, by: byCommit, soft: true}, err
		}
		if found := versionAskedFor.FindStringSubmatch(pull.Body); found != nil {
			version, _ := semver.StrictNewVersion(found[1]) // one that somebody garbled asks for nothing
			if found[2] != "" {
				return override{version: version, by: byCommit, soft: true}, nil
			}
			return override{version: version, by: byFlag, soft: true}, nil
		}
	}
	return override{}, nil
}

// writtenByHand returns the version in the branch's files, if it is above the proposed one and no run cut short wrote it.
func (u *unitPass) writtenByHand(ctx context.Context, pull forge.Pull) (*semver.Version, error) {
	written, err := u.statedAt(ctx, pull.Head)
	if err != nil || written == nil || !written.GreaterThan(u.id.InPull(pull)) {
		return nil, err
	}
	head, err := u.Home.Commit(ctx, u.repository.Repo, pull.Head)
	if ours := u.id.InCommit(head.Message); err != nil || ours != nil && ours.Equal(written) {
		return nil, err
	}
	return written, nil
}
