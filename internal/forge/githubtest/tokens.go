package githubtest

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Token is a classic token that may do everything, in every repository.
const Token = "ghp_mayDoEverything"

// Kind is a kind of token; its value is the token's prefix.
type Kind string

// The kinds of token.
const (
	Classic     Kind = "ghp_"
	FineGrained Kind = "github_pat_"
	App         Kind = "ghs_app_"
	// Actions is a workflow's GITHUB_TOKEN: give it one repository as Scope. It never has Workflows.
	Actions   Kind = "ghs_job_"
	anonymous Kind = ""
)

// Grant is what a token may do.
type Grant struct {
	Kind      Kind
	Scope     string // OWNER or OWNER/NAME; empty for everything. Outside it, only public repositories can be read
	ReadOnly  bool
	Workflows bool
	// NoIssues and NoMembers take away what creating a label needs, and asking a team for a review. A workflow's token never has the latter.
	NoIssues, NoMembers bool
	// NoStatuses, NoChecks and NoActions take away the reading of statuses, check runs and workflow runs.
	// A fine-grained token never reads a private repository's check runs.
	NoStatuses, NoChecks, NoActions bool
	Admin                           bool // it bypasses a Protection
	Expires                         time.Time
}

// account is a token with what it has spent.
type account struct {
	Grant
	usage
}

// NewToken issues a token.
func (s *Server) NewToken(grant Grant) string {
	defer s.locked()()
	return s.issue(grant)
}

func (s *Server) issue(grant Grant) string {
	grant.Workflows = grant.Workflows && grant.Kind != Actions
	grant.NoMembers = grant.NoMembers || grant.Kind == Actions
	token := fmt.Sprintf("%sissued%06d", grant.Kind, s.nextID())
	s.tokens[token] = &account{Grant: grant}
	return token
}

func tokenOf(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

func (a *account) expired(now time.Time) bool { return !a.Expires.IsZero() && !now.Before(a.Expires) }

func (a *account) covers(repo *Repo) bool {
	return a.Kind != anonymous &&
		(a.Scope == "" || strings.EqualFold(a.Scope, repo.name.Owner) || strings.EqualFold(a.Scope, repo.name.String()))
}

func (a *account) sees(repo *Repo) bool { return !repo.private || a.covers(repo) }

func (a *account) mayWrite(repo *Repo) bool { return !a.ReadOnly && a.covers(repo) }

func (a *account) denied() reply {
	switch a.Kind {
	case Classic:
		return notFound()
	case FineGrained:
		return failure(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return failure(http.StatusForbidden, "Resource not accessible by integration")
}

// mayWriteWorkflows reports whether the token may bring these files into being: without the
// permission, each workflow must already be on some branch with the same bytes.
func (c *call) mayWriteWorkflows(files listing, branches []string) bool {
	if c.account.Workflows {
		return true
	}
	for path, file := range files {
		known := !strings.HasPrefix(path, ".github/workflows/")
		for i := 0; !known && i < len(branches); i++ {
			known = c.repo.filesAt(c.repo.refs[heads+branches[i]])[path].id == file.id
		}
		if !known {
			return false
		}
	}
	return true
}
