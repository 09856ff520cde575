package baseline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// These take a kubelet to show, so they are no measured cases.
func TestPodsThatAnUpgradeCannotStart(t *testing.T) {
	secret := func(annotations, key string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: db, annotations: {%s}}, stringData: {%s: x}}\n", annotations, key)
	}
	hookJob := func(container, pod string) string {
		return fmt.Sprintf("---\n{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, "+
			"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, %s}], %s}} }}\n", container, pod)
	}
	web := func(container string) string {
		return "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, " +
			"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, " + container + "}]}} }}\n"
	}
	reads := func(key string) string {
		return "env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: " + key + "}} }]"
	}
	const atInstall, later = "helm.sh/hook: pre-install", "helm.sh/hook: pre-upgrade, helm.sh/hook-weight: '1', helm.sh/hook-delete-policy: hook-succeeded"
	for name, c := range map[string]struct{ old, new, want string }{
		"a hook reads a new Secret": {new: secret("", "a") + hookJob(reads("a"), ""),
			want: "upgrade-fails Job/migrate: it needs the key a of Secret/db, which Helm applies only after this hook"},
		"a hook reads a new key": {old: secret("", "a"), new: secret("", "b") + hookJob(reads("b"), ""),
			want: "upgrade-fails Job/migrate: it needs the key b of Secret/db, which Helm applies only after this hook"},
		"a hook reads an old key":         {old: secret("", "a"), new: secret("", "a") + hookJob(reads("a"), "")},
		"a hook can do without":           {new: secret("", "a") + hookJob(reads("a, optional: true"), "")},
		"a hook pulls with a new Secret":  {new: secret("", "a") + hookJob("", "imagePullSecrets: [{name: db}]")},
		"a hook reads another's Secret":   {new: hookJob(reads("a"), "")},
		"the old hook found it elsewhere": {old: hookJob(reads("a"), ""), new: secret(later, "a") + hookJob(reads("a"), "")},
		"the old hook failed too":         {old: secret(later, "a") + hookJob(reads("a"), ""), new: secret(later, "a") + hookJob(reads("a")+", args: [b]", "")},
		"a hook mounts a new key": {old: secret("", "a"),
			new: secret("", "b") + hookJob("volumeMounts: [{name: v, mountPath: /b, subPath: b}]", "volumes: [{name: v, secret: {secretName: db}}]")},
		"a workload reads a new Secret": {old: web(""), new: secret("", "a") + web(reads("a"))},
		"a workload reads a Secret that only an install makes": {old: web(""), new: secret(atInstall, "b") + web(reads("b")),
			want: "dangling Deployment/web: it needs the key b of Secret/db, a hook that an upgrade does not run"},
		"a workload reads what the install has left": {old: secret(atInstall, "a") + web(""), new: secret(atInstall, "a") + web(reads("a"))},
	} {
		t.Run(name, func(t *testing.T) {
			chart := func(side, objects string) string {
				return fmt.Sprintf("-- %[1]s/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n"+
					"-- %[1]s/templates/all.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n%s", side, objects)
			}
			var got []string
			for _, f := range planBetween(t, rendertest.Unpack(t, "-- values.yaml --\n", chart("old", c.old), chart("new", c.new)), "old", "new").Findings {
				if f.Level != impact.Warning {
					got = append(got, fmt.Sprintf("%s %s: %s", f.Code, f.Subject, f.Why))
				}
			}
			if strings.Join(got, "\n") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
