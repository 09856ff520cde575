package kubernetes

import (
	"math"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	leftoverRollingUpdate = "the server filled in rollingUpdate, which server-side apply keeps and this type forbids"
	podsStayAsTheyAre     = "Running pods keep the old template "
	selectorMustMatch     = "the selector that the server filled in stays, and no longer matches the template's labels"
)

var workloadRules = []rule{
	{kinds: "Deployment DaemonSet ReplicaSet StatefulSet Job", under: "spec.selector", action: impact.Replace,
		subject: "the selector", why: "the selector is immutable"},

	{kinds: "Deployment", under: "spec.strategy.type", when: serverSideOnly(keepsRollingUpdate("strategy")), action: impact.Replace,
		subject: "the strategy", why: leftoverRollingUpdate,
		warning: "A client-side apply, as Helm 3 does it, accepts the new strategy. So does server-side apply after a release that writes out maxSurge and maxUnavailable."},
	{kinds: "Deployment", under: "spec.template.metadata.labels.pod-template-hash", action: impact.Update, why: "the controller puts its own value in this label"},
	{kinds: "Deployment StatefulSet", under: "spec.template", when: noPods, action: impact.Update, why: "there are no pods to replace",
		warning: "Depends on live state: if something has scaled it up, its pods are replaced."},
	{kinds: "Deployment", under: "spec.template", when: nextIs(true, "spec", "paused"), action: impact.Update, why: "the rollout is paused",
		warning: podsStayAsTheyAre + "until the Deployment is resumed."},
	{kinds: "Deployment", under: "spec.template spec.paused", when: liveIs(true, "spec", "paused"), action: impact.Update, why: "the rollout resumes",
		warning: "Depends on live state: any pods from before the pause that have an older template are replaced."},

	{kinds: "StatefulSet", under: "spec.updateStrategy.type", when: all(keepsRollingUpdate("updateStrategy"), not(clearsRollingUpdateClientSide)), action: impact.Replace,
		subject: "the update strategy", why: leftoverRollingUpdate,
		warning: "A client-side apply, as Helm 3 does it, accepts the new strategy if the manifest also has rollingUpdate: null."},
	{kinds: "StatefulSet DaemonSet", under: "spec.template", when: nextIs("OnDelete", "spec", "updateStrategy", "type"), action: impact.Update,
		why: "the update strategy is OnDelete", warning: podsStayAsTheyAre + "until someone deletes them."},
	{kinds: "StatefulSet", under: "spec.template", when: partitionHoldsAll, action: impact.Update, why: "the partition holds back every pod",
		warning: podsStayAsTheyAre + "until the partition is lowered."},
	{kinds: "Deployment StatefulSet DaemonSet", under: "spec.template", action: impact.Restart, subject: "the pod template", why: "pods are replaced"},

	{kinds: "StatefulSet", under: "spec.ordinals", when: shiftsPods, action: impact.Restart, why: "pods get other numbers, and with them other claims"},
	{kinds: "StatefulSet", under: "spec.updateStrategy", when: releasesPods, action: impact.Update, why: "more pods follow the template",
		warning: "Depends on live state: any pods that were held back on an older template are replaced."},
	{kinds: "StatefulSet", under: "spec.volumeClaimTemplates", action: impact.Replace, subject: "a volume claim template", why: "claim templates are immutable"},
	{kinds: "StatefulSet", under: "spec.serviceName spec.podManagementPolicy", action: impact.Replace, why: immutable},

	{kinds: "ReplicationController", under: "spec.template.metadata", when: selectorMisses, action: impact.Replace, why: selectorMustMatch},
	{kinds: "ReplicaSet ReplicationController", under: "spec.template", action: impact.Update, why: "only new pods get it",
		warning: podsStayAsTheyAre + "until someone deletes them."},
	{kinds: "ControllerRevision", under: "data", action: impact.Replace, why: immutable},
}

var jobRules = []rule{
	{kinds: "Job", under: "spec.template.metadata spec.manualSelector", when: lacksGeneratedLabels, action: impact.Replace,
		subject: "the pod template", why: "the template must have the labels that the server generates"},
	{kinds: "Job", when: all(liveIs(true, "spec", "suspend"), not(podAffinity)), action: impact.Update, why: "a suspended Job's scheduling can change",
		under: "spec.template.metadata.labels spec.template.metadata.annotations spec.template.spec.nodeSelector " +
			"spec.template.spec.tolerations spec.template.spec.schedulingGates spec.template.spec.affinity",
		warning: "Depends on live state: the server accepts this only if the Job has never been started."},
	{kinds: "Job", under: "spec.template", action: impact.Replace, subject: "the pod template", why: "a Job's template is immutable"},
	{kinds: "Job", under: "spec.completions", when: resizesIndexedJob, action: impact.Update, why: "an Indexed Job can be resized together with its parallelism"},
	{kinds: "Job", under: "spec.completions spec.completionMode spec.podFailurePolicy spec.successPolicy spec.backoffLimitPerIndex spec.managedBy",
		action: impact.Replace, why: immutable},
}

func keepsRollingUpdate(key string) condition {
	return all(not(nextIs("RollingUpdate", "spec", key, "type")), not(nextIs(nil, "spec", key, "rollingUpdate")))
}

// lastingPods is the number of pods that exist both before and after.
func (u *upgrade) lastingPods() int64 {
	return min(replicas(u.Live), replicas(u.Next))
}

// replicas takes a variable, which is filled in later, for many.
func replicas(workload map[string]any) int64 {
	if placeholder.MatchString(manifest.Text(workload, "spec", "replicas")) {
		return math.MaxInt32
	}
	return number(workload, "spec", "replicas")
}

func noPods(u *upgrade, _ kube.Difference) bool { return u.lastingPods() == 0 }

func shiftsPods(u *upgrade, _ kube.Difference) bool {
	wasFirst, first := number(u.Live, "spec", "ordinals", "start"), number(u.Next, "spec", "ordinals", "start")
	wasEnd, end := wasFirst+replicas(u.Live), first+replicas(u.Next)
	return u.lastingPods() > 0 && (wasFirst < first && wasEnd < end || first < wasFirst && end < wasEnd)
}

func partition(statefulSet map[string]any) int64 {
	return number(statefulSet, "spec", "updateStrategy", "rollingUpdate", "partition")
}

func partitionHoldsAll(u *upgrade, _ kube.Difference) bool {
	return partition(u.Next) >= u.lastingPods()
}

func releasesPods(u *upgrade, _ kube.Difference) bool {
	wasHeld := manifest.Text(u.Live, "spec", "updateStrategy", "type") == "OnDelete" || partition(u.Next) < partition(u.Live)
	return wasHeld && manifest.Text(u.Next, "spec", "updateStrategy", "type") == "RollingUpdate"
}

func selectorMisses(u *upgrade, _ kube.Difference) bool {
	for key, value := range manifest.Map(u.Next, "spec", "selector") {
		if !manifest.Equal(manifest.Get(u.Next, "spec", "template", "metadata", "labels", key), value) {
			return true
		}
	}
	return false
}

func lacksGeneratedLabels(u *upgrade, _ kube.Difference) bool {
	labels := manifest.Map(u.Next, "spec", "template", "metadata", "labels")
	return manifest.Get(u.Next, "spec", "manualSelector") != true &&
		slices.ContainsFunc(kube.JobLabels, func(label string) bool { return labels[label] == nil })
}

func podAffinity(_ *upgrade, changed kube.Difference) bool {
	affinity := []string{"spec", "template", "spec", "affinity"}
	return under(changed.Path, append(affinity, "podAffinity")...) || under(changed.Path, append(affinity, "podAntiAffinity")...)
}

func resizesIndexedJob(u *upgrade, _ kube.Difference) bool {
	spec := manifest.Map(u.Next, "spec")
	return spec["completionMode"] == "Indexed" && manifest.Equal(spec["completions"], spec["parallelism"])
}
