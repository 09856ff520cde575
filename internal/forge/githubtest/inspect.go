package githubtest

import (
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// Head returns the commit that a branch or tag leads to, or "" if there is none.
func (r *Repo) Head(name string) string {
	defer r.server.locked()()
	return r.resolve(name)
}

// Files returns every file at a branch, tag or commit.
func (r *Repo) Files(at string) Files {
	r.server.tb.Helper()
	defer r.server.locked()()
	files := Files{}
	for path, file := range r.filesAt(r.mustResolve(at)) {
		if file.mode != forge.Submodule {
			files[path] = r.objects[file.id].data
		}
	}
	return files
}

// Mode returns a file's mode.
func (r *Repo) Mode(at, path string) forge.Mode {
	defer r.server.locked()()
	return r.filesAt(r.mustResolve(at))[path].mode
}

// Log returns the commits that head has and base lacks, oldest first. With no base, that is all.
func (r *Repo) Log(base, head string) []forge.Commit {
	r.server.tb.Helper()
	defer r.server.locked()()
	_, ahead := r.compare(r.resolve(base), r.mustResolve(head))
	commits := make([]forge.Commit, len(ahead))
	for i, id := range ahead {
		commits[i] = r.objects[id].commit
	}
	return commits
}

// Branches lists the branches, sorted.
func (r *Repo) Branches() []string {
	defer r.server.locked()()
	return r.refNames(heads)
}

// Tags lists the tags, sorted.
func (r *Repo) Tags() []string {
	defer r.server.locked()()
	return r.refNames(tags)
}

// Pulls lists the pull requests, oldest first.
func (r *Repo) Pulls() []forge.Pull {
	return snapshot(r, &r.pulls, func(p *pull) forge.Pull { return p.Pull })
}

// OpenPulls lists the open pull requests, oldest first.
func (r *Repo) OpenPulls() []forge.Pull {
	return slices.DeleteFunc(r.Pulls(), func(p forge.Pull) bool { return p.State != forge.Open })
}

// Pull returns one pull request.
func (r *Repo) Pull(number int) forge.Pull {
	r.server.tb.Helper()
	defer r.server.locked()()
	return r.mustPull(number).Pull
}

// Comments lists a pull request's comments, oldest first.
func (r *Repo) Comments(number int) []forge.Comment {
	var p *pull
	r.set(func() { p = r.mustPull(number) })
	return snapshot(r, &p.comments, func(c *forge.Comment) forge.Comment { return *c })
}

// Releases lists the releases and drafts, oldest first.
func (r *Repo) Releases() []forge.Release {
	return snapshot(r, &r.releases, func(r *release) forge.Release { return r.Release })
}

// Latest returns the tag of the release that is marked as the latest.
func (r *Repo) Latest() string {
	defer r.server.locked()()
	return r.latest
}

func snapshot[From, To any](r *Repo, items *[]From, copyOf func(From) To) []To {
	defer r.server.locked()()
	var copies []To
	for _, item := range *items {
		copies = append(copies, copyOf(item))
	}
	return copies
}
