package kubernetes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
)

func TestInvalid(t *testing.T) {
	web := func(container string) string { return pods("Deployment", "web", "front", container, "") }
	budget := func(apiVersion string) string {
		return object(apiVersion, "PodDisruptionBudget", "web", "spec: {minAvailable: 1}")
	}
	labelled := func(value string) string { return configMap("a, labels: {version: '"+value+"'}", "") }
	const (
		refusesWeb = "error Deployment/web: the server refuses it: spec.template.spec.containers[name=app]"
		twice      = "env: [{name: A}, {name: A}]"
	)
	for _, c := range []struct {
		name, old, new, kubeVersion string
		apiVersions                 []string
		want                        string
	}{
		{name: "a name twice", old: web(""), new: web(twice), want: refusesWeb + ".env[name=A] is repeated"},
		{name: "only the fault that is new", old: web(twice), new: web(twice + ", imagePullPolicy: always"),
			want: refusesWeb + ".imagePullPolicy must be one of Always, IfNotPresent, Never"},
		{name: "a faulty item moves", old: web("ports: [{containerPort: 0}]"), new: web("ports: [{containerPort: 1}, {containerPort: 0}]")},
		{name: "a forgotten dash", old: web("resources: {}"), new: strings.NewReplacer("[", "", "]", "").Replace(web("resources: {}")),
			want: "error Deployment/web: the server refuses it: spec.template.spec.containers must be a list, and is a mapping"},
		{name: "a version that has ended", old: budget("policy/v1"), new: budget("policy/v1beta1"),
			want: "error PodDisruptionBudget/web: the server refuses it: Kubernetes 1.34 does not serve PodDisruptionBudget in policy/v1beta1, which ended with 1.24"},
		{name: "an older server has it", new: budget("policy/v1beta1"), kubeVersion: "1.24.0"},
		{name: "the target says that it is served", new: budget("policy/v1beta1"), apiVersions: []string{"policy/v1beta1"}},
		{name: "an older server lacks the new one", new: budget("policy/v1"), kubeVersion: "v1.20.3",
			want: "error PodDisruptionBudget/web: the server refuses it: Kubernetes 1.20 does not serve PodDisruptionBudget in policy/v1, which came with 1.21"},
		{name: "a misspelt group", new: budget("policies/v1"),
			want: "error PodDisruptionBudget/web: the server refuses it: Kubernetes 1.34 does not serve PodDisruptionBudget in policies/v1"},
		{name: "another tool's file", new: object("skaffold/v4", "Config", "web", "build: {}")},
		{name: "a value that is substituted later", new: labelled("${VERSION}")},
		{name: "too long only with the stand-in", new: labelled(strings.Repeat("a", 57) + "-" + pin.StandIn)},
		{name: "too long with any version", new: labelled(strings.Repeat("a", 58) + "-" + pin.StandIn),
			want: "error ConfigMap/a: the server refuses it: metadata.labels.version must be no more than 63 bytes"},
		{name: "only a label changes, to one that is too long", old: labelled("1"), new: labelled(strings.Repeat("a", 64)),
			want: "error ConfigMap/a: the server refuses it: metadata.labels.version must be no more than 63 bytes"},
		{name: "only a label changes, to a number", old: labelled("1"), new: configMap("a, labels: {version: 2}", ""),
			want: "error ConfigMap/a: the server refuses it: metadata.labels.version must be a string, and is a number"},
		{name: "encrypted", new: object("v1", "Secret", "a", "data: {a: 'ENC[x]'}, sops: {version: 3}")},
		{name: "a Secret's value is not quoted", new: object("v1", "Secret", "a", "data: {a: 'hunter2!'}"), want: "error Secret/a: the server refuses it: data.a must be base64"},
		{name: "a CRD of the old kind", kubeVersion: "1.20.0",
			new: object("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "widgets.example.com", "spec: {group: example.com, version: v1, names: {kind: Widget}}") + widget("w", "")},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := Compare([]impact.Input{{Old: parse(t, c.old), New: parse(t, c.new), KubeVersion: c.kubeVersion, APIVersions: c.apiVersions}}, nil)
			if got := found(plan, impact.Invalid); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// sizedCRD is a CRD that a server takes, with one field.
func sizedCRD(size string) string {
	return strings.NewReplacer("kind: Widget", "kind: Widget, plural: widgets", "storage: true", "storage: true, served: true").Replace(widgetCRD("Namespaced", size))
}

func TestATighterCRDRefusesAResourceThatStays(t *testing.T) {
	plan := scenario{}.edited(sizedCRD("{type: integer, maximum: 9}")+widget("w", "size: 7"), "maximum: 9", "maximum: 5").plan(t)
	const want = "error Widget/w: the server refuses it: size should be less than or equal to 5\n" +
		"breaking CustomResourceDefinition/widgets.example.com: resources that were valid are refused: size should be less than or equal to 5 in v1"
	if got := found(plan, impact.Invalid) + "\n" + found(plan, impact.CRDTightened); got != want || plan.Bump() != impact.Major {
		t.Errorf("got %s:\n%s", plan.Bump(), got)
	}
}

func TestANewRuleWithNoWitnessIsNotChecked(t *testing.T) {
	run(t, scenario{
		name: "no made-up text fails it", old: sizedCRD("{type: string}"), new: sizedCRD(ruled("self != 'x' + 'y' + 'z'")),
		want: "update CustomResourceDefinition widgets.example.com (unchecked)", bump: impact.Patch, warns: "cannot rule one out",
	})
}

func TestRulesShareOneBudgetForAnObject(t *testing.T) {
	var rules []string
	for i := range 200 {
		rules = append(rules, fmt.Sprintf(`{rule: "self.contains(oldSelf + '%d') || true"}`, i))
	}
	crd := sizedCRD("{type: string, x-kubernetes-validations: [" + strings.Join(rules, ", ") + "]}")
	sized := func(length int) string { return crd + widget("w", "size: "+strings.Repeat("a", length)) }
	run(t,
		scenario{name: "within it", old: sized(10), new: sized(11), want: "update Widget w", bump: impact.Patch},
		scenario{name: "past it, though no rule is alone", old: sized(5000), new: sized(5001), want: "update Widget w (unchecked)", bump: impact.Patch, warns: "budget for one object"},
	)
}

func TestGoldensFormGivesNoFault(t *testing.T) {
	stored := func(digest string) string { return object("v1", "Secret", "a", "data: {"+digest+"}") }
	input := impact.Input{Old: parse(t, stored("")), New: parse(t, stored("a: 'sha256:0'")), NewAsRendered: parse(t, stored("a: YQ=="))}
	if got := Compare([]impact.Input{input}, nil).Findings; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestPermissionLost(t *testing.T) {
	role := func(rules string) string {
		return object("rbac.authorization.k8s.io/v1", "Role", "a", "rules: ["+rules+"]")
	}
	rule := func(resources, verbs string) string {
		return "{apiGroups: [apps], resources: [" + resources + "], verbs: [" + verbs + "]},"
	}
	const lost = "warning Role/a: it no longer grants "
	for _, c := range []struct{ name, old, new, want string }{
		{"a verb", rule("deployments", "get, list, watch"), rule("deployments", "get"), lost + "list, watch on deployments.apps"},
		{"all rules", rule("deployments", "get"), "", lost + "get on deployments.apps"},
		{"a wildcard", rule("'*'", "get"), rule("deployments", "get"), lost + "get on *.apps"},
		{"all but one name", rule("deployments", "get"), rule("deployments], resourceNames: [a", "get"), lost + "get on deployments.apps"},
		{"split in two", rule("deployments, daemonsets", "get"), rule("daemonsets", "get") + rule("deployments", "get"), ""},
		{"covered by a wildcard", rule("deployments", "get"), rule("'*'", "'*'"), ""},
	} {
		if got := found(scenario{old: role(c.old), new: role(c.new)}.plan(t), impact.PermissionLost); got != c.want {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestWhatFluxSkips(t *testing.T) {
	marked := func(marker string) string {
		return configMap("a, annotations: {kustomize.toolkit.fluxcd.io/"+marker+"}", "a: one")
	}
	skipped := scenario{want: "update ConfigMap a", bump: impact.Patch, warns: "Flux does not apply this change"}
	for _, marker := range []string{"ssa: IfNotPresent", "ssa: Ignore", "reconcile: disabled"} {
		skipped.name = marker
		run(t, skipped.edited(marked(marker), "one", "two"))
	}
	run(t, scenario{name: "it still creates", new: marked("ssa: IfNotPresent"), want: "create ConfigMap a", bump: impact.Minor})
}
