package kube

import (
	"encoding/base64"
	"maps"
	"math"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

var (
	tcp         = fields{"protocol": "TCP"}
	fileMode    = fields{"defaultMode": int64(0o644)}
	oneReplica  = fields{"replicas": int64(1)}
	httpsPort   = fields{"port": int64(443)}
	iscsi       = fields{"iscsiInterface": "default"}
	rbd         = fields{"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"}
	scaleIO     = fields{"fsType": "xfs", "storageMode": "ThinProvisioned"}
	matchingAll = fields{"matchPolicy": "Equivalent", "namespaceSelector": fields{}, "objectSelector": fields{}}
	webhook     = with(matchingAll, fields{"failurePolicy": "Fail", "timeoutSeconds": int64(10)})
)

// constantDefaults are the values that the server gives to fields left out, by the Go type that holds them.
var constantDefaults = map[string]fields{
	"admissionregistration.MatchResources":                matchingAll,
	"admissionregistration.MutatingWebhook":               with(webhook, fields{"reinvocationPolicy": "Never"}),
	"admissionregistration.Rule":                          {"scope": "*"},
	"admissionregistration.ServiceReference":              httpsPort,
	"admissionregistration.ValidatingAdmissionPolicySpec": {"failurePolicy": "Fail"},
	"admissionregistration.ValidatingWebhook":             webhook,

	"apiextensions.CustomResourceDefinitionSpec": {"conversion": fields{"strategy": "None"}},
	"apiextensions.ServiceReference":             httpsPort,

	"apps.DaemonSetSpec":                    {"revisionHistoryLimit": int64(10)},
	"apps.DaemonSetUpdateStrategy":          {"type": "RollingUpdate"},
	"apps.DeploymentSpec":                   with(oneReplica, fields{"revisionHistoryLimit": int64(10), "progressDeadlineSeconds": int64(600)}),
	"apps.DeploymentStrategy":               {"type": "RollingUpdate"},
	"apps.ReplicaSetSpec":                   oneReplica,
	"apps.RollingUpdateDaemonSet":           {"maxUnavailable": int64(1), "maxSurge": int64(0)},
	"apps.RollingUpdateDeployment":          {"maxUnavailable": "25%", "maxSurge": "25%"},
	"apps.RollingUpdateStatefulSetStrategy": {"partition": int64(0)},
	"apps.StatefulSetSpec": with(oneReplica, fields{
		"revisionHistoryLimit": int64(10), "podManagementPolicy": "OrderedReady", "persistentVolumeClaimRetentionPolicy": fields{},
	}),
	"apps.StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},

	"autoscaling.HorizontalPodAutoscalerSpec": {"minReplicas": int64(1), "metrics": cpuTarget(int64(80))},

	"batch.CronJobSpec": {
		"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": int64(3), "failedJobsHistoryLimit": int64(1),
	},
	"batch.PodFailurePolicyOnPodConditionsPattern": {"status": "True"},

	"core.AzureDiskVolumeSource":         {"cachingMode": "ReadWrite", "fsType": "ext4", "kind": "Shared", "readOnly": false},
	"core.ConfigMapVolumeSource":         fileMode,
	"core.Container":                     {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"},
	"core.ContainerPort":                 tcp,
	"core.DownwardAPIVolumeSource":       fileMode,
	"core.EndpointPort":                  tcp,
	"core.GRPCAction":                    {"service": ""},
	"core.HostPathVolumeSource":          {"type": ""},
	"core.HTTPGetAction":                 {"path": "/", "scheme": "HTTP"},
	"core.ISCSIPersistentVolumeSource":   iscsi,
	"core.ISCSIVolumeSource":             iscsi,
	"core.ObjectFieldSelector":           {"apiVersion": "v1"},
	"core.PersistentVolumeClaimSpec":     {"volumeMode": "Filesystem"},
	"core.PersistentVolumeSpec":          {"volumeMode": "Filesystem", "persistentVolumeReclaimPolicy": "Retain"},
	"core.Probe":                         {"timeoutSeconds": int64(1), "periodSeconds": int64(10), "successThreshold": int64(1), "failureThreshold": int64(3)},
	"core.ProjectedVolumeSource":         fileMode,
	"core.RBDPersistentVolumeSource":     rbd,
	"core.RBDVolumeSource":               rbd,
	"core.ReplicationControllerSpec":     oneReplica,
	"core.ScaleIOPersistentVolumeSource": scaleIO,
	"core.ScaleIOVolumeSource":           scaleIO,
	"core.Secret":                        {"type": "Opaque"},
	"core.SecretVolumeSource":            fileMode,
	"core.ServiceAccountTokenProjection": {"expirationSeconds": int64(3600)},
	"core.ServicePort":                   tcp,
	"core.ServiceSpec":                   {"type": "ClusterIP", "sessionAffinity": "None"},
	"core.PodSpec": {
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
		"securityContext": fields{}, "terminationGracePeriodSeconds": int64(30),
	},

	"discovery.EndpointPort": with(tcp, fields{"name": ""}),

	"flowcontrol.ExemptPriorityLevelConfiguration":  {"nominalConcurrencyShares": int64(0), "lendablePercent": int64(0)},
	"flowcontrol.FlowSchemaSpec":                    {"matchingPrecedence": int64(1000)},
	"flowcontrol.LimitedPriorityLevelConfiguration": {"nominalConcurrencyShares": int64(30), "lendablePercent": int64(0)},
	"flowcontrol.QueuingConfiguration":              {"handSize": int64(8), "queues": int64(64), "queueLengthLimit": int64(50)},

	"networking.IngressClassParametersReference": {"scope": "Cluster"},
	"networking.NetworkPolicyPort":               tcp,

	"rbac.RoleRef": {"apiGroup": rbacGroup},

	"resource.DeviceSubRequest":   {"allocationMode": "ExactCount"},
	"resource.DeviceToleration":   {"operator": "Equal"},
	"resource.ExactDeviceRequest": {"allocationMode": "ExactCount"},

	"scheduling.PriorityClass": {"preemptionPolicy": "PreemptLowerPriority"},

	"storage.StorageClass": {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
	"storage.CSIDriverSpec": {
		"attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "requiresRepublish": false, "seLinuxMount": false,
		"fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": []any{"Persistent"},
	},
}

const rbacGroup = "rbac.authorization.k8s.io"

// computedDefaults depend on other fields. They run after the constant ones. Before one writes further down, see shallowDefaulters.
var computedDefaults = map[string]func(fields){
	"apiextensions.CustomResourceDefinitionNames": defaultCRDNames,
	"apps.DaemonSetUpdateStrategy":                defaultRollingUpdate,
	"apps.DeploymentStrategy":                     defaultRollingUpdate,
	"apps.StatefulSetUpdateStrategy":              defaultStatefulSetStrategy,
	"autoscaling.HorizontalPodAutoscalerBehavior": defaultScaling,
	"batch.Job":                    defaultJob,
	"core.Container":               defaultPullPolicy,
	"core.LimitRangeItem":          defaultLimits,
	"core.PersistentVolumeClaim":   dropClaimTemplateNoise,
	"core.NodeSpec":                mirrorPodCIDR,
	"core.ServiceAccount":          keepSecretNames,
	"core.Pod":                     defaultPod,
	"core.PodSpec":                 mirrorServiceAccount,
	"core.ReplicationController":   defaultReplicationController,
	"core.Secret":                  foldStringData,
	"core.ServiceSpec":             defaultService,
	"core.Volume":                  defaultVolume,
	"networking.NetworkPolicySpec": defaultPolicyTypes,
	"rbac.Subject":                 defaultSubject,
	"resource.DeviceSubRequest":    defaultDeviceCount,
	"resource.ExactDeviceRequest":  defaultDeviceCount,
}

// shallowDefaulters names the types, among the common ones, whose function in computedDefaults writes only to the
// mapping that it is given. Any other may write further down, so all under it is copied first.
var shallowDefaulters = []string{"core.Container", "core.PodSpec", "core.Volume"}

func with(base, more fields) fields {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

func defaultCRDNames(names fields) {
	kind := manifest.Text(names, "kind")
	fill(names, "singular", strings.ToLower(kind))
	fill(names, "listKind", kind+"List")
}

func defaultRollingUpdate(strategy fields) {
	if strategy["type"] == "RollingUpdate" {
		fill(strategy, "rollingUpdate", fields{})
	}
}

// Unlike the other workloads, a StatefulSet gets rolling parameters only when the type is left out too.
func defaultStatefulSetStrategy(strategy fields) {
	if strategy["type"] == nil {
		strategy["type"] = "RollingUpdate"
		fill(strategy, "rollingUpdate", fields{})
	}
}

func defaultScaling(behavior fields) {
	policy := func(unit string, value int64) any {
		return fields{"type": unit, "value": value, "periodSeconds": int64(15)}
	}
	up, down := child(behavior, "scaleUp"), child(behavior, "scaleDown")
	fill(up, "stabilizationWindowSeconds", int64(0))
	fill(up, "selectPolicy", "Max")
	fill(up, "policies", []any{policy("Pods", 4), policy("Percent", 100)})
	fill(down, "selectPolicy", "Max")
	fill(down, "policies", []any{policy("Percent", 100)})
}

// defaultJob is for Jobs alone: a CronJob's template gets none of these.
func defaultJob(job fields) {
	spec := child(job, "spec")
	if spec["parallelism"] == nil {
		fill(spec, "completions", int64(1))
		spec["parallelism"] = int64(1)
	}
	if spec["backoffLimitPerIndex"] != nil {
		fill(spec, "backoffLimit", int64(math.MaxInt32))
	}
	if spec["podFailurePolicy"] != nil {
		fill(spec, "podReplacementPolicy", "Failed")
	}
	fill(spec, "backoffLimit", int64(6))
	fill(spec, "podReplacementPolicy", "TerminatingOrFailed")
	fill(spec, "completionMode", "NonIndexed")
	fill(spec, "suspend", false)
	fill(spec, "manualSelector", false)
	inheritLabels(job)
}

func inheritLabels(workload fields) {
	if labels := manifest.Map(workload, "spec", "template", "metadata", "labels"); labels != nil {
		fill(child(workload, "metadata"), "labels", labels)
	}
}

func defaultReplicationController(controller fields) {
	inheritLabels(controller)
	fill(child(controller, "spec"), "selector", manifest.Get(controller, "spec", "template", "metadata", "labels"))
}

func defaultPullPolicy(container fields) {
	name, _, pinned := strings.Cut(manifest.Text(container, "image"), "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || name != "" && !tagged && !pinned {
		fill(container, "imagePullPolicy", "Always")
	}
	fill(container, "imagePullPolicy", "IfNotPresent")
}

func defaultLimits(limit fields) {
	if limit["type"] != "Container" {
		return
	}
	for _, step := range [][2]string{{"default", "max"}, {"defaultRequest", "default"}, {"defaultRequest", "min"}} {
		inheritAmounts(limit, step[0], step[1])
	}
}

func inheritAmounts(holder fields, to, from string) {
	for name, amount := range manifest.Map(holder, from) {
		fill(child(holder, to), name, amount)
	}
}

// dropClaimTemplateNoise removes what the server writes the same way into every claim template.
func dropClaimTemplateNoise(claim fields) {
	delete(claim, "apiVersion")
	delete(claim, "kind")
	if status := manifest.Map(claim, "status"); len(status) == 1 && status["phase"] == "Pending" {
		delete(claim, "status")
	}
}

// mirrorServiceAccount keeps the deprecated field equal to its successor. That is how a removed name comes back.
func mirrorServiceAccount(pod fields) {
	fill(pod, "serviceAccountName", pod["serviceAccount"])
	if name := pod["serviceAccountName"]; name != nil {
		pod["serviceAccount"] = name
	}
}

func mirrorPodCIDR(node fields) {
	if ranges := manifest.List(node, "podCIDRs"); len(ranges) > 0 {
		fill(node, "podCIDR", ranges[0])
	} else if node["podCIDR"] != nil {
		node["podCIDRs"] = []any{node["podCIDR"]}
	}
}

func keepSecretNames(account fields) {
	for _, secret := range items(account, "secrets") {
		maps.DeleteFunc(secret, func(key string, _ any) bool { return key != "name" })
	}
}

func foldStringData(secret fields) {
	written, ok := secret["stringData"].(fields)
	if !ok {
		return
	}
	delete(secret, "stringData")
	for key, value := range written {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		child(secret, "data")[key] = value
	}
}

func defaultVolume(volume fields) {
	if len(volume) == 1 && volume["name"] != nil {
		volume["emptyDir"] = fields{}
	}
}

func defaultPolicyTypes(policy fields) {
	if policy["egress"] != nil {
		fill(policy, "policyTypes", []any{"Ingress", "Egress"})
	}
	fill(policy, "policyTypes", []any{"Ingress"})
}

func defaultSubject(subject fields) {
	if subject["kind"] == "User" || subject["kind"] == "Group" {
		fill(subject, "apiGroup", rbacGroup)
	}
}

func defaultDeviceCount(request fields) {
	if request["allocationMode"] == "ExactCount" {
		fill(request, "count", int64(1))
	}
}
