package shiptest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// workflowRun is a repository whose workflow uses the action as goldpin@v0, under act.
type workflowRun struct {
	repo, action string
	env          []string
	jobToken     string
}

// newWorkflowRun has the story's files in the repository, and the action's release on a server.
func newWorkflowRun(t *testing.T) *workflowRun {
	t.Helper()
	action := copyCheckout(t)
	release := publish(t, action, map[string]string{hostArchive: read(t, testtool.Binary(t))})
	env := append(offlineGo(t), noForge(t)[0], "GOLDPIN_DOWNLOAD_URL="+serve(t, releaseOf(t, action), release).URL)
	return &workflowRun{repo: filepath.Dir(copyStory(t)), action: action, env: env}
}

// act runs testdata/workflows/NAME.yml on a push and returns the log.
func (w *workflowRun) act(t *testing.T, name string, args ...string) (string, error) {
	t.Helper()
	write(t, filepath.Join(w.repo, ".github/workflows/test.yml"), read(t, "testdata/workflows/"+name+".yml"))
	commit(t, w.repo, "acme/platform")
	args = append([]string{w.repo, "push", "--local-repository", "goldpin/goldpin@v0=" + w.action}, args...)
	for _, variable := range w.env {
		args = append(args, "--env", variable)
	}
	return shell{env: []string{"ACT_TOKEN=" + w.jobToken}}.try(testtool.Script(t, "act-host"), args...)
}

func underAct(t *testing.T) bool {
	t.Helper()
	testtool.Slow(t)
	testtool.Need(t, "act")
	return testtool.InLoopbackOnly(t)
}

func TestAsAStepItSetsOutputsAndKeepsInputsAsText(t *testing.T) {
	if !underAct(t) {
		return
	}
	w := newWorkflowRun(t)
	producer := shell{filepath.Join(w.repo, "platform"), noForge(t)}
	hash := strings.Fields(producer.run(t, testtool.Binary(t), "hash"))[0]
	log, err := w.act(t, "outputs")
	if err != nil || strings.Contains(log, "built from source") {
		t.Fatalf("%v\n%s", err, log)
	}
	contains(t, log, "Installed goldpin", "update changed=true", "check changed=false", `hashes={"provisioner":"`+hash+`"}`,
		"bump changed=true version=0.17.1", "schema-version: 0.17.1", "odd=failure", `$(touch ran)`, "Summary - ")
}

func TestAsAStepAStaleGoldenFailsWithAnAnnotation(t *testing.T) {
	if !underAct(t) {
		return
	}
	w := newWorkflowRun(t)
	shell{filepath.Join(w.repo, "platform"), noForge(t)}.run(t, testtool.Binary(t), "update")
	workload := filepath.Join(w.repo, "platform/provisioner.yaml")
	write(t, workload, read(t, workload)+"    ttlSecondsAfterFinished: 7200\n")
	write(t, filepath.Join(w.repo, "bad/goldpin.yaml"), "targets:\n  app: {workloda: app.yaml}\n")
	log, err := w.act(t, "failures")
	if err == nil {
		t.Errorf("the job passed:\n%s", log)
	}
	_, summary, _ := strings.Cut(log, "Summary - ")
	contains(t, summary, "ttlSecondsAfterFinished", "7200")
	contains(t, log, "::error file=bad/goldpin.yaml,line=2,col=9", "::error file=platform/provisioner.yaml,line=4,", "changed=true outcome=failure")
}

func TestAsAStepWithNoReleaseItBuildsItself(t *testing.T) {
	if !underAct(t) {
		return
	}
	w := newWorkflowRun(t)
	w.env = append(w.env, "GOLDPIN_DOWNLOAD_URL="+serve(t, "none", nil).URL)
	log, err := w.act(t, "outputs")
	if err != nil || strings.Count(log, "built from source") != 1 {
		t.Fatalf("want one build for all steps: %v\n%s", err, log)
	}
	contains(t, log, "::warning title=goldpin::", "schema-version: 0.17.1")
}

func TestAsAStepItOpensAFollowUpWithTheDownstreamToken(t *testing.T) {
	if !underAct(t) {
		return
	}
	const pinned = ".github/workflows/release.yml"
	w, github := newWorkflowRun(t), githubtest.New(t, githubtest.Options{})
	github.AddRepo("acme/platform", githubtest.Files{"README.md": ""}).Tag("v0.17.1", "main")
	consumer := github.AddRepo("acme/mail", githubtest.Files{pinned: read(t, "testdata/story/consumer/"+pinned)})
	config := filepath.Join(w.repo, "platform/goldpin.yaml")
	write(t, config, strings.Replace(read(t, config), "{dir: ../consumer}", "acme/mail", 1))
	shell{filepath.Dir(config), noForge(t)}.run(t, testtool.Binary(t), "update")
	w.env = append(w.env, "GITHUB_API_URL="+github.URL)
	w.jobToken = github.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})

	log, err := w.act(t, "follow-up", "--secret", "DOWNSTREAM_TOKEN="+githubtest.Token)
	pulls := consumer.Pulls()
	if err != nil || len(pulls) != 1 {
		t.Fatalf("%d pull requests, error %v\n%s", len(pulls), err, log)
	}
	contains(t, consumer.Files(pulls[0].Head)[pinned], "schema-version: 0.17.1")
	contains(t, log, "with the job's token: failure []", "use a GitHub App", "opened number 1")
}
