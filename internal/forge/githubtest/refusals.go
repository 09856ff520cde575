package githubtest

import (
	"net/http"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// listedReleases is how many releases GitHub lists before it refuses the next page.
const listedReleases = 1000

// Rule is what a ruleset forbids.
type Rule string

// The rules, with GitHub's words for a breach.
const (
	NoCreation Rule = "Cannot create ref due to creations being restricted."
	NoUpdate   Rule = "Cannot update this protected ref."
	NoDeletion Rule = "Cannot delete this branch"
)

// Forbid applies a rule to the refs that match a pattern, such as tags/v*. An empty pattern lifts it.
func (r *Repo) Forbid(rule Rule, pattern string) *Repo {
	return r.set(func() { r.rules[rule] = "refs/" + pattern })
}

// breach is the refusal of a write that a rule forbids, if one does.
func (r *Repo) breach(rule Rule, ref string) (reply, bool) {
	forbidden, _ := path.Match(r.rules[rule], ref) // a bad pattern forbids nothing
	return unprocessable("Repository rule violations found\n\n" + string(rule) + "\n\n"), forbidden
}

// AddLabels gives the repository labels, which a token may then use without the permission for issues.
func (r *Repo) AddLabels(names ...string) *Repo {
	return r.set(func() { r.labels = append(r.labels, names...) })
}

// Lag makes the API show merged pull requests as they were just before the merge, and leave drafts out of the list of releases,
// if either happens from now on. Calling it with false ends that.
func (r *Repo) Lag(lagging bool) {
	r.set(func() {
		if r.lagging = lagging; !lagging {
			for _, p := range r.pulls {
				p.looksOpen = false
			}
			for _, release := range r.releases {
				release.unlisted = false
			}
		}
	})
}

// DeleteRelease deletes a tag and its release, if it has one.
func (r *Repo) DeleteRelease(tag string) {
	r.set(func() {
		r.releases = slices.DeleteFunc(r.releases, func(release *release) bool { return release.Tag == tag })
		r.setRef(tags+tag, "")
	})
}

// shown is a pull request as the API has it.
func (p *pull) shown() *pull {
	if !p.looksOpen {
		return p
	}
	before := *p
	before.State, before.MergeCommit = forge.Open, ""
	return &before
}

// mayMoveTag reports whether the token may take a tag from one commit to another: without the permission, no workflow may differ.
func (c *call) mayMoveTag(from, to string) bool {
	before := c.repo.filesAt(c.repo.resolve(from))
	for name, file := range c.repo.filesAt(c.repo.resolve(to)) {
		if !c.account.Workflows && path.Dir(name) == ".github/workflows" && before[name] != file {
			return false
		}
	}
	return true
}

func tooManyReleases() reply {
	return failure(http.StatusUnprocessableEntity, "Only the first 1000 results are available.")
}
