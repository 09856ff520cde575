package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
)

// The permissions that writes need, as GitHub's settings pages name them.
const (
	needsContents = "Contents"
	needsPulls    = "Pull requests"
)

const tokenRemedy = "use a GitHub App, or a fine-grained personal access token, with write access to %s in %s " +
	"(a classic token needs %s). Pass it as GITHUB_TOKEN or, for consumers only, as GOLDPIN_DOWNSTREAM_TOKEN"

// refusal is a failed request. Its status is 0 if no reply came.
type refusal struct {
	*exchange
	status  int
	message string
	cause   error
}

func refusalOf(err error, current *exchange) refusal {
	r := refusal{exchange: current, message: err.Error(), cause: err}
	var reply *gh.ErrorResponse
	var abuse *gh.AbuseRateLimitError
	switch {
	case errors.As(err, &abuse):
		r.status, r.message = http.StatusTooManyRequests, abuse.Message
	case errors.As(err, &reply):
		r.status, r.message = reply.Response.StatusCode, cmp.Or(reply.Message, http.StatusText(reply.Response.StatusCode))
		for _, detail := range reply.Errors {
			r.message += ": " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
		}
	}
	// Words as short as these are no credentials, and blanking them would garble the message.
	if len(current.token) > len("token") {
		r.message = strings.ReplaceAll(r.message, current.token, "***")
	}
	return r
}

// says matches loosely, as GitHub does not promise its wording.
func (r refusal) says(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(r.message), phrase) {
			return true
		}
	}
	return false
}

func (r refusal) limited() bool {
	if r.status != http.StatusForbidden {
		return r.status == http.StatusTooManyRequests
	}
	return r.header.Get("Retry-After") != "" || r.header.Get("X-Ratelimit-Remaining") == "0" || r.says("rate limit", "abuse")
}

func (r refusal) problem(op operation) string {
	place := strings.TrimSuffix(op.repo.String(), "/")
	if r.status == 0 {
		return fmt.Sprintf("%s: cannot %s: %s", place, op.what, r.message)
	}
	return fmt.Sprintf("%s: cannot %s: %d %s", place, op.what, r.status, r.message)
}

func (r refusal) outOfBudget(op operation) error {
	return &forge.Error{Kind: forge.ErrBudget, Problem: r.problem(op), Remedy: "run again later to continue"}
}

func (r refusal) explain(op operation) error {
	e := &forge.Error{Problem: r.problem(op)}
	switch {
	case errors.Is(r.cause, errRedirect):
		e.Remedy = "set GITHUB_API_URL to the address at which the API answers"
	case r.status == 0 || r.status >= http.StatusInternalServerError:
		e.Remedy = "check GITHUB_API_URL and the server's status, then run again: finished work is not repeated"
		return indefinite{e}
	case r.status == http.StatusConflict && r.says("empty"):
		e.Kind = forge.ErrEmpty
	case r.status == http.StatusForbidden && r.says("was archived"):
		e.Kind = forge.ErrArchived
	case r.status == http.StatusUnprocessableEntity && r.says("already exists", "already_exists"):
		e.Kind = forge.ErrExists
	case r.status == http.StatusUnprocessableEntity && r.says("not a fast forward", "not a fast-forward", "reference does not exist"):
		e.Kind = forge.ErrNotFastForward
	case r.status == http.StatusUnprocessableEntity:
		e.Kind = forge.ErrInvalid
	case r.status == http.StatusNotFound && op.needs == "":
		e.Kind = forge.ErrNotFound
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status == http.StatusNotFound:
		// GitHub answers 404 to a write that a classic token may not make.
		e.Kind, e.Remedy = forge.ErrPermission, r.permissionRemedy(op)
	}
	return e
}

func (r refusal) permissionRemedy(op operation) string {
	switch {
	case r.token == "":
		return "set GITHUB_TOKEN or GH_TOKEN"
	case r.status == http.StatusUnauthorized:
		return "the token is wrong or has expired: renew GITHUB_TOKEN, GH_TOKEN or GOLDPIN_DOWNSTREAM_TOKEN, whichever is in use"
	case r.says("not permitted to create"):
		return `turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, or ` +
			fmt.Sprintf(tokenRemedy, "Contents and Pull requests", op.repo, "the repo scope")
	case op.workflows:
		return "a workflow's own GITHUB_TOKEN can neither edit workflows nor write to another repository: " +
			fmt.Sprintf(tokenRemedy, "Contents, Pull requests and Workflows", op.repo, "the repo and workflow scopes")
	case op.tags:
		return "a workflow's own GITHUB_TOKEN needs `contents: write` under `permissions:`, and cannot tag a commit whose workflows " +
			"have changed since: for that, " + fmt.Sprintf(tokenRemedy, "Contents and Workflows", op.repo, "the repo and workflow scopes")
	case op.needs == "":
		return reachRemedy(op.repo)
	}
	return fmt.Sprintf("a workflow's own GITHUB_TOKEN needs `%s: write` under `permissions:`, and cannot write to another repository: there, ",
		strings.ToLower(strings.ReplaceAll(op.needs, " ", "-"))) +
		fmt.Sprintf(tokenRemedy, "Contents and Pull requests", op.repo, "the repo scope")
}

func reachRemedy(repo forge.Repo) string {
	return "check the name. If it is private, a workflow's own GITHUB_TOKEN cannot reach it: " +
		fmt.Sprintf(tokenRemedy, "Contents, Pull requests and Workflows", repo, "the repo and workflow scopes")
}
