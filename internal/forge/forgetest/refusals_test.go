package forgetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

// rewriteReplies has change alter the body of each successful read of a path with that ending.
func (w *world) rewriteReplies(ending string, change func([]byte) []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.intercept = func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodGet || !strings.HasSuffix(r.URL.Path, ending) {
			next.ServeHTTP(out, r)
			return
		}
		r.Header.Del("Accept-Encoding")
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		out.Header()["Link"] = reply.Header()["Link"]
		got(out.Write(change(reply.Body.Bytes())))
	}
}

// Gitea stands in for Forgejo, with the list of pull requests as Forgejo's source makes it.
func TestACommitAfterTheMergeIsNotTakenForMergedOnForgejo(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newConsumer("app", "")
		c.bump("1.1.0", "created", 1)
		merged := c.Head(c.branch)
		c.MergePull(1, githubtest.Squash)
		later := c.Commit(c.branch, "Adapt", files{"notes": "2\n"})
		w.rewriteReplies("/pulls", func(body []byte) []byte {
			var pulls []object
			must(json.Unmarshal(body, &pulls))
			for _, pull := range pulls {
				if pull["merged"] == true {
					pull["head"].(object)["sha"] = later
				}
			}
			return got(json.Marshal(pulls))
		})
		w.equal([]string{c.pull().Head, got(w.client.RecentPulls(w.Context(), c.repo))[0].Head}, []string{merged, merged})
		c.bump("1.2.0", "created", 2)
		w.equal(c.Files(c.branch), files{pinned: pins("1.2.0"), "notes": "2\n"})
	})
}

func TestADeletionIsWaitedForAndWhatGiteaClosedForOneIsOpenedAgain(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newConsumer("app", "")
		c.bump("1.1.0", "created", 1)
		head, someone := c.Head(c.branch), c.person.(*giteaPerson)
		// This leaves what the race does: closed for a deletion, with the branch there.
		must(w.client.DeleteBranch(w.Context(), c.repo, c.branch, head))
		feed, err := http.Get(fmt.Sprintf("%s/repos/%s/activities/feeds", w.url, c.repo))
		must(err)
		defer feed.Body.Close()
		w.contains(string(got(io.ReadAll(feed.Body))), `"op_type":"delete_branch"`)
		eventually(func() error {
			if c.pull().State == forge.Open {
				return errors.New("#1 is still open")
			}
			return nil
		})
		c.bump("1.1.0", "declined", 1)
		someone.push(head + ":refs/heads/" + c.branch)
		c.bump("1.1.0", "updated", 1)
		w.equal(c.pull().State, forge.Open)
		c.ClosePull(1)
		c.bump("1.1.0", "declined", 1)
	})
}

func TestGiteasProtectedBranchIsUsedAgain(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newConsumer("app", "followUps: {reviewers: [nobody, "+w.owner+"/owners]}\n")
		api("POST", c.person.(*giteaPerson).path("/branch_protections"), object{"rule_name": "goldpin/**", "enable_push": true})
		w.contains(c.run("bump", "--to", "1.1.0"), "cannot ask nobody to review")
		w.equal(got(w.client.PastTriage(w.Context(), c.repo, 1)).Reviewers, []string{w.owner + "/Owners"})
		for i, method := range []githubtest.MergeMethod{githubtest.Squash, githubtest.MergeCommit} {
			c.MergePull(i+1, method)
			c.Commit("main", "Change the next line", files{pinned: pins(fmt.Sprint("1.", i+1, ".0"), "below: 1", fmt.Sprint("below: ", i+2))})
			w.contains(c.run("bump", "--to", fmt.Sprint("1.", i+2, ".0")), fmt.Sprintf("created %s#%d", c.repo, i+2), "cannot delete branch", "protection rule")
		}
		w.equal(c.merged(3)[pinned], pins("1.3.0", "below: 1", "below: 3"))
	})
}

func TestGiteasRulesAndABranchInTheWay(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newConsumer("app", "")
		head := c.Commit("goldpin", "In the way", files{"notes": "2\n"})
		out, err := c.try("bump", "--to", "1.1.0")
		w.fails(err, nil, "exit status 3")
		w.contains(out, "rename or delete the branch goldpin,")

		tag := got(w.client.CreateTag(w.Context(), c.repo, forge.Tag{Name: "v1", Commit: head}))
		api("POST", "orgs/"+w.owner+"/teams", object{"name": "empty", "permission": "write", "units": []string{"repo.code"}, "includes_all_repositories": true})
		api("POST", c.person.(*giteaPerson).path("/tag_protections"), object{"name_pattern": "v*", "whitelist_teams": []string{"empty"}})
		w.fails(failureOf(w.client.MoveTag(w.Context(), c.repo, tag)), forge.ErrRule, "protection rule")
		w.fails(failureOf(w.client.CreateTag(w.Context(), c.repo, forge.Tag{Name: "v1.0.0", Commit: head})), forge.ErrRule, "protection rule")
	})
}

func TestComponentsAreDraftedAndADeletedTagStaysDeleted(t *testing.T) {
	onEach(t, func(w *world) {
		content := files{"goldpin.yaml": "components: [a, b]\nrelease: {stopAfter: draft}\n"}
		for _, name := range []string{"a", "b"} {
			for path, text := range w.withGoldens(files{"goldpin.yaml": "targets: {job: {workload: " + workloadFile + "}}\n", workloadFile: workload("1.0.0", "")}) {
				if inGolden, isGolden := strings.CutPrefix(path, "golden/"); isGolden {
					content["golden/"+name+"/"+inGolden] = text
				} else {
					content[name+"/"+path] = text
				}
			}
		}
		platform, maintainer := w.add("platform", content)
		w.checkOut(maintainer).run("release")
		merged := maintainer.MergePull(1, githubtest.Squash)
		w.contains(w.checkOut(maintainer).run("release"), "drafted the release a-1.0.0", "unchanged the release pull request of b")
		w.equal([]any{maintainer.Head("a-1.0.0"), got(w.client.Release(w.Context(), platform, "a-1.0.0")).Draft}, []any{merged, true})
		maintainer.DeleteRelease("a-1.0.0")
		w.contains(w.checkOut(maintainer).run("release"), "the tag a-1.0.0 was deleted")
		w.equal(len(got(w.client.TagNames(w.Context(), platform, ""))), 0)
	})
}
