package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

const (
	imageRule     = "pins: [{image: ghcr.io/acme/app}]\n"
	imageWorkflow = "jobs: {test: {container: 'ghcr.io/acme/app:1.2.0'}}\n"
)

type possiblePin struct {
	File, Version, Rule string
	Line                int
}

// possiblePins runs a command on one consumer, and returns its outcome and its possible pins.
func (p *bumpProject) possiblePins(args ...string) (string, []possiblePin) {
	p.Helper()
	var decoded struct {
		Consumers []struct {
			Outcome      string
			PossiblePins []possiblePin
		}
	}
	p.equal(json.Unmarshal([]byte(p.goldpin(exitDone, append(args, "--format", "json")...)), &decoded), nil)
	return decoded.Consumers[0].Outcome, decoded.Consumers[0].PossiblePins
}

func (p *bumpProject) publish(tags ...string) {
	for _, tag := range tags {
		p.producer.AddRelease(forge.NewRelease{Tag: tag})
	}
}

func TestAFolderIsNotCalledUpToDateWithoutWhatStaysBehind(t *testing.T) {
	const script = "docker run ghcr.io/acme/app:1.2.0\ndocker run ghcr.io/acme/app:1.1.7\n"
	p := newBumpProject(t, map[string]string{
		"goldpin.yaml":     imageRule,
		"app/values.yaml":  "image: ghcr.io/acme/app:1.3.0\ninitImage: ghcr.io/acme/app:latest\n",
		"app/run.sh":       script,
		"app/CHANGELOG.md": script,
	})
	bump := []string{"bump", "--local", "app", "--to", "1.3.0"}
	_, anyOlder := p.possiblePins(bump...)
	p.equal(len(anyOlder), 2)

	rendertest.Run(t, ".", "git", "init", "-q")
	rendertest.Run(t, ".", "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--allow-empty", "-qm", "Start")
	rendertest.Run(t, ".", "git", "tag", "v1.2.0")
	rendertest.Run(t, ".", "git", "tag", "v1.3.0")
	const rule = `{files: ["run.sh"], match: "ghcr.io/acme/app:{version}"}`
	for _, command := range [][]string{bump, {"status", "--local", "app"}} {
		outcome, possible := p.possiblePins(command...)
		p.equal([]any{outcome, possible}, []any{"up-to-date", []possiblePin{{File: "run.sh", Line: 1, Version: "1.2.0", Rule: rule}}})
		p.contains(p.goldpin(exitDone, command...), "\n  values.yaml:2:29: latest left alone: it is not a version\n",
			"\n  run.sh:1: 1.2.0 is a possible pin; this rule would move it: "+rule+"\n")
		p.contains(p.goldpin(exitDone, append(command, "--format", "markdown")...), "`values.yaml:2:29`", "`run.sh:1`", "`"+rule+"`")
		p.contains(p.goldpin(exitDone, append(command, "--format", "json")...), `"reason": "it is not a version"`)
	}
	p.equal(p.read("app/run.sh"), script)
	p.equal(len(p.server.Requests()), 0)

	p.write("goldpin.yaml", "pins: [{image: ghcr.io/acme/app}, "+rule+"]")
	outcome, possible := p.possiblePins(bump...)
	p.equal([]any{outcome, possible, p.read("app/run.sh")}, []any{"edited", []possiblePin{}, strings.Repeat("docker run ghcr.io/acme/app:1.3.0\n", 2)})
}

func TestAFollowUpListsPossiblePinsFromTheFilesThatItReads(t *testing.T) {
	p := newBumpConfig(t, "pins: [{key: platform-ref}]\ndownstream: [acme/app]")
	p.publish("v1.2.0", "v1.3.0")
	const fetch = "curl https://github.com/acme/platform/releases/download/v1.2.0/cli"
	workflow := "env: {platform-ref: v1.2.0}\njobs:\n  a:\n    steps:\n      - run: " + fetch + "\n      - run: " + strings.Replace(fetch, "1.2.0", "1.1.0", 1) + "\n"
	app := p.server.AddRepo("acme/app", githubtest.Files{pinningWorkflow: workflow, "fetch.sh": fetch})
	const rule = `{files: [".github/workflows/deploy.yml"], match: "https://github.com/acme/platform/releases/download/{version}"}`
	want := []possiblePin{{File: pinningWorkflow, Line: 5, Version: "1.2.0", Rule: rule}}

	outcome, possible := p.possiblePins("bump")
	p.equal([]any{outcome, possible}, []any{"created", want})
	p.contains(app.Pull(1).Body, "| `.github/workflows/deploy.yml:5` | `1.2.0` | `"+rule+"` |\n")
	p.equal(app.Files(followUpBranch)[pinningWorkflow], strings.Replace(workflow, "v1.2.0", "v1.3.0", 1))
	outcome, possible = p.possiblePins("status")
	p.equal([]any{outcome, possible}, []any{"behind", want})
}

func TestPossiblePinsCostAConsumerNoRequest(t *testing.T) {
	requests := func(files githubtest.Files) (count int) {
		p := newBumpConfig(t, "pins: [{uses: acme/platform}, {key: platform-ref}]\ndownstream: [acme/app]")
		p.publish("v1.2.0", "v1.3.0")
		p.server.AddRepo("acme/app", files)
		p.contains(p.goldpin(exitDone, "bump"), "created")
		return len(p.server.Requests())
	}
	const line = "PLATFORM_VERSION=v1.2.0"
	full := githubtest.Files{"Dockerfile": "ARG " + line, "main.tf": line, "Makefile": line, "helmfile.lock": "{}", "kustomization.yaml": "{}"}
	full[pinningWorkflow] = pinning("v1.2.0")[pinningWorkflow] + "      - run: make " + line + "\n"
	p := bumpProject{T: t}
	p.equal(requests(full), requests(pinning("v1.2.0")))
}

func TestATokenThatMayNotEditWorkflowsMovesTheOtherImages(t *testing.T) {
	for _, kind := range []githubtest.Kind{githubtest.Classic, githubtest.FineGrained} {
		p := newBumpConfig(t, imageRule+"downstream: [acme/app, acme/ci]")
		p.publish("v1.3.0")
		app := p.server.AddRepo("acme/app", githubtest.Files{pinningWorkflow: imageWorkflow, "values.yaml": "image: ghcr.io/acme/app:1.2.0\n"})
		ci := p.server.AddRepo("acme/ci", githubtest.Files{pinningWorkflow: imageWorkflow})
		p.env[downstreamTokenVariable] = p.server.NewToken(githubtest.Grant{Kind: kind, Scope: "acme"})
		const left = "  .github/workflows/deploy.yml:1:44: 1.2.0 left alone: the token may not edit workflows\n"

		p.contains(p.goldpin(exitDone, "bump"), "created acme/app#1\n", "up-to-date acme/ci\n"+left)
		p.equal(app.Files(followUpBranch), githubtest.Files{pinningWorkflow: imageWorkflow, "values.yaml": "image: ghcr.io/acme/app:1.3.0\n"})
		p.contains(app.Pull(1).Body, "the token may not edit workflows")
		p.equal(ci.Branches(), []string{"main"})
		p.contains(p.goldpin(exitDone, "bump"), "unchanged acme/app#1\n")

		delete(p.env, downstreamTokenVariable)
		p.contains(p.goldpin(exitDone, "bump"), "updated acme/app#1\n", "created acme/ci#1\n")
		p.contains(app.Files(followUpBranch)[pinningWorkflow], "app:1.3.0")

		// The weaker token closes nothing that is still needed.
		p.env[downstreamTokenVariable] = p.server.NewToken(githubtest.Grant{Kind: kind, Scope: "acme"})
		p.publish("v1.4.0")
		p.contains(p.goldpin(exitDone, "bump"), "updated acme/app#1\n", "kept acme/ci#1\n")
	}
}

func TestAnOverlayMovesWhenItsBaseIsOutsideTheRulesFiles(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: edge}\nspec: {chart: {spec: {"
	files := githubtest.Files{
		"base/kustomization.yaml": "resources: [edge.yaml]\n",
		"base/edge.yaml":          release + "chart: platform, version: 1.2.0}}}\n",
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: version.yaml}]\n",
		"prod/version.yaml":       release + "version: 1.1.0}}}\n",
	}
	p := newBumpConfig(t, `{pins: [{chart: platform, files: ["!base"]}], downstream: [acme/app, {dir: app}]}`)
	p.publish("v1.3.0")
	app := p.server.AddRepo("acme/app", files)
	for name, text := range files {
		p.write("app/"+name, text)
	}
	p.contains(p.goldpin(exitDone, "bump"), "created acme/app#1\n", "edited app\n")
	files["prod/version.yaml"] = release + "version: 1.3.0}}}\n"
	p.equal(app.Files(followUpBranch), files)
	for name, text := range files {
		p.equal(p.read("app/"+name), text)
	}
}

func TestARangeThatItsLockHoldsBackIsBehind(t *testing.T) {
	p := newBumpConfig(t, "pins: [{chart: platform}]\ndownstream: [acme/app]")
	p.publish("v1.2.0", "v1.3.0")
	p.server.AddRepo("acme/app", githubtest.Files{
		"Chart.yaml": "dependencies: [{name: platform, version: ^1.0.0}]\n", "Chart.lock": "dependencies: [{name: platform, version: 1.2.0}]\n",
	})
	p.contains(p.goldpin(exitDone, "status"), "1 release behind", "a lock holds it back")
}
