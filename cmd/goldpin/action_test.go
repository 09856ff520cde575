package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/manifest"
)

func TestTheActionHasAnInputForEveryFlag(t *testing.T) {
	data, err := os.ReadFile("../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	action, err := manifest.Parse("action.yml", data)
	if err != nil {
		t.Fatal(err)
	}
	flags := flagInputs(newApp(os.Getenv, nil, nil).newRoot())
	want := slices.AppendSeq(append(flags, "command", "args", "working-directory"), maps.Values(credentialInputs))
	slices.Sort(want)
	wantSame(t, manifest.Keys(manifest.Map(action[0].Tree, "inputs")), want)
}

func (w *world) pullRequestEvent(number int) string {
	pull := w.producer.Pull(number)
	return fmt.Sprintf(`{"ref": "refs/pull/%d/merge", "pull_request": {"number": %[1]d,
		"base": {"ref": "main", "sha": %q, "repo": {"full_name": "acme/platform"}},
		"head": {"ref": %q, "sha": %q, "repo": {"full_name": "acme/platform"}}}}`, number, w.producer.Head("main"), pull.Branch, pull.Head)
}

func TestOnAPullRequestTheActionChecksPlansAndKeepsOneComment(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.producer.SetBranch("topic", "main")
	w.edit("topic", "Use a newer image", storyJob, "1.4.0", "1.5.0")
	number := w.producer.OpenPull("topic", "Newer image", "")
	onPull := func(wantExit int, inputs ...string) step {
		t.Helper()
		return w.action(w.checkout("topic"), wantExit, "pull_request", w.pullRequestEvent(number), inputs...)
	}
	done := onPull(exitDone)
	w.holds(done.summary, "The goldens hold", "provisioner:1.5.0")
	w.holds(done.outputs["hashes"], `{"provisioner":"sha256:`)
	wantSame(t, []string{done.outputs["version"], done.outputs["bump"], done.outputs["released"]}, []string{"0.17.1", "patch", "false"})

	w.producer.AddComment(number, "> "+w.producer.Comments(number)[0].Body)
	w.server.ResetLog()
	onPull(exitDone)
	wantSame(t, w.server.Writes(), nil)

	w.producer.Commit("topic", "Forget the goldens", githubtest.Files{storyJob: strings.Replace(w.producer.Files("topic")[storyJob], "1.5.0", "1.6.0", 1)})
	onPull(exitFinding, "INPUT_DRY_RUN=true")
	wantSame(t, w.server.Writes(), nil)
	done = onPull(exitFinding, "INPUT_TOKEN="+w.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform", ReadOnly: true}))
	w.holds(done.log, "step summary alone", "::error ", "file="+storyJob+",line=4")
	w.holds(done.summary, "provisioner:1.6.0")
	onPull(exitFinding)
	wantSame(t, len(w.producer.Comments(number)), 2)
	w.holds(w.producer.Comments(number)[0].Body, "provisioner:1.6.0")
}

func TestOnAPushTheActionReleasesWithATokenForEachSide(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	own := w.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	theirs := w.server.NewToken(githubtest.Grant{Kind: githubtest.FineGrained, Scope: "acme/mail-provisioner", Workflows: true})
	inputs := []string{"INPUT_TOKEN=" + own, jobTokenVariable + "=true"}

	w.producer.SetBranch("topic", "main")
	w.holds(w.action(w.checkout("topic"), exitDone, "push", pushTo("topic"), inputs...).log, "the goldens of 1 target hold")
	done := w.action(w.checkout("main"), exitDone, "push", pushTo("main"), append(inputs, "INPUT_DRY_RUN=true")...)
	wantSame(t, []string{done.outputs["pull-requests"], done.outputs["changed"], done.outputs["tag"]}, []string{"[]", "false", ""})
	wantSame(t, w.server.Writes(), nil)

	done = w.action(w.checkout("main"), exitDone, "push", pushTo("main"), inputs...)
	w.holds(done.outputs["pull-requests"], `"repository":"acme/platform","number":1`)
	w.merge()
	done = w.action(w.checkout("main"), exitFailure, "push", pushTo("main"), inputs...)
	wantSame(t, []string{done.outputs["released"], done.outputs["tag"], done.outputs["version"], done.outputs["pull-requests"]}, []string{"true", "v0.17.1", "0.17.1", "[]"})
	w.holds(done.log, "no workflow will fire for v0.17.1", "downstream-token")

	done = w.action(w.checkout("main"), exitDone, "schedule", "{}", append(inputs, "INPUT_DOWNSTREAM_TOKEN="+theirs)...)
	wantSame(t, len(consumer.OpenPulls()), 1)
	if seen := done.log + done.summary; strings.Contains(seen, own) || strings.Contains(seen, theirs) {
		t.Errorf("a token is in:\n%s", seen)
	}
}

func TestOnAReleaseTheActionFollowsUpUnlessItsOwnRunDoes(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.producer.Tag("v0.17.1", "main")
	published := func(tag, body string) string {
		return fmt.Sprintf(`{"action": "published", "release": {"tag_name": %q, "body": %q}}`, tag, body)
	}
	dir := w.checkout("main")
	w.holds(w.action(dir, exitDone, "release", published("v0.17.1", "Notes\n\n<!-- goldpin-release v1 -->")).log, "goldpin made this release")
	w.holds(w.action(dir, exitDone, "release", published("cli-2.0.0", "")).log, "does not fit release.tag")
	wantSame(t, len(consumer.Pulls()), 0)
	w.action(dir, exitDone, "release", published("v0.17.1", "By hand"))
	wantSame(t, consumer.Files(followUpBranch), storyConsumer("0.17.1", w.producer.Head("main")))
}

func TestTheActionRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	dir := w.checkout("main")
	for input, want := range map[string]string{
		"INPUT_COMMAND=chekc": `did you mean "check"?`, "INPUT_COMMAND=action": "there is no command",
		"INPUT_COMMAND=check INPUT_TO=1.0.0": "check does not take the input to", "INPUT_COMMAND=release INPUT_DRY_RUN=yes!": "dry-run",
		"INPUT_COMMAND=hash INPUT_ARGS=--help": `there is no target "--help"`, "INPUT_COMMAND=": `the event "issues"`,
	} {
		w.holds(w.action(dir, exitBadInput, "issues", "{}", strings.Fields(input)...).log, want)
	}
	wantSame(t, w.server.Writes(), nil)
}

func TestUsersTextIssuesNoRunnerCommand(t *testing.T) {
	t.Parallel()
	const text = `"x\n::stop-commands::a\r::error::b ##[error]c \e[2J\n` + "```" + `\n@octocat </details>"`
	w := newWorld(t, filesOf("-- goldpin.yaml --\ntargets: {a: {files: [a.yaml]}}\n-- a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"))
	w.producer.Tag("v1.0.0", "main")
	w.edit("main", "fix: ##[error]subject\n\nBREAKING CHANGE: x\n::error::footer", "a.yaml", "a}}", text+"}, data: {"+text+": "+text+"}}")
	dir := w.checkout("main")
	for _, command := range []string{"render", "plan", "release"} {
		for _, format := range []string{"text", "json", "markdown"} {
			done := w.action(dir, exitDone, "push", pushTo("main"), "INPUT_COMMAND="+command, "INPUT_FORMAT="+format, "INPUT_DRY_RUN=true")
			w.holds(done.log, "error")
			for line := range strings.Lines(done.log) {
				line = strings.TrimPrefix(line, "::error file=a.yaml,line=1,col=1,title=goldpin invalid::") // no server takes such a name
				if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.ContainsAny(line, "\r\x1b") {
					t.Errorf("%s as %s prints %q", command, format, line)
				}
			}
		}
	}
}
