package followup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// candidate is a move that has been proposed, with its verdict and its pull requests as they were before that.
type candidate struct {
	move
	verdict upgrade.Verdict
	past    proposal.Past
}

// condition returns a clause that says why a pull request is not to be merged, or "".
type condition func() (string, error)

// automerge merges a current follow-up if every condition holds, and otherwise gives the first that does not as the reason.
func (b *bumper) automerge(ctx context.Context, at *contents, next candidate, c Consumer) (_ Consumer, err error) {
	checks := forge.Checks{State: c.Checks}
	if c.Outcome == proposal.Unchanged {
		if checks, err = at.forge.Checks(ctx, at.repository.Repo, c.Pull); err != nil {
			return c, err
		}
		c.Checks = checks.State
	}
	policy := next.task.policy()
	if policy.limit == "" || !slices.Contains([]proposal.Outcome{proposal.Created, proposal.Updated, proposal.Unchanged}, c.Outcome) {
		return c, nil
	}
	// Those that cost no request come first.
	why, err := firstUnmet(
		given(consentObstacle(at.repository)),
		given(stepObstacle(next)),
		given(impactObstacle(next.verdict, policy.limit)),
		given(pinsObstacle(next.Result, c.PossiblePins)),
		func() (string, error) { return b.releaseObstacle(next.task) },
		given(ageObstacle(next.past, c)),
		given(checksObstacle(checks, policy)),
		func() (string, error) { return b.headObstacle(ctx, at, next, c.Pull) },
		func() (string, error) { return waveObstacle(ctx, next.task) },
	)
	if why == "" && err == nil {
		c, why, err = b.merge(ctx, at, next, c)
	}
	if why != "" {
		c.Reason = "not merged: " + why
	}
	return c, err
}

// merge asks what can change at any moment only once it is this consumer's turn to write, which may be a long while after the verdict.
func (b *bumper) merge(ctx context.Context, at *contents, next candidate, c Consumer) (_ Consumer, why string, err error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	repo, policy := at.repository.Repo, next.task.policy()
	var ready forge.Readiness
	why, err = firstUnmet(
		func() (string, error) { return b.config.obstacle(ctx, next.task.Unit) },
		func() (string, error) {
			now, err := at.forge.Repository(ctx, repo)
			return consentObstacle(now), err
		},
		func() (_ string, err error) {
			ready, err = at.forge.Readiness(ctx, repo, c.Pull.Number)
			return forgeObstacle(ready, c.Pull, policy.method), err
		},
		func() (string, error) {
			checks, err := at.forge.Checks(ctx, repo, c.Pull)
			return checksObstacle(checks, policy), err
		},
		func() (string, error) { return baseObstacle(ctx, at) },
	)
	if why != "" || err != nil {
		return c, why, err
	}
	if b.dryRun {
		c.Outcome = Automerged
		return b.foresee(c, next.move), "", nil
	}
	if policy.method == "" {
		policy.method = ready.Methods[0]
	}
	merged, err := at.forge.Merge(ctx, repo, c.Pull.Number, c.Pull.Head, policy.method)
	switch {
	case errors.Is(err, forge.ErrNotFastForward):
		return c, "its branch or its base has moved since it was judged", nil
	case errors.Is(err, forge.ErrNotMergeable):
		problem, _ := forge.SplitRemedy(err.Error())
		return c, problem, nil
	}
	at.snapshot = snapshot{} // also after an error, which may hide a merge
	if err != nil {
		return c, "", err
	}
	c.Outcome, c.Pull = Automerged, merged
	c.progress = c.progress.after(next.move, merged.MergedAt, fromMarker)
	return c, "", nil
}

func given(obstacle string) condition { return func() (string, error) { return obstacle, nil } }

func firstUnmet(conditions ...condition) (string, error) {
	for _, unmet := range conditions {
		if why, err := unmet(); err != nil {
			return "", err
		} else if why != "" {
			return why, nil
		}
	}
	return "", nil
}

func consentObstacle(repository forge.Repository) string {
	if !repository.Automerge {
		return "the repository lacks the topic " + forge.AutomergeTopic
	}
	return ""
}

func impactObstacle(verdict upgrade.Verdict, limit string) string {
	switch {
	case verdict.Within(limit):
		return ""
	case len(verdict.Obstacles) > 0:
		return fmt.Sprintf("its impact is %s: %s", verdict.Impact, verdict.Obstacles[0])
	}
	return fmt.Sprintf("its impact is %s, and automerge allows %s", verdict.Impact, limit)
}

func pinsObstacle(result pin.Result, possible []pin.Possible) string {
	switch left := slices.IndexFunc(result.Pins, pin.Pin.LeftBehind); {
	case left >= 0:
		return "a pin in " + result.Pins[left].File + " is left behind"
	case len(possible) > 0:
		return "a possible pin in " + possible[0].File + " is left behind"
	case len(result.Problems) > 0:
		return result.Problems[0].File + " may hold a pin, and cannot be read"
	case len(result.Warnings) > 0:
		return result.Warnings[0].File + " has to be checked by hand"
	}
	return ""
}

func stepObstacle(next candidate) string {
	to := next.task.Version
	for _, p := range next.Pins {
		switch from := p.Version; {
		case !p.Moved():
		case from == nil:
			return "a pin in " + p.File + " names no version"
		case to.LessThan(from):
			return fmt.Sprintf("it goes back from %s to %s", from, to)
		case to.Major() != from.Major():
			return fmt.Sprintf("%s to %s is a major step", from, to)
		case to.Major() == 0 && to.Minor() != from.Minor():
			return fmt.Sprintf("%s to %s is a minor step below 1.0.0, which counts as a major", from, to)
		}
	}
	// Only a retraction proposes a version again.
	if slices.ContainsFunc(next.past, func(pull proposal.OwnPull) bool {
		return pull.Version.Equal(to) && (pull.Refused || pull.State == forge.Merged)
	}) {
		return fmt.Sprintf("people have turned %s down before", to)
	}
	return ""
}

func (b *bumper) releaseObstacle(t task) (string, error) {
	if published, err := b.releases.isPublished(t.Released); err != nil || published {
		return "", err
	}
	return t.Tag() + " is not a published release", nil
}

func waveObstacle(ctx context.Context, t task) (string, error) {
	if t.gate == nil {
		return "", nil
	}
	allowed, err := t.gate.ask(ctx, surely)
	if allowed.offer != nil && !allowed.offer.Version.LessThan(t.Version) {
		return "", err
	}
	return "it would skip a wave: " + allowed.reason, err
}

// ageObstacle goes by the pull requests from before the proposal, since a write whose reply was lost also ends as unchanged.
func ageObstacle(past proposal.Past, c Consumer) string {
	if open := past.Open(); c.Outcome != proposal.Unchanged || open == nil || open.Number != c.Pull.Number || open.Head != c.Pull.Head {
		return "only a later run may merge what this one writes"
	}
	return ""
}

func checksObstacle(checks forge.Checks, policy mergePolicy) string {
	switch checks.State {
	case forge.ChecksPassing:
		return ""
	case forge.ChecksNone:
		if policy.requireChecks {
			return "no check has succeeded"
		}
		return ""
	case forge.ChecksFailing:
		return "checks have failed: " + firstFew(checks.Failing)
	case forge.ChecksPending:
		return "checks are pending: " + firstFew(checks.Pending)
	}
	return "its checks cannot be read: " + checks.Reason
}

func firstFew(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// headObstacle checks that the head is goldpin's edit and nothing else, and has settled.
func (b *bumper) headObstacle(ctx context.Context, at *contents, next candidate, pull forge.Pull) (string, error) {
	request := proposal.Request{ID: b.audience.proposalID(at, next.task), Edit: next.edit(at)}
	head, wrong, err := proposal.Verify(ctx, at.forge, at.base, request, pull.Head)
	settle := next.task.policy().settle
	if wrong != "" || err != nil || settle == 0 {
		return wrong, err
	}
	if head.Time.IsZero() {
		return "the forge does not say how old its head is", nil
	}
	// Checks start with the pull request, which can be younger than its head.
	if settled := slices.MaxFunc([]time.Time{head.Time, pull.CreatedAt}, time.Time.Compare).Add(settle); b.options.Now().Before(settled) {
		return "its head has to settle until " + settled.UTC().Format(time.RFC3339) + ", since checks appear late", nil
	}
	return "", nil
}

func forgeObstacle(ready forge.Readiness, judged forge.Pull, method forge.MergeMethod) string {
	switch now := ready.Pull; {
	case now.State != forge.Open:
		return "it is no longer open"
	case now.Head != judged.Head || now.Base != judged.Base:
		return "its branch has moved since it was judged"
	case now.Draft:
		return "it is a draft"
	case ready.ChangesRequested:
		return "a reviewer has requested changes"
	case ready.Obstacle != "":
		return ready.Obstacle
	case method != "" && !slices.Contains(ready.Methods, method):
		return fmt.Sprintf("the repository does not allow the mergeMethod %s", method)
	}
	return ""
}

func baseObstacle(ctx context.Context, at *contents) (string, error) {
	if now, err := at.forge.Branch(ctx, at.repository.Repo, at.base.Branch); err != nil || now.SHA == at.base.Commit.SHA {
		return "", err
	}
	return at.base.Branch + " has moved since it was judged", nil
}
