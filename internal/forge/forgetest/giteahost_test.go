package forgetest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// server is the one Gitea of this process, started by the first test that needs it.
var server struct {
	start                   sync.Once
	script, dir, url, token string
	err                     error
}

func TestMain(m *testing.M) {
	code := m.Run()
	if server.dir != "" {
		if out, err := exec.Command(server.script, "down", server.dir).CombinedOutput(); err != nil {
			fmt.Printf("gitea-server down: %v\n%s", err, out)
			code = 1
		}
		must(os.RemoveAll(server.dir))
	}
	os.Exit(code)
}

func startGitea() error {
	listener := got(net.Listen("tcp", "127.0.0.1:0"))
	port := listener.Addr().(*net.TCPAddr).Port
	must(listener.Close())
	server.dir = got(os.MkdirTemp("", "gitea"))
	up := exec.Command(server.script, "up", server.dir)
	up.Env = append(os.Environ(), fmt.Sprint("PORT=", port))
	if out, err := up.CombinedOutput(); err != nil {
		return fmt.Errorf("gitea-server up: %w\n%s", err, out)
	}
	read := func(name string) string {
		return strings.TrimSpace(string(got(os.ReadFile(filepath.Join(server.dir, name)))))
	}
	server.url, server.token = read("url"), read("token")
	return nil
}

type giteaHost struct {
	t      *testing.T
	hasOrg bool
}

func newGiteaHost(t *testing.T) host {
	testtool.Slow(t)
	testtool.Need(t, "gitea", "git", "curl", "ps")
	script := testtool.Script(t, "gitea-server")
	server.start.Do(func() {
		server.script = script
		server.err = startGitea()
	})
	if server.err != nil {
		t.Fatal(server.err)
	}
	return &giteaHost{t: t}
}

type object = map[string]any

// try signs in with basic authentication, which Gitea demands for making tokens.
func try(method, path string, body object) (object, error) {
	request := got(http.NewRequest(method, server.url+"/api/v1/"+path, bytes.NewReader(got(json.Marshal(body)))))
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("tester", server.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data := got(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s %s", method, path, response.Status, data)
	}
	var reply object
	_ = json.Unmarshal(data, &reply) // many replies are empty
	return reply, nil
}

func api(method, path string, body object) object { return got(try(method, path, body)) }

// eventually waits for what Gitea does in the background.
func eventually(attempt func() error) {
	err := attempt()
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); err = attempt() {
		time.Sleep(200 * time.Millisecond)
	}
	must(err)
}

func (*giteaHost) address() string { return server.url + "/api/v1" }
func (*giteaHost) token() string   { return server.token }

func (*giteaHost) readOnlyToken() string { return newToken("read:repository") }

func newToken(scopes ...string) string {
	return api("POST", "users/tester/tokens", object{"name": rand.Text(), "scopes": scopes})["sha1"].(string)
}

func (h *giteaHost) addRepo(name forge.Repo, content files) person {
	if !h.hasOrg {
		h.hasOrg = true
		api("POST", "orgs", object{"username": name.Owner})
	}
	api("POST", "orgs/"+name.Owner+"/repos", object{"name": name.Name, "default_branch": "main"})
	p := &giteaPerson{name: name, dir: h.t.TempDir(), reviews: map[string]any{}}
	p.git("init", "-q", "-b", "main")
	if len(content) > 0 {
		p.commit("main", "Initial commit", content)
		eventually(func() error { return failureOf(try("GET", p.path("/pulls"), nil)) })
	}
	return p
}

// giteaPerson works with git in a clone, and through the API where git has no say.
type giteaPerson struct {
	name    forge.Repo
	dir     string
	reviews map[string]any // the id of each account's last
}

func git(dir string, args ...string) (string, error) {
	var problems bytes.Buffer
	command := exec.Command("git", args...)
	command.Dir, command.Stderr = dir, &problems
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=tester", "GIT_AUTHOR_EMAIL=tester@example.invalid", "GIT_COMMITTER_NAME=tester", "GIT_COMMITTER_EMAIL=tester@example.invalid",
	}
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %v: %w\n%s", args, err, &problems)
	}
	return string(out), nil
}

func (p *giteaPerson) git(args ...string) string { return strings.TrimSpace(got(git(p.dir, args...))) }

func (p *giteaPerson) path(below string) string { return "repos/" + p.name.String() + below }

func (p *giteaPerson) Mirror() string { return server.url + "/" + p.name.String() + ".git" }

func (p *giteaPerson) push(refspec string) {
	p.git("-c", "http.extraHeader=Authorization: Bearer "+server.token, "push", "-q", p.Mirror(), refspec)
}

func (p *giteaPerson) Head(name string) string {
	p.git("fetch", "-q", "--prune", p.Mirror(), "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
	for _, ref := range []string{"refs/remotes/origin/" + name, "refs/tags/" + name, name} {
		if sha, err := git(p.dir, "rev-parse", "--verify", "--quiet", ref+"^{commit}"); err == nil && (ref != name || len(name) >= 40) {
			return strings.TrimSpace(sha)
		}
	}
	return ""
}

func (p *giteaPerson) checkOut(branch string) {
	p.git("checkout", "-qf", "--detach", cmp.Or(p.Head(branch), p.Head("main")))
}

func (p *giteaPerson) Commit(branch, message string, changes files) string {
	p.checkOut(branch)
	return p.commit(branch, message, changes)
}

func (p *giteaPerson) commit(branch, message string, changes files) string {
	for name, content := range changes {
		path := filepath.Join(p.dir, name)
		if content == githubtest.Deleted {
			must(os.Remove(path))
			continue
		}
		must(os.MkdirAll(filepath.Dir(path), 0o777))
		must(os.WriteFile(path, []byte(content), 0o666))
	}
	p.git("add", "--all")
	p.git("commit", "-qm", message)
	p.push("HEAD:refs/heads/" + branch)
	return p.git("rev-parse", "HEAD")
}

func (p *giteaPerson) Chmod(branch, path string, mode forge.Mode) string {
	p.checkOut(branch)
	must(os.Chmod(filepath.Join(p.dir, path), map[forge.Mode]os.FileMode{forge.Regular: 0o644, forge.Executable: 0o755}[mode]))
	return p.commit(branch, "Change the mode of "+path, nil)
}

func (p *giteaPerson) AnnotatedTag(name, at string) {
	p.git("tag", "-am", name, name, p.Head(at))
	p.push("refs/tags/" + name)
}

func (p *giteaPerson) Files(at string) files {
	content, commit := files{}, p.Head(at)
	for path := range strings.SplitSeq(strings.TrimSuffix(p.git("ls-tree", "-rz", "--name-only", commit), "\x00"), "\x00") {
		content[path] = got(git(p.dir, "cat-file", "blob", commit+":"+path))
	}
	return content
}

func (p *giteaPerson) Mode(at, path string) forge.Mode {
	mode, _, _ := strings.Cut(p.git("ls-tree", p.Head(at), path), " ")
	return forge.Mode(mode)
}

func (p *giteaPerson) DeleteRelease(tag string) {
	api("DELETE", p.path("/releases/tags/"+tag), nil)
	p.push(":refs/tags/" + tag)
}

func (p *giteaPerson) ClosePull(number int) {
	api("PATCH", p.path(fmt.Sprint("/pulls/", number)), object{"state": "closed"})
}

func (p *giteaPerson) MergePull(number int, method githubtest.MergeMethod) string {
	pull := p.path(fmt.Sprint("/pulls/", number))
	// Gitea refuses until it has caught up with the last push and looked for conflicts.
	eventually(func() error {
		head := api("GET", pull, nil)["head"].(object)["sha"].(string)
		if seen := p.git("ls-remote", p.Mirror(), fmt.Sprintf("refs/pull/%d/head", number)); !strings.HasPrefix(seen, head) {
			return fmt.Errorf("#%d is at %s, not %s", number, seen, head)
		}
		return failureOf(try("POST", pull+"/merge", object{"Do": method}))
	})
	return api("GET", pull, nil)["merge_commit_sha"].(string)
}

func (p *giteaPerson) Rename(name string) {
	renamed := got(forge.ParseRepo(name))
	api("PATCH", p.path(""), object{"name": renamed.Name})
	p.name = renamed
}

func (p *giteaPerson) archive() { api("PATCH", p.path(""), object{"archived": true}) }

func (p *giteaPerson) setTopics(topics ...string) {
	api("PUT", p.path("/topics"), object{"topics": topics})
}

func (p *giteaPerson) makePrivate() { api("PATCH", p.path(""), object{"private": true}) }

func (p *giteaPerson) AddStatus(at, context, state string) {
	if len(at) < 40 || strings.Contains(at, "/") { // a branch
		at = p.Head(at)
	}
	api("POST", p.path("/statuses/"+at), object{"context": context, "state": state})
}

// account names a collaborator. Accounts belong to the whole server, so each owner's are its own.
func (p *giteaPerson) account(login string) string {
	name := p.name.Owner + "-" + login
	if _, err := try("GET", "users/"+name, nil); err != nil {
		api("POST", "admin/users", object{"username": name, "email": name + "@example.invalid", "password": rand.Text(), "must_change_password": false})
	}
	api("PUT", p.path("/collaborators/"+name), object{"permission": "write"})
	return name
}

func (p *giteaPerson) AddReview(number int, login string, state githubtest.ReviewState) {
	event := map[githubtest.ReviewState]string{githubtest.Approved: "APPROVED", githubtest.ChangesRequested: "REQUEST_CHANGES", githubtest.Commented: "COMMENT"}[state]
	p.reviews[login] = api("POST", p.path(fmt.Sprintf("/pulls/%d/reviews?sudo=%s", number, p.account(login))), object{"event": event, "body": "A review"})["id"]
}

func (p *giteaPerson) DismissReviews(number int, login string) {
	api("POST", p.path(fmt.Sprintf("/pulls/%d/reviews/%v/dismissals", number, p.reviews[login])), object{"message": "Settled", "priors": true})
}

func (p *giteaPerson) protect(branch string, rules githubtest.Protection) {
	_, _ = try("DELETE", p.path("/branch_protections/"+branch), nil) // there may be none yet
	api("POST", p.path("/branch_protections"), object{
		"rule_name": branch, "enable_push": true, "enable_status_check": len(rules.Checks) > 0, "status_check_contexts": rules.Checks,
		"required_approvals": rules.Approvals, "block_on_outdated_branch": rules.UpToDate,
	})
}

func (p *giteaPerson) allowMethods(methods ...forge.MergeMethod) {
	api("PATCH", p.path(""), object{
		"has_pull_requests": true, "allow_squash_merge": slices.Contains(methods, forge.Squash),
		"allow_merge_commits": slices.Contains(methods, forge.MergeCommit), "allow_rebase": slices.Contains(methods, forge.Rebase),
	})
}
