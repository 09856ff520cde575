package flux_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

var renderer = fleet.Renderer{Find: flux.Find}

func render(t *testing.T, dir, entry string) source.Output {
	t.Helper()
	output, err := renderer.Render(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry))
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// applied leaves out Flux's own objects.
func applied(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool { return strings.HasSuffix(object.ID().Group, ".fluxcd.io") })
}

func messages(output source.Output) (all string) {
	if output.Incomplete != nil {
		all = output.Incomplete.Error() + "\n"
	}
	return all + output.Warnings.Error()
}

// Each archive has a fleet in cluster/. Its file want.yaml has the objects besides Flux's own, and each line of `says` is in a message.
func TestCases(t *testing.T) {
	for _, name := range glob.Files("testdata", []string{"*.txtar"}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", name))
			output := render(t, dir, "{flux: cluster}")
			want, err := manifest.Parse("want.yaml", []byte(rendertest.Read(t, dir, "want.yaml")))
			if err != nil {
				t.Fatal(err)
			}
			if difference := cmp.Diff(rendertest.YAML(want), rendertest.YAML(applied(output.Objects))); difference != "" {
				t.Error(difference)
			}
			says, _ := os.ReadFile(filepath.Join(dir, "says"))
			for line := range strings.Lines(string(says)) {
				if !strings.Contains(messages(output), strings.TrimSpace(line)) {
					t.Errorf("no message has %s", line)
				}
			}
			if all := messages(output); t.Failed() || strings.Count(all, "fix: ") != strings.Count(string(says), "\n") || strings.Contains(all, "hunter") {
				t.Errorf("the messages are:\n%s", all)
			}
		})
	}
}

const pinned = `
-- ops/goldpin.yaml --
-- cluster/all.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: own, namespace: a}, spec: {url: "URL", ref: REF}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: a}, spec: {path: app, sourceRef: {kind: GitRepository, name: own}}}
-- app/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: a}}
`

func TestWhichSourcesAreThisCheckout(t *testing.T) {
	dir := rendertest.Unpack(t, pinned)
	for _, line := range []string{"init -q", "add -A", "commit -qm first", "tag v1.0.0", "remote add origin git@example.com:Acme/fleet.git"} {
		rendertest.Run(t, dir, "git", strings.Fields(line)...)
	}
	commit := strings.TrimSpace(string(rendertest.Run(t, dir, "git", "rev-parse", "HEAD")))
	rendertest.Write(t, dir, "app/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: a}}")
	const own, mirror = "https://example.com/acme/fleet", "http://mirror/fleet"
	for _, test := range []struct{ url, ref, self, want string }{
		{own, "{branch: main}", "", "new"},
		{"ssh://git@example.com:22/acme/fleet.git", "{name: refs/heads/main}", "", "new"},
		{own, "{tag: v1.0.0}", "", "old"},
		{own, "{semver: 1.x}", "", "old"},
		{own, "{branch: main, commit: '" + commit + "'}", "", "old"},
		{own, "{semver: 2.x}", "", ""},
		{own + "-2", "{}", "", ""},
		{mirror, "{}", mirror, "new"},
		{mirror, "{}", "a/own", "new"},
	} {
		rendertest.Write(t, dir, "cluster/all.yaml", strings.NewReplacer("URL", test.url, "REF", test.ref).Replace(string(txtar.Parse([]byte(pinned)).Files[1].Data)))
		output, got := render(t, filepath.Join(dir, "ops"), "{flux: ../cluster, self: ['"+test.self+"']}"), ""
		for _, object := range applied(output.Objects) {
			if got += object.ID().Name; object.Source.File != "../app/map.yaml" {
				t.Errorf("%v: it is from %s", test, object.Source)
			}
		}
		if got != test.want || (got == "") != strings.Contains(messages(output), "[unfollowed]") {
			t.Errorf("%v: got %q and %s", test, got, messages(output))
		}
	}
}

func TestSourcesHoldWhatIsReadOrMissing(t *testing.T) {
	dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", "releases.txtar"))
	sources := renderer.Sources(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, "{flux: cluster}"))
	for name, want := range map[string]bool{"cluster/new.yaml": true, "chart/templates/new.yaml": true, "values/prod.yaml": true, ".sourceignore": true, "want.yaml": false} {
		if glob.Covers(sources, name) != want {
			t.Errorf("%s in %v: want %v", name, sources, want)
		}
	}
}

func TestALinkOutOfTheRepositoryIsNotRead(t *testing.T) {
	dir := rendertest.Unpack(t, "-- outside.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n-- repo/cluster/README --\n-- repo/.git/HEAD --\n")
	if err := os.Symlink("../../outside.yaml", filepath.Join(dir, "repo/cluster/link.yaml")); err != nil {
		t.Skip(err)
	}
	output := render(t, filepath.Join(dir, "repo"), "{flux: cluster}")
	rendertest.WantProblem(t, output.Incomplete, "cluster/link.yaml", "[outside]")
}

func TestALinkThatFluxLeavesOutIsTold(t *testing.T) {
	const own = "sourceRef: {kind: GitRepository, name: flux-system}"
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: a}}\n"
	dir := rendertest.Unpack(t, "-- .git/HEAD --\n-- ops/goldpin.yaml --\n-- cluster/all.yaml --\n"+
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: flux-system}, spec: {path: current, "+own+"}}\n---\n"+
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: flux-system}, spec: {chart: {spec: {chart: chart, "+own+"}}}}\n"+
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n-- README.md --\n"+
		fmt.Sprintf("-- v1/a.yaml --\n"+object+"-- v1/b.yaml --\n"+object+"-- shared/c.yaml --\n"+object+"-- other/d.yaml --\n"+object, "a", "b", "c", "d"))
	for link, target := range map[string]string{
		"current": "v1", "cluster/c.yaml": "../shared/c.yaml", "chart/templates": "../other", "chart/README.md": "../README.md", "unused": "v1",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	all := messages(render(t, filepath.Join(dir, "ops"), "{flux: ../cluster}"))
	for _, link := range []string{"current", "cluster/c.yaml", "chart/templates"} {
		if !strings.Contains(all, "it is built through the link "+link+", which Flux leaves out") || strings.Count(all, "fix: ") != 3 {
			t.Errorf("want three warnings, one for %s:\n%s", link, all)
		}
	}
}

func TestOnlyALinkThatMayChangeAChartsObjectsIsTold(t *testing.T) {
	for template, want := range map[string][]string{
		"":                                     {"current", "lib/.helmignore", "lib/templates/a.yaml"},
		`# {{ .Files.Get "boards/a.json" }}`:   {"chart/boards/a.json", "current", "lib/.helmignore", "lib/templates/a.yaml"},
		`# {{ .Files.Get "help.md" }}`:         {"chart/boards/a.json", "chart/help.md", "current", "lib/.helmignore", "lib/templates/a.yaml"},
		`# {{ len (.Files.Glob "*.md") }}`:     {"chart/boards/a.json", "chart/help.md", "current", "lib/.helmignore", "lib/templates/a.yaml"},
		`# {{ len (.Files.Glob "boards/*") }}`: {"chart/boards/a.json", "current", "lib/.helmignore", "lib/templates/a.yaml"},
	} {
		dir := rendertest.Unpack(t, "-- .git/HEAD --\n-- empty --\n-- cluster/all.yaml --\n"+
			"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: flux-system}, "+
			"spec: {chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}\n"+
			"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [\n"+
			"  {name: lib, version: 1.0.0, repository: 'file://../lib'}, {name: more, version: 1.0.0, repository: 'file://../current'}]}\n"+
			"-- chart/.helmignore --\nci/\nREADME.md\n-- chart/templates/a.yaml --\n"+template+"\n-- chart/ci/keep --\n-- chart/boards/keep --\n"+
			"-- lib/Chart.yaml --\n{apiVersion: v2, name: lib, version: 1.0.0}\n-- lib/templates/b.yaml --\n-- lib/ci/keep --\n"+
			"-- v1/Chart.yaml --\n{apiVersion: v2, name: more, version: 1.0.0}\n")
		for link, target := range map[string]string{
			"current": "v1", "lib/templates/a.yaml": "../../empty", "chart/boards/a.json": "../../empty",
			"chart/ci/values.yaml": "../../empty", "chart/templates/README.md": "../../empty", "chart/LICENSE": "../empty",
			"chart/help.md": "../empty", "v1/ci": "../chart/ci", "lib/.helmignore": "../empty", "lib/ci/values.yaml": "../../empty",
		} {
			if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
				t.Skip(err)
			}
		}
		var got []string
		all := messages(render(t, dir, "{flux: cluster}"))
		for _, match := range regexp.MustCompile(`through the link (\S+),`).FindAllStringSubmatch(all, -1) {
			got = append(got, match[1])
		}
		if !slices.Equal(got, want) {
			t.Errorf("with the template %q, want warnings for %v:\n%s", template, want, all)
		}
	}
}

func TestLongReleaseNamesAreShortenedAsFluxDoes(t *testing.T) {
	// The example in helm-controller's specification.
	release := flux.ReleaseOf(manifest.Object{Tree: map[string]any{
		"metadata": map[string]any{"name": "with-a-nice-object-name", "namespace": "a"},
		"spec":     map[string]any{"targetNamespace": "a-very-lengthy-target-namespace"},
	}})
	if want := "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3"; release.Name != want || release.StorageNamespace != "a" {
		t.Errorf("got %+v, want %s", release, want)
	}
}

func TestGoldpinsOwnFilesAreNotReadAndFluxShouldIgnoreThem(t *testing.T) {
	dir := rendertest.Unpack(t, "-- goldpin.yaml --\ntargets: {}\n-- golden/app/old.yaml --\nno object\n-- map.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n")
	for ignored, want := range map[string]int{"": 2, "/golden/": 1, "golden\ngoldpin.yaml": 0} {
		rendertest.Write(t, dir, ".sourceignore", ignored)
		tree := rendertest.Golden(dir)
		tree.Generated = []string{"golden", "CHANGELOG.md", "goldpin.yaml"}
		output, err := renderer.Render(t.Context(), tree, rendertest.Target(t, dir, "{flux: .}"))
		if err != nil || len(output.Objects) != 1 || strings.Count(messages(output), "[applied-goldens]") != want {
			t.Errorf("with %q: %v, %d objects and %s", ignored, err, len(output.Objects), messages(output))
		}
	}
}

func TestNothingThatComesOfASecretIsInAGolden(t *testing.T) {
	dir := rendertest.Unpack(t, `
-- cluster/all.yaml --
{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: a}, stringData: {values.yaml: "{word: hunter2, pin: 424242, mode: strict, on: true}"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app, namespace: a}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  valuesFrom: [{kind: Secret, name: keys}]
  values: {plain: shown}
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/map.yaml --
{{- if ne .Values.mode "strict" }}{{ fail "mode" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: made}
data:
  plain: {{ .Values.plain }}
  mode: is-{{ .Values.mode }}
  url: {{ printf "me:%s" .Values.word | b64enc }}
  sum: {{ sha256sum .Values.word }}
  pin: "{{ .Values.pin }}"
`)
	data := manifest.Map(rendertest.Find(t, render(t, dir, "{flux: cluster}").Objects, "made").Tree, "data")
	want := map[string]any{"plain": "shown", "mode": "*", "url": "*", "sum": "*", "pin": "*"}
	if difference := cmp.Diff(want, fleet.Masked(data, "*")); difference != "" {
		t.Error(difference)
	}
}
