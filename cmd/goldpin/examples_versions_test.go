package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func TestReleasePleaseReleasesAndGoldpinFollowsUp(t *testing.T) {
	testtool.Need(t, "sh", "cksum")
	s := newSetUp(t, "release-please")
	s.producer.AddRelease(forge.NewRelease{Tag: "v0.17.0", Commit: s.producer.Head("main")})
	consumer := s.server.AddRepo("acme/mail-provisioner", storyConsumer("0.17.0", "main"))
	s.holds(s.onPull(s.propose("stale", "fix: move", s.replaced("main", "render.sh", "$version $namespace", "$version")), exitFinding).log, "data.digest")
	s.producer.ClosePull(1)
	s.edit("main", "fix: move to post", "render.sh", "namespace=mail", "namespace=post")
	s.rests()

	const branch = "release-please--branches--main--components--platform"
	number := s.propose(branch, "chore(main): release 0.17.1",
		s.replaced("main", "package.json", "0.17.0", "0.17.1"), s.replaced("main", ".release-please-manifest.json", "0.17.0", "0.17.1"),
		githubtest.Files{"CHANGELOG.md": "# Changelog\n\n## 0.17.1\n\n### Bug Fixes\n\n* move to post\n"})
	s.holds(s.onPull(number, exitDone).log, "the goldens of 1 target hold")
	if s.runIn(s.checkout("main"), exitDone, "render") == s.runIn(s.checkout(branch), exitDone, "render") {
		t.Error("the real output does not depend on the version, so the goldens prove nothing")
	}

	merged := s.merge()
	s.rests() // until the release is published
	s.producer.AddRelease(forge.NewRelease{Tag: "v0.17.1", Commit: merged})
	s.env["GITHUB_TOKEN"] = s.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform", ReadOnly: true})
	s.onPush(exitDone, "INPUT_DOWNSTREAM_TOKEN="+githubtest.Token)
	s.holds(consumer.Files(followUpBranch)[storyWorkflow], "schema-version: 0.17.1")
	wantSame(t, s.producer.Tags(), []string{"v0.17.0", "v0.17.1"})
	wantSame(t, s.openTitles(), map[string]string{})
}

func TestAReleaseMovesAVersionInManyFiles(t *testing.T) {
	s := newSetUp(t, "many-files", "6.1.0")
	s.producer.Commit("main", "feat: greet in Dutch", githubtest.Files{"version/doc.go": "package version\n"})
	s.onPush(exitDone)
	got, want := s.producer.Files(releaseBranch), s.producer.Files("main")
	for name, text := range want {
		if !strings.Contains(name, "cache") { // whose image only happens to have the same version
			want[name] = strings.ReplaceAll(text, "6.1.0", "6.2.0")
		}
	}
	want["CHANGELOG.md"] = got["CHANGELOG.md"]
	wantSame(t, got, want)
	wantSame(t, changedFiles(s.producer, "main", releaseBranch), []string{
		"CHANGELOG.md", "charts/greeter/Chart.yaml", "charts/greeter/values.yaml", "deploy/greeter.yaml", "module/values.cue", "version/version.go",
	})
	s.holds(s.onPull(s.openPull().Number, exitDone).log, "the goldens of 2 targets hold")
	s.merge()
	wantSame(t, s.onPush(exitDone).outputs["tag"], "6.2.0")
	s.rests()
}
