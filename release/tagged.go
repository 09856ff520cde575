package release

import (
	"context"
	"errors"
	"regexp"

	"github.com/goldpin/goldpin/internal/forge"
)

// taggedMarker goes into a merged release pull request once its tag exists. A tag that is then missing was deleted.
const taggedMarker = "<!-- goldpin-tagged v1 -->"

var taggedLine = regexp.MustCompile(`(?m)^` + taggedMarker + `\s*$`)

// wasDeleted reports whether a merged release had its tag and has it no longer.
func wasDeleted(ctx context.Context, repo repository, merged mergedRelease, tag string) (bool, error) {
	if merged.pull == nil || !taggedLine.MatchString(merged.pull.Body) {
		return false, nil
	}
	_, err := listedForge{repo}.Tag(ctx, repo.name, tag)
	return errors.Is(err, forge.ErrNotFound), ignoreNotFound(err)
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
