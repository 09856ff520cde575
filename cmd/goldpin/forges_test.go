package main

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

func newAppProject(t *testing.T, consumers ...string) *bumpProject {
	p := newBumpConfig(t, usesPlatform+"downstream: ["+strings.Join(consumers, ", ")+"]")
	p.producer.Private().AddRelease(forge.NewRelease{Tag: "v1.3.0"})
	for _, name := range consumers {
		p.server.AddRepo(name, pinning("v1.2.0")).Private()
	}
	p.env["GITHUB_TOKEN"], p.env[appIDVariable], p.env[appKeyVariable] = "", githubtest.AppID, githubtest.AppKey()
	return p
}

// tokenFor returns the token of the last request below a repository.
func (p *bumpProject) tokenFor(repo string) (token string) {
	for _, request := range p.server.Requests() {
		if strings.HasPrefix(request.Path, "/repos/"+repo+"/") {
			token = request.Token
		}
	}
	return token
}

func TestAnAppServesTheProducerAndEachOwner(t *testing.T) {
	p := newAppProject(t, "acme/app", "octo/site", "stranger/app")
	p.server.InstallApp(githubtest.Installation{Scope: "acme"})
	p.server.InstallApp(githubtest.Installation{Scope: "octo", User: true})
	p.contains(p.goldpin(exitFailure, "bump"), "created acme/app#1\n", "created octo/site#1\n", "denied stranger/app\n")
	p.contains(p.stderr, "the GitHub App 4242 is not installed for stranger")
}

func TestWhichCredentialGoesWhere(t *testing.T) {
	const app, own, downstream = githubtest.App, githubtest.Actions, githubtest.FineGrained
	for name, test := range map[string]struct {
		installedOn        string
		withDownstream     bool
		producer, consumer githubtest.Kind
	}{
		"the App before the workflow's token": {"acme", false, app, app},
		"the token where the App is not":      {"acme/app", false, own, app},
		"the consumers' token before the App": {"acme", true, app, downstream},
	} {
		t.Run(name, func(t *testing.T) {
			p := newAppProject(t, "acme/app")
			p.server.InstallApp(githubtest.Installation{Scope: test.installedOn})
			p.env["GITHUB_TOKEN"] = p.server.NewToken(githubtest.Grant{Kind: own, Scope: "acme/platform"})
			if test.withDownstream {
				p.env[downstreamTokenVariable] = p.server.NewToken(githubtest.Grant{Kind: downstream, Scope: "acme/app", Workflows: true})
			}
			p.contains(p.goldpin(exitDone, "bump"), "created acme/app#1\n")
			p.contains(p.tokenFor("acme/platform"), string(test.producer))
			p.contains(p.tokenFor("acme/app"), string(test.consumer))
		})
	}
}

func TestAMintedTokenIsMaskedAndNeverShown(t *testing.T) {
	p := newAppProject(t, "acme/app", "octo/site")
	p.server.InstallApp(githubtest.Installation{Scope: "acme"})
	p.server.InstallApp(githubtest.Installation{Scope: "octo"})
	// A client blanks only the token of the request itself.
	p.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.Path != "/repos/octo/site" {
			return nil
		}
		return &githubtest.Fault{Status: http.StatusBadRequest, Message: "echo " + p.tokenFor("acme/platform")}
	})
	out := p.goldpin(exitFailure, "bump") + p.stderr
	p.contains(out, "400 echo ***")
	p.equal(strings.Contains(out, string(githubtest.App)), false)

	p.env["GITHUB_ACTIONS"] = "true"
	p.goldpin(exitFailure, "bump")
	p.contains(p.stderr, "::add-mask::"+p.tokenFor("acme/app")+"\n")
	p.equal(strings.Count(p.stderr, string(githubtest.App)), strings.Count(p.stderr, "::add-mask::"))
}

func TestBadCredentialsAreRefusedBeforeAnyRequest(t *testing.T) {
	for want, test := range map[string]struct {
		forge string
		env   map[string]string
	}{
		"needs both":          {"github", map[string]string{appIDVariable: ""}},
		"not to its path":     {"github", map[string]string{appKeyVariable: "keys/app.pem"}},
		"have no Apps":        {"gitea", nil},
		"https://HOST/api/v1": {"gitea", map[string]string{appIDVariable: "", appKeyVariable: "", "GITHUB_TOKEN": githubtest.Token}},
	} {
		t.Run(want, func(t *testing.T) {
			p := newAppProject(t, "acme/app")
			maps.Copy(p.env, test.env)
			p.goldpin(exitBadInput, "bump", "--forge", test.forge)
			p.contains(p.stderr, want)
			p.equal(len(p.server.Requests()), 0)
		})
	}
}

func TestGiteasAddressNeedsTheFlag(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"downstream: [acme/app]")
	p.env["GITHUB_API_URL"] = strings.Replace(p.server.URL, "/v3", "/v1", 1)
	p.goldpin(exitFailure, "bump")
	p.contains(p.stderr, "pass --forge gitea")

	delete(p.env, "GITHUB_API_URL")
	a := newApp(func(name string) string { return p.env[name] }, io.Discard, io.Discard)
	a.common.forge = giteaForge
	_, _, err := a.forges(forge.Repo{}, 0)
	p.equal(exitCode(err), exitBadInput)
}
