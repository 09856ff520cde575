package kubernetes

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

func TestStaleReaders(t *testing.T) {
	const stale = "Left stale: Deployment web."
	reading := func(name, container, pod, warns string) scenario {
		both := configMap("conf", "a: old, b: same") + workload("Deployment", "web", "", container, pod)
		return scenario{name: name, want: "update ConfigMap conf", bump: impact.Patch, warns: warns}.edited(both, "old", "new")
	}
	const envFrom, volume = "envFrom: [{configMapRef: {name: conf}}]", "volumes: [{name: v, configMap: {name: conf}}]"
	attached := func(name, annotation, warns string) scenario {
		both := object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "vlan, namespace: net", "spec: {config: old}") +
			workload("Deployment", "web, namespace: shop", "annotations: {k8s.v1.cni.cncf.io/networks: '"+annotation+"'}", "", "")
		s := scenario{name: name, want: "update NetworkAttachmentDefinition net/vlan (unchecked)", bump: impact.Patch, warns: warns}.edited(both, "old", "new")
		if warns == "" {
			s.warns, s.spares = "Not checked", "stale"
		}
		return s
	}
	run(t,
		reading("envFrom", envFrom, "", stale),
		reading("the changed key", "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a}}}]", "", stale),
		reading("another key", "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: b}}}]", "", ""),
		reading("a Secret of that name", "envFrom: [{secretRef: {name: conf}}]", "", ""),
		reading("an init container", "", "initContainers: [{name: init, "+envFrom+"}]", stale),
		reading("a whole volume", "volumeMounts: [{name: v}]", volume, ""),
		reading("subPath", "volumeMounts: [{name: v, subPath: a}]", volume, stale),
		reading("subPath of another key", "volumeMounts: [{name: v, subPath: b}]", volume, ""),
		reading("subPath of a projected item", "volumeMounts: [{name: v, subPath: etc}]",
			"volumes: [{name: v, projected: {sources: [{configMap: {name: conf, items: [{key: a, path: etc/a}]}}]}}]", stale),
		scenario{name: "Secret", want: "update Secret s", bump: impact.Patch, warns: "Left stale: StatefulSet db."}.edited(object("v1", "Secret", "s", "stringData: {k: old}")+
			workload("StatefulSet", "db", "", "volumeMounts: [{name: v, subPath: k}]", "volumes: [{name: v, secret: {secretName: s}}]"), "old", "new"),
		scenario{name: "only a label", want: "update ConfigMap conf", bump: impact.Patch}.edited(configMap("conf, labels: {a: old}", "")+deployment("web", envFrom), "old", "new"),
		scenario{name: "another namespace", want: "update ConfigMap a/conf", bump: impact.Patch}.
			edited(configMap("conf, namespace: a", "a: old")+deployment("web, namespace: b", envFrom), "old", "new"),
		scenario{name: "a checksum restarts it", want: "restart Deployment web; update ConfigMap conf", bump: impact.Patch}.
			edited(configMap("conf", "a: old")+workload("Deployment", "web", "annotations: {sum: old}", envFrom, ""), "old", "new"),
		scenario{name: "Reloader restarts it", want: "update ConfigMap conf", bump: impact.Patch}.
			edited(configMap("conf", "a: old")+deployment("web, annotations: {reloader.stakater.com/auto: 'true'}", envFrom), "old", "new"),
		attached("network in a list", "other, net/vlan@eth1", "Left stale: Deployment shop/web."),
		attached("network in JSON", `[{"name": "vlan", "namespace": "net"}]`, "Left stale: Deployment shop/web."),
		attached("network of the pod's own namespace", "vlan", ""),
		scenario{name: "network annotation of a Pod", want: "replace Pod p", bump: impact.Major, warns: "keeps its old networks"}.
			edited(object("v1", "Pod", "p, annotations: {k8s.v1.cni.cncf.io/networks: old}", ""), "old", "new"),
	)
}

func TestWarningsOfMeasuredCases(t *testing.T) {
	wanted := map[string]string{
		"service-from-headless":              `spec.clusterIP stays "None"`,
		"deployment-service-account-removed": `serviceAccountName stays "runner"`,
		"deployment-latest-to-pinned":        `imagePullPolicy stays "Always"`,
		"networkpolicy-egress-added":         `policyTypes stays ["Ingress"]`,
		"secret-string-data-key-removed":     "data.level stays",
		"csr-usages":                         "silently ignores",
		"custom-default-changed-in-crd":      `spec.mode stays "fast"`,
		"statefulset-max-unavailable":        "MaxUnavailableStatefulSet",
		"pvc-unbound-grow":                   "Depends on live state",
		"job-suspended-node-selector":        "Depends on live state",
		"daemonset-on-delete-image":          "until someone deletes them",
		"statefulset-claim-size":             "claims and their data stay",
		"deployment-recreate-from-default":   "Helm 3",

		"deployment-image": "", "service-port": "", "service-load-balancer-to-cluster-ip": "", "job-label": "", "job-ttl-added": "",
		"service-to-external-name": "", "pod-label": "", "pod-toleration-added": "", "custom-mutable-field": "", "service-defaults-explicit": "",
	}
	for _, c := range measuredCases(t) {
		if want, listed := wanted[c.file]; listed {
			delete(wanted, c.file)
			if got := strings.Join(c.change().Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: want a warning with %q, got %q", c.file, want, got)
			}
		}
	}
	if len(wanted) > 0 {
		t.Errorf("no such cases: %v", wanted)
	}
}

func TestHelmWarnings(t *testing.T) {
	crd, inCRDs := widgetCRD("Namespaced", "{type: string}"), manifest.Origin{HelmCRD: true}
	const name = " CustomResourceDefinition widgets.example.com"
	run(t,
		scenario{name: "crds/ changes", origin: inCRDs, want: "update" + name, bump: impact.Patch, warns: "never upgrades"}.edited(crd, "string", "integer"),
		scenario{name: "crds/ stays", origin: inCRDs, old: crd, new: crd},
		scenario{name: "crds/ grows", origin: inCRDs, new: crd, want: "create" + name, bump: impact.Minor, warns: "first install"},
		scenario{name: "crds/ shrinks", origin: inCRDs, old: crd, want: "delete" + name, bump: impact.Major, warns: "Helm leaves it"},
	)
}

func TestAKeptClaimLosesNoData(t *testing.T) {
	claim := object("v1", "PersistentVolumeClaim", "data, annotations: {helm.sh/resource-policy: keep}", "")
	const deleted = "delete PersistentVolumeClaim data"
	run(t,
		scenario{name: "under any deployer", old: claim, want: deleted, bump: impact.Major, warns: "Helm leaves it", spares: "deletes its data"},
		scenario{name: "under Helm", origin: manifest.Origin{Helm: true}, old: claim, want: deleted + " (handled)", bump: impact.Patch},
	)
}

func TestWhatADeleteTakes(t *testing.T) {
	deleting := func(gone, stays, warns string) scenario {
		id := parse(t, gone)[0].ID().String()
		return scenario{name: warns, old: gone + stays, new: stays, want: "delete " + id, bump: impact.Major, warns: warns}
	}
	claim := object("v1", "PersistentVolumeClaim", "data", "spec: {storageClassName: fast}")
	set := func(spec string) string {
		return object("apps/v1", "StatefulSet", "db", "spec: {volumeClaimTemplates: [{}], "+spec+"}")
	}
	run(t,
		deleting(deployment("web", ""), "", "its ReplicaSets and their pods"),
		deleting(object("v1", "Namespace", "shop", ""), "", "everything in the namespace"),
		deleting(object("v1", "Namespace", "shop", ""), configMap("a, namespace: shop", "")+configMap("b, namespace: other", ""), "still in the manifests: ConfigMap shop/a."),
		deleting(widgetCRD("Namespaced", "{}"), "", "every Widget"),
		deleting(widgetCRD("Namespaced", "{}"), widget("w", ""), "still in the manifests: Widget w."),
		deleting(configMap("a", ""), configMap("b, ownerReferences: [{kind: ConfigMap, name: a}]", ""), "still in the manifests: ConfigMap b."),
		deleting(claim, "", "deletes its data, unless"),
		deleting(claim, object("storage.k8s.io/v1", "StorageClass", "fast", ""), "deletes its data (reclaim policy Delete)"),
		deleting(claim, object("v1", "PersistentVolume", "v", "spec: {storageClassName: fast}"), "the data stay"),
		deleting(set(""), "", "claims and their data stay"),
		deleting(set("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"), "", "deletes its claims"),
		deleting(configMap("a, annotations: {helm.sh/resource-policy: keep}", ""), "", "Helm leaves it"),
		deleting(configMap("a, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", ""), "", "Flux leaves it"),
		deleting(configMap("a, annotations: {argocd.argoproj.io/sync-options: 'Validate=false,Prune=false'}", ""), "", "Argo CD leaves it"),
	)
}
