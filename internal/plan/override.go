package plan

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
)

// Override is a version that somebody asked for.
type Override struct {
	Version *semver.Version
	// By says who or what asked, as the subject of a sentence.
	By string
	// Soft gives way to a higher version that the changes need.
	Soft bool
}

// ByFlag is Override.By for the version in a request's To.
const ByFlag = "--to"

// chooseOverride takes the flag, or else the newest Release-As footer, or else what the open pull request remembers.
func chooseOverride(request UnitRequest, commits []conventional.Commit, current *semver.Version) (_ Override, warnings diag.List) {
	if request.To != nil {
		return Override{Version: request.To, By: ByFlag}, nil
	}
	aboveCurrent := func(version *semver.Version) bool {
		return version != nil && (current == nil || version.GreaterThan(current))
	}
	for _, commit := range commits {
		if commit.ReleaseAs == "" {
			continue
		}
		by := "the Release-As footer of commit " + commit.Short()
		if version, _ := semver.StrictNewVersion(strings.TrimPrefix(commit.ReleaseAs, "v")); aboveCurrent(version) {
			return Override{Version: version, By: by}, warnings
		}
		// History cannot be mended, so a footer that cannot hold is passed over and blocks nothing.
		warnings.Add(diag.Position{}, "release-as", fmt.Sprintf("%s is passed over: %q is not a version above the current one", by, commit.ReleaseAs),
			"to set the version, add a commit with a footer such as `Release-As: 2.0.0`")
	}
	if aboveCurrent(request.Remembered.Version) {
		return request.Remembered, warnings
	}
	return Override{}, warnings
}
