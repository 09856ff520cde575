package pin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

func TestWants(t *testing.T) {
	paths := strings.Fields(`.github/workflows/ci.yml .github/workflows/old/ci.yml a/action.yaml README.md app/Chart.yaml app/Chart.lock
		app/pod.json package.json values.schema.json .vscode/settings.json node_modules/a/b.yaml flux/sources/acme.yaml helmfile.yaml.gotmpl`)
	for rule, want := range map[string]string{
		`{key: v}`:                                 ".github/workflows/ci.yml a/action.yaml",
		`{uses: a/b, files: ["a/**"]}`:             "a/action.yaml",
		`{chart: c}`:                               ".github/workflows/old/ci.yml app/Chart.yaml app/Chart.lock app/pod.json flux/sources/acme.yaml helmfile.yaml.gotmpl",
		`{chart: c, files: [app/Chart.yaml]}`:      "app/Chart.yaml app/Chart.lock",
		`{chart: c, files: [x], repository: h/r}`:  "flux/sources/acme.yaml",
		`{image: i, files: ["app/*", "*.md"]}`:     "app/Chart.yaml app/pod.json",
		`{files: [app/Chart.yaml], path: version}`: "app/Chart.yaml",
		`{files: ["*.md"], match: "v{version}"}`:   "README.md",
	} {
		rules := compile(t, rule)
		got := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !rules.Wants(name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s wants %v, not %s", rule, got, want)
		}
	}
}

func TestWantsOtherKindsOfFileOnlyForTheRulesThatKnowThem(t *testing.T) {
	paths := strings.Fields(`.github/workflows/ci.yml Dockerfile a/web.Dockerfile a/dockerfile.go main.tf a.tofu .terraform/a.tf
		vendor/Dockerfile helmfile.lock requirements.lock yarn.lock`)
	for rule, want := range map[string]string{
		`{key: v}, {uses: a/b}`:            ".github/workflows/ci.yml",
		`{chart: c}`:                       "main.tf a.tofu helmfile.lock requirements.lock",
		`{source: h/a}`:                    "Dockerfile a/web.Dockerfile main.tf a.tofu",
		`{image: i}`:                       ".github/workflows/ci.yml Dockerfile a/web.Dockerfile",
		`{image: i, files: ["!a"]}`:        ".github/workflows/ci.yml Dockerfile",
		`{image: i, files: ["vendor/**"]}`: "vendor/Dockerfile",
	} {
		rules := compile(t, rule)
		got := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !rules.Wants(name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s wants %v, not %s", rule, got, want)
		}
	}
}

func TestFindGivesPositionsAndVersions(t *testing.T) {
	files := Files{"a.yaml": []byte("\ufeff# \u2028\r\né: [ ^1.4, 'v2.0.0-rc.1', main]\r\n")}
	result := compile(t, `{files: [a.yaml], path: "é[*]"}, {files: [a.yaml], path: absent}`).Find(files, "")
	want := []Pin{
		{Position: diag.Position{File: "a.yaml", Line: 3, Col: 6}, Old: "^1.4", Version: semver.MustParse("1.4.0"), Floats: true},
		{Position: diag.Position{File: "a.yaml", Line: 3, Col: 13}, Old: "v2.0.0-rc.1", Version: semver.MustParse("2.0.0-rc.1")},
		{Position: diag.Position{File: "a.yaml", Line: 3, Col: 27}, Old: "main", Reason: NotAVersion},
	}
	if diff := cmp.Diff(want, result.Pins); diff != "" || len(result.Edited) > 0 || !slices.Equal(result.Matches, []int{2, 0}) {
		t.Errorf("matches %v, edited %v, pins:\n%s", result.Matches, result.Edited, diff)
	}
}

func TestShortRefsMoveOnlyToTagsThatExist(t *testing.T) {
	rules := compile(t, "{uses: a/b}")
	files := Files{"action.yml": []byte("runs: {steps: [uses: a/b@v1, uses: a/b@v1.4, uses: a/b@v1.4.2]}")}
	goal := goalOf("2.1.0")
	if blind := rules.Bump(files, goal); len(blind.Warnings) != 2 || blind.Pins[1].New != "v2.1" {
		t.Errorf("unchecked refs must move and warn: %+v", blind)
	}
	goal.HasTag = func(tag string) bool {
		if !slices.Contains(goal.ShortTags(), tag) {
			t.Errorf("asked about %s, which is not in %v", tag, goal.ShortTags())
		}
		return tag == "v2"
	}
	result := rules.Bump(files, goal)
	if got := string(result.Edited["action.yml"]); got != "runs: {steps: [uses: a/b@v2, uses: a/b@v1.4, uses: a/b@v2.1.0]}" ||
		result.Pins[1].Reason != NoShortRef || len(result.Warnings) > 0 {
		t.Errorf("got %s with %+v", got, result)
	}
}

func TestFilesThatCannotBeParsed(t *testing.T) {
	bomb := "platform: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for _, c := range []struct{ name, content, code string }{
		{"app.yaml", "chart: platform\n\tversion: [", "syntax"},
		{"set.yaml", "chart: platform\nname: {{cluster}}-app\n", "syntax"},
		{"helmfile.yaml.gotmpl", "{{ range .Values.apps }}\n- chart: acme/platform\n{{ end }}", "syntax"},
		{"latin.yaml", "chart: platform # caf\xe9", "encoding"},
		{"wide.yaml", "\xff\xfep\x00\x00\xd8", "encoding"},
		{"bomb.yaml", bomb, "limit"},
		{"cycle.yaml", "platform: &a {<<: *a}", "limit"},
		{"deep.json", strings.Repeat("[", 300) + `"platform"` + strings.Repeat("]", 300), "limit"},
		{"open.tf", `resource "helm_release" "a" { chart = "platform"`, "syntax"},
		{"cr.tf", "# a\rlocals {\r  chart = \"platform\"\r}", "encoding"},
		{"deep.tf", "platform = " + strings.Repeat("(", 100_000), "limit"},
		{"negated.tf", "platform = " + strings.Repeat("!", 100_000), "limit"},
		{"large.tf", "platform = 1" + strings.Repeat(" ", maxHCLBytes), "limit"},
		{"unrelated.tf", `chart = "metrics`, ""},
		{"unrelated.yaml", "chart: metrics\n\tversion: [", ""},
		{"similar.yaml", "chart: platform-crds\n\tversion: [", ""},
		{"chart/templates/app.yaml", "{{ if x }}\nchart: platform\n{{ end }}", ""},
		{"chart/files/app.yaml", "{{- if .Values.on }}\nchart: platform\n{{- end }}", ""},
	} {
		files := Files{c.name: []byte(c.content), "Chart.yaml": []byte("dependencies: [{name: platform, version: 1.0.0}]")}
		result := compile(t, "{chart: platform}").Bump(files, goalOf("2.0.0"))
		code := ""
		for _, problem := range result.Problems {
			if code += problem.Code; problem.File != c.name || problem.Remedy == "" {
				t.Errorf("%s: %v", c.name, problem)
			}
		}
		if code != c.code || len(result.Edited) != 1 {
			t.Errorf("%s: problems %v and %d edited files; want %q and 1", c.name, result.Problems, len(result.Edited), c.code)
		}
	}
}

func TestTheProofRefusesAnEditThatChangesMore(t *testing.T) {
	file, _ := newText("a.yaml", []byte("a: 1.0.0\nb: 1.0.0\n"))
	roots, _ := file.parse()
	a := valueOf(roots[0]).get("a")
	for name, edit := range map[string]splice{
		"another scalar": spliceIn(a, 0, 5, span{12, 17}, "2.0.0"),
		"a new key":      {span{3, 8}, "2.0.0\nc: 1", a.node, "2.0.0"},
		"broken syntax":  spliceIn(a, 0, 5, span{3, 8}, "["),
	} {
		if edited, err := file.spliceProven([]*yaml.Node{roots[0]}, []splice{edit}); err == nil {
			t.Errorf("%s: accepted %q", name, edited)
		}
	}
}

func TestReleases(t *testing.T) {
	const releases = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: edge, namespace: flux-system, labels: &shared {team: web}}
spec:
  targetNamespace: apps
  chart: {spec: {chart: platform, version: 1.0.0}}
  valuesFrom: [{kind: Secret, name: db}]
  values: {labels: {<<: *shared, tier: "1.10"}, debug: on}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: web}
  sources:
    - chart: platform
      targetRevision: 1.0.0
      helm:
        values: "replicas: 2\n"
        valueFiles: [$values/prod.yaml]
        parameters: [{name: image.tag, value: 1.10, forceString: true}]
    - {chart: platform, targetRevision: 1.0.0, helm: {releaseName: own, values: "a: 1", valuesObject: {b: 2}}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
spec:
  template:
    metadata: {name: "{{cluster}}"}
    spec:
      source: {chart: platform, targetRevision: 1.0.0, helm: {parameters: [{name: host, value: "{{url}}"}]}}
`
	want := []*Release{
		{Kind: "HelmRelease", Chart: "platform", Name: "apps-edge", Namespace: "apps", Unreadable: []string{"valuesFrom Secret/db"},
			Values: []byte("labels:\n    team: web\n    tier: \"1.10\"\ndebug: on\n")},
		{Kind: "Application", Chart: "platform", Name: "shop", Namespace: "web", Values: []byte("replicas: 2\n"),
			Parameters: []Parameter{{"image.tag", "1.10", true}}, Unreadable: []string{"valueFiles $values/prod.yaml"}},
		{Kind: "Application", Chart: "platform", Name: "own", Namespace: "web", Values: []byte("b: 2\n")},
		{Kind: "ApplicationSet", Chart: "platform", Unreadable: []string{"values that the generators fill in"}},
	}
	for _, release := range want {
		release.File = "a.yaml"
	}
	var got []*Release
	for _, pin := range compile(t, "{chart: platform}").Find(Files{"a.yaml": []byte(releases)}, "").Pins {
		got = append(got, pin.Releases...)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSet(t *testing.T) {
	rules := compile(t, `{files: [a.yaml], path: "[*]"}`)
	files := Files{"a.yaml": []byte(`[2.0.0, 'v2.0.0+b1', v2, 2.1, ^2.0.0, dev]`)}
	for version, want := range map[string]string{
		"1.3.0-rc.1": `[1.3.0-rc.1, 'v1.3.0-rc.1', v1, 1.3, ^1.3.0-rc.1, dev]`,
		"2.10.0":     `[2.10.0, 'v2.10.0', v2, "2.10", ^2.10.0, dev]`,
		StandIn:      `[999.999.999, 'v999.999.999', v999, "999.999", ^999.999.999, dev]`,
	} {
		result := rules.Set(files, semver.MustParse(version), "")
		if got := string(result.Edited["a.yaml"]); got != want || result.Matches[0] != 5 {
			t.Errorf("%s: got %s with %v matches, want %s", version, got, result.Matches, want)
		}
	}
}

func TestSetRefusesWhatItCouldNotFindAgain(t *testing.T) {
	for rule, version := range map[string]string{
		`{image: app}`: "1.0.0-alpine",
		`{files: [a.yaml], match: "app:{version}"}`: "1.0.0-rc-",
	} {
		result := compile(t, rule).Set(Files{"a.yaml": []byte("image: app:0.9.0\n")}, semver.MustParse(version), "")
		if len(result.Edited) > 0 || len(result.Problems) != 1 || result.Pins[0].Moved() {
			t.Errorf("%s: %+v", rule, result)
		}
	}
}

// The time for each pin must not grow with the file, even when all are on one line.
func BenchmarkSet(b *testing.B) {
	rules, version := compile(b, "{image: acme/app}"), semver.MustParse(StandIn)
	for _, pins := range []int{10, 1_000, 100_000} {
		files := Files{"a.yaml": []byte("[" + strings.Repeat(`{é: é, image: "acme/app:1.0.0"}, `, pins) + "]")}
		b.Run(fmt.Sprint(pins), func(b *testing.B) {
			for b.Loop() {
				if result := rules.Set(files, version, ""); result.Matches[0] != pins {
					b.Fatal(result.Matches, result.Problems)
				}
			}
		})
	}
}
