package followup

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const (
	versionRule     = "pins: [{files: ['**/pins.yaml'], path: platform}]\n"
	stagingAndProd  = "downstream:\n  - {repo: acme/fleet, env: staging, files: [staging]}\n  - {repo: acme/fleet, env: prod, files: ['prod/**']}\n"
	staging, prod   = "staging/pins.yaml", "prod/pins.yaml"
	oldPin, nextPin = "platform: 1.0.0\n", "platform: 1.1.0\n"
)

func newEnvs(t *testing.T, config string) (*fleet, *githubtest.Repo) {
	t.Parallel()
	f := newFleet(t, githubtest.Options{}, versionRule+config)
	return f, f.server.AddRepo("acme/fleet", githubtest.Files{staging: oldPin, prod: oldPin})
}

func TestEachEnvironmentGetsItsOwnPullRequestAndTheEarlierOneIsClosed(t *testing.T) {
	f, repo := newEnvs(t, "downstream: [acme/fleet]\n")
	f.expect("1.1.0", "created acme/fleet")
	f.write("goldpin.yaml", versionRule+stagingAndProd+"  - {org: acme}\n")
	f.expect("1.1.0", "created acme/fleet#staging", "created acme/fleet#prod", "closed acme/fleet")
	f.equal(repo.Branches(), []string{bumpBranch + "--env-prod", bumpBranch + "--env-staging", "main"})
	f.equal(repo.Files(bumpBranch+"--env-prod"), githubtest.Files{staging: oldPin, prod: nextPin})
	f.equal(repo.Pull(2).Title, "chore(deps): bump acme/platform to 1.1.0 in staging")
	f.equal(strings.Contains(repo.Pull(2).Body, "id=bump:acme/platform:::staging "), true)
	f.expect("1.1.0", "unchanged acme/fleet#staging", "unchanged acme/fleet#prod")

	f.request.Only = []string{"acme/fleet#prod"}
	f.expect("1.2.0", "updated acme/fleet#prod")
	f.write("goldpin.yaml", versionRule+"downstream: [{repo: acme/fleet, env: staging, files: ['!prod']}]\n")
	f.request.Only, f.request.Prune = nil, []string{"acme/fleet#prod"}
	result := f.expect("1.1.0", "unchanged acme/fleet#staging", "closed acme/fleet#prod")
	f.equal(repo.Pull(3).State, forge.Closed)
	stray := result.Consumers[0].Problems
	f.equal([]any{len(stray), stray[0].File, stray[0].Code}, []any{1, prod, "environment"})
}

func TestAPinInTwoEnvironmentsStopsThemAll(t *testing.T) {
	f, repo := newEnvs(t, strings.Replace(stagingAndProd, "prod/**", "*/pins.yaml", 1))
	result := f.bump("1.1.0")
	for _, c := range result.Consumers[:2] {
		f.equal(strings.Contains(c.Err.Error(), "staging/pins.yaml is in both staging and prod"), true)
	}
	f.equal([]int{len(result.Consumers), len(repo.Pulls())}, []int{2, 0})
}

func TestABaseThatNamesNoVersionNeedsNoEnvironment(t *testing.T) {
	t.Parallel()
	f := newFleet(t, githubtest.Options{}, "pins: [{chart: web}]\n"+stagingAndProd)
	release := func(version string) string {
		return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {chart: {spec: {chart: web" + version + "}}}\n"
	}
	f.server.AddRepo("acme/fleet", githubtest.Files{"base/web.yaml": release(""), "staging/web.yaml": release(", version: 1.1.0")})
	f.equal(len(f.expect("1.1.0", "up-to-date acme/fleet#staging", "no-pins acme/fleet#prod").Consumers[0].Problems), 0)
}
