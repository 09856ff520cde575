package rest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
)

// Check is one status or check run. Its state is forge.ChecksNone if it was skipped or is neutral.
type Check struct {
	Name  string
	State forge.CheckState
}

// Summarize sums checks up. If some could not be read, unreadable says why.
func Summarize(all []Check, unreadable string) forge.Checks {
	names := map[forge.CheckState][]string{}
	for _, check := range all {
		names[check.State] = append(names[check.State], check.Name)
	}
	distinct := func(state forge.CheckState) []string {
		return slices.Compact(slices.Sorted(slices.Values(names[state])))
	}
	checks := forge.Checks{Failing: distinct(forge.ChecksFailing), Pending: distinct(forge.ChecksPending), Succeeded: len(names[forge.ChecksPassing])}
	switch {
	case len(checks.Failing) > 0:
		checks.State = forge.ChecksFailing
	case unreadable != "":
		checks.State, checks.Reason = forge.ChecksUnreadable, unreadable
	case len(checks.Pending) > 0:
		checks.State = forge.ChecksPending
	case checks.Succeeded > 0:
		checks.State = forge.ChecksPassing
	default:
		checks.State = forge.ChecksNone
	}
	return checks
}

// Latest keeps, of the items with one key, the one with the highest id.
func Latest[T any, Key comparable](items []T, identify func(T) (Key, int64)) []T {
	latest, ids := map[Key]T{}, map[Key]int64{}
	for _, item := range items {
		key, id := identify(item)
		if highest, seen := ids[key]; !seen || id > highest {
			latest[key], ids[key] = item, id
		}
	}
	return slices.Collect(maps.Values(latest))
}

// The obstacles that every forge has.
const (
	IsDraft  = "the pull request is a draft"
	IsBehind = "the branch is behind its base, and a rule requires it to be up to date"
	NoMethod = "the repository allows no squash, merge commit or rebase on the base branch"
)

// NotOpen is the readiness of a pull request that is closed or merged.
func NotOpen(pull forge.Pull) forge.Readiness {
	return forge.Readiness{Pull: pull, Obstacle: fmt.Sprint("the pull request is ", pull.State)}
}

// Methods lists the merge methods that are allowed, in order of preference.
func Methods(squash, mergeCommit, rebase bool) []forge.MergeMethod {
	allowed := map[forge.MergeMethod]bool{forge.Squash: squash, forge.MergeCommit: mergeCommit, forge.Rebase: rebase}
	return slices.DeleteFunc([]forge.MergeMethod{forge.Squash, forge.MergeCommit, forge.Rebase}, func(method forge.MergeMethod) bool { return !allowed[method] })
}

// Merging describes a merge. It refuses one with no head, which a forge would take for a merge of any head.
func (c *Conn) Merging(repo forge.Repo, number int, head string, method forge.MergeMethod, needs string) (Operation, error) {
	op := Operation{Repo: repo, What: fmt.Sprintf("merge pull request #%d", number), Needs: needs, Merges: true, Judged: c.Now()}
	if strings.TrimSpace(head) == "" || !slices.Contains(Methods(true, true, true), method) {
		return op, &forge.Error{Kind: forge.ErrInvalid, Problem: fmt.Sprintf("%s: cannot %s at the head %q by the method %q", repo, op.What, head, method)}
	}
	return op, nil
}

// longestMergeWait is how long a merge may be held back. The forge guards only the head: a review or a push to the base
// that came meanwhile would go unseen.
const longestMergeWait = time.Minute

func (c *Conn) checkStillJudged(op Operation) error {
	if !op.Merges || c.Now().Sub(op.Judged) <= longestMergeWait {
		return nil
	}
	return &forge.Error{
		Kind:    forge.ErrNotMergeable,
		Problem: fmt.Sprintf("%s: cannot %s: the request had to wait for over a minute, so what was read may no longer hold", op.Repo, op.What),
		Remedy:  "run again",
	}
}

// MergeOnce sends a merge, and reads it back after an indefinite answer. The first try may land even after that look,
// so a refusal of a later try is read back too.
func MergeOnce(head string, look func() (forge.Pull, error), send func(ReadBack[forge.Pull]) (forge.Pull, error)) (forge.Pull, error) {
	inDoubt := false
	landed := func() (forge.Pull, bool, error) {
		inDoubt = true
		pull, err := look()
		return pull, err == nil && pull.State == forge.Merged && pull.Head == head, err
	}
	pull, err := send(landed)
	if inDoubt && (errors.Is(err, forge.ErrNotMergeable) || errors.Is(err, forge.ErrNotFastForward)) {
		if pull, merged, lookErr := landed(); merged || lookErr != nil {
			return pull, lookErr
		}
	}
	return pull, err
}
