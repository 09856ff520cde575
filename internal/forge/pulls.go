package forge

import (
	"slices"
	"strings"
	"time"
)

// GitHub's limits on texts, in characters.
const (
	MaxTitle       = 256
	MaxBody        = 65536 // of a pull request or comment
	MaxReleaseBody = 125000
)

// PullState is where a pull request stands.
type PullState string

// The states of a pull request.
const (
	Open   PullState = "open"
	Closed PullState = "closed" // without being merged
	Merged PullState = "merged"
)

// Pull is a pull request.
type Pull struct {
	Number       int
	URL          string
	State        PullState
	Draft        bool
	Title, Body  string
	Branch, Base string
	Head         string // the branch's commit; for one that is not open, as it was at the close
	MergeCommit  string // the base's new head after a merge, squash or rebase; empty unless Merged
	Triage       Triage // present labels and pending reviews
	CreatedAt    time.Time
	MergedAt     time.Time // zero unless Merged
	// ClosedByForge tells that no person closed it: Gitea did, for the deletion of an earlier branch of that name.
	ClosedByForge bool
}

// NewPull is a pull request to open.
type NewPull struct {
	Branch, Base string
	Title, Body  string
	Draft        bool
}

// PullEdit is a pull request's new text.
type PullEdit struct {
	Title, Body   string
	Close, Reopen bool
}

// Triage is labels and reviewers. A reviewer is a login, or ORG/TEAM.
type Triage struct{ Labels, Reviewers []string }

// Empty reports whether there is nothing in it.
func (t Triage) Empty() bool { return len(t.Labels)+len(t.Reviewers) == 0 }

// Without returns what t has and other lacks, ignoring case as forges do.
func (t Triage) Without(other Triage) Triage {
	missing := func(wanted, present []string) []string {
		return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
			return slices.ContainsFunc(present, func(have string) bool { return strings.EqualFold(name, have) })
		})
	}
	return Triage{Labels: missing(t.Labels, other.Labels), Reviewers: missing(t.Reviewers, other.Reviewers)}
}

// Comment is a comment on a pull request.
type Comment struct {
	ID        int64
	URL, Body string
}
