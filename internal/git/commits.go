package git

import (
	"context"
	"strings"
)

// Commit is one commit of the history.
type Commit struct {
	SHA     string
	Message string
	// Files are the paths it changed, from the top of the checkout. A merge's are those that it brought in.
	Files []string
	Merge bool
}

// Resolve returns the commit that a revision names, or "" if there is none here.
func (r *Repo) Resolve(ctx context.Context, revision string) string {
	sha, _ := r.text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return sha
}

// Branch returns the branch that is checked out, or "" if none is.
func (r *Repo) Branch(ctx context.Context) string {
	name, _ := r.text(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	return name
}

// Parents returns the parents of a commit, also where a shallow checkout lacks them.
func (r *Repo) Parents(ctx context.Context, commit string) []string {
	text, _ := r.text(ctx, "cat-file", "commit", commit) // what is no commit has none
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.Lines(header) {
		if sha, isParent := strings.CutPrefix(line, "parent "); isParent {
			parents = append(parents, strings.TrimSpace(sha))
		}
	}
	return parents
}

// MergeBase returns the last commit that two share, or "" if they share none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) string {
	sha, _ := r.text(ctx, "merge-base", a, b)
	return sha
}

// Contains reports whether a commit is in the history of head.
func (r *Repo) Contains(ctx context.Context, head, commit string) bool {
	return r.command(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, head).Run() == nil
}

// LastChange returns the last commit of HEAD's history that changed a path, or "" if none did.
func LastChange(ctx context.Context, r *Repo, path string) string {
	sha, _ := r.text(ctx, "rev-list", "--max-count=1", "HEAD", "--", path) // a branch with no commit has none
	return sha
}

// Tags returns the commit of every local tag, by name.
func (r *Repo) Tags(ctx context.Context) (map[string]string, error) {
	out, err := r.text(ctx, "show-ref", "--tags", "--dereference", "--head")
	tags := map[string]string{}
	for line := range strings.Lines(out) {
		if sha, name, isTag := strings.Cut(strings.TrimSpace(line), " refs/tags/"); isTag {
			tags[strings.TrimSuffix(name, "^{}")] = sha // an annotated tag's commit comes second
		}
	}
	return tags, err
}

// Log returns the commits that head has and base lacks, newest first. An empty base means all of them.
func (r *Repo) Log(ctx context.Context, base, head string) ([]Commit, error) {
	revisions := []string{head}
	if base != "" {
		revisions = append(revisions, "^"+base)
	}
	return r.log(ctx, revisions)
}

func (r *Repo) log(ctx context.Context, revisions []string, options ...string) ([]Commit, error) {
	// No path is empty or starts with a slash, so one before the id marks where a commit starts.
	command := r.command(ctx, append([]string{
		"log", "-z", "--diff-merges=first-parent", "--format=/%H %P%n%B", "--name-only", "--no-renames", "--no-show-signature",
		"--ignore-submodules=none", "--root", "--encoding=UTF-8", "--stdin",
	}, options...)...)
	command.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	records, err := recordsOf(command)
	var commits []Commit
	for _, record := range records {
		if rest, starts := strings.CutPrefix(record, "/"); starts {
			ids, message, _ := strings.Cut(rest, "\n")
			sha, parents, _ := strings.Cut(ids, " ")
			commits = append(commits, Commit{SHA: sha, Message: strings.TrimSpace(message), Merge: strings.Contains(parents, " ")})
		} else if name := strings.TrimPrefix(record, "\n"); name != "" && len(commits) > 0 {
			commits[len(commits)-1].Files = append(commits[len(commits)-1].Files, name)
		}
	}
	return commits, err
}
