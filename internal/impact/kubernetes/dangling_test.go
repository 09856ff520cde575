package kubernetes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
)

// found gives each finding as "level subject: why", one to a line.
func found(plan impact.Plan, code impact.Code) string {
	var lines []string
	for _, finding := range plan.Findings {
		if finding.Code == code {
			lines = append(lines, fmt.Sprintf("%s %s: %s", finding.Level, finding.Subject, finding.Why))
		}
	}
	return strings.Join(lines, "\n")
}

// pods writes a valid workload whose pods have the labels app and tier.
func pods(kind, name, tier, container, pod string) string {
	template := fmt.Sprintf("template: {metadata: {labels: {app: %s, tier: %s}}, spec: {containers: [{name: app, image: a, %s}], %s}}", name, tier, container, pod)
	if kind == "Job" {
		return object("batch/v1", kind, name, "spec: {"+template+"}")
	}
	return object("apps/v1", kind, name, "spec: {selector: {matchLabels: {app: "+name+"}}, "+template+"}")
}

func TestDangling(t *testing.T) {
	web := func(container, pod string) string { return pods("Deployment", "web", "front", container, pod) }
	service := func(selector, port string) string {
		return object("v1", "Service", "web", "spec: {selector: {"+selector+"}, ports: [{port: 80, "+port+"}]}")
	}
	policy := func(rule string) string {
		return object("networking.k8s.io/v1", "NetworkPolicy", "web", "spec: {podSelector: {matchLabels: {app: web}}, ingress: [{"+rule+"}]}")
	}
	ingress := func(port string) string {
		return object("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: web, port: {"+port+"}}}}")
	}
	reads := func(key string) string {
		return web("env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: "+key+"}}}]", "")
	}
	var (
		plain, moved = web("", ""), pods("Deployment", "web", "back", "", "")
		http, admin  = web("ports: [{name: http, containerPort: 1}]", ""), web("ports: [{name: admin, containerPort: 1}]", "")
		migrate      = pods("Job", "migrate", "front", "", "")
		front, named = service("tier: front", ""), service("tier: front", "targetPort: http")
		login        = object("v1", "Secret", "login", "stringData: {a: b}")
		spread       = "topologySpreadConstraints: [{labelSelector: {matchLabels: {tier: front}}}]"
		fromFront    = policy("from: [{podSelector: {matchLabels: {tier: front}}}]")
		toHTTP       = policy("ports: [{port: http}]")
		account      = web("", "serviceAccountName: web")
		claim        = object("v1", "PersistentVolumeClaim", "data", "spec: {storageClassName: fast}")
		monitor      = object("monitoring.coreos.com/v1", "ServiceMonitor", "web", "spec: {selector: {matchLabels: {a: b}}, endpoints: [{port: metrics}]}")
		monitored    = object("v1", "Service", "web, labels: {a: b}", "spec: {ports: [{name: metrics, port: 1}]}")
	)
	const matchedWeb = " matched Deployment/web, and now matches "
	for _, c := range []struct{ name, old, new, want string }{
		{"a label leaves the pods", plain + front, moved + front, "error Service/web: the selector" + matchedWeb + "nothing in the input"},
		{"only a Job keeps the label", plain + migrate + front, moved + migrate + front, "error Service/web: the selector" + matchedWeb + "only Job/migrate"},
		{"the Service was always a Job's", migrate + front, migrate + service("tier: front", "name: a"), ""},
		{"the pods leave the input", plain + front, front, "warning Service/web: the selector" + matchedWeb + "nothing in the input"},
		{"a Deployment becomes a StatefulSet", plain + front, pods("StatefulSet", "web", "front", "", "") + front, ""},
		{"the selector asks for a label that a controller adds", plain + front, plain + service("tier: front, statefulset.kubernetes.io/pod-name: web-0", ""), ""},
		{"a port is renamed", http + named, admin + named, "error Service/web: targetPort of port 80 needs the port http, which Deployment/web does not have"},
		{"a port that a sidecar may bring", plain + front, plain + named, "warning Service/web: targetPort of port 80 needs the port http, which Deployment/web does not have"},
		{"a number in quotes is no name", plain + front, plain + service("tier: front", `targetPort: "80"`), ""},
		{"a new probe of no port", plain, web("livenessProbe: {tcpSocket: {port: http}}", ""), "error Deployment/web: livenessProbe of app needs the port http, which the container does not have"},
		{"a backend moves to no port", front + ingress("number: 80"), front + ingress("number: 81"), "error Ingress/web: the default backend needs the port 81, which Service/web does not have"},
		{"a new backend with no port", front, front + ingress("number: 81"), "warning Ingress/web: the default backend needs the port 81, which Service/web does not have"},
		{"a key leaves", login + reads("a"), strings.Replace(login, "a: b", "c: b", 1) + reads("a"), "error Deployment/web: env A of app needs the key a, which Secret/login does not have"},
		{"a key was always missing", login + reads("c"), strings.Replace(login, "a: b", "a: c", 1) + reads("c"), ""},
		{"the Secret moves to another namespace", strings.Replace(login+reads("a"), "name: web}", "name: web, namespace: a}", 1),
			strings.NewReplacer("name: web}", "name: web, namespace: a}", "name: login}", "name: login, namespace: b}").Replace(login + reads("a")),
			"warning Deployment/web: env A of app names Secret/login, which is not in the input"},
		{"a controller now makes the Secret", login + reads("a"), object("external-secrets.io/v1", "ExternalSecret", "login", "spec: {}") + reads("a"), ""},
		{"the pods go back to the default account", object("v1", "ServiceAccount", "web", "") + account, web("", "serviceAccountName: default"), ""},
		{"a name is substituted later", object("v1", "ServiceAccount", "web", "") + account, web("", "serviceAccountName: '${ACCOUNT}'"), ""},
		{"a class leaves", object("storage.k8s.io/v1", "StorageClass", "fast", "") + claim, claim, "warning PersistentVolumeClaim/data: storageClassName names StorageClass/fast, which is not in the input"},
		{"a spread loses its own pods", web("", spread), pods("Deployment", "web", "back", "", spread),
			"error Deployment/web: the selector of a topology spread constraint" + matchedWeb + "nothing in the input"},
		{"a policy loses its peer", plain + fromFront, moved + fromFront, "error NetworkPolicy/web: a selector under ingress" + matchedWeb + "nothing in the input"},
		{"a policy turns to other peers", plain + fromFront, plain + strings.Replace(fromFront, "front", "client", 1),
			"warning NetworkPolicy/web: a selector under ingress" + matchedWeb + "nothing in the input"},
		{"a policy loses its port", http + toHTTP, admin + toHTTP, "error NetworkPolicy/web: an ingress rule needs the port http, which Deployment/web does not have"},
		{"a monitor loses its port", monitored + monitor, strings.Replace(monitored, "metrics", "http", 1) + monitor,
			"error ServiceMonitor/web: an endpoint needs the port metrics, which Service/web does not have"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := found(scenario{old: c.old, new: c.new}.plan(t), impact.Dangling); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestReferencesAcrossTargets(t *testing.T) {
	service := object("v1", "Service", "web", "spec: {selector: {tier: front}, ports: [{port: 80}]}")
	front, back := pods("Deployment", "web", "front", "", ""), pods("Deployment", "web", "back", "", "")
	target := func(name, old, next string) impact.Input {
		return impact.Input{Target: name, Old: parse(t, old), New: parse(t, next)}
	}
	const want = "error Service/web: the selector matched Deployment/web, and now matches nothing in the input"
	for name, inputs := range map[string][]impact.Input{
		"the pods are in another target":                    {target("a", service, service), target("b", front, back)},
		"the same chart with other values is no substitute": {target("a", service+front, service+back), target("b", service+front, service+front)},
	} {
		if got := found(Compare(inputs, nil), impact.Dangling); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWhatOnlyAnInstallApplies(t *testing.T) {
	reads := func(key string) string {
		return pods("Deployment", "web", "front", "env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: "+key+"}}}]", "")
	}
	const lacks = "error Deployment/web: env A of app needs the key %s, which Secret/login does not have"
	for annotation, inUpgrade := range map[string]bool{"helm.sh/resource-policy: keep": false, "helm.sh/hook: pre-install": true} {
		login := func(data string) string {
			return object("v1", "Secret", "login, annotations: {"+annotation+"}", "stringData: {"+data+"}")
		}
		for _, c := range []struct{ name, data, key, want string }{
			{"nothing changes", "a: x", "a", ""},
			{"it becomes invalid", "a: 5", "a", "error Secret/login: the server refuses it: stringData.a must be a string, and is a number"},
			{"its key is renamed", "b: x", "a", fmt.Sprintf(lacks, "a")},
			{"the key is renamed at both ends", "b: x", "b", fmt.Sprintf(lacks, "b") + " after an upgrade, since only an install applies it"},
		} {
			oldAgain, upgraded := reads("a"), reads(c.key)
			if inUpgrade {
				oldAgain, upgraded = login("a: x")+oldAgain, login(c.data)+upgraded
			}
			plan := Compare([]impact.Input{{Old: parse(t, login("a: x")+reads("a")), New: parse(t, upgraded), Release: &impact.Release{
				Name: "rel", Namespace: "ns", OldAgain: parse(t, oldAgain), NewInstalled: parse(t, login(c.data)+reads(c.key)), NewAgain: parse(t, upgraded),
			}}}, nil)
			if got := found(plan, impact.Invalid) + found(plan, impact.Dangling); got != c.want {
				t.Errorf("%s, %s:\ngot  %s\nwant %s", annotation, c.name, got, c.want)
			}
		}
	}
}
