package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// Protection is the rules for merging into a branch. A token with Grant.Admin bypasses them unasked.
type Protection struct {
	Checks        []string // names that must have passed
	Approvals     int
	UpToDate      bool
	LinearHistory bool
	Methods       []MergeMethod // all, if nil
	Queue         bool
	// Classic makes it a branch protection rule, which only an admin can read, in place of a ruleset.
	Classic bool
}

// ReviewState is what a review says.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	dismissed        ReviewState = "DISMISSED"
)

type review struct {
	id, userID int64
	login      string
	state      ReviewState
}

// Protect sets a branch's rules.
func (r *Repo) Protect(branch string, rules Protection) *Repo {
	return r.set(func() { r.protection[branch] = rules })
}

// AllowMethods turns off the repository's other merge methods.
func (r *Repo) AllowMethods(methods ...MergeMethod) *Repo {
	return r.set(func() { r.methods = methods })
}

// AddReview reviews a pull request.
func (r *Repo) AddReview(number int, login string, state ReviewState) {
	defer r.server.locked()()
	p, id := r.mustPull(number), r.server.nextID()
	added := review{id, id, login, state}
	if i := slices.IndexFunc(p.reviews, func(earlier review) bool { return earlier.login == login }); i >= 0 {
		added.userID = p.reviews[i].userID
	}
	p.reviews = append(p.reviews, added)
}

// DismissReviews dismisses a person's approvals and requests for changes.
func (r *Repo) DismissReviews(number int, login string) {
	defer r.server.locked()()
	p := r.mustPull(number)
	for i, earlier := range p.reviews {
		if earlier.login == login && earlier.state != Commented {
			p.reviews[i].state = dismissed
		}
	}
}

// Undecided makes that many reads of a pull request say that it is not yet known whether it can merge.
func (r *Repo) Undecided(number, reads int) { r.set(func() { r.mustPull(number).undecided = reads }) }

func (s *Server) mergeRoutes() {
	s.repoRoute("GET", "/pulls/{number}/reviews", withPull(func(c *call) reply {
		return ok(page(c, c.pull().reviews, func(r review) object {
			return object{"id": r.id, "state": r.state, "user": object{"id": r.userID, "login": r.login}}
		}))
	}))
	s.repoRoute("GET", "/rules/branches/{name...}", (*call).listRules)
	s.repoRoute("PUT", "/pulls/{number}/merge", withPull(withBody((*call).mergePull)))
}

func (c *call) getRepo() reply {
	rendered := c.repo.json()
	if c.account.mayWrite(c.repo) {
		for method, flag := range map[MergeMethod]string{Squash: "allow_squash_merge", MergeCommit: "allow_merge_commit", Rebase: "allow_rebase_merge"} {
			rendered[flag] = slices.Contains(c.repo.methods, method)
		}
	}
	return ok(rendered)
}

func (c *call) getPull() reply {
	p := c.pull()
	rendered := c.repo.pullJSON(p)
	rendered["mergeable"], rendered["mergeable_state"] = nil, "unknown"
	if p.undecided > 0 {
		p.undecided--
	} else if p.State == forge.Open {
		state, _ := c.repo.mergeableState(p)
		rendered["mergeable"], rendered["mergeable_state"] = state != "dirty", state
	}
	return ok(rendered)
}

// mergeableState also gives GitHub's words for refusing a merge, if it would.
func (r *Repo) mergeableState(p *pull) (state, refusal string) {
	rules, base := r.protection[p.Base], r.refs[heads+p.Base]
	mergeBase, _ := r.compare(base, p.Head)
	_, conflict := r.mergeTrees(mergeBase, base, p.Head)
	verdicts, reviews := r.verdicts(p.Head), p.lastWords()
	switch {
	case conflict != nil:
		return "dirty", "Pull Request is not mergeable"
	case p.Draft:
		return "draft", "Pull Request is still a draft"
	case rules.Approvals > 0 && (reviews[Approved] < rules.Approvals || reviews[ChangesRequested] > 0):
		return "blocked", fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Approvals)
	case slices.ContainsFunc(rules.Checks, func(name string) bool { return !verdicts[strings.ToLower(name)] }):
		return "blocked", "Required status check is expected."
	case rules.UpToDate && mergeBase != base:
		return "behind", "Required status check is expected."
	case slices.Contains(slices.Collect(maps.Values(verdicts)), false):
		return "unstable", ""
	}
	return "clean", ""
}

// lastWords counts the reviewers by their last deciding review.
func (p *pull) lastWords() map[ReviewState]int {
	counts, seen := map[ReviewState]int{}, map[string]bool{}
	for _, r := range slices.Backward(p.reviews) {
		if r.state != Commented && !seen[r.login] {
			seen[r.login] = true
			counts[r.state]++
		}
	}
	return counts
}

func (c *call) listRules() reply {
	var listed []object
	rules := c.repo.protection[c.PathValue("name")]
	add := func(applies bool, kind string, parameters object) {
		if applies && !rules.Classic {
			listed = append(listed, object{"type": kind, "parameters": parameters})
		}
	}
	add(len(rules.Checks) > 0, "required_status_checks", object{
		"strict_required_status_checks_policy": rules.UpToDate,
		"required_status_checks":               each(rules.Checks, func(name string) object { return object{"context": name} }),
	})
	add(rules.Approvals > 0 || rules.Methods != nil, "pull_request", object{"required_approving_review_count": rules.Approvals, "allowed_merge_methods": rules.Methods})
	add(rules.LinearHistory, "required_linear_history", nil)
	add(rules.Queue, "merge_queue", object{"merge_method": "SQUASH"})
	return ok(page(c, listed, func(rule object) object { return rule }))
}

func (c *call) getProtection(branch string) reply {
	switch rules := c.repo.protection[branch]; {
	case !c.account.Admin:
		return c.account.denied()
	case !rules.Classic:
		return failure(http.StatusNotFound, "Branch not protected")
	default:
		return ok(object{"required_linear_history": object{"enabled": rules.LinearHistory}})
	}
}

type mergeRequest struct {
	SHA    string
	Method MergeMethod `json:"merge_method"`
}

func (c *call) mergePull(body mergeRequest) reply {
	p, method := c.pull(), cmp.Or(body.Method, MergeCommit)
	if p.State != forge.Open {
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	if body.SHA != "" && body.SHA != p.Head {
		return failure(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if refusal := c.mergeRefusal(p, method); refusal != "" {
		return failure(http.StatusMethodNotAllowed, refusal)
	}
	if path := c.repo.editedWorkflow(p); path != "" && !c.account.Workflows {
		return failure(http.StatusForbidden, fmt.Sprintf("refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission", path))
	}
	id, err := c.repo.merge(p, method)
	if err != nil {
		return failure(http.StatusMethodNotAllowed, "This branch can't be rebased")
	}
	return ok(object{"sha": id, "merged": true, "message": "Pull Request successfully merged"})
}

func (c *call) mergeRefusal(p *pull, method MergeMethod) string {
	rules := c.repo.protection[p.Base]
	switch state, refusal := c.repo.mergeableState(p); {
	case state == "dirty" || state == "draft":
		return refusal
	case !slices.Contains(c.repo.methods, method):
		return "This merge method is not allowed on this repository."
	case c.account.Admin:
		return ""
	case rules.Queue:
		return "Changes must be made through the merge queue"
	case rules.Methods != nil && !slices.Contains(rules.Methods, method), rules.LinearHistory && method == MergeCommit:
		return "Repository rule violations found\n\nThis merge method is not allowed on this branch."
	default:
		return refusal
	}
}

// editedWorkflow names a workflow that a pull request adds or changes, if there is one.
func (r *Repo) editedWorkflow(p *pull) string {
	mergeBase, _ := r.compare(r.refs[heads+p.Base], p.Head)
	before := r.filesAt(mergeBase)
	for path, file := range r.filesAt(p.Head) {
		if strings.HasPrefix(path, ".github/workflows/") && before[path] != file {
			return path
		}
	}
	return ""
}
