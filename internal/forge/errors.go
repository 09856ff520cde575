package forge

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The kinds of failure that callers act on. Test for them with errors.Is.
var (
	// ErrNotFound also stands for a private repository that the token cannot see.
	ErrNotFound = errors.New("not found")
	ErrArchived = errors.New("the repository is archived")
	ErrEmpty    = errors.New("the repository is empty")
	// ErrPermission comes with a remedy that names the token to use.
	ErrPermission = errors.New("permission denied")
	// ErrWorkflowPermission is the ErrPermission of a commit that edits workflows. The token may be able to make one that does not.
	ErrWorkflowPermission = fmt.Errorf("%w for workflows", ErrPermission)
	// ErrRule is the ErrPermission of a write that the repository's rules for branches or tags forbid.
	ErrRule = fmt.Errorf("%w by a rule", ErrPermission)
	// ErrBudget means that a rate limit lasts longer than the run may wait.
	ErrBudget         = errors.New("out of rate-limit budget")
	ErrNotFastForward = errors.New("the branch has moved")
	ErrExists         = errors.New("already exists")
	// ErrInvalid means that the forge understood a request and will never accept it.
	ErrInvalid = errors.New("refused as invalid")
	// ErrTruncated means that the forge will not list all of a tree, even folder by folder, or all releases.
	ErrTruncated = errors.New("the file listing is incomplete")
	// ErrCannotMerge means that the forge has no way to make the merge that a Change asks for.
	ErrCannotMerge = errors.New("the forge cannot make this merge")
	// ErrNotMergeable means that the forge will not merge a pull request as things stand. It comes with the forge's words.
	ErrNotMergeable = errors.New("the pull request cannot be merged")
)

// Error is a failure with its cause and, where one is known, its remedy.
type Error struct {
	Kind    error // one of the Err values, or nil
	Problem string
	Remedy  string
	Status  int       // of the forge's reply, if there was one
	Until   time.Time // for ErrBudget, when the limit lifts
}

func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Problem
	}
	return e.Problem + remedyPrefix + e.Remedy
}

const remedyPrefix = "\n  fix: "

// SplitRemedy takes the text of an Error apart again, and puts a forge's message of several lines on one.
func SplitRemedy(text string) (problem, remedy string) {
	problem, remedy, _ = strings.Cut(text, remedyPrefix)
	return strings.Join(strings.Fields(problem), " "), remedy
}

func (e *Error) Unwrap() error { return e.Kind }

// IsRefusal reports whether the forge would refuse the same request again, until a person changes a token or a setting.
func IsRefusal(err error) bool { return errors.Is(err, ErrPermission) || errors.Is(err, ErrInvalid) }
