package upgrade

import (
	stdcmp "cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

func TestMain(m *testing.M) {
	installation.Serve()
	m.Run()
}

// In the template, NEW is true from 1.1.0 on. Each switch turns on one kind of change.
const template = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.COUNT }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {salt: "{{ if .Values.salted }}{{ randAlpha 8 }}{{ end }}"}
    spec: {containers: [{name: web, image: web}]}
{{- if and .Values.kept (not NEW) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
{{- end }}
{{- if .Values.hook }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:NEW"}]}}}}
{{- end }}
{{- with .Values.route }}
---
{apiVersion: acme.test/v1, kind: Route, metadata: {name: web, labels: {helm.sh/chart: web-{{ $.Chart.Version }} }}, spec: {host: "{{ tpl . $ }}"}}
{{- end }}
{{- if .Values.looks }}{{ $_ := lookup "v1" "ConfigMap" "kube-system" "mode" }}{{ end }}
{{- if and .Values.watched (.Capabilities.APIVersions.Has "watch.test/v1") (not NEW) }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: watcher}}
{{- end }}
{{- if and .Values.refused NEW }}{{ fail "no" }}{{ end }}
`

type producer struct {
	*Describer
	unit *schema.Config
}

func newProducer(t *testing.T) producer {
	testtool.Need(t, "git")
	root := t.TempDir()
	for _, step := range [][3]string{{"1.0.0", "false", "replicas"}, {"1.1.0", "true", "count"}, {"1.2.0", "true", "count"}, {"1.3.0", "true", "count"}} {
		options := map[string]string{"1.3.0": "Force=true,Replace=true"}[step[0]]
		for name, text := range map[string]string{
			"goldpin.yaml": "targets: {web: {helm: chart}, agent: {kustomize: agent}}\ngolden: {store: none}\npins: [{chart: web}, {source: git.test/acme/platform}]\n" +
				"impact: {accept: [{code: value-removed, why: nobody sets it}]}\n",
			"chart/Chart.yaml": "{apiVersion: v2, name: web, version: " + step[0] + "}", "chart/values.yaml": step[2] + ": 1\n", "chart/salted.yaml": step[2] + ": 1\nsalted: true\n",
			"chart/templates/all.yaml": strings.NewReplacer("NEW", step[1], "COUNT", step[2]).Replace(template),
			"agent/kustomization.yaml": "configMapGenerator: [{name: agent, literals: [version=" + step[0] + "], options: {disableNameSuffixHash: true, annotations: {argocd.argoproj.io/sync-options: '" + options + "'}}}]",
		} {
			if err := atomicfile.Write(root, name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Release"}, {"tag", "v" + step[0]}} {
			if out, err := exec.Command("git", append([]string{"-C", root, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
		}
	}
	config, err := schema.Load(filepath.Join(root, "goldpin.yaml"))
	checkout, gitErr := git.Open(t.Context(), root)
	if err := errors.Join(err, gitErr); err != nil {
		t.Fatal(err)
	}
	p := producer{NewDescriber(Producer{Config: config, Checkout: checkout}), config}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func (p producer) release(version string) Release {
	return Release{Unit: p.unit, Version: semver.MustParse(version)}
}

// consumer has the files with VERSION at one version, and the edit to another, which may be lower.
func (p producer) consumer(t *testing.T, from, to string, texts map[string]string) Consumer {
	files, edited := pin.Files{}, pin.Files{}
	for name, text := range texts {
		if files[name] = []byte(strings.ReplaceAll(text, "VERSION", from)); strings.Contains(text, "VERSION") {
			edited[name] = []byte(strings.ReplaceAll(text, "VERSION", to))
		}
	}
	rules, err := pin.Compile(p.unit.Pins)
	if err != nil {
		t.Fatal(err)
	}
	pins := rules.Find(files, "v{version}").Pins
	for i := range pins {
		pins[i].New = strings.ReplaceAll(pins[i].Old, from, to)
	}
	return Consumer{Paths: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return files[name], nil }, Edited: edited, Pins: pins}
}

func helmRelease(spec string) map[string]string {
	return map[string]string{"web.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: web, version: VERSION}},\n" + spec + "}}"}
}

func application(helm string) map[string]string {
	return map[string]string{"web.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {source: {chart: web, targetRevision: VERSION, helm: {" + helm + "}}}}"}
}

var remoteBase = map[string]string{"kustomization.yaml": `resources: ["https://git.test/acme/platform//agent?ref=vVERSION"]`}

func TestJudge(t *testing.T) {
	p := newProducer(t)
	unseen := func(why string) Verdict { return Verdict{Unseen, []string{why}, why} }
	const removed, refused = "the chart no longer reads a value", "the chart refuses values that it took"
	ranged := map[string]string{"web.yaml": strings.Replace(helmRelease("")["web.yaml"], "VERSION", "^VERSION", 1)}
	withOverlay := helmRelease("")
	withOverlay["kustomization.yaml"] = "resources: [web.yaml]\npatches:\n- target: {kind: HelmRelease}\n  patch: |\n    - {op: add, path: /spec/values, value: {replicas: 6}}\n"
	for _, test := range []struct {
		name     string
		files    map[string]string
		trust    bool
		from, to string
		isQuick  bool
		want     Verdict
		says     string
	}{
		{name: "nothing", files: helmRelease(""), want: Verdict{"none", nil, "nothing changes"}, says: "as the producer renders what you use: nothing changes"},
		{name: "every upgrade", isQuick: true, files: helmRelease("values: {salted: true}"), want: Verdict{"restart", nil, "1 Deployment restarts"}, says: "- A Deployment restarts at every upgrade"},
		{name: "every sync", files: application("valueFiles: [salted.yaml]"), want: Verdict{"restart", nil, "1 Deployment restarts"}},
		{name: "a hook", files: helmRelease("values: {hook: true}"), want: Verdict{"update", nil, "1 Job is updated"}},
		{
			name: "a handled delete beside what is unread", files: helmRelease("values: {kept: true}, valuesFrom: [{kind: Secret, name: db}]"),
			want: Verdict{"delete", []string{"some of its values cannot be read"}, "1 ConfigMap is removed"}, says: "- A ConfigMap leaves the release, and stays in the cluster.",
		},
		{name: "the way back", files: helmRelease("values: {kept: true}"), from: "1.1.0", to: "1.0.0", want: Verdict{"create", nil, "1 ConfigMap is new"}, says: "From `v1.1.0` to `v1.0.0`"},
		{
			name: "scaled to zero", isQuick: true, files: helmRelease("values: {count: 0}"),
			want: Verdict{"update", []string{"a workload is scaled to zero"}, "a workload is scaled to zero"}, says: "- A Deployment gets fewer replicas.",
		},
		{name: "live state", files: helmRelease("values: {salted: true, replicas: 0, count: 0}"), want: unseen("a change is not checked, or depends on live state")},
		{name: "an unknown kind's version label", files: helmRelease("values: {route: a}"), want: Verdict{"update", nil, "1 custom resource is updated"}},
		{name: "an unknown kind's spec", files: helmRelease(`values: {route: "{{ .Chart.Version }}"}`), want: unseen("a change is not checked, or depends on live state")},
		{name: "lookup", files: helmRelease("values: {looks: true}"), want: unseen("the chart looks up objects in the cluster that are not its own")},
		{name: "a test for an API", files: helmRelease("values: {watched: true}"), want: unseen("the upgrade does more in a cluster that has the custom APIs which the chart tests for")},
		{name: "refused", files: helmRelease("values: {refused: true}"), want: Verdict{Breaking, []string{refused}, refused}},
		{
			name: "a removed value in an overlay", isQuick: true, files: withOverlay, want: Verdict{Breaking, []string{removed}, removed},
			says: "- You set `replicas` in `kustomization.yaml:5`: the chart no longer reads it. To upgrade, set count.\n- A Deployment gets fewer replicas.",
		},
		{name: "a removed value and its successor", files: application("valuesObject: {replicas: 6, count: 6}"), want: Verdict{"none", nil, "nothing changes"}},
		{
			name: "a post-renderer", want: Verdict{"none", nil, "nothing changes"},
			files: helmRelease(`values: {salted: true}, postRenderers: [{kustomize: {patches: [{target: {kind: Deployment}, patch: "- {op: remove, path: /spec/template/metadata/annotations}"}]}}]`),
		},
		{name: "nothing to render", isQuick: true, files: remoteBase, want: unseen("a pin has nothing to render")},
		{name: "trusted", files: remoteBase, trust: true, from: "1.1.0", to: "1.2.0", want: Verdict{"update", nil, "1 ConfigMap is updated"}},
		{name: "trusted, and forced under Argo CD", files: remoteBase, trust: true, from: "1.2.0", to: "1.3.0", want: unseen("Argo CD would delete an object that changes, and create it anew")},
		{
			name: "trusted, with a finding that the config accepts", files: remoteBase, trust: true,
			want: Verdict{Breaking, []string{"not all of the release could be compared", removed, refused}, removed},
		},
		{name: "a range that goes further", files: ranged, want: unseen("not all that decides its version and values could be followed"), says: "its pin also admits a later release"},
		{
			name: "a chart whose values are not read", isQuick: true, trust: true, want: unseen("not all that decides its version and values could be followed"),
			files: map[string]string{"helmfile.yaml": "releases: [{name: web, chart: acme/web, version: VERSION}]"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if !test.isQuick {
				testtool.Slow(t)
			}
			from, to := stdcmp.Or(test.from, "1.0.0"), stdcmp.Or(test.to, "1.1.0")
			consumer := p.consumer(t, from, to, test.files)
			if diff := cmp.Diff(test.want, p.Judge(t.Context(), p.release(to), consumer, test.trust)); diff != "" {
				t.Error(diff)
			}
			if text, _ := p.Notes(t.Context(), p.release(to), consumer); !strings.Contains(text, test.says) {
				t.Errorf("%q is not in:\n%s", test.says, text)
			}
		})
	}
	t.Run("too many requests", func(t *testing.T) {
		files := helmRelease("")
		for i := range maxRequests + 1 {
			files[fmt.Sprint(i, ".yaml")] = ""
		}
		consumer := p.consumer(t, "1.0.0", "1.1.0", files)
		read := consumer.Read
		consumer.AtHand = func(name string) bool { return name == "web.yaml" }
		consumer.Read = func(name string) ([]byte, error) {
			if !consumer.AtHand(name) {
				t.Fatal(name, "was read")
			}
			return read(name)
		}
		if got := p.Judge(t.Context(), p.release("1.1.0"), consumer, true); got.Impact != Unseen {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPatchInJSONCountsAndOtherJSONCostsNoRequest(t *testing.T) {
	const (
		patches = `"patches": [{"target": {"kind": "HelmRelease"}, "patch": "[{\"op\": \"add\", \"path\": \"/spec/values\", \"value\": {\"replicas\": 6}}]"}]`
		flux    = `{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "apps", "namespace": "flux-system"},
			"spec": {"path": "apps", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, ` + patches + `}}`
		argo = `{"apiVersion": "argoproj.io\/v1alpha1", "kind": "Application", "metadata": {"name": "apps"},
			"spec": {"source": {"repoURL": "https://git.test/acme/fleet", "path": "apps", "kustomize": {` + patches + `}}}}`
		root = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: root}, spec: {source: {repoURL: 'https://git.test/acme/fleet', path: cluster%s}}}"
	)
	p := newProducer(t)
	for name, test := range map[string]struct {
		files    map[string]string
		isAtHand bool
		want     Impact
	}{
		"at hand":             {map[string]string{".dashboard/package.json": flux}, true, Breaking},
		"with escapes":        {map[string]string{"apps.json": argo}, true, Breaking},
		"as a resource":       {map[string]string{"cluster/apps.json": flux, "cluster/kustomization.yaml": "resources: [apps.json]"}, false, Breaking},
		"in an app's folder":  {map[string]string{"cluster/apps.json": argo, "root.yaml": fmt.Sprintf(root, "")}, false, Breaking},
		"below its folder":    {map[string]string{"cluster/a/apps.json": argo, "root.yaml": fmt.Sprintf(root, ", directory: {recurse: true}")}, false, Breaking},
		"that only names one": {map[string]string{"editor.json": "// a\n" + `{"kustomize.toolkit.fluxcd.io": "apps/patches"}`}, true, "none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			maps.Copy(test.files, map[string]string{"apps/web.yaml": helmRelease("")["web.yaml"], "apps/kustomization.yaml": "resources: [web.yaml]"})
			for i := range maxRequests + 1 {
				test.files[fmt.Sprintf("locales/%d.json", i)] = "{}"
			}
			consumer := p.consumer(t, "1.0.0", "1.1.0", test.files)
			consumer.AtHand = func(name string) bool { return test.isAtHand && !strings.HasPrefix(name, "locales/") }
			if got := p.Judge(t.Context(), p.release("1.1.0"), consumer, false); got.Impact != test.want {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestConsumersWithTheSameValuesShareOneRender(t *testing.T) {
	p := newProducer(t)
	for i, values := range []string{"{count: 2}", "{count: 3}", "{ count: 2 }  "} {
		files := helmRelease("values: " + values)
		files["README.md"] = fmt.Sprint(i)
		p.Judge(t.Context(), p.release("1.2.0"), p.consumer(t, "1.1.0", "1.2.0", files), false)
	}
	renders := 0
	for range p.installations.results.Range {
		renders++
	}
	if renders != 2 {
		t.Errorf("two sets of values took %d renders", renders)
	}
}

func TestAProducerWithNoTargetsReadsNoConsumer(t *testing.T) {
	p := newProducer(t)
	p.unit.Targets = nil
	consumer := p.consumer(t, "1.1.0", "1.2.0", helmRelease(""))
	consumer.Read = func(name string) ([]byte, error) {
		t.Error(name, "was read")
		return nil, nil
	}
	if got := p.Judge(t.Context(), p.release("1.2.0"), consumer, true); got.Impact != Unseen {
		t.Errorf("got %+v", got)
	}
}

func TestValuesDigest(t *testing.T) {
	p := producer{&Describer{}, &schema.Config{Pins: []schema.Pin{{Chart: "web"}}}}
	digest := func(others map[string]string) string {
		files := helmRelease("values: {a: 1}, upgrade: {crds: CreateReplace}")
		maps.Copy(files, others)
		return p.ValuesDigest(t.Context(), p.consumer(t, "1.0.0", "1.1.0", files))
	}
	// This is what the first release of goldpin gives.
	const released = "f3c6320c26a987d979ca366ab5a66c52939c3896c68bac14d1f4d3814c4ac95b"
	if got := digest(map[string]string{"kustomization.yaml": "{namespace: a, resources: [web.yaml]}"}); got != released {
		t.Errorf("got %s", got)
	}
	overlay := func(patch, other string) string {
		return digest(map[string]string{"kustomization.yaml": "{resources: [web.yaml, other.yaml], patches: [{path: p.yaml}]}", "p.yaml": patch, "other.yaml": other})
	}
	if overlay("a: 1", "") == overlay("a: 2", "") || overlay("a: 1", "") != overlay("a: 1", "b: 1") {
		t.Error("the digest must follow the patch, and no other resource")
	}
}

func TestWithin(t *testing.T) {
	var got []string
	for _, limit := range []string{"", "off", "none", "update", "restart", "create", "unseen", "replace"} {
		for _, impact := range append(slices.Clone(mildestFirst), "") {
			if (Verdict{Impact: impact}).Within(limit) {
				got = append(got, string(impact)+"<="+limit)
			}
			if (Verdict{Impact: impact, Obstacles: []string{"a role grants less"}}).Within(limit) {
				t.Errorf("%s is within %s despite an obstacle", impact, limit)
			}
		}
	}
	const want = "none<=update update<=update none<=restart update<=restart restart<=restart none<=create update<=create restart<=create create<=create"
	if strings.Join(got, " ") != want {
		t.Error(got)
	}
}
