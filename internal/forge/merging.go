package forge

// CheckState sums up the checks of a commit.
type CheckState string

// The states of a commit's checks. Where several apply, the first of failing, unreadable and pending is given.
const (
	ChecksPassing    CheckState = "passing"
	ChecksFailing    CheckState = "failing"
	ChecksPending    CheckState = "pending"
	ChecksUnreadable CheckState = "unreadable"
	ChecksNone       CheckState = "none" // there are none, or all were skipped or neutral
)

// Checks is what a commit's statuses and check runs say together.
type Checks struct {
	State            CheckState
	Failing, Pending []string // names, sorted, each once
	Succeeded        int
	Reason           string // for ChecksUnreadable, a clause that names the missing permission
}

// MergeMethod is a way to merge a pull request.
type MergeMethod string

// The merge methods.
const (
	Squash      MergeMethod = "squash"
	MergeCommit MergeMethod = "merge"
	Rebase      MergeMethod = "rebase"
)

// Readiness is whether a pull request can be merged.
type Readiness struct {
	Pull Pull
	// ChangesRequested is set if that is some reviewer's last word. It is no Obstacle unless a rule makes it one.
	ChangesRequested bool
	// Obstacle is a clause that says what stands in the way. It is empty only if a merge would bypass no rule, and Methods then has one.
	Obstacle string
	Methods  []MergeMethod // those allowed, in the order Squash, MergeCommit, Rebase
	Queue    bool          // the base has a merge queue, which is also an Obstacle
}
