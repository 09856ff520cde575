package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: LABEL}}
  template:
    metadata: {labels: {app: LABEL}}
    spec: {containers: [{name: web, image: web}]}
`

const helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  chart:
    spec: {chart: web, version: 1.0.0}
  values: {colour: blue}
`

// buildOutsider builds a copy of ./outsider as a module of its own.
func buildOutsider(t *testing.T) string {
	dir := t.TempDir()
	version := "go " + strings.TrimPrefix(strings.Fields(runtime.Version())[0], "go") + "\n"
	rendertest.Write(t, dir, "main.go", rendertest.Read(t, "outsider", "main.go"))
	rendertest.Write(t, dir, "go.mod", "module example.test/outsider\n"+version)
	rendertest.Write(t, dir, "go.work", version+"use .\nuse \""+filepath.ToSlash(testtool.Root())+"\"\n")
	goCommand(t, dir, []string{"GOWORK=" + filepath.Join(dir, "go.work"), "GOFLAGS=-buildvcs=false"}, "build", "-ldflags=-s", "-o", "outsider")
	return filepath.Join(dir, "outsider")
}

func TestAnotherModuleChecksPlansAndReleases(t *testing.T) {
	testtool.Slow(t)
	t.Parallel()
	program := buildOutsider(t)
	if err := os.Link(program, program+"-serving"); err != nil {
		t.Fatal(err)
	}
	server, checkout := githubtest.New(t, githubtest.Options{}), t.TempDir()
	server.AddRepo("acme/shop", githubtest.Files{"web.yaml": helmRelease})
	producer := server.AddRepo("acme/platform", githubtest.Files{
		"goldpin.yaml":           "targets: {web: {helm: web}}\npins: [{chart: web}]\ndownstream: [acme/shop]\n",
		"web/Chart.yaml":         "{apiVersion: v2, name: web, version: 1.0.0}\n",
		"web/templates/web.yaml": strings.ReplaceAll(deployment, "LABEL", "one"),
	})
	producer.Tag("v1.0.0", "main")
	producer.Commit("main", "Change the selector", githubtest.Files{"web/templates/web.yaml": strings.ReplaceAll(deployment, "LABEL", "two")})
	rendertest.Run(t, checkout, "git", "clone", "-q", producer.Mirror(), ".")

	for _, test := range []struct{ program, argument, wantImpact string }{
		// The argument is the one that goldpin gives its child.
		{program, "goldpin-render-values", "with your values: not known, because it was not worked out"},
		{program + "-serving", "other", "with your values: nothing restarts, 1 Deployment is replaced"},
	} {
		var logged strings.Builder
		command := exec.Command(test.program, test.argument)
		command.Dir, command.Stderr = checkout, &logged
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "API_URL=" + server.URL, "TOKEN=" + githubtest.Token}
		out, err := command.Output()
		if want := "started with [" + test.argument + "]\n"; err != nil || logged.String() != want {
			t.Fatalf("%v, and it logged:\n%s", err, &logged)
		}
		const want = "check: web missing\n" +
			"plan: 1.0.0 to 2.0.0 because the selector of Deployment/web changes\n" +
			"release: chore: release 2.0.0\n" +
			"follow-up: acme/shop created\n"
		if !strings.HasPrefix(string(out), want) || !strings.Contains(string(out), test.wantImpact) {
			t.Errorf("%s printed:\n%s", filepath.Base(test.program), out)
		}
	}
	if pulls := len(producer.Pulls()) + len(server.Repo("acme/shop").Pulls()); pulls > 0 {
		t.Errorf("dry runs opened %d pull requests", pulls)
	}
}
