package plan

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
)

// releaseSubject matches the commit of a release PR, whoever opened it and however it was merged.
var releaseSubject = regexp.MustCompile(`^chore(\([^)]*\))?: release (?:(\S+) )?v?(\d+\.\d+\.\d+\S*)`)

var pullNumber = regexp.MustCompile(` \(#\d+\)$`)

func parse(entry *git.Commit) conventional.Commit {
	if entry.Merge {
		return conventional.ParseMerge(entry.SHA, entry.Message)
	}
	return conventional.Parse(entry.SHA, entry.Message)
}

// onlyReleases tells the commit of a release PR from one that asks for a release, which often has the same subject.
func onlyReleases(commit conventional.Commit) bool {
	return releaseSubject.MatchString(commit.Subject) && commit.ReleaseAs == ""
}

// ReleasedBy returns what the commit of a release pull request releases. For any other commit the version is nil.
func ReleasedBy(entry *git.Commit) (component string, version *semver.Version) {
	if !strings.Contains(entry.Message, ": release ") { // much quicker than parsing
		return "", nil
	}
	commit := parse(entry)
	if !onlyReleases(commit) {
		return "", nil
	}
	found := releaseSubject.FindStringSubmatch(commit.Subject)
	version, _ = semver.StrictNewVersion(found[3]) // nil if it is none
	return found[2], version
}

// ReadCommits returns the unit's commits from base to head, newest first, without those that only release.
// A merge counts if its title asks for something and is not just that of one of its commits.
func (f Files) ReadCommits(ctx context.Context, history *git.History, base, head string) ([]conventional.Commit, error) {
	entries, err := history.Log(ctx, base, head)
	subjects := map[string]impact.Bump{}
	var commits []conventional.Commit
	for _, entry := range slices.Backward(entries) {
		if !f.concerns(entry) {
			continue
		}
		commit := parse(entry)
		subject := pullNumber.ReplaceAllString(commit.Subject, "")
		saysMore := commit.Bump() > subjects[subject] || commit.ReleaseAs != ""
		if onlyReleases(commit) || entry.Merge && !saysMore {
			continue
		}
		if commits = append(commits, commit); !entry.Merge {
			subjects[subject] = commit.Bump()
		}
	}
	slices.Reverse(commits)
	return commits, err
}

// concerns goes by the files that a commit changes or, if it changes none, by its scope.
func (f Files) concerns(entry *git.Commit) bool {
	if len(entry.Files) == 0 {
		return f.unit.Name == "" || strings.Contains(entry.Message, f.unit.Name) && parse(entry).Scope == f.unit.Name
	}
	return slices.ContainsFunc(entry.Files, func(file string) bool {
		return f.sources.Covers(file) || f.goldens.Covers(file) || f.folder.Covers(file) && !f.components.Covers(file)
	})
}
