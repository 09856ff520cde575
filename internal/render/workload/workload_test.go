package workload_test

import (
	"os"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/workload"
	"github.com/goldpin/goldpin/internal/testtool"
)

const head = "schemaVersion: 1.0.0\ncontext: {reconcileInterval: 10m, healthCheckWindow: 5m}\nworkloads:\n  - "

func renderOne(t *testing.T, file string) manifest.Object {
	t.Helper()
	objects, err := workload.Render("w.yaml", []byte(file), "")
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestTheTTLOfAJob(t *testing.T) {
	for setting, want := range map[string]any{
		"": int64(3600), "ttlSecondsAfterFinished: 901": int64(901), "ttlSecondsAfterFinished: never": nil, "run: once": nil,
		"patch: {spec: {ttlSecondsAfterFinished: null}}": nil,
	} {
		job := renderOne(t, head+"{name: a, kind: job, image: a, "+setting+"}")
		if got := manifest.Get(job.Tree, "spec", "ttlSecondsAfterFinished"); got != want {
			t.Errorf("%q gives %v, want %v", setting, got, want)
		}
	}
}

func TestARunOnceJobIsNamedAfterItsSpecAlone(t *testing.T) {
	const job = head + "{name: migrate, kind: job, run: once, image: a}"
	name := renderOne(t, job).ID().Name
	for change, renames := range map[[2]string]bool{
		{"1.0.0", "2.0.0"}: false, {"10m", "20m"}: false, {"image: a", "image: b"}: true, {"image: a", "image: a, patch: {spec: {backoffLimit: 1}}"}: true,
	} {
		if other := renderOne(t, strings.Replace(job, change[0], change[1], 1)).ID().Name; (other != name) != renames || !strings.HasPrefix(other, "migrate-") {
			t.Errorf("%v: %s became %s", change, name, other)
		}
	}
}

func TestBadWorkloads(t *testing.T) {
	for entry, want := range map[string]string{
		"kind: job, ttlSecondsAfterFinished: 0":                                   "not above reconcileInterval",
		"kind: job, ttlSecondsAfterFinished: 1h":                                  "number of seconds, or never",
		"kind: job, patch: {spec: {ttlSecondsAfterFinished: 60}}":                 "w.yaml:4:43: ttlSecondsAfterFinished of a is 60",
		"kind: cronjob, schedule: '@daily', ttlSecondsAfterFinished: 900":         "not above",
		"kind: job, run: once, ttlSecondsAfterFinished: 4000":                     "`run: once` forbids",
		"kind: job, run: once, patch: {spec: {ttlSecondsAfterFinished: 4000}}":    "`run: once` forbids",
		"kind: job, patch: {kind: Secret, apiVersion: v1}":                        "cannot change kind",
		"kind: job, patch: {$patch: replace, kind: Secret}":                       "cannot change kind",
		"kind: job, patch: {spec: {backofLimit: 1}}":                              `unknown field "spec.backofLimit"`,
		"kind: job, patch: {spec: {backoffLimit: one}}":                           "spec.backoffLimit",
		"kind: job, patch: {spec: {template: {spec: {containers: [{name: b}]}}}}": `container "b" has no image`,
		"kind: job, patch: {spec: {template: {spec: {containers: [null, 1]}}}}":   "the patch does not apply",
		"kind: job, replicas: 2":                                                  "replicas is for a deployment or statefulset",
		"kind: cronjob":                                                           "has no schedule",
		"kind: cronjob, schedule: nightly":                                        "not a schedule",
		"kind: deployment, replicas: 010":                                         "no leading zero",
		"kind: deployment, command: sh -c true":                                   "no shell splits it",
		"kind: deployment, ports: [80, {port: 81, servicePort: 80}]":              "Service port 80/TCP is used twice",
		"kind: deployment, ports: [70000]":                                        "not a port",
		"kind: deployment, probes: {readiness: /ready}":                           "no port to connect to",
		"kind: deployment, ports: [80], probes: {liveness: {port: web}}":          `no port is named "web"`,
		"kind: deployment, resources: {requests: {cpu: 2}, limits: {cpu: 1}}":     "above its limit",
		"kind: deployment, resources: {limits: {memory: 1GB}}":                    "not a quantity",
		"kind: deployment, env: {A: {secret: s, value: v}}":                       "both value and secret",
		"kind: deployment, claims: [{name: c, mountPath: data}]":                  "absolute path",
		"kind: deployment, serviceAccount: Web":                                   "Kubernetes refuses",
		"kind: deployment, image: b":                                              "already set",
	} {
		_, err := workload.Render("w.yaml", []byte(head+"{name: a, image: a, "+entry+"}"), "")
		t.Run(entry, func(t *testing.T) { rendertest.WantProblem(t, err, "w.yaml:4:", want) })
	}
	_, err := workload.Render("w.yaml", []byte(strings.Replace(head, "10m", "1h", 1)+"{name: a, image: a, kind: job}"), "")
	rendertest.WantProblem(t, err, "is 3600, not above")
}

func TestTheAPIServerAcceptsEveryKind(t *testing.T) {
	testtool.Slow(t)
	kubeconfig := testtool.ControlPlane(t)
	data, err := os.ReadFile("../../../golden/testdata/format1/workloads.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	// The second pass is a release: nothing that the version reaches may be immutable.
	for _, version := range []string{"1.4.0", "2.0.0"} {
		objects, err := workload.Render("w.yaml", data, version)
		if err != nil {
			t.Fatal(err)
		}
		var stream []byte
		for _, object := range objects {
			stream = manifest.AppendYAML(append(stream, "---\n"...), object.Tree)
		}
		rendertest.Write(t, dir, "all.yaml", string(stream))
		applied := string(rendertest.Run(t, dir, "kubectl", "--kubeconfig", kubeconfig, "apply", "--server-side", "--validate=strict", "-o", "name", "-f", "all.yaml"))
		for _, want := range []string{"job.batch/provisioner", "job.batch/migrate-", "cronjob.batch/report", "deployment.apps/web", "service/web", "statefulset.apps/db", "service/db"} {
			if !strings.Contains(applied, want) {
				t.Errorf("%s is not among:\n%s", want, applied)
			}
		}
	}
}
