package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// The permissions that writes need, as GitHub's settings pages name them.
const (
	needsContents = "Contents"
	needsPulls    = "Pull requests"
)

const tokenRemedy = "use a GitHub App, or a fine-grained personal access token, with write access to %s in %s " +
	"(a classic token needs %s). Pass it as GITHUB_TOKEN or, for consumers only, as GOLDPIN_DOWNSTREAM_TOKEN " +
	"(in the action, token and downstream-token)"

const (
	labelRemedy    = "create the label in the repository, or give the token Issues: write, which creating one needs"
	reviewerRemedy = "name a collaborator of the repository, other than the token's own account"
	teamRemedy     = "give the team access to the repository, and use a token with the organisation's Members: read (a classic one needs read:org), " +
		"which a workflow's own GITHUB_TOKEN cannot have"
	ruleRemedy = "a ruleset or protection rule forbids this: under Settings > Rules, let the token's account or App bypass it, or leave this name out of it"
)

// replyOf turns go-github's error for an answer of the server into a rest.Reply.
func replyOf(err error) error {
	var reply *gh.ErrorResponse
	var abuse *gh.AbuseRateLimitError
	switch {
	case errors.As(err, &abuse):
		return rest.Reply{Status: http.StatusTooManyRequests, Message: abuse.Message}
	case errors.As(err, &reply):
		message := cmp.Or(reply.Message, http.StatusText(reply.Response.StatusCode))
		for _, detail := range reply.Errors {
			message += ": " + cmp.Or(detail.Message, detail.Field+" "+detail.Code)
		}
		return rest.Reply{Status: reply.Response.StatusCode, Message: message}
	}
	return err
}

func explain(r rest.Refusal, op rest.Operation) (remedy string, kind error) {
	switch {
	case op.Merges:
		return explainMerge(r, op)
	case r.Status == http.StatusConflict && r.Says("empty"):
		return "", forge.ErrEmpty
	case r.Status == http.StatusForbidden && r.Says("was archived"):
		return "", forge.ErrArchived
	case op.Needs != "" && r.Says("rule violation", "protected ref", "protected branch", "protected tag", "being restricted", "cannot delete this"):
		return ruleRemedy, forge.ErrRule
	case r.Status == http.StatusUnprocessableEntity && op.Tags && r.Says("reference update failed"): // all that GitHub may say of a rule
		return ruleRemedy, forge.ErrRule
	case r.Status == http.StatusUnprocessableEntity && r.Says("already exists", "already_exists"):
		return "", forge.ErrExists
	case r.Status == http.StatusUnprocessableEntity && r.Says("not a fast forward", "not a fast-forward", "reference does not exist"):
		return "", forge.ErrNotFastForward
	case r.Status == http.StatusUnprocessableEntity:
		return "", forge.ErrInvalid
	case r.Status == http.StatusNotFound && op.Needs == "":
		return "", forge.ErrNotFound
	case op.Workflows && r.TokenRemedy() == "" && (r.Status == http.StatusForbidden || r.Status == http.StatusNotFound):
		return permissionRemedy(r, op), forge.ErrWorkflowPermission
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || r.Status == http.StatusNotFound:
		// GitHub answers 404 to a write that a classic token may not make.
		return cmp.Or(r.TokenRemedy(), permissionRemedy(r, op)), forge.ErrPermission
	}
	return "", nil
}

func permissionRemedy(r rest.Refusal, op rest.Operation) string {
	switch {
	case r.Says("not permitted to create"):
		return `turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, or ` +
			fmt.Sprintf(tokenRemedy, "Contents and Pull requests", op.Repo, "the repo scope")
	case op.Workflows:
		return "a workflow's own GITHUB_TOKEN can neither edit workflows nor write to another repository: " +
			fmt.Sprintf(tokenRemedy, "Contents, Pull requests and Workflows", op.Repo, "the repo and workflow scopes")
	case op.Tags:
		return "a workflow's own GITHUB_TOKEN needs `contents: write` under `permissions:`, and cannot tag a commit whose workflows " +
			"have changed since: for that, " + fmt.Sprintf(tokenRemedy, "Contents and Workflows", op.Repo, "the repo and workflow scopes")
	case op.Needs == "":
		return reachRemedy(op.Repo)
	}
	return fmt.Sprintf("a workflow's own GITHUB_TOKEN needs `%s: write` under `permissions:`, and cannot write to another repository: there, ",
		strings.ToLower(strings.ReplaceAll(op.Needs, " ", "-"))) +
		fmt.Sprintf(tokenRemedy, "Contents and Pull requests", op.Repo, "the repo scope")
}

func reachRemedy(repo forge.Repo) string {
	return "check the name. If it is private, a workflow's own GITHUB_TOKEN cannot reach it: " +
		fmt.Sprintf(tokenRemedy, "Contents, Pull requests and Workflows", repo, "the repo and workflow scopes")
}
