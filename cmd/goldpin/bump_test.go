package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	pinningWorkflow = ".github/workflows/deploy.yml"
	followUpBranch  = "goldpin/bump/acme/platform"
	usesPlatform    = "pins: [{uses: acme/platform}]\n"
)

func pinning(ref string) githubtest.Files {
	return githubtest.Files{pinningWorkflow: "jobs:\n  deploy:\n    steps:\n      - uses: acme/platform@" + ref + "\n"}
}

// bumpProject is a producer's folder beside an in-memory GitHub.
type bumpProject struct {
	*testing.T
	server   *githubtest.Server
	producer *githubtest.Repo
	env      map[string]string
	stderr   string
}

func newBumpProject(t *testing.T, files map[string]string) *bumpProject {
	t.Chdir(t.TempDir())
	p := &bumpProject{T: t, server: githubtest.New(t, githubtest.Options{Prefix: "/api/v3"})}
	p.producer = p.server.AddRepo("acme/platform", githubtest.Files{"README.md": "x"})
	p.env = map[string]string{"GITHUB_API_URL": p.server.URL, "GITHUB_REPOSITORY": "acme/platform", "GITHUB_TOKEN": githubtest.Token}
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func newBumpConfig(t *testing.T, config string) *bumpProject {
	return newBumpProject(t, map[string]string{"goldpin.yaml": config})
}

func (p *bumpProject) write(name, text string) {
	if err := atomicfile.Write(".", name, []byte(text)); err != nil {
		p.Fatal(err)
	}
}

func (p *bumpProject) read(name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		p.Fatal(err)
	}
	return string(data)
}

func (p *bumpProject) goldpin(wantExit int, args ...string) string {
	p.Helper()
	var stdout, stderr bytes.Buffer
	exit := newApp(func(name string) string { return p.env[name] }, &stdout, &stderr).run(p.Context(), args)
	if p.stderr = stderr.String(); exit != wantExit {
		p.Fatalf("goldpin %v: exit %d, want %d\n%s%s", args, exit, wantExit, &stdout, &stderr)
	}
	return stdout.String()
}

func (p *bumpProject) equal(got, want any) {
	p.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.Errorf("(-want +got)\n%s", diff)
	}
}

func (p *bumpProject) contains(text string, phrases ...string) {
	p.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func TestBumpPreviewsOpensAndRests(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]")
	app := p.server.AddRepo("acme/app", pinning("v1.2.0"))
	preview := p.goldpin(exitDone, "bump", "--to", "v1.3.0", "--dry-run")
	p.contains(preview, "would create acme/app\n", "  > chore(deps): bump acme/platform to 1.3.0\n", "-      - uses: acme/platform@v1.2.0\n+      - uses: acme/platform@v1.3.0\n")
	p.contains(p.stderr, "no tag v1.3.0")
	p.equal(len(p.server.Writes()), 0)

	p.equal(p.goldpin(exitDone, "bump", "--to", "1.3.0"), `created acme/app#1
  https://github.test/acme/app/pull/1
  .github/workflows/deploy.yml:4:29: v1.2.0 -> v1.3.0
follow-ups: created 1
`)
	p.equal(app.Files(followUpBranch), pinning("v1.3.0"))
	p.contains(app.Pull(1).Body, "from `1.2.0` to [`1.3.0`](https://github.test/acme/platform/releases/tag/v1.3.0)")
	p.server.ResetLog()
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.3.0"), "unchanged acme/app#1\n")
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.3.0", "--format", "markdown"), "| [`acme/app#1`](https://github.test/acme/app/pull/1) | 1.3.0 | unchanged |")
	p.equal(len(p.server.Writes()), 0)
}

func TestBumpTakesTheLatestPublishedReleaseAndItsCommit(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]")
	app := p.server.AddRepo("acme/app", pinning(strings.Repeat("a", 40)+" # v1.2.0"))
	p.contains(p.goldpin(exitDone, "bump"), "follow-ups: none")
	p.contains(p.stderr, "no published release")

	p.producer.AnnotatedTag("v1.10.0", "main")
	p.producer.Commit("main", "Later", githubtest.Files{"x": "1"})
	for _, published := range []forge.NewRelease{{Tag: "v1.10.0"}, {Tag: "v1.9.0", Latest: true}, {Tag: "v2.0.0", Draft: true}, {Tag: "v2.0.0-rc.1"}, {Tag: "other-3.0.0"}} {
		p.producer.AddRelease(published)
	}
	p.goldpin(exitDone, "bump")
	p.equal(app.Files(followUpBranch), pinning(p.producer.Head("v1.10.0")+" # v1.10.0"))
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.10.0"), "unchanged")
}

func TestBumpNamesTheTokenToUse(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]")
	app := p.server.AddRepo("acme/app", pinning("v1.2.0"))
	p.producer.Private().AddRelease(forge.NewRelease{Tag: "v1.3.0"})
	p.env["GITHUB_TOKEN"] = p.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	p.contains(p.goldpin(exitFailure, "bump"), "denied acme/app\n")
	p.contains(p.stderr, "GITHUB_TOKEN can neither edit workflows nor write to another repository", "GOLDPIN_DOWNSTREAM_TOKEN")
	p.equal(app.Branches(), []string{"main"})

	p.env[downstreamTokenVariable] = p.server.NewToken(githubtest.Grant{Kind: githubtest.FineGrained, Scope: "acme/app", Workflows: true})
	p.contains(p.goldpin(exitDone, "bump"), "created acme/app#1")
}

func TestBumpChecksTheGoldensFirst(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]\ntargets: {app: {files: [app.yaml]}}")
	p.write("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	p.server.AddRepo("acme/app", pinning("v1.2.0"))
	p.goldpin(exitFinding, "bump", "--to", "1.3.0")
	p.equal(len(p.server.Requests()), 0)
	p.goldpin(exitDone, "update")
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.3.0"), "created")
}

func TestBumpFoldersNeedNothing(t *testing.T) {
	p := newBumpProject(t, map[string]string{
		"producer/goldpin.yaml":          usesPlatform + "downstream: [{dir: ../my app}, {dir: ../bare}, {dir: ../gone}]",
		"my app/" + pinningWorkflow:      pinning("v1.2.0")[pinningWorkflow],
		"my app/.github/workflows/b.yml": "jobs: [uses: acme/platform@v1.2.0\n",
		"bare/README.md":                 "",
	})
	p.env = map[string]string{"GITHUB_API_URL": p.server.URL}
	args := []string{"bump", "--config", "producer/goldpin.yaml", "--to", "1.3.0"}
	p.contains(p.goldpin(exitFailure, append(args, "--dry-run")...), "would edit ../my app\n", "> Moves `producer` from `1.2.0` to `1.3.0`.", "+      - uses: acme/platform@v1.3.0")
	p.contains(p.read("my app/"+pinningWorkflow), "v1.2.0")
	p.contains(p.goldpin(exitFailure, args...), "edited ../my app\n", "no-pins ../bare\n", "unreachable ../gone\n")
	p.contains(p.stderr, "warning: ../bare: no pin was found", "warning: ../my app/.github/workflows/b.yml:")
	p.contains(p.read("my app/"+pinningWorkflow), "v1.3.0")
	p.contains(p.goldpin(exitDone, append(args, "--only", "../my app/")...), "up-to-date ../my app\n")
	p.contains(p.goldpin(exitDone, "status", "--config", "producer/goldpin.yaml", "--local", "my app"), "my app    v1.3.0  -       unknown")
	p.equal(len(p.server.Requests()), 0)
}

func TestBumpLocalRefusesAFilePastTheLimit(t *testing.T) {
	p := newBumpProject(t, map[string]string{"goldpin.yaml": usesPlatform, "in/action.yml": "", "in/" + pinningWorkflow: pinning("v1.2.0")[pinningWorkflow]})
	if err := os.Truncate("in/action.yml", manifest.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	p.goldpin(exitBadInput, "bump", "--local", "in", "--to", "1.3.0")
	p.contains(p.stderr, "in/action.yml")
	p.contains(p.read("in/"+pinningWorkflow), "v1.2.0")
}

func TestBumpRefusesBadUsage(t *testing.T) {
	const listed = usesPlatform + "downstream: [acme/app]\n"
	for _, test := range []struct{ config, args, unset, want string }{
		{listed, "--to 1.3", "", "give a full version"},
		{listed, "--to 1.3.0 --sha abc123", "", "full id"},
		{listed, "--sha " + strings.Repeat("a", 40), "", "add --to"},
		{listed, "--to 1.3.0 --shard 3/2", "", "I/N"},
		{listed, "--to 1.3.0 --local absent", "", "not a folder"},
		{listed, "--to 1.3.0 --only acme/ap", "", `did you mean "acme/app"`},
		{listed, "--to 1.3.0 --prune acme/app", "", "still a consumer"},
		{listed, "--to 1.3.0 --prune app", "", "OWNER/NAME"},
		{listed, "--to 1.3.0", "GITHUB_TOKEN", "no token"},
		{listed, "--to 1.3.0", "GITHUB_REPOSITORY", "set GITHUB_REPOSITORY"},
		{listed, "--local .", "GITHUB_REPOSITORY", "pass --to"},
		{listed + "followUps: {title: '{verison}'}", "--to 1.3.0", "", `goldpin.yaml:3:20: a template has no field {verison}`},
		{"downstream: [acme/app]", "--to 1.3.0", "", "add a rule under pins"},
		{usesPlatform, "--to 1.3.0", "", "lists no consumers"},
	} {
		t.Run(test.want, func(t *testing.T) {
			p := newBumpConfig(t, test.config)
			p.server.AddRepo("acme/app", pinning("v1.2.0"))
			delete(p.env, test.unset)
			p.goldpin(exitBadInput, append([]string{"bump"}, strings.Fields(test.args)...)...)
			p.contains(p.stderr, test.want)
			p.equal(len(p.server.Writes()), 0)
		})
	}
}

func TestBumpSaysWhatIsLeft(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/a, acme/b]")
	p.server.AddRepo("acme/a", pinning("v1.2.0"))
	p.server.AddRepo("acme/b", pinning("v1.2.0"))
	p.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if !r.Write() {
			return nil
		}
		return &githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"30"}}}
	})
	p.contains(p.goldpin(exitFailure, "bump", "--to", "1.3.0", "--max-wait", "0"), "left acme/a\n", "left acme/b\n")
	p.contains(p.stderr, "2 follow-ups left for the next run", "--max-wait")
}

func TestBumpOutputsComeFromWhatWasApplied(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]")
	p.server.AddRepo("acme/app", pinning("v1.2.0"))
	outputs := func(args ...string) string {
		p.env["GITHUB_ACTIONS"], p.env["GITHUB_OUTPUT"] = "true", filepath.Join(t.TempDir(), "output")
		p.env["GITHUB_STEP_SUMMARY"] = filepath.Join(t.TempDir(), "summary")
		p.goldpin(exitDone, append([]string{"bump", "--to", "1.3.0"}, args...)...)
		return p.read(p.env["GITHUB_OUTPUT"])
	}
	if preview := outputs("--dry-run"); strings.Contains(preview, "true") || strings.Contains(preview, "acme/app") {
		t.Errorf("a dry run claims: %s", preview)
	}
	p.contains(outputs(), "true", `[{"repository":"acme/app","number":1,"url":"https://github.test/acme/app/pull/1","outcome":"created"}]`)
	p.contains(outputs(), "false", `"outcome":"unchanged"`)
}

func TestStatusListsEachConsumer(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [{org: acme, topic: platform}, acme/gone]")
	for name, ref := range map[string]string{"behind": "v1.0.0", "branch": "main", "current": "v2.0.0", "floating": "v1"} {
		p.server.AddRepo("acme/"+name, pinning(ref)).Topics("platform")
	}
	for _, tag := range []string{"v1.0.0", "v1.1.0", "v2.0.0"} {
		p.producer.AddRelease(forge.NewRelease{Tag: tag})
	}
	p.goldpin(exitDone, "bump", "--only", "acme/behind")
	p.server.ResetLog()
	p.equal(p.goldpin(exitFailure, "status"), `CONSUMER       PINNED  LATEST  STATUS             PULL REQUEST
acme/gone      -       2.0.0   unreachable        -
acme/behind    v1.0.0  2.0.0   2 releases behind  #1 open https://github.test/acme/behind/pull/1
acme/branch    main    2.0.0   unknown            -
acme/current   v2.0.0  2.0.0   up-to-date         -
acme/floating  v1      2.0.0   1 release behind   -
`)
	var decoded struct {
		Consumers []struct {
			Pinned      string
			Behind      int
			PullRequest struct{ Number int }
		}
	}
	p.equal(json.Unmarshal([]byte(p.goldpin(exitDone, "status", "--only", "acme/behind", "--format", "json")), &decoded), nil)
	behind := decoded.Consumers[0]
	p.equal([]any{behind.Pinned, behind.Behind, behind.PullRequest.Number}, []any{"1.0.0", 2, 1})
	p.equal(len(p.server.Writes()), 0)
}
