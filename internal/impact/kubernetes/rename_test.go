package kubernetes

import (
	"strings"
	"testing"
)

func TestWhatIsARename(t *testing.T) {
	flux := func(name, path string) string {
		return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name,
			"spec: {path: "+path+", interval: 1h, prune: true, targetNamespace: apps, sourceRef: {kind: GitRepository, name: fleet}}")
	}
	argo := func(name, chart string) string {
		return object("argoproj.io/v1alpha1", "Application", name,
			"spec: {project: default, source: {repoURL: 'https://example.com', chart: "+chart+", targetRevision: 1.0.0}, destination: {name: local, namespace: apps}}")
	}
	const usual = ", imagePullPolicy: Always, ports: [{name: http, containerPort: 80}]"
	service := func(name, app string) string {
		return object("v1", "Service", name, "spec: {type: ClusterIP, selector: {app: "+app+"}, ports: [{name: http, port: 80}]}")
	}
	account := func(name string) string { return object("v1", "ServiceAccount", name, "") }
	app := func(name, image string) string {
		return deployment(name, "image: "+image+usual) + service(name, name) + account(name) + configMap(name+"-env", "LOG: info")
	}
	script := func(name, script string) string {
		return object("v1", "Pod", name, "spec: {restartPolicy: Never, containers: [{name: app, image: busybox, command: [sh, -c, "+script+"]}]}")
	}
	runsAs := func(name string) string {
		return workload("Deployment", "web", "", "image: web", "serviceAccountName: "+name)
	}
	topic := func(name, subject string) string {
		return widget(name, "spec: {a: 1, b: 2, c: 3, d: 4, subject: "+subject+"}")
	}
	others := topic("x", "x") + topic("y", "z")
	for _, c := range []struct{ name, old, next, want string }{
		{"another path", flux("billing", "./apps/invoices"), flux("wiki", "./apps/pages"), ""},
		{"the same path", flux("billing", "./apps/invoices"), flux("finance", "apps/invoices/"), "billing>finance"},
		{"another chart of one repository", argo("cache", "redis"), argo("queue", "nats"), ""},
		{"another app", app("billing", "example.com/billing:1"), app("wiki", "example.com/wiki:1"), ""},
		{"the same app from another registry", app("billing", "example.com/billing:1"), app("finance", "example.org/x/billing:2"),
			"billing-env>finance-env billing>finance billing>finance billing>finance"},
		{"a like name, and another image", deployment("redis", "image: redis"+usual), deployment("redis-exporter", "image: exporter"+usual), ""},
		{"another script in one image", script("backup", "dump"), script("report", "mail"), ""},
		{"the same pods", service("web", "shop"), service("front", "shop"), "web>front"},
		{"other pods", service("web", "shop"), service("mail", "postfix"), ""},
		{"nothing to go by", account("billing"), account("wiki"), ""},
		{"a prefix", account("billing"), account("shop-billing"), "billing>shop-billing"},
		{"a reference follows", account("billing") + runsAs("billing"), account("finance") + runsAs("finance"), "billing>finance"},
		{"alike only as all of the kind are", others + topic("a", "orders"), others + topic("b", "logs"), ""},
		{"alike in what is its own", others + topic("a", "orders"), others + topic("b", "orders"), "a>b"},
		{"a line of a file changes", configMap("a", `f: "1\n2\n3\n4\n"`), configMap("b", `f: "1\n2\n3\n5\n"`), "a>b"},
	} {
		var got []string
		for _, change := range (scenario{old: c.old, new: c.next}).plan(t).Changes {
			if change.RenamedTo != "" {
				got = append(got, change.Name+">"+change.RenamedTo)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
