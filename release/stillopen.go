package release

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// checkStillOpen fails if the checkout holds the merge of the pull request that the forge lists as open, as it can for a moment.
// Nothing but the forge says for sure at which commit the merge ended, so the tag has to wait.
func checkStillOpen(ctx context.Context, repo repository, unit unitState) error {
	pull := unit.openPull()
	if pull == nil || pull.Base != repo.branch || !repo.upToDate {
		return nil
	}
	if tag, err := findTagAtMergeOf(ctx, repo, unit, *pull); err != nil {
		return err
	} else if tag != nil {
		return &forge.Error{
			Problem: fmt.Sprintf("the tag %s is at the merge of #%d, but the forge still lists that pull request as open", tag.Name, pull.Number),
			Remedy:  "run again in a minute. If its changes were copied and it was never merged, close it",
		}
	}
	merge, err := findMergeOf(ctx, repo, unit, *pull)
	if err != nil || merge == nil {
		return err
	}
	return &forge.Error{
		Problem: fmt.Sprintf("cannot tag %s yet: %s has the merge of #%d, in commit %.7s, but the forge still lists that pull request as open",
			unit.config.Release.TagFor(unit.id.InPull(*pull).String()), repo.branch, pull.Number, merge.SHA),
		Remedy: "run again in a minute. If its changes were copied and it was never merged, close it and make the tag yourself",
	}
}

// mergeSubject matches the subjects that GitHub and Gitea give a pull request's merge or squash.
func mergeSubject(pull forge.Pull) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`^(.*\(#%d\)( from \S+ into \S+)?|Merge pull request #%[1]d from .*)(\n|$)`, pull.Number))
}

// findTagAtMergeOf returns the tag of the pull request's version, if somebody who knew of the merge has made it; or nil.
func findTagAtMergeOf(ctx context.Context, repo repository, unit unitState, pull forge.Pull) (*versiontag.Tag, error) {
	tag, err := unit.tags.Find(unit.id.InPull(pull))
	if tag == nil {
		return nil, err
	}
	commit := git.ReadCommit(ctx, repo.checkout, tag.Commit)
	if commit == nil {
		return nil, nil
	}
	// Those who sign their own tags may copy the commit too, and leave the pull request for goldpin to close.
	rebased := unit.id.InCommit(commit.Message) != nil && unit.config.Release.StopAfter != schema.StopAfterPR
	if rebased || mergeSubject(pull).MatchString(commit.Message) {
		return tag, nil
	}
	return nil, nil
}

// findMergeOf returns a commit since the last tag that has the pull request's marker, its number or its changelog entry; or nil.
func findMergeOf(ctx context.Context, repo repository, unit unitState, pull forge.Pull) (*git.Commit, error) {
	_, since, err := readSinceLastTag(ctx, repo, unit.tags)
	if err != nil {
		return nil, err
	}
	places, err := render.ReadPlaces(unit.config)
	if err != nil {
		return nil, err
	}
	written := repo.generatedFor(unit.config)
	for name := range places.Files {
		written = append(written, repo.checkout.FromTop(name))
	}
	namesPull := mergeSubject(pull)
	compare := sync.OnceValues(func() (forge.Comparison, error) { return repo.forge.Compare(ctx, repo.name, repo.head.SHA, pull.Head) })
	earlier := unit.lastMergedPull(repo.branch)
	for _, commit := range since {
		// An earlier pull request can have been for the same version, if a person took the version out of it.
		if earlier != nil && repo.history.Contains(ctx, earlier.MergeCommit, commit.SHA) {
			continue
		}
		if marked := unit.id.InCommit(commit.Message); marked != nil && marked.Equal(unit.id.InPull(pull)) {
			return commit, nil
		}
		looksMerged := changesAny(commit, written) && namesPull.MatchString(commit.Message)
		if !looksMerged {
			if looksMerged, err = addsEntryOf(ctx, repo, unit, pull, commit); err != nil {
				return nil, err
			}
		}
		if !looksMerged {
			continue
		}
		// What the pull request builds on is not its merge. A history from another repository has that one's numbers.
		comparison, err := compare()
		if err != nil {
			return nil, err
		}
		if !repo.history.Contains(ctx, comparison.MergeBase.SHA, commit.SHA) {
			return commit, nil
		}
	}
	return nil, nil
}

// addsEntryOf reports whether a commit gives the changelog the entry that the pull request has for its version.
func addsEntryOf(ctx context.Context, repo repository, unit unitState, pull forge.Pull, commit *git.Commit) (bool, error) {
	changelog := repo.changelogOf(unit.config)
	if !slices.Contains(commit.Files, changelog) {
		return false, nil
	}
	entryAt := func(sha string) (string, error) {
		content, err := repo.forge.File(ctx, repo.name, sha, changelog)
		entry, _ := notes.Entry(content, unit.id.InPull(pull).String())
		return strings.TrimSpace(entry), ignoreNotFound(err)
	}
	added, err := entryAt(commit.SHA)
	if err != nil || added == "" {
		return false, err
	}
	if parents := repo.checkout.Parents(ctx, commit.SHA); len(parents) > 0 {
		if before, err := entryAt(parents[0]); err != nil || before == added {
			return false, err
		}
	}
	proposed, err := entryAt(pull.Head)
	return proposed == added, err
}
