package githubtest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// MergeMethod is one of the three merge buttons.
type MergeMethod = forge.MergeMethod

// The merge methods.
const (
	MergeCommit = forge.MergeCommit
	Squash      = forge.Squash
	Rebase      = forge.Rebase
)

// MergeMethods lists them all.
var MergeMethods = []MergeMethod{MergeCommit, Squash, Rebase}

func (r *Repo) mustPull(number int) *pull {
	r.server.tb.Helper()
	if number < 1 || number > len(r.pulls) {
		r.server.tb.Fatalf("%s has no pull request #%d", r.name, number)
	}
	return r.pulls[number-1]
}

// OpenPull opens a pull request from a branch to the default branch, and returns its number.
func (r *Repo) OpenPull(branch, title, body string) int {
	defer r.server.locked()()
	r.mustResolve(branch)
	return r.addPull(forge.NewPull{Branch: branch, Base: r.defaultBranch, Title: title, Body: body}).Number
}

// EditPull lets change alter a pull request: its text, base, labels, reviewers or state.
func (r *Repo) EditPull(number int, change func(*forge.Pull)) {
	r.set(func() { change(&r.mustPull(number).Pull) })
}

// ClosePull closes a pull request without merging, and leaves its branch.
func (r *Repo) ClosePull(number int) {
	r.EditPull(number, func(p *forge.Pull) { p.State = forge.Closed })
}

// AddComment comments on a pull request.
func (r *Repo) AddComment(number int, body string) {
	r.set(func() { r.mustPull(number).addComment(r.server.nextID(), body) })
}

// MergePull merges a pull request, leaves its branch, and returns the base's new head.
// A conflict fails the test.
func (r *Repo) MergePull(number int, method MergeMethod) string {
	r.server.tb.Helper()
	defer r.server.locked()()
	id, err := r.merge(r.mustPull(number), method)
	if err != nil {
		r.server.tb.Fatalf("%s of %s#%d: %v", method, r.name, number, err)
	}
	return id
}

func (r *Repo) merge(p *pull, method MergeMethod) (string, error) {
	id, err := r.merged(p, method)
	if err == nil {
		p.State, p.MergeCommit, p.MergedAt, p.looksOpen = forge.Merged, id, r.server.now(), r.lagging
		r.setRef(heads+p.Base, id)
	}
	return id, err
}

// TryMerge returns the base's files as they would be after a merge, or the conflict. It changes nothing.
func (r *Repo) TryMerge(number int, method MergeMethod) (Files, error) {
	var id string
	var err error
	r.set(func() { id, err = r.merged(r.mustPull(number), method) })
	if err != nil {
		return nil, err
	}
	return r.Files(id), nil
}

// UpdateBranch merges the base into a pull request's branch, as the "Update branch" button does.
func (r *Repo) UpdateBranch(number int) string {
	r.server.tb.Helper()
	defer r.server.locked()()
	p := r.mustPull(number)
	base := r.refs[heads+p.Base]
	mergeBase, _ := r.compare(base, p.Head)
	files, err := r.mergeTrees(mergeBase, p.Head, base)
	if err != nil {
		r.server.tb.Fatal(err)
	}
	return r.push(p.Branch, files, fmt.Sprintf("Merge branch '%s' into %s", p.Base, p.Branch), p.Head, base)
}

func (r *Repo) merged(p *pull, method MergeMethod) (string, error) {
	if p.State != forge.Open {
		return "", fmt.Errorf("it is %s", p.State)
	}
	base := r.refs[heads+p.Base]
	mergeBase, ahead := r.compare(base, p.Head)
	ahead = slices.DeleteFunc(ahead, func(id string) bool { return len(r.objects[id].commit.Parents) > 1 })
	if method == Rebase {
		return r.replay(ahead, base)
	}
	files, err := r.mergeTrees(mergeBase, base, p.Head)
	if err != nil {
		return "", err
	}
	if method == MergeCommit {
		message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", p.Number, r.name.Owner, p.Branch, p.Title)
		return r.storeCommit(r.storeTree(files), message, base, p.Head), nil
	}
	message := fmt.Sprintf("%s (#%d)", p.Title, p.Number)
	for _, id := range ahead {
		message += "\n\n* " + r.objects[id].commit.Message
	}
	return r.storeCommit(r.storeTree(files), message, base), nil
}

func (r *Repo) replay(commits []string, onto string) (string, error) {
	for _, id := range commits {
		commit := r.objects[id].commit
		files, err := r.mergeTrees(commit.Parents[0], onto, id)
		if err != nil {
			return "", err
		}
		onto = r.storeCommit(r.storeTree(files), commit.Message, onto)
	}
	return onto, nil
}

func (r *Repo) mergeTrees(ancestor, left, right string) (listing, error) {
	old, merged, theirs := r.filesAt(ancestor), r.filesAt(left), r.filesAt(right)
	paths := maps.Clone(old)
	maps.Copy(paths, theirs)
	for path := range paths {
		was, ours, other := old[path], merged[path], theirs[path]
		switch {
		case other == was || other == ours:
		case ours == was:
			merged[path] = other
		case !was.mode.IsFile() || !ours.mode.IsFile() || !other.mode.IsFile():
			return nil, fmt.Errorf("conflict in %s", path)
		default:
			content, err := r.mergeFile(ours.id, was.id, other.id)
			if err != nil {
				return nil, fmt.Errorf("conflict in %s: %w", path, err)
			}
			if ours.mode == was.mode {
				ours.mode = other.mode
			}
			merged[path] = entry{ours.mode, r.storeBlob(content)}
		}
	}
	maps.DeleteFunc(merged, func(_ string, e entry) bool { return e == entry{} })
	return merged, nil
}

// mergeFile asks git itself, so that goldpin's own idea of a conflict is not also the judge.
func (r *Repo) mergeFile(blobs ...string) (string, error) {
	var out bytes.Buffer
	command := exec.Command("git", append([]string{"merge-file", "--stdout"}, blobs...)...)
	command.Dir, command.Stdout = r.server.tb.TempDir(), &out
	for _, id := range blobs {
		if err := os.WriteFile(filepath.Join(command.Dir, id), []byte(r.objects[id].data), 0o600); err != nil {
			return "", err
		}
	}
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("git merge-file: %w\n%s", err, &out)
	}
	return out.String(), nil
}
