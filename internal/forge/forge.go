// Package forge is goldpin's view of a place that holds repositories: GitHub, Gitea or a folder.
//
// Implementations are safe for concurrent use. None can force a push to a branch.
package forge

import "context"

// Forge is a server that hosts repositories.
type Forge interface {
	Repositories
	Contents
	History
	Refs
	Pulls
	Merging
	Comments
	Tags
	Releases
}

// Repositories finds repositories.
type Repositories interface {
	// Repository follows renames: use the Repo of the result in every later call.
	Repository(ctx context.Context, repo Repo) (Repository, error)
	// Discover lists the repositories of an organisation or user that carry topic, or all if it is empty.
	Discover(ctx context.Context, owner, topic string) ([]Repository, error)
}

// Contents reads and writes files. It is all that a folder can do.
type Contents interface {
	// Tree lists every file of a commit that came from History.
	Tree(ctx context.Context, repo Repo, commit Commit) (Tree, error)
	// Blob reads a file that Tree listed.
	Blob(ctx context.Context, repo Repo, entry Entry) ([]byte, error)
	// CommitFiles makes a commit and moves the branch forward to it. If the branch is not where the
	// change expects, it fails with ErrExists or ErrNotFastForward and the branch stays.
	CommitFiles(ctx context.Context, repo Repo, change Change) (Commit, error)
}

// History reads commits and branches.
type History interface {
	// Branch returns the head of a branch, or ErrNotFound.
	Branch(ctx context.Context, repo Repo, name string) (Commit, error)
	// Commit reads one commit by its full id.
	Commit(ctx context.Context, repo Repo, sha string) (Commit, error)
	// Compare tells what the commit head has that the commit base lacks.
	Compare(ctx context.Context, repo Repo, base, head string) (Comparison, error)
	// File reads one file at a commit, or fails with ErrNotFound.
	File(ctx context.Context, repo Repo, sha, path string) ([]byte, error)
	// FileHistory lists the newest commits that sha has and that changed a file, newest first: at most MaxFileHistory.
	// As in git log, a merge commit is passed over for the commits that it brought in.
	FileHistory(ctx context.Context, repo Repo, sha, path string) ([]Commit, error)
	// BranchTree lists every file of a branch in one request, or fails with ErrTruncated if that is not enough.
	BranchTree(ctx context.Context, repo Repo, branch string) (Tree, error)
	// DeleteBranch removes a branch that is still at head, and fails with ErrNotFastForward if it has moved.
	// A branch that is already gone is no error.
	DeleteBranch(ctx context.Context, repo Repo, name, head string) error
}

// Refs lists branches and tags in bulk.
type Refs interface {
	// Refs lists the refs that start with prefix, such as "heads/goldpin/" or "tags/", in one request.
	Refs(ctx context.Context, repo Repo, prefix string) ([]Ref, error)
}

// Pulls manages pull requests.
type Pulls interface {
	// Pulls lists the pull requests from a branch of the repository itself, in every state, newest first.
	Pulls(ctx context.Context, repo Repo, branch string) ([]Pull, error)
	// RecentPulls lists one page of the pull requests from any of the repository's own branches, last updated first.
	RecentPulls(ctx context.Context, repo Repo) ([]Pull, error)
	// OpenPulls lists the open pull requests from any of the repository's own branches.
	OpenPulls(ctx context.Context, repo Repo) ([]Pull, error)
	// CreatePull fails with ErrExists if the branch already has an open pull request.
	CreatePull(ctx context.Context, repo Repo, pull NewPull) (Pull, error)
	// EditPull applies the whole edit in one write.
	EditPull(ctx context.Context, repo Repo, number int, edit PullEdit) (Pull, error)
	// Triage adds labels and asks for reviews.
	Triage(ctx context.Context, repo Repo, number int, triage Triage) error
	// PastTriage returns each label a pull request ever had and each review ever asked for.
	PastTriage(ctx context.Context, repo Repo, number int) (Triage, error)
}

// Merging finds out whether a pull request can be merged, and merges it.
type Merging interface {
	// Checks reads every status and check run of a pull request's head. A token that may not read them is no error.
	Checks(ctx context.Context, repo Repo, pull Pull) (Checks, error)
	// Readiness reads a pull request anew. Ask it just before Merge: GitHub lets an admin's token bypass rules unasked.
	Readiness(ctx context.Context, repo Repo, number int) (Readiness, error)
	// Merge merges a pull request that is still at head. It fails with ErrNotFastForward if that has moved or the forge
	// notices that the base has, and with ErrNotMergeable for any other obstacle. It never adds to a merge queue.
	Merge(ctx context.Context, repo Repo, number int, head string, method MergeMethod) (Pull, error)
}

// Comments manages the conversation of a pull request.
type Comments interface {
	// Comments lists them oldest first.
	Comments(ctx context.Context, repo Repo, number int) ([]Comment, error)
	CreateComment(ctx context.Context, repo Repo, number int, body string) (Comment, error)
	EditComment(ctx context.Context, repo Repo, id int64, body string) (Comment, error)
}

// Tags reads and creates tags.
type Tags interface {
	// Tags lists the tags whose name starts with prefix. Each annotated one may cost a request:
	// where there can be many, use TagNames and then Tag.
	Tags(ctx context.Context, repo Repo, prefix string) ([]Tag, error)
	// TagNames lists the names that start with prefix.
	TagNames(ctx context.Context, repo Repo, prefix string) ([]string, error)
	// Tag reads one tag, or fails with ErrNotFound.
	Tag(ctx context.Context, repo Repo, name string) (Tag, error)
	// CreateTag makes a lightweight tag, or fails with ErrExists.
	CreateTag(ctx context.Context, repo Repo, tag Tag) (Tag, error)
	// MoveTag points an existing floating tag, such as v1, at another commit. It is not for version tags.
	MoveTag(ctx context.Context, repo Repo, tag Tag) (Tag, error)
}

// Releases reads and creates releases.
type Releases interface {
	// Release finds the release of a tag, a draft included, or fails with ErrNotFound.
	Release(ctx context.Context, repo Repo, tag string) (Release, error)
	// PublishedRelease is Release without the search for a draft, so it takes one request.
	PublishedRelease(ctx context.Context, repo Repo, tag string) (Release, error)
	// Releases lists the published releases among the newest MaxListedReleases, newest first.
	Releases(ctx context.Context, repo Repo) ([]Release, error)
	// ReleasePage lists releases and drafts, newest first. Pages count from 1, and one past the forge's limit is ErrTruncated.
	ReleasePage(ctx context.Context, repo Repo, number int) (releases []Release, more bool, err error)
	// CreateRelease fails with ErrExists if the tag has a published release. GitHub allows several drafts, so a draft is sent only once.
	CreateRelease(ctx context.Context, repo Repo, release NewRelease) (Release, error)
	// PublishRelease publishes a draft.
	PublishRelease(ctx context.Context, repo Repo, id int64, latest bool) (Release, error)
	// EditRelease changes a release's text and nothing else.
	EditRelease(ctx context.Context, repo Repo, id int64, body string) (Release, error)
	// LatestRelease returns the release that the forge shows as the latest, or fails with ErrNotFound.
	LatestRelease(ctx context.Context, repo Repo) (Release, error)
	// MarkLatest makes a published release the latest. It fails with errors.ErrUnsupported where the forge alone decides.
	MarkLatest(ctx context.Context, repo Repo, id int64) error
}
