package gitea

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// The scopes that writes need.
const (
	needsRepository = "write:repository"
	needsIssues     = "write:issue"
)

const (
	tokenRemedy = "use an access token with the scopes write:repository and write:issue (and, to discover consumers, read:organization " +
		"and read:user), of an account that may write to %s. Pass it as GITHUB_TOKEN or, for consumers only, as GOLDPIN_DOWNSTREAM_TOKEN " +
		"(in the action, token and downstream-token)"
	reviewerRemedy = "name an account or a team that has permission to read the repository, other than the token's own account"
	ruleRemedy     = "a protection rule forbids this: under Settings > Branches or Tags, allow the token's account, or leave this name out of the rule"
	rerunRemedy    = "run again"
	localRemedy    = "check the repository out and run goldpin bump --local on it"
	mergeRemedy    = "merge the base into the branch by hand, then run again"
)

func reply(status int, message string) rest.Reply {
	// This is how the SDK starts before it quotes a whole page of HTML.
	if message == "" || strings.HasPrefix(message, "unknown API error") {
		message = http.StatusText(status)
	}
	return rest.Reply{Status: status, Message: strings.TrimSpace(message)}
}

func explain(r rest.Refusal, op rest.Operation) (remedy string, kind error) {
	switch {
	case op.Merges:
		return explainMerge(r, op)
	case r.Status == http.StatusLocked:
		return "", forge.ErrArchived
	case r.Says("protected") && op.Needs != "":
		return ruleRemedy, forge.ErrRule
	case r.Says("sha does not match", "file already exists", "file does not exist", "object does not exist", "branch does not exist") && op.Needs != "":
		return rerunRemedy, forge.ErrNotFastForward
	case r.Status == http.StatusConflict && r.Says("because of conflict"):
		return mergeRemedy, forge.ErrCannotMerge
	case r.Status == http.StatusConflict || r.Says("already exists"):
		return "", forge.ErrExists
	case r.Status == http.StatusUnprocessableEntity, r.Status == http.StatusNotFound && op.Needs != "" && r.Says("not exist"):
		return "", forge.ErrInvalid
	case r.Status == http.StatusNotFound && op.Needs == "", r.Status == http.StatusBadRequest && r.Says("sha not found"):
		return "", forge.ErrNotFound
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || r.Status == http.StatusNotFound:
		return cmp.Or(r.TokenRemedy(), fmt.Sprintf(tokenRemedy, strings.TrimSuffix(op.Repo.String(), "/"))), forge.ErrPermission
	}
	return "", nil
}

func failure(kind error, repo forge.Repo, remedy, problem string, args ...any) error {
	return &forge.Error{Kind: kind, Problem: repo.String() + ": " + fmt.Sprintf(problem, args...), Remedy: remedy}
}

func moved(repo forge.Repo, branch string) error {
	return failure(forge.ErrNotFastForward, repo, rerunRemedy, "branch %s has new commits", branch)
}
