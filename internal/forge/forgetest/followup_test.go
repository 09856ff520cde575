package forgetest

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/testtool"
)

const pinned = "deploy/pins.yaml"

// pins has room above and below its pin for changes that git merges cleanly.
func pins(version string, replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace("top: 1\na: 1\nabove: 1\nplatform: '" + version + "' # ops\nbelow: 1\nb: 1\nbottom: 1\n")
}

func pinsConfig(downstream string) string {
	return "pins: [{files: [" + pinned + "], path: platform}]\ndownstream: [" + downstream + "]\n"
}

// producer runs the built program in a folder.
type producer struct {
	*world
	dir string
}

func (w *world) producerWith(config string) producer {
	p := producer{w, w.TempDir()}
	must(os.WriteFile(filepath.Join(p.dir, "goldpin.yaml"), []byte(config), 0o666))
	return p
}

func (p producer) try(args ...string) (string, error) {
	var out bytes.Buffer
	command := exec.Command(testtool.Binary(p.T), append(args, "--forge", p.kind)...)
	command.Dir, command.Stdout, command.Stderr = p.dir, &out, &out
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + p.url, "GITHUB_TOKEN=" + p.token(), "GITHUB_REPOSITORY=" + p.owner + "/platform"}
	err := command.Run()
	if strings.Contains(out.String(), p.token()) {
		p.Errorf("the token is in:\n%s", &out)
	}
	return out.String(), err
}

// run expects success, and that a rerun writes nothing.
func (p producer) run(args ...string) string {
	p.Helper()
	out, err := p.try(args...)
	if err != nil {
		p.Fatalf("%v: %v\n%s", args, err, out)
	}
	var again string
	if writes := p.writesOf(func() { again, err = p.try(args...) }); err != nil || len(writes) > 0 {
		p.Fatalf("the rerun of %v made %v: %v\n%s", args, writes, err, again)
	}
	return out
}

// consumer is a repository that pins the producer.
type consumer struct {
	producer
	person
	repo   forge.Repo
	branch string
}

func (w *world) newConsumer(name, moreConfig string) consumer {
	repo, someone := w.add(name, files{pinned: pins("1.0.0"), "notes": "1\n"})
	return consumer{w.producerWith(pinsConfig(repo.String()) + moreConfig), someone, repo, "goldpin/bump/" + w.owner + "/platform"}
}

func (c consumer) bump(version, outcome string, number int) {
	c.Helper()
	c.contains(c.run("bump", "--to", version), fmt.Sprintf("%s %s#%d\n", outcome, c.repo, number))
}

func (c consumer) pull() forge.Pull { return got(c.client.Pulls(c.Context(), c.repo, c.branch))[0] }

func (c consumer) merged(number int) files { return c.Files(c.MergePull(number, "merge")) }

func TestAFollowUpsLife(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newConsumer("app", "followUps: {labels: [deps], reviewers: ["+w.owner+"/owners]}\n")
		c.Chmod("main", pinned, forge.Executable)
		w.equal(w.writesOf(func() { c.run("bump", "--to", "1.1.0", "--dry-run") }), []string(nil))
		c.bump("1.1.0", "created", 1)
		w.equal(c.Files(c.branch)[pinned], pins("1.1.0"))
		w.equal(c.pull().Triage.Labels, []string{"deps"})

		theirs := c.Commit(c.branch, "Adapt", files{"notes": "2\n"})
		c.bump("1.2.0", "updated", 1)
		w.contains(c.pull().Title, "1.2.0")
		c.bump("1.1.0", "superseded", 1)
		w.contains(fmt.Sprint(shas(got(w.client.Compare(w.Context(), c.repo, c.Head("main"), c.Head(c.branch))).Ahead)), theirs)
		w.equal(c.merged(1), files{pinned: pins("1.2.0"), "notes": "2\n"})
		w.equal(c.Mode("main", pinned), forge.Executable)

		// The branch is left behind, once by a merge and once by a squash.
		c.bump("1.3.0", "created", 2)
		c.MergePull(2, "squash")
		c.bump("1.4.0", "created", 3)
		w.equal(len(got(w.client.Compare(w.Context(), c.repo, c.Head("main"), c.Head(c.branch))).Ahead), 1)
	})
}

func TestAConflictWithTheBaseIsMended(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newConsumer("app", "")
		c.bump("1.1.0", "created", 1)
		c.Commit("main", "Take the fix", files{pinned: pins("1.0.1")})
		c.bump("1.1.0", "updated", 1)
		w.equal(c.Files(c.branch)[pinned], pins("1.1.0"))

		theirs := c.Commit(c.branch, "Adapt", files{pinned: pins("1.1.0", "top: 1", "top: 2")})
		c.Commit("main", "Change the next line", files{pinned: pins("1.0.1", "below: 1", "below: 2")})
		c.bump("1.2.0", "updated", 1)
		w.contains(fmt.Sprint(shas(got(w.client.Compare(w.Context(), c.repo, c.Head("main"), c.Head(c.branch))).Ahead)), theirs)
		w.equal(c.merged(1)[pinned], pins("1.2.0", "top: 1", "top: 2", "below: 1", "below: 2"))
	})
}

// Gitea takes three writes for the merge that GitHub makes in one.
func TestAMergeThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		for _, adapted := range []bool{false, true} {
			c, top := w.newConsumer(fmt.Sprint("adapted-", adapted), ""), "top: 1"
			c.bump("1.1.0", "created", 1)
			if adapted {
				top = "top: 2"
				c.Commit(c.branch, "Adapt", files{pinned: pins("1.1.0", "top: 1", top)})
			}
			for allowed := 1; allowed <= 2; allowed++ {
				fix := fmt.Sprint("1.0.", allowed)
				c.Commit("main", "Take the fix", files{pinned: pins(fix)})
				w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
					if n > allowed {
						http.Error(out, "down", http.StatusServiceUnavailable)
					} else {
						next.ServeHTTP(out, r)
					}
				})
				w.fails(failureOf(c.try("bump", "--to", "1.1.0")), nil, "exit status 3")
				w.contains(c.Files(c.branch)[pinned], top)
				w.onWrites(nil)
				c.bump("1.1.0", "updated", 1)
				w.equal(c.Files(c.branch)[pinned], pins("1.1.0", "top: 1", top))
				w.equal(got(w.client.Compare(w.Context(), c.repo, c.Head("main"), c.Head(c.branch))).MergeBase.SHA, c.Head("main"))
			}
		}
	})
}

func TestAClosedFollowUpStaysClosedAndANeedlessOneIsClosed(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newConsumer("app", "followUps: {draft: true}\n")
		c.bump("1.1.0", "created", 1)
		c.ClosePull(1)
		c.bump("1.1.0", "declined", 1)

		c.Commit("main", "Take the fix", files{pinned: pins("1.0.1")})
		c.bump("1.2.0", "created", 2)
		w.equal(c.Files(c.branch)[pinned], pins("1.2.0"))
		c.bump("1.3.0", "updated", 2)
		w.equal(c.pull().Draft, true)

		c.Commit("main", "Do it by hand", files{pinned: pins("1.3.0", "top: 1", "top: 2")})
		c.bump("1.3.0", "closed", 2)
		w.equal([]any{c.pull().State, c.Head(c.branch)}, []any{forge.Closed, ""})
		c.Commit("main", "Go back", files{pinned: pins("1.0.1")})
		c.bump("1.3.0", "created", 3)
	})
}

func TestDiscoveryAndStatus(t *testing.T) {
	onEach(t, func(w *world) {
		platform, _ := w.add("platform", files{"a": "1"})
		for _, tag := range []string{"v1.0.0", "v1.1.0", "v1.2.0"} {
			got(w.client.CreateRelease(w.Context(), platform, forge.NewRelease{Tag: tag, Commit: "main"}))
		}
		app, foreign, other := w.newConsumer("app", ""), w.newConsumer("foreign", ""), w.newConsumer("other", "")
		_, empty := w.add("empty", nil)
		for _, tagged := range []person{app, foreign, empty} {
			tagged.setTopics("consumer")
		}
		theirs := foreign.Commit(foreign.branch, "Not goldpin's", files{"notes": "2\n"})

		p := w.producerWith(pinsConfig("{org: " + w.owner + ", topic: consumer}"))
		out := p.run("bump")
		w.contains(out, "created "+app.repo.String()+"#1\n", "foreign "+foreign.repo.String(), "empty "+w.owner+"/empty")
		w.equal([]string{app.Files(app.branch)[pinned], foreign.Head(foreign.branch), other.Head(other.branch)}, []string{pins("1.2.0"), theirs, ""})
		w.contains(strings.Join(strings.Fields(p.run("status")), " "), app.repo.String()+" 1.0.0 1.2.0 2 releases behind #1 open "+app.pull().URL)
	})
}
