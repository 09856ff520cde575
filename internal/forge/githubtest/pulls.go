package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goldpin/goldpin/internal/forge"
)

type pull struct {
	forge.Pull
	events    []object
	comments  []*forge.Comment
	reviews   []review
	undecided int  // see Repo.Undecided
	looksOpen bool // see Repo.Lag
}

func (s *Server) pullRoutes() {
	s.repoRoute("GET", "/pulls", (*call).listPulls)
	s.repoRoute("POST", "/pulls", withBody((*call).createPull))
	s.repoRoute("GET", "/pulls/{number}", withPull((*call).getPull))
	s.repoRoute("PATCH", "/pulls/{number}", withPull(withBody((*call).editPull)))
	s.repoRoute("POST", "/pulls/{number}/requested_reviewers", withPull(withBody((*call).requestReviews)))
}

func (c *call) pull() *pull {
	if n, _ := strconv.Atoi(c.PathValue("number")); n >= 1 && n <= len(c.repo.pulls) {
		return c.repo.pulls[n-1]
	}
	return nil
}

func withPull(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if c.pull() == nil {
			return notFound()
		}
		return handle(c)
	}
}

func (p *pull) apiState() string {
	if p.shown().State == forge.Open {
		return "open"
	}
	return "closed"
}

func (r *Repo) pullJSON(p *pull) object {
	p = p.shown()
	repo := object{"full_name": r.name.String()}
	users, teams := []object{}, []object{}
	for _, reviewer := range p.Triage.Reviewers {
		if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
			teams = append(teams, object{"slug": team})
		} else {
			users = append(users, object{"login": reviewer})
		}
	}
	rendered := object{
		"number": p.Number, "html_url": p.URL, "state": p.apiState(), "draft": p.Draft, "title": p.Title, "body": p.Body,
		"head": object{"ref": p.Branch, "sha": p.Head, "repo": repo}, "base": object{"ref": p.Base, "repo": repo},
		"labels": each(p.Triage.Labels, labelJSON), "requested_reviewers": users, "requested_teams": teams,
		"created_at": p.CreatedAt, "merged_at": nil, "merge_commit_sha": cmp.Or(p.MergeCommit, r.trialMerge(p)),
	}
	if p.State == forge.Merged {
		rendered["merged_at"] = cmp.Or(p.MergedAt, epoch)
	}
	return rendered
}

func (c *call) listPulls() reply {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	owner, branch, filtered := strings.Cut(c.URL.Query().Get("head"), ":") // a bare branch is ignored
	var matches []*pull
	for _, p := range slices.Backward(c.repo.pulls) {
		if (state == "all" || state == p.apiState()) && (!filtered || p.Branch == branch && strings.EqualFold(owner, c.repo.name.Owner)) {
			matches = append(matches, p)
		}
	}
	return ok(page(c, matches, func(p *pull) object {
		rendered := c.repo.pullJSON(p)
		if c.Header.Get("X-GitHub-Api-Version") >= "2026-03-10" {
			delete(rendered, "merge_commit_sha")
		}
		return rendered
	}))
}

type newPull struct {
	Title, Body, Head, Base string
	Draft                   bool
}

func (c *call) createPull(body newPull) reply {
	branch := body.Head[strings.Index(body.Head, ":")+1:]
	head, base := c.repo.refs[heads+branch], c.repo.refs[heads+body.Base]
	_, ahead := c.repo.compare(base, head)
	switch {
	case c.account.Kind == Actions && c.repo.noActionsPulls:
		return failure(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case head == "":
		return invalid(object{"field": "head", "code": "invalid"})
	case base == "":
		return invalid(object{"field": "base", "code": "invalid"})
	case slices.ContainsFunc(c.repo.pulls, func(p *pull) bool { return p.State == forge.Open && p.Branch == branch && p.Base == body.Base }):
		return invalidBecause(fmt.Sprintf("A pull request already exists for %s:%s.", c.repo.name.Owner, branch))
	case len(ahead) == 0:
		return invalidBecause(fmt.Sprintf("No commits between %s and %s", body.Base, branch))
	case body.Title == "":
		return invalid(object{"field": "title", "code": "missing_field"})
	case tooLong(body.Body, forge.MaxBody):
		return bodyTooLong()
	}
	return created(c.repo.pullJSON(c.repo.addPull(forge.NewPull{Branch: branch, Base: body.Base, Title: body.Title, Body: body.Body, Draft: body.Draft})))
}

func tooLong(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }

func bodyTooLong() reply { return invalidBecause("body is too long") }

func (r *Repo) addPull(from forge.NewPull) *pull {
	number := len(r.pulls) + 1
	r.pulls = append(r.pulls, &pull{Pull: forge.Pull{
		Number: number, URL: fmt.Sprintf("%s/pull/%d", r.webURL(), number), State: forge.Open, Draft: from.Draft,
		Title: from.Title, Body: from.Body, Branch: from.Branch, Base: from.Base, Head: r.refs[heads+from.Branch], CreatedAt: r.server.now(),
	}})
	return r.pulls[number-1]
}

type pullUpdate struct {
	Title, Body *string
	State       forge.PullState
}

func (c *call) editPull(body pullUpdate) reply {
	p := c.pull()
	switch {
	case body.Body != nil && tooLong(*body.Body, forge.MaxBody):
		return bodyTooLong()
	case body.State == forge.Open && (p.State == forge.Merged || !slices.Contains(c.repo.ancestry(c.repo.refs[heads+p.Branch]), p.Head)):
		return invalidBecause(fmt.Sprintf("state cannot be changed. The %s branch was force-pushed or recreated.", p.Branch))
	case body.State != "" && p.State != forge.Merged:
		p.State = body.State
	}
	p.Title, p.Body = *cmp.Or(body.Title, &p.Title), *cmp.Or(body.Body, &p.Body)
	return ok(c.repo.pullJSON(p))
}

type reviewRequest struct {
	Reviewers []string
	Teams     []string `json:"team_reviewers"`
}

// Outsider is a login that is no collaborator anywhere.
const Outsider = "outsider"

func (c *call) requestReviews(body reviewRequest) reply {
	if slices.Contains(body.Reviewers, Outsider) {
		return unprocessable("Reviews may only be requested from collaborators.")
	}
	if len(body.Teams) > 0 && c.account.NoMembers {
		return invalidBecause("Could not resolve to a node with the global id of 'T_1'.")
	}
	p := c.pull()
	for _, login := range body.Reviewers {
		p.Triage.Reviewers = addOnce(p.Triage.Reviewers, login)
		p.events = append(p.events, object{"event": "review_requested", "requested_reviewer": object{"login": login}})
	}
	for _, team := range body.Teams {
		p.Triage.Reviewers = addOnce(p.Triage.Reviewers, c.repo.name.Owner+"/"+team)
		p.events = append(p.events, object{"event": "review_requested", "requested_team": object{"slug": team}})
	}
	return created(c.repo.pullJSON(p))
}

func addOnce(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}
