package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// Repo is a repository. Its exported methods set it up, act on it as a person would, or inspect it;
// they bypass tokens and the request log, and fail the test when misused.
type Repo struct {
	server            *Server
	id                int
	name              forge.Repo
	defaultBranch     string
	topics            []string
	private, archived bool
	noActionsPulls    bool
	objects           map[string]*gitObject
	refs              map[string]string
	pulls             []*pull
	releases          []*release
	latest            string
	mirror            *mirror
	rules             map[Rule]string
	labels            []string
	lagging           bool
	internal          bool
	methods           []MergeMethod
	protection        map[string]Protection // by branch
	checks
}

// Files is file contents by path.
type Files map[string]string

// Deleted is the value in Files that removes a file.
const Deleted = "\x00deleted"

// AddRepo creates the public repository OWNER/NAME, with files as the first commit on main.
// With no files it is empty.
func (s *Server) AddRepo(name string, files Files) *Repo {
	s.tb.Helper()
	r := &Repo{server: s, defaultBranch: "main", objects: map[string]*gitObject{}, refs: map[string]string{}, rules: map[Rule]string{}}
	r.methods, r.protection = MergeMethods, map[string]Protection{}
	r.Rename(name)
	s.mu.Lock()
	s.repos = append(s.repos, r)
	r.id = len(s.repos)
	s.mu.Unlock()
	if len(files) > 0 {
		r.Commit("main", "Initial commit", files)
	}
	return r
}

// Repo finds a repository by its present or a former name.
func (s *Server) Repo(name string) *Repo {
	s.tb.Helper()
	defer s.locked()()
	r := s.names[strings.ToLower(name)]
	if r == nil {
		s.tb.Fatalf("there is no repository %s", name)
	}
	return r
}

// Name is the repository's present name.
func (r *Repo) Name() forge.Repo {
	defer r.server.locked()()
	return r.name
}

// Rename renames or transfers the repository. The old name redirects until it is used again.
func (r *Repo) Rename(name string) {
	defer r.server.locked()()
	var err error
	if r.name, err = forge.ParseRepo(name); err != nil {
		r.server.tb.Fatal(err)
	}
	r.server.names[strings.ToLower(name)] = r
}

func (r *Repo) set(change func()) *Repo {
	defer r.server.locked()()
	change()
	return r
}

// Archive makes the repository read-only.
func (r *Repo) Archive() *Repo { return r.set(func() { r.archived = true }) }

// Private hides the repository from tokens whose scope does not cover it.
func (r *Repo) Private() *Repo { return r.set(func() { r.private = true }) }

// Internal is Private, as an enterprise has it.
func (r *Repo) Internal() *Repo { return r.set(func() { r.private, r.internal = true, true }) }

// Topics sets the repository's topics.
func (r *Repo) Topics(topics ...string) *Repo { return r.set(func() { r.topics = topics }) }

// DefaultBranch makes another branch the default.
func (r *Repo) DefaultBranch(name string) *Repo { return r.set(func() { r.defaultBranch = name }) }

// ForbidActionsPulls turns off "Allow GitHub Actions to create and approve pull requests".
func (r *Repo) ForbidActionsPulls() *Repo { return r.set(func() { r.noActionsPulls = true }) }

func (r *Repo) webURL() string { return "https://github.test/" + r.name.String() }

func (r *Repo) json() object {
	visibility := "public"
	if r.internal {
		visibility = "internal"
	} else if r.private {
		visibility = "private"
	}
	return object{
		"id": r.id, "name": r.name.Name, "full_name": r.name.String(), "html_url": r.webURL(),
		"default_branch": r.defaultBranch, "private": r.private, "visibility": visibility, "archived": r.archived, "topics": r.topics,
	}
}

func (c *call) listRepos() reply {
	owned := slices.DeleteFunc(slices.Clone(c.server.repos), func(r *Repo) bool { return !strings.EqualFold(r.name.Owner, c.PathValue("owner")) })
	if len(owned) == 0 {
		return notFound()
	}
	owned = slices.DeleteFunc(owned, func(r *Repo) bool { return !c.account.sees(r) })
	slices.SortFunc(owned, func(a, b *Repo) int { return strings.Compare(a.name.Name, b.name.Name) })
	return ok(page(c, owned, (*Repo).json))
}

func (r *Repo) mustResolve(name string) string {
	r.server.tb.Helper()
	id := r.resolve(name)
	if id == "" {
		r.server.tb.Fatalf("%s has no branch, tag or commit %s", r.name, name)
	}
	return id
}

// Commit adds a commit to a branch, which starts from the default branch if it is new, and returns its id.
func (r *Repo) Commit(branch, message string, files Files) string {
	defer r.server.locked()()
	parent := cmp.Or(r.refs[heads+branch], r.refs[heads+r.defaultBranch])
	return r.push(branch, r.edited(parent, files), message, strings.Fields(parent)...)
}

// Amend replaces a branch's last commit by one with the same message and these further changes.
func (r *Repo) Amend(branch string, files Files) string {
	defer r.server.locked()()
	last := r.objects[r.mustResolve(branch)].commit
	return r.push(branch, r.edited(last.SHA, files), last.Message, last.Parents...)
}

// Chmod commits a change of a file's mode.
func (r *Repo) Chmod(branch, path string, mode forge.Mode) string {
	defer r.server.locked()()
	parent := r.mustResolve(branch)
	files := r.filesAt(parent)
	files[path] = entry{mode, files[path].id}
	return r.push(branch, files, "Change the mode of "+path, parent)
}

func (r *Repo) edited(commit string, changes Files) listing {
	files := r.filesAt(commit)
	for path, content := range changes {
		if content == Deleted {
			delete(files, path)
		} else {
			files[path] = entry{cmp.Or(files[path].mode, forge.Regular), r.storeBlob(content)}
		}
	}
	return files
}

func (r *Repo) push(branch string, files listing, message string, parents ...string) string {
	id := r.storeCommit(r.storeTree(files), message, parents...)
	r.setRef(heads+branch, id)
	return id
}

// SetBranch creates or force-pushes a branch at a branch, tag or commit.
func (r *Repo) SetBranch(name, at string) { r.set(func() { r.setRef(heads+name, r.mustResolve(at)) }) }

// DeleteBranch deletes a branch, which closes its pull request.
func (r *Repo) DeleteBranch(name string) { r.set(func() { r.setRef(heads+name, "") }) }

// Tag makes a lightweight tag at a branch, tag or commit.
func (r *Repo) Tag(name, at string) { r.set(func() { r.setRef(tags+name, r.mustResolve(at)) }) }

// AnnotatedTag makes a tag object and a tag that points to it.
func (r *Repo) AnnotatedTag(name, at string) {
	defer r.server.locked()()
	target := r.mustResolve(at)
	data := fmt.Sprintf("object %s\ntype commit\ntag %[2]s\ntagger %[3]s\n\n%[2]s\n", target, name, signature(epoch.Unix()))
	r.setRef(tags+name, r.store(&gitObject{kind: "tag", data: data, target: target}))
}

// AddRelease creates a release. Its Commit may be a branch, and is the default branch if empty.
func (r *Repo) AddRelease(release forge.NewRelease) {
	defer r.server.locked()()
	release.Commit = r.mustResolve(cmp.Or(release.Commit, r.defaultBranch))
	r.addRelease(release)
}
