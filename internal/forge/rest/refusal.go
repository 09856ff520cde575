package rest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// Reply is a server's answer to a request that it refused.
type Reply struct {
	Status  int
	Message string
}

func (r Reply) Error() string { return fmt.Sprint(r.Status, " ", r.Message) }

// Refusal is a failed request. Its status is 0 if no reply came.
type Refusal struct {
	Reply
	*exchange
	cause error
}

func refusalOf(err error, current *exchange) Refusal {
	r := Refusal{exchange: current, cause: err}
	if !errors.As(err, &r.Reply) {
		r.Message = err.Error()
	}
	// Words as short as these are no credentials, and blanking them would garble the message.
	if len(current.token) > len("token") {
		r.Message = strings.ReplaceAll(r.Message, current.token, "***")
	}
	return r
}

// Says matches phrases in lower case loosely, as no forge promises its wording.
func (r Refusal) Says(phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(r.Message), phrase) {
			return true
		}
	}
	return false
}

// TokenRemedy is the remedy if there was no token or the server does not know it, and otherwise empty.
func (r Refusal) TokenRemedy() string {
	switch {
	case r.token == "":
		return "set GITHUB_TOKEN or GH_TOKEN"
	case r.Status == http.StatusUnauthorized:
		return "the token is wrong or has expired: renew GITHUB_TOKEN, GH_TOKEN or GOLDPIN_DOWNSTREAM_TOKEN, whichever is in use"
	}
	return ""
}

// IsHidden reports whether a read failed as the server lacks the thing, or keeps it from a token that it knows.
func IsHidden(err error) bool {
	var refusal *forge.Error
	return errors.As(err, &refusal) && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusNotFound)
}

func (r Refusal) limited() bool {
	if r.Status != http.StatusForbidden {
		return r.Status == http.StatusTooManyRequests
	}
	return r.header.Get("Retry-After") != "" || r.header.Get("X-Ratelimit-Remaining") == "0" || r.Says("rate limit", "abuse")
}

func (r Refusal) problem(op Operation) string {
	place := strings.TrimSuffix(op.Repo.String(), "/")
	if r.Status == 0 {
		return fmt.Sprintf("%s: cannot %s: %s", place, op.What, r.Message)
	}
	return fmt.Sprintf("%s: cannot %s: %v", place, op.What, r.Reply)
}

func (r Refusal) outOfBudget(op Operation) error {
	return &forge.Error{Kind: forge.ErrBudget, Problem: r.problem(op), Remedy: "run again later to continue"}
}

func (r Refusal) explain(op Operation, dialect Dialect) error {
	e := &forge.Error{Problem: r.problem(op), Status: r.Status}
	switch {
	case errors.Is(r.cause, errRedirect):
		e.Remedy = "set GITHUB_API_URL to the address at which the API answers"
	case r.Status == 0 || r.Status >= http.StatusInternalServerError:
		e.Remedy = "check GITHUB_API_URL and the server's status, then run again: finished work is not repeated"
		return indefinite{e}
	default:
		if e.Remedy, e.Kind = dialect.Explain(r, op); op.Remedy != "" && forge.IsRefusal(e) && r.TokenRemedy() == "" {
			e.Remedy = op.Remedy
		}
	}
	return e
}
