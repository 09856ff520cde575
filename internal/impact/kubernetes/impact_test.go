package kubernetes

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// object writes a manifest in flow style. The metadata starts with the name.
func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, metadata, rest)
}

func workload(kind, metadata, podMetadata, container, pod string) string {
	return object("apps/v1", kind, metadata, fmt.Sprintf(
		"spec: {selector: {matchLabels: {app: web}}, template: {metadata: {%s}, spec: {containers: [{name: app, %s}], %s}}}", podMetadata, container, pod))
}

func deployment(metadata, container string) string {
	return workload("Deployment", metadata, "", container, "")
}

func job(metadata, image, spec string) string {
	return object("batch/v1", "Job", metadata, "spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "+image+"}]}}, "+spec+"}")
}

func configMap(metadata, data string) string {
	return object("v1", "ConfigMap", metadata, "data: {"+data+"}")
}

func widgetCRD(scope, size string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", "spec: {group: example.com, scope: "+scope+
		", names: {kind: Widget}, versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: "+size+"}}}}]}")
}

func widget(metadata, rest string) string { return object("example.com/v1", "Widget", metadata, rest) }

func ruled(rule string) string {
	return `{type: string, x-kubernetes-validations: [{rule: "` + rule + `"}]}`
}

// outline gives each change as "action Kind name" and its marks.
func outline(plan impact.Plan) string {
	var lines []string
	for _, change := range plan.Changes {
		line := change.Action.String() + " " + change.ID().String()
		for _, mark := range []struct {
			set  bool
			text string
		}{
			{change.Handled != "", "handled"}, {change.NotChecked, "unchecked"}, {change.CausedByVersion, "version"},
			{change.RenamedTo != "", "to " + change.RenamedTo}, {change.RenamedFrom != "", "from " + change.RenamedFrom},
		} {
			if mark.set {
				line += " (" + mark.text + ")"
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func warnings(plan impact.Plan) string {
	var all []string
	for _, change := range plan.Changes {
		all = append(all, change.Warnings...)
	}
	return strings.Join(all, "\n")
}

// scenario is one comparison. With no warns, it must have no warning at all.
type scenario struct {
	name, old, new, atOtherVersion string
	origin                         manifest.Origin
	rules                          []schema.ImpactRule
	want                           string
	bump                           impact.Bump
	warns, spares                  string
}

// edited is a scenario's two sides: a text, and the text with one part replaced.
func (s scenario) edited(text, from, to string) scenario {
	s.old, s.new = text, strings.ReplaceAll(text, from, to)
	return s
}

func (s scenario) plan(t *testing.T) impact.Plan {
	t.Helper()
	input := impact.Input{Old: parse(t, s.old), New: parse(t, s.new)}
	if s.atOtherVersion != "" {
		input.NewAtOtherVersion = parse(t, s.atOtherVersion)
	}
	for _, objects := range [][]manifest.Object{input.Old, input.New} {
		for i := range objects {
			objects[i].Origin = s.origin
		}
	}
	return Compare([]impact.Input{input}, s.rules)
}

func run(t *testing.T, scenarios ...scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			plan := s.plan(t)
			if got := outline(plan); got != s.want || plan.Bump() != s.bump {
				t.Errorf("got %s: %s\nwant %s: %s", plan.Bump(), got, s.bump, s.want)
			}
			got := warnings(plan)
			if !strings.Contains(got, s.warns) || s.warns == "" && got != "" || s.spares != "" && strings.Contains(got, s.spares) {
				t.Errorf("want a warning with %q and none with %q, got:\n%s", s.warns, s.spares, got)
			}
		})
	}
}

func TestIdentity(t *testing.T) {
	role := func(metadata string) string {
		return object("rbac.authorization.k8s.io/v1", "ClusterRole", metadata, "rules: []")
	}
	pdb := object("policy/v1beta1", "PodDisruptionBudget", "web", "spec: {minAvailable: 1}")
	reader := func(name string) string {
		return configMap(name, "a: "+name) + deployment("web", "envFrom: [{configMapRef: {name: "+name+"}}]")
	}
	run(t,
		scenario{name: "new", new: configMap("a", ""), want: "create ConfigMap a", bump: impact.Minor},
		scenario{name: "gone", old: configMap("a", ""), want: "delete ConfigMap a", bump: impact.Major},
		scenario{name: "API version moves"}.edited(pdb, "v1beta1", "v1"),
		scenario{name: "namespace of a cluster-wide kind", old: role("r, namespace: a"), new: role("r, namespace: b")},
		scenario{name: "namespace of a cluster-wide custom kind"}.edited(widgetCRD("Cluster", "{}")+widget("w, namespace: aa", ""), "aa", "bb"),
		scenario{name: "namespace written out", old: configMap("a", ""), new: configMap("a, namespace: shop", ""),
			want: "none ConfigMap shop/a", warns: "applied to shop"},
		scenario{name: "namespace changes", old: configMap("a, namespace: one", "k: v"), new: configMap("a, namespace: two", "k: v"),
			want: "delete ConfigMap one/a (to two/a); create ConfigMap two/a (from one/a)", bump: impact.Major},
		scenario{name: "rename with an edit", old: configMap("a", "b: c, d: e, f: g, h: i"), new: configMap("z", "b: c, d: e, f: g, h: x") + configMap("new", "q: r"),
			want: "delete ConfigMap a (to z); create ConfigMap new; create ConfigMap z (from a)", bump: impact.Major},
		scenario{name: "no rename", old: configMap("a", "b: c"), new: configMap("z", "d: e"), want: "delete ConfigMap a; create ConfigMap z", bump: impact.Major},
		scenario{name: "kustomize's hash", old: reader("conf-g9df72cd5b"), new: reader("conf-mhtkbcfgdh"),
			want: "restart Deployment web; update ConfigMap conf-mhtkbcfgdh", bump: impact.Patch},
		scenario{name: "hash on an immutable Secret", want: "update Secret s-22bb22", bump: impact.Patch}.
			edited(object("v1", "Secret", "s-11aa11", "immutable: true, stringData: {k: 11aa11}"), "11aa11", "22bb22"),
		scenario{name: "a word is no hash", old: configMap("conf-postgres14", "a: b"), new: configMap("conf-postgres15", "c: d"),
			want: "delete ConfigMap conf-postgres14; create ConfigMap conf-postgres15", bump: impact.Major},
		scenario{name: "not Kubernetes", old: "[1]\n---\n{a: 1}", new: "[1]\n---\n{a: 2}", want: "update document in.yaml (unchecked)", bump: impact.Patch, warns: "not a Kubernetes"},
	)
}

func TestTargets(t *testing.T) {
	crd, conf := parse(t, widgetCRD("Namespaced", ruled("self == oldSelf"))), parse(t, configMap("conf", "a: b"))
	changed, reader := parse(t, configMap("conf", "a: c")), parse(t, deployment("web", "envFrom: [{configMapRef: {name: conf}}]"))
	for name, test := range map[string]struct {
		inputs []impact.Input
		want   string
		stale  bool
	}{
		"an object moves": {inputs: []impact.Input{{Target: "a", Old: conf}, {Target: "b", New: conf}}},
		"a copy goes":     {inputs: []impact.Input{{Target: "a", Old: conf}, {Target: "b", Old: conf, New: conf}}, want: "delete ConfigMap conf"},
		"a CRD governs another target": {want: "replace Widget w", inputs: []impact.Input{
			{Target: "a", Old: crd, New: crd}, {Target: "b", Old: parse(t, widget("w", "size: s")), New: parse(t, widget("w", "size: l"))}}},
		"a reader in another target": {want: "update ConfigMap conf", stale: true, inputs: []impact.Input{
			{Target: "a", Old: conf, New: changed}, {Target: "b", Old: reader, New: reader}}},
		"a reader with its own copy": {want: "update ConfigMap conf", inputs: []impact.Input{
			{Target: "a", Old: conf, New: changed}, {Target: "b", Old: append(reader, conf...), New: append(reader, conf...)}}},
	} {
		plan := Compare(test.inputs, nil)
		if got := outline(plan); got != test.want || strings.Contains(warnings(plan), "stale") != test.stale {
			t.Errorf("%s: got %q with warnings %q", name, got, warnings(plan))
		}
	}
}

func TestHandledReplacements(t *testing.T) {
	marked := func(name, metadata string) scenario {
		return scenario{name: name, want: "replace Job j (handled)", bump: impact.Patch}.edited(job("j, "+metadata, "one", ""), "one", "two")
	}
	unhandled := func(name, metadata string) scenario {
		s := marked(name, metadata)
		s.want, s.bump, s.warns = "replace Job j", impact.Major, "its pods"
		return s
	}
	once := "annotations: {goldpin/run: once}"
	run(t,
		marked("Helm hook", "annotations: {helm.sh/hook: pre-upgrade}"),
		marked("Helm hook deleted after success", `annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: "hook-failed, hook-succeeded"}`),
		unhandled("Helm hook that stays", "annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed}"),
		marked("Argo hook", "annotations: {argocd.argoproj.io/hook: PreSync}"),
		unhandled("Argo's Skip", "annotations: {argocd.argoproj.io/hook: Skip}"),
		marked("Argo force", `annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`),
		unhandled("Argo's Replace alone", "annotations: {argocd.argoproj.io/sync-options: Replace=true}"),
		scenario{name: "Argo force, in place", want: "update ConfigMap c", bump: impact.Patch, warns: "Argo CD would delete it"}.
			edited(object("v1", "ConfigMap", `c, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`, "data: {a: one}"), "one", "two"),
		marked("Flux annotation", "annotations: {kustomize.toolkit.fluxcd.io/force: Enabled}"),
		marked("Flux label", "labels: {kustomize.toolkit.fluxcd.io/force: enabled}"),
		scenario{name: "TTL", want: "replace Job j (handled)", bump: impact.Patch, warns: "Applies fail until"}.edited(job("j", "one", "ttlSecondsAfterFinished: 60"), "one", "two"),
		scenario{name: "TTL only on the new Job", old: job("j", "one", ""), new: job("j", "two", "ttlSecondsAfterFinished: 60"), want: "replace Job j", bump: impact.Major, warns: "its pods"},
		scenario{name: "run once", old: job("j-0123456789, "+once, "one", ""), new: job("j-abcdefabcd, "+once, "two", ""), want: "replace Job j-abcdefabcd (handled)", bump: impact.Patch},
		scenario{name: "hook removed", old: job("j, annotations: {helm.sh/hook: test}", "one", ""), want: "delete Job j (handled)", bump: impact.Patch},
	)
}

func TestCustomKinds(t *testing.T) {
	disks := widget("w", "spec: {disks: [{name: a, tier: ssd}, {name: b, tier: hdd}], tags: [x]}")
	rule := func(kind, path, action string) []schema.ImpactRule {
		return []schema.ImpactRule{{Kind: kind, Path: path, Action: action}}
	}
	run(t,
		scenario{name: "unknown", want: "update Widget w (unchecked)", bump: impact.Patch, warns: "Not checked"}.edited(disks, "ssd", "nvme"),
		scenario{name: "unknown, only empty metadata", old: widget("w", ""), new: widget("w, labels: {}, creationTimestamp: null", "")},
		scenario{name: "rule for every item", rules: rule("Widget", "spec.disks[*].tier", "replace"), want: "replace Widget w", bump: impact.Major}.edited(disks, "ssd", "nvme"),
		scenario{name: "rule by index", rules: rule("Widget.example.com", "spec.disks[0]", "restart"), want: "restart Widget w", bump: impact.Patch}.edited(disks, "ssd", "nvme"),
		scenario{name: "rule for scalars", rules: rule("Widget", "spec.tags[*]", "none")}.edited(disks, "[x]", "[z]"),
		scenario{name: "rule for another item", rules: rule("Widget", "spec.disks[1]", "none"), want: "update Widget w (unchecked)", bump: impact.Patch, warns: "Not checked"}.edited(disks, "ssd", "nvme"),
		scenario{name: "rule for another group", rules: rule("Widget.other.io", "spec", "none"), want: "update Widget w (unchecked)", bump: impact.Patch, warns: "Not checked"}.edited(disks, "ssd", "nvme"),
		scenario{name: "rule before a built-in one", rules: rule("Job", "spec.template", "update"), want: "update Job j", bump: impact.Patch}.edited(job("j", "one", ""), "one", "two"),
		scenario{name: "a built-in kind's name in another group", want: "update Job j (unchecked)", bump: impact.Patch, warns: "Not checked"}.
			edited(object("batch.volcano.sh/v1", "Job", "j", "spec: {template: one}"), "one", "two"),
		scenario{name: "CEL with Kubernetes' functions", want: "replace Widget w", bump: impact.Major}.
			edited(widgetCRD("Namespaced", ruled("url(self).getHost() == url(oldSelf).getHost()"))+widget("w", "size: 'https://a.example.com'"), "a.example", "b.example"),
		scenario{name: "CEL function that is not known", want: "update Widget w (unchecked)", bump: impact.Patch, warns: "cannot evaluate"}.
			edited(widgetCRD("Namespaced", ruled("shoeSize(self) == shoeSize(oldSelf)"))+widget("w", "size: small"), "small", "large"),
		scenario{name: "CEL that would run for ever", want: "update Widget w (unchecked)", bump: impact.Patch, warns: "cannot evaluate"}.
			edited(widgetCRD("Namespaced", ruled("lists.range(999).all(a, lists.range(999).all(b, lists.range(999).all(c, self != oldSelf)))"))+widget("w", "size: small"), "small", "large"),
	)
}

func TestAVersionLabelReplacesWhatArgoCDForces(t *testing.T) {
	text := configMap(`conf, namespace: a, labels: {chart: VERSION}, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`, "")
	plan := Compare([]impact.Input{{
		Old: parse(t, text), New: parse(t, text), NewAtOtherVersion: parse(t, strings.ReplaceAll(text, "VERSION", "OTHER")), App: &impact.App{Deployer: impact.ArgoCD},
	}}, nil)
	if got := outline(plan); got != "replace ConfigMap a/conf (handled) (version)" {
		t.Error(got)
	}
}

func TestVersion(t *testing.T) {
	at := func(s scenario, text string) scenario {
		s.old, s.new, s.atOtherVersion = text, text, strings.ReplaceAll(text, "VERSION", "OTHER")
		return s
	}
	restarting := workload("Deployment", "web", "labels: {chart: VERSION}", "image: one", "")
	replacing := object("apps/v1", "StatefulSet", "db", "spec: {volumeClaimTemplates: [{metadata: {labels: {chart: VERSION}}}]}")
	scenarios := []scenario{
		at(scenario{name: "own metadata"}, deployment("web, labels: {chart: VERSION}", "")+configMap("conf", "v: VERSION")),
		at(scenario{name: "pod template", want: "restart Deployment web (version)", warns: "every release restarts"}, restarting),
		at(scenario{name: "immutable field", want: "replace StatefulSet db (version)", bump: impact.Major, warns: "every release replaces"}, replacing),
		at(scenario{name: "name", want: "replace ConfigMap conf-VERSION (version)", bump: impact.Major, warns: "every release replaces"}, configMap("conf-VERSION", "")),
		at(scenario{name: "a Job's name", want: "replace Job j-VERSION (handled) (version)", warns: "every release replaces"}, job("j-VERSION", "one", "")),
		at(scenario{name: "forced under Argo CD", want: "none ConfigMap conf (version)", warns: "Argo CD would delete it"},
			configMap(`conf, labels: {chart: VERSION}, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}`, "")),
	}
	run(t, scenarios...)
	for _, s := range scenarios {
		if s.plan(t).Due() {
			t.Errorf("%s: the version alone makes a release due", s.name)
		}
	}
	if got, want := scenarios[2].plan(t).Reason(), "a volume claim template of StatefulSet/db changes with the version"; got != want {
		t.Errorf("got the reason %q, want %q", got, want)
	}

	labelled := at(scenario{name: "with an update", want: "restart Deployment web (version)", bump: impact.Patch, warns: "every release restarts"}, restarting)
	labelled.old = strings.Replace(restarting, "name: web", "name: web, labels: {a: b}", 1)
	created := at(scenario{name: "on a new object", want: "create StatefulSet db", bump: impact.Minor, warns: "every release replaces"}, replacing)
	created.old = ""
	reading := configMap("conf", "a: new") + strings.Replace(restarting, "image: one", "envFrom: [{configMapRef: {name: conf}}]", 1)
	notStale := at(scenario{name: "restarts a reader", want: "restart Deployment web (version); update ConfigMap conf", bump: impact.Patch, warns: "every release", spares: "stale"}, reading)
	notStale.old = strings.Replace(reading, "a: new", "a: old", 1)
	run(t, labelled, created, notStale)
	if plan := labelled.plan(t); !plan.Due() || plan.Reason() != "metadata.labels.a of Deployment/web changes" {
		t.Errorf("a change beside the version's: due is %t, because %s", plan.Due(), plan.Reason())
	}
}

func TestSecretsStayHidden(t *testing.T) {
	secret := func(value, rest string) string {
		copied := `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"k":"` + value + `"}}'}`
		return object("v1", "Secret", "s, "+copied, strings.ReplaceAll(rest, "VALUE", value))
	}
	shapes := []string{"", "stringData: {k: VALUE}", "data: {k: VALUE}", "data: VALUE", "stringData: [VALUE]", "stringData: {k: {nested: VALUE}}",
		"stringdata: {k: VALUE}", "immutable: true, stringData: {k: VALUE, other: VALUE}"}
	for _, old := range shapes {
		for _, next := range shapes {
			plan := scenario{old: secret("hunter2hunter", old), new: secret("swordfish999", next)}.plan(t)
			shown, _ := json.Marshal(plan)
			for _, value := range []string{"hunter2", "aHVudGVy", "swordfish", "c3dvcmRm"} {
				if strings.Contains(string(shown), value) || !plan.Due() {
					t.Errorf("from %q to %q: %s", old, next, shown)
				}
			}
		}
	}
}

func TestChecksumsOfSecretsStayHidden(t *testing.T) {
	annotated := workload("Deployment", "web", "annotations: {checksum/config: old, checksum/secret-db: old}", "", "")
	fields := scenario{}.edited(annotated, "old", "new").plan(t).Changes[0].Fields
	if fields[0].New != "new" || fields[1].Old != impact.Mask || fields[1].New != impact.Mask || fields[1].Action != impact.Restart {
		t.Errorf("got %+v", fields)
	}
}

func TestFieldsOfAChange(t *testing.T) {
	old := workload("Deployment", "web", "", "image: a:1, args: [x], env: [{name: A}, {name: B}]", "")
	next := workload("Deployment", "web, labels: {a.b/c: d}", "", "image: a:2, env: [{name: B}, {name: A}, {name: C}]", "serviceAccountName: runner")
	var got []string
	for _, field := range (scenario{old: old, new: next}).plan(t).Changes[0].Fields {
		got = append(got, fmt.Sprint(field.Action, " ", strings.TrimPrefix(field.Path, "spec.template.spec."), " ", field.Old, " ", field.New))
	}
	want := []string{
		"restart containers[name=app].args [x] <nil>",
		"restart containers[name=app].env[name=C] <nil> map[name:C]",
		"restart containers[name=app].env [A B] [B A]",
		"restart containers[name=app].image a:1 a:2",
		"restart serviceAccountName <nil> runner",
		`update metadata.labels["a.b/c"] <nil> d`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// With enough objects for several goroutines, which share the indexes and a CRD's type.
func TestManyObjectsAreJudgedAsEachAlone(t *testing.T) {
	crd := widgetCRD("Namespaced", ruled("self == oldSelf"))
	all, alone := scenario{old: crd, new: crd}, impact.Plan{}
	for i := range 40 {
		name := fmt.Sprint("app", i)
		one := scenario{}.edited(widget(name, "size: before")+configMap(name, "a: before")+deployment(name, "image: before, "+
			"env: [{name: A, valueFrom: {configMapKeyRef: {name: "+name+", key: a}}}], ports: [{name: "+strings.Repeat("before", 2)+", containerPort: 80}]"),
			"before", "afterwards")
		all.old, all.new = all.old+one.old, all.new+one.new
		alone = impact.Join(alone, scenario{old: crd + one.old, new: crd + one.new}.plan(t))
	}
	got, _ := json.Marshal(all.plan(t))
	want, _ := json.Marshal(alone)
	if diff := cmp.Diff(string(want), string(got)); diff != "" || len(alone.Changes) != 120 || len(alone.Findings) != 40 {
		t.Errorf("%d changes and %d findings (-alone +together):\n%s", len(alone.Changes), len(alone.Findings), diff)
	}
}
