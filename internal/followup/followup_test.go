package followup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/schema"
)

const (
	consumerWorkflow = ".github/workflows/deploy.yml"
	bumpBranch       = "goldpin/bump/acme/platform"
	usesRule         = "pins: [{uses: acme/platform}]\n"
)

func using(ref string) githubtest.Files {
	return githubtest.Files{consumerWorkflow: "jobs:\n  deploy:\n    steps:\n      - uses: acme/platform@" + ref + "\n"}
}

// fleet is a producer's config and its consumers on an in-memory GitHub.
type fleet struct {
	testing.TB
	server  *githubtest.Server
	client  github.Options
	dir     string
	request Request
	options Options
}

func newFleet(tb testing.TB, options githubtest.Options, config string) *fleet {
	f := &fleet{TB: tb, server: githubtest.New(tb, options), dir: tb.TempDir()}
	f.client = github.Options{URL: f.server.URL, Tokens: forge.StaticToken(githubtest.Token), Clock: options.Clock}
	f.request.Producer = forge.Repo{Owner: "acme", Name: "platform"}
	if options.Clock != nil {
		f.options.Now = options.Clock.Now
	}
	f.write(schema.ConfigFile, config)
	return f
}

func (f *fleet) write(name, text string) {
	if err := atomicfile.Write(f.dir, name, []byte(text)); err != nil {
		f.Fatal(err)
	}
}

// bump is one run, with a client of its own, that releases the version of every unit.
func (f *fleet) bump(version string) Result {
	f.Helper()
	config, err := schema.Load(filepath.Join(f.dir, schema.ConfigFile))
	if err != nil {
		f.Fatal(err)
	}
	client, err := github.New(f.client)
	if err != nil {
		f.Fatal(err)
	}
	request := f.request
	request.Config, request.Home, request.Downstream = config, client, client
	for _, unit := range config.Units() {
		request.Releases = append(request.Releases, Released{Unit: unit, Version: semver.MustParse(version)})
	}
	f.server.ResetLog()
	result, err := Run(f.Context(), request, f.options)
	if err != nil {
		f.Fatal(err)
	}
	return result
}

// expect runs and compares with "OUTCOME NAME" for each consumer.
func (f *fleet) expect(version string, want ...string) Result {
	f.Helper()
	result := f.bump(version)
	var got []string
	for _, c := range result.Consumers {
		got = append(got, strings.TrimSpace(fmt.Sprint(c.Outcome, " ", withEnv(c.Name, c.Env), " ", c.Component)))
	}
	f.equal(got, want)
	return result
}

func (f *fleet) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got)\n%s", diff)
	}
}

func TestEachKindOfConsumerGetsItsOutcome(t *testing.T) {
	f := newFleet(t, githubtest.Options{TreeLimit: 4}, usesRule+
		"downstream: [acme/archived, acme/empty, acme/old, acme/gone, acme/deep, acme/wide, acme/broken, acme/bare, acme/current, other/denied]")
	f.client.Tokens = forge.StaticToken(f.server.NewToken(githubtest.Grant{Kind: githubtest.App, Scope: "acme", Workflows: true}))
	f.server.AddRepo("acme/archived", using("v1.0.0")).Archive()
	f.server.AddRepo("acme/empty", nil)
	f.server.AddRepo("acme/old", using("v1.0.0")).Rename("acme/new")
	f.server.AddRepo("acme/deep", using("v1.0.0")).Commit("main", "Grow", githubtest.Files{"a/1": "", "a/2": ""})
	f.server.AddRepo("acme/wide", using("v1.0.0")).Commit("main", "Grow", githubtest.Files{"1": "", "2": "", "3": "", "4": ""})
	f.server.AddRepo("acme/broken", using("v1.0.0"))
	f.server.AddRepo("acme/bare", githubtest.Files{"README.md": ""})
	f.server.AddRepo("acme/current", using("v1.1.0"))
	f.server.AddRepo("other/denied", using("v1.0.0"))
	f.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if strings.HasPrefix(r.Path, "/repos/acme/broken/git/blobs") {
			return &githubtest.Fault{}
		}
		return nil
	})
	result := f.expect("1.1.0", "archived acme/archived", "empty acme/empty", "created acme/new", "unreachable acme/gone", "created acme/deep",
		"truncated acme/wide", "failed acme/broken", "no-pins acme/bare", "up-to-date acme/current", "denied other/denied")
	var failed []string
	for _, c := range result.Consumers {
		if c.Err != nil {
			failed = append(failed, c.Name)
		}
	}
	f.equal(failed, []string{"acme/gone", "acme/wide", "acme/broken", "other/denied"})
	f.equal([]any{result.Consumers[2].Former, result.Consumers[4].Walked}, []any{"acme/old", true})
}

func TestPullRequestSettings(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, usesRule+`
followUps:
  labels: [deps]
  reviewers: [acme/ops]
  draft: true
  title: "{consumer}: {name} {from} to {version}"
  commit: "build: take {tag}\n\nRefs: none"
downstream:
  - {org: acme, topic: platform}
  - {repo: acme/b, labels: [], reviewers: [octo], draft: false}
  - {repo: acme/b, base: stable/1}
`)
	a, b := f.server.AddRepo("acme/a", using("v1.0.0")).Topics("platform"), f.server.AddRepo("acme/b", using("v1.0.0")).Topics("platform")
	f.server.AddRepo("acme/c", using("v1.0.0"))
	b.Commit("stable/1", "Older", using("v0.9.0"))
	f.expect("1.1.0", "created acme/b", "created acme/b", "created acme/a")
	pull := a.Pull(1)
	f.equal([]any{pull.Title, pull.Draft, pull.Triage}, []any{"acme/a: acme/platform 1.0.0 to 1.1.0", true, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"acme/ops"}}})
	f.equal(strings.HasPrefix(a.Log("main", bumpBranch)[0].Message, "build: take v1.1.0\n\nRefs: none\nGoldpin-Proposal: v1 id=bump:acme/platform version=1.1.0 "), true)
	byBase := map[string]forge.Pull{}
	for _, pull := range b.Pulls() {
		byBase[pull.Base] = pull
	}
	f.equal([]any{byBase["main"].Draft, byBase["main"].Triage}, []any{false, forge.Triage{Reviewers: []string{"octo"}}})
	f.equal(byBase["stable/1"].Branch, bumpBranch+"--into-stable-1")
	f.expect("1.1.0", "unchanged acme/b", "unchanged acme/b", "unchanged acme/a")
	f.equal(len(f.server.Writes()), 0)
}

func TestACanaryGoesFirstAndPruningIsNoRefusal(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, usesRule+"downstream: [acme/a, acme/b]")
	f.server.AddRepo("acme/a", using("v1.0.0"))
	b := f.server.AddRepo("acme/b", using("v1.0.0"))
	f.request.Only = []string{"ACME/b"}
	f.expect("1.1.0", "created acme/b")

	f.write(schema.ConfigFile, usesRule+"downstream: [acme/a]")
	f.request.Only, f.request.Prune, f.request.DryRun = nil, []string{"acme/b"}, true
	preview := f.expect("1.1.0", "created acme/a", "closed acme/b")
	f.equal([]any{preview.Consumers[0].Applied(), len(f.server.Writes())}, []any{false, 0})
	f.request.DryRun = false
	f.expect("1.1.0", "created acme/a", "closed acme/b")
	f.equal([]any{b.Pull(1).State, b.Branches()}, []any{forge.Closed, []string{"main"}})
	f.expect("1.1.0", "unchanged acme/a", "up-to-date acme/b")

	f.write(schema.ConfigFile, usesRule+"downstream: [acme/b]")
	f.request.Prune = nil
	f.expect("1.1.0", "created acme/b")
}

func TestWhatCannotBeReadClosesNothing(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, usesRule+"downstream: [acme/a]")
	a := f.server.AddRepo("acme/a", using("v1.0.0"))
	f.expect("1.1.0", "created acme/a")
	a.Commit("main", "Break it", githubtest.Files{consumerWorkflow: "jobs: [uses: acme/platform@v1.0.0\n"})
	f.equal(len(f.expect("1.1.0", "kept acme/a").Consumers[0].Problems), 1)
	a.Commit("main", "Pin a commit", using(strings.Repeat("a", 40)+" # v1.0.0"))
	f.expect("1.1.0", "kept acme/a")
	a.Commit("main", "Catch up", using("v1.1.0"))
	f.expect("1.1.0", "closed acme/a")
}

func TestAShortRefMovesOnlyIfTheProducerHasIt(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, usesRule+"downstream: [acme/major, acme/minor]")
	producer := f.server.AddRepo("acme/platform", githubtest.Files{"x": ""})
	major := f.server.AddRepo("acme/major", using("v1"))
	f.server.AddRepo("acme/minor", using("v1.0"))
	f.expect("2.1.0", "up-to-date acme/major", "up-to-date acme/minor")
	producer.Tag("v2", "main")
	f.expect("2.1.0", "created acme/major", "up-to-date acme/minor")
	f.equal(major.Files(bumpBranch), using("v2"))
	producer.SetBranch("v2.1", "main")
	f.expect("2.1.0", "unchanged acme/major", "created acme/minor")
}

func TestShardsCoverEachConsumerOnce(t *testing.T) {
	f := newFleet(t, githubtest.Options{PageLimit: 4}, usesRule+"downstream: [acme/r0, acme/r1, acme/r2, {org: acme}]")
	for i := range 10 {
		f.server.AddRepo(fmt.Sprint("acme/r", i), using("v1.0.0"))
	}
	visits := map[string]int{}
	for f.request.Shard, f.request.Total = 1, 3; f.request.Shard <= 3; f.request.Shard++ {
		consumers := f.bump("1.1.0").Consumers
		f.equal(consumers[0].Name, fmt.Sprint("acme/r", f.request.Shard-1))
		for _, c := range consumers {
			visits[c.Name]++
			f.equal(c.Changed(), true)
		}
	}
	f.equal(len(visits), 10)
}

func TestDiscoveryThatFailsOrFindsNothingIsTold(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, usesRule+"downstream: [{org: absent}, {org: acme, topic: typo}, acme/a]")
	f.server.AddRepo("acme/a", using("v1.0.0"))
	f.server.AddRepo("acme/platform", githubtest.Files{"README.md": "x"})
	result := f.expect("1.1.0", "unreachable absent/*", "created acme/a")
	f.equal([]any{result.Failed(), len(result.Warnings)}, []any{true, 1})
}

func TestComponentsHaveTheirOwnBranchesAndSiblingsFollow(t *testing.T) {
	f := newFleet(t, githubtest.Options{}, "components: [charts/*]\ndownstream: [acme/app]")
	chart := func(name string, dependencies ...string) string {
		text := "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\ndependencies:\n"
		for _, dependency := range dependencies {
			text += "  - name: " + dependency + "\n    version: 1.0.0\n"
		}
		return text
	}
	charts := githubtest.Files{"charts/lib/Chart.yaml": chart("lib"), "charts/web/Chart.yaml": chart("web", "lib")}
	for name, text := range charts {
		f.write(name, text)
	}
	producer := f.server.AddRepo("acme/platform", charts)
	app := f.server.AddRepo("acme/app", githubtest.Files{"Chart.yaml": chart("app", "lib", "web")})
	f.expect("1.1.0", "created acme/app lib", "created acme/app web", "created acme/platform lib")
	f.equal(app.Branches(), []string{bumpBranch + "--lib", bumpBranch + "--web", "main"})
	producer.MergePull(1, githubtest.Squash)
	f.equal(strings.Contains(producer.Files("main")["charts/web/Chart.yaml"], "name: lib\n    version: 1.1.0"), true)
	app.MergePull(1, githubtest.Squash)
	app.MergePull(2, githubtest.Rebase)
	f.equal(strings.Count(app.Files("main")["Chart.yaml"], "1.1.0"), 2)
}
