package argocd_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

var renderer = fleet.Renderer{Find: argocd.Find}

func entry(globs string) string {
	return "{argocd: " + globs + ", self: ['https://example.com/Fleet']}"
}

// render returns the objects besides Argo CD's own, and all messages.
func render(t *testing.T, dir, globs string) (_ source.Output, messages string) {
	t.Helper()
	output, err := renderer.Render(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry(globs)))
	if err != nil {
		t.Fatal(err)
	}
	if output.Objects = slices.DeleteFunc(output.Objects, argocd.DefinesApp); output.Incomplete != nil {
		messages = output.Incomplete.Error() + "\n"
	}
	return output, messages + output.Warnings.Error()
}

func names(objects []manifest.Object) (all string) {
	for _, object := range objects {
		all += object.ID().Name
	}
	return all
}

// Each archive has its Applications in apps/. Its file want.yaml has the other objects, and each line of `says` is in a message.
func TestCases(t *testing.T) {
	for _, name := range glob.Files("testdata", []string{"*.txtar"}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", name))
			output, messages := render(t, dir, "[apps]")
			want, err := manifest.Parse("want.yaml", []byte(rendertest.Read(t, dir, "want.yaml")))
			if err != nil {
				t.Fatal(err)
			}
			if difference := cmp.Diff(rendertest.YAML(want), rendertest.YAML(output.Objects)); difference != "" {
				t.Error(difference)
			}
			says, _ := os.ReadFile(filepath.Join(dir, "says"))
			for line := range strings.Lines(string(says)) {
				if !strings.Contains(messages, strings.TrimSpace(line)) {
					t.Errorf("no message has %s", line)
				}
			}
			if t.Failed() || strings.Count(messages, "fix: ") != strings.Count(string(says), "\n") || strings.Contains(messages, "hunter") {
				t.Errorf("the messages are:\n%s", messages)
			}
		})
	}
}

func application(name, source string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "},\n spec: {destination: {namespace: argocd}, source: {repoURL: 'https://example.com/fleet.git', " + source + "}}}\n"
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

func TestABranchIsTheWorkingTreeAndAllElseIsHistory(t *testing.T) {
	dir := rendertest.Unpack(t, "-- web/map.yaml --\n"+configMap("old"))
	for _, line := range []string{"init -q", "add -A", "commit -qm first", "tag v1.0.0", "tag stable"} {
		rendertest.Run(t, dir, "git", strings.Fields(line)...)
	}
	commit := strings.TrimSpace(string(rendertest.Run(t, dir, "git", "rev-parse", "HEAD")))
	rendertest.Write(t, dir, "web/map.yaml", configMap("new"))
	for revision, want := range map[string]string{"": "new", "HEAD": "new", "release/next": "new", "v1.0.0": "old", "stable": "old", "1.*": "old", commit: "old", ">=2": ""} {
		rendertest.Write(t, dir, "app.yaml", application("web", "path: web, targetRevision: '"+revision+"'"))
		if output, messages := render(t, dir, "[app.yaml]"); names(output.Objects) != want || (want == "") != strings.Contains(messages, "[unfollowed]") {
			t.Errorf("%q: got %q and %s", revision, names(output.Objects), messages)
		}
	}
}

func TestABranchMayHaveTheNameOfAVersion(t *testing.T) {
	dir := rendertest.Unpack(t, "-- web/map.yaml --\n"+configMap("old"))
	for _, line := range []string{"init -q", "add -A", "commit -qm first", "tag v1", "branch v2", "branch 3.x"} {
		rendertest.Run(t, dir, "git", strings.Fields(line)...)
	}
	rendertest.Write(t, dir, "web/map.yaml", configMap("new"))
	for revision, want := range map[string]string{"v1": "old", "v2": "new", "3.x": "new", "v4": ""} {
		rendertest.Write(t, dir, "app.yaml", application("web", "path: web, targetRevision: "+revision))
		if output, messages := render(t, dir, "[app.yaml]"); names(output.Objects) != want || (want == "") != strings.Contains(messages, "[unfollowed]") {
			t.Errorf("%q: got %q and %s", revision, names(output.Objects), messages)
		}
	}
}

func TestWhatATargetMayName(t *testing.T) {
	dir := rendertest.Unpack(t, "-- web/map.yaml --\n"+configMap("web")+"-- db/map.yaml --\n"+configMap("db")+
		"-- plain/a/web.yml --\n\ufeff"+strings.ReplaceAll(application("web", "path: web"), "\n", "\r\n")+"-- plain/b/db.yaml --\n"+application("db", "path: db")+
		"-- built/kustomization.yaml --\nresources: [../plain/a/web.yml]\n"+
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: apps, version: 1.0.0}\n-- chart/templates/a.yaml --\n"+application("{{ .Release.Name }}", "path: db")+
		"-- self/root.yaml --\n"+application("root", "path: self")+"-- self/web.yaml --\n"+application("web", "path: web"))
	for globs, want := range map[string]string{
		"[plain]": "webdb", "['plain/**/*.{yaml,yml}', plain/b]": "webdb", "[plain, '!plain/a']": "db", "['plain/*']": "webdb",
		"[built]": "web", "[chart]": "db", "[self]": "web", "[self/root.yaml]": "web",
	} {
		if output, messages := render(t, dir, globs); names(output.Objects) != want || messages != "" {
			t.Errorf("%s: got %q and %s", globs, names(output.Objects), messages)
		}
	}
	output, _ := render(t, dir, "[gone]")
	rendertest.WantProblem(t, output.Incomplete, "there is no file or folder gone", "[missing-file]")
}

func TestApplicationsThatMakeFurtherOnesWithoutEndAreRefused(t *testing.T) {
	dir := rendertest.Unpack(t, "-- app.yaml --\n"+application("a", "path: chart")+"-- chart/Chart.yaml --\n{apiVersion: v2, name: apps, version: 1.0.0}\n"+
		"-- chart/templates/a.yaml --\n"+application("{{ .Release.Name }}a", "path: chart"))
	output, _ := render(t, dir, "[app.yaml]")
	rendertest.WantProblem(t, output.Incomplete, "without end", "[cycle]")
}

func TestSourcesHoldWhatIsReadOrMissing(t *testing.T) {
	dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", "sources.txtar"))
	sources := renderer.Sources(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry("[apps]")))
	for name, want := range map[string]bool{"apps/new.yaml": true, "chart/templates/new.yaml": true, "values/new.yaml": true, "base/.argocd-source.yaml": true, "want.yaml": false} {
		if glob.Covers(sources, name) != want {
			t.Errorf("%s in %v: want %v", name, sources, want)
		}
	}
}
