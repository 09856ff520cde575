package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a time zone is judged alike on every machine

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	selecting = "apps.DeploymentSpec apps.DaemonSetSpec apps.ReplicaSetSpec apps.StatefulSetSpec"
	templated = "apps.DeploymentSpec apps.DaemonSetSpec apps.ReplicaSetSpec batch.JobSpec core.ReplicationControllerSpec core.PodTemplate"
)

var (
	countOrPercent = all(notNegative, textThat(func(text string) bool { return len(validation.IsValidPercent(text)) == 0 },
		"must be a number without quotes, or a percentage"))
	upToAll = all(countOrPercent, textThat(func(text string) bool { return count(text) <= 100 }, "must not be more than 100%"))
)

var workloadChecks = []check{
	{in: selecting, at: "selector", test: all(required, selectsOwnPods)},
	{in: selecting + " batch.JobSpec", at: "template", test: required},
	{in: selecting, at: "template.spec.restartPolicy", test: oneOf("Always")},
	{in: selecting, at: "template.spec.activeDeadlineSeconds", test: forbidden("in pods that run for ever")},
	{in: selecting, at: "minReadySeconds", test: notNegative},
	{in: "apps.DeploymentSpec apps.ReplicaSetSpec apps.StatefulSetSpec", at: "replicas", test: notNegative},
	{in: "apps.DeploymentSpec apps.DaemonSetSpec", at: "revisionHistoryLimit", test: notNegative},

	{in: "apps.DeploymentSpec", at: "progressDeadlineSeconds", test: func(deadline any, spec fields) string {
		return unless(whole(deadline) > whole(spec, "minReadySeconds"), "must be greater than minReadySeconds")
	}},
	{in: "apps.DeploymentStrategy", at: "type", test: oneOf("RollingUpdate", "Recreate")},
	{in: "apps.DeploymentStrategy apps.StatefulSetUpdateStrategy", at: "rollingUpdate", when: is("type", "Recreate", "OnDelete"),
		test: forbidden("unless type is RollingUpdate")},
	{in: "apps.RollingUpdateDeployment", at: "maxSurge", test: countOrPercent},
	{in: "apps.RollingUpdateDeployment", at: "maxUnavailable", test: upToAll},
	{in: "apps.RollingUpdateDeployment", test: func(_ any, rolling fields) string {
		return unless(count(rolling["maxSurge"]) != 0 || count(rolling["maxUnavailable"]) != 0, "must not have both maxSurge and maxUnavailable at 0")
	}},

	{in: "apps.DaemonSetUpdateStrategy apps.StatefulSetUpdateStrategy", at: "type", test: oneOf("RollingUpdate", "OnDelete")},
	{in: "apps.DaemonSetUpdateStrategy", at: "rollingUpdate.maxSurge rollingUpdate.maxUnavailable", when: is("type", "RollingUpdate"), test: upToAll},
	{in: "apps.DaemonSetUpdateStrategy", at: "rollingUpdate", when: is("type", "RollingUpdate"), test: func(rolling any, _ fields) string {
		return unless((count(manifest.Get(rolling, "maxSurge")) == 0) != (count(manifest.Get(rolling, "maxUnavailable")) == 0),
			"must have exactly one of maxSurge and maxUnavailable at 0")
	}},

	{in: "apps.StatefulSetSpec", at: "podManagementPolicy", test: oneOf("OrderedReady", "Parallel")},
	{in: "apps.StatefulSetSpec", at: "serviceName", test: dnsLabel},
	{in: "apps.StatefulSetSpec", at: "ordinals.start updateStrategy.rollingUpdate.partition", test: notNegative},
	{in: "apps.StatefulSetPersistentVolumeClaimRetentionPolicy", at: "whenDeleted whenScaled", test: oneOf("Retain", "Delete")},

	{in: "policy.PodDisruptionBudgetSpec", test: atMostOne("minAvailable", "maxUnavailable")},
	{in: "policy.PodDisruptionBudgetSpec", at: "minAvailable maxUnavailable", test: upToAll},
	{in: "policy.PodDisruptionBudgetSpec", at: "unhealthyPodEvictionPolicy", test: oneOf("IfHealthyBudget", "AlwaysAllow")},
}

var jobChecks = []check{
	{in: "batch.Job", at: "metadata.name", when: isNot("spec.manualSelector", true), test: maxLength(63)},
	{in: "batch.Job", at: "spec.selector", when: is("spec.manualSelector", true), test: func(selector any, job fields) string {
		return all(required, selectsOwnPods)(selector, manifest.Map(job, "spec"))
	}},
	{in: "batch.Job", at: "spec.selector.matchLabels", when: isNot("spec.manualSelector", true), test: onlyGeneratedLabels},
	{in: "batch.JobSpec", at: "template.spec.restartPolicy", test: oneOf("OnFailure", "Never")},
	{in: "batch.JobSpec", at: "template.spec.restartPolicy", when: has("podFailurePolicy"), test: oneOf("Never")},
	{in: "batch.JobSpec", test: notNegative,
		at: "parallelism completions activeDeadlineSeconds backoffLimit ttlSecondsAfterFinished backoffLimitPerIndex maxFailedIndexes"},
	{in: "batch.JobSpec", at: "completionMode", test: oneOf("NonIndexed", "Indexed")},
	{in: "batch.JobSpec", at: "completions", when: is("completionMode", "Indexed"), test: required},
	{in: "batch.JobSpec", at: "backoffLimitPerIndex maxFailedIndexes successPolicy", when: isNot("completionMode", "Indexed"),
		test: forbidden("unless completionMode is Indexed")},
	{in: "batch.JobSpec", at: "podReplacementPolicy", test: oneOf("Failed", "TerminatingOrFailed")},
	{in: "batch.PodFailurePolicyRule", at: "action", test: all(required, oneOf("FailJob", "FailIndex", "Ignore", "Count"))},
	{in: "batch.PodFailurePolicyRule", test: exactlyOne("onExitCodes", "onPodConditions")},
	{in: "batch.PodFailurePolicyOnExitCodesRequirement", at: "operator", test: all(required, oneOf("In", "NotIn"))},
	{in: "batch.PodFailurePolicyOnExitCodesRequirement", at: "values", test: required},
	{in: "batch.PodFailurePolicyOnExitCodesRequirement", at: "values[*]", when: is("operator", "In"),
		test: func(code any, _ fields) string { return unless(code != int64(0), "must not be 0 when operator is In") }},

	{in: "batch.CronJob", at: "metadata.name", test: maxLength(52)},
	{in: "batch.CronJobSpec", at: "jobTemplate.spec", test: required},
	{in: "batch.CronJobSpec", at: "jobTemplate.spec.selector", test: forbidden("in a CronJob")},
	{in: "batch.CronJobSpec", at: "schedule", test: all(required, textThat(isSchedule, "must be five cron fields or a macro such as @daily, with no time zone"))},
	{in: "batch.CronJobSpec", at: "timeZone", test: textThat(isTimeZone, "must be a time zone, such as Europe/Paris")},
	{in: "batch.CronJobSpec", at: "concurrencyPolicy", test: oneOf("Allow", "Forbid", "Replace")},
	{in: "batch.CronJobSpec", at: "startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit", test: notNegative},
}

var autoscalerChecks = []check{
	{in: "autoscaling.HorizontalPodAutoscalerSpec", at: "scaleTargetRef.kind scaleTargetRef.name", test: all(required, segmentName)},
	{in: "autoscaling.HorizontalPodAutoscalerSpec", at: "scaleTargetRef.apiVersion", when: isNot("scaleTargetRef.kind", "ReplicationController"),
		test: all(required, textThat(func(text string) bool { return strings.Count(text, "/") == 1 && text[0] != '/' }, "must have a group, as apps/v1 has"))},
	{in: "autoscaling.HorizontalPodAutoscalerSpec", at: "minReplicas", test: atLeast(1), relaxed: true},
	{in: "autoscaling.HorizontalPodAutoscalerSpec", at: "maxReplicas", test: all(required, atLeastField("minReplicas"))},
	{in: "autoscaling.MetricSpec", at: "type", test: all(required, oneOf("Resource", "ContainerResource", "Pods", "Object", "External"))},
	{in: "autoscaling.MetricSpec", test: hasSourceOfItsType},
	{in: "autoscaling.ResourceMetricSource autoscaling.ContainerResourceMetricSource", at: "name target", test: required},
	{in: "autoscaling.ContainerResourceMetricSource", at: "container", test: all(required, dnsLabel)},
	{in: "autoscaling.ContainerResourceMetricSource", at: "name", test: all(labelKey, textThat(isContainerResource, "must be a standard resource or have a domain"))},
	{in: "autoscaling.ResourceMetricSource autoscaling.ContainerResourceMetricSource", at: "target", test: exactlyOne("averageUtilization", "averageValue")},
	{in: "autoscaling.PodsMetricSource autoscaling.ObjectMetricSource autoscaling.ExternalMetricSource", at: "metric.name", test: all(required, segmentName)},
	{in: "autoscaling.PodsMetricSource", at: "target.averageValue", test: required},
	{in: "autoscaling.ObjectMetricSource", at: "describedObject.kind describedObject.name target", test: all(required, segmentName)},
	{in: "autoscaling.ObjectMetricSource", at: "target.value", when: is("target.averageValue", nil), test: required},
	{in: "autoscaling.ExternalMetricSource", at: "target", test: all(required, exactlyOne("value", "averageValue"))},
	{in: "autoscaling.MetricTarget", at: "type", test: all(required, oneOf("Utilization", "Value", "AverageValue"))},
	{in: "autoscaling.MetricTarget", at: "value averageValue averageUtilization", test: positiveAmount},
	{in: "autoscaling.HPAScalingRules", at: "stabilizationWindowSeconds", test: between(0, 3600)},
	{in: "autoscaling.HPAScalingRules", at: "selectPolicy", test: oneOf("Max", "Min", "Disabled")},
	{in: "autoscaling.HPAScalingPolicy", at: "type", test: all(required, oneOf("Pods", "Percent"))},
	{in: "autoscaling.HPAScalingPolicy", at: "value", test: all(required, atLeast(1))},
	{in: "autoscaling.HPAScalingPolicy", at: "periodSeconds", test: all(required, between(1, 1800))},
}

// count reads a number or a percentage. What is neither counts as one, so that it breaks no rule about zero.
func count(value any) int {
	if number, isNumber := value.(int64); isNumber {
		return int(number)
	}
	if percent, err := strconv.Atoi(strings.TrimSuffix(manifest.Text(value), "%")); err == nil {
		return percent
	}
	return 1
}

func atLeastField(key string) test {
	return func(value any, holder fields) string {
		number, isNumber := value.(int64)
		return unless(!isNumber || number >= whole(holder, key), "must not be less than "+key)
	}
}

func selectsOwnPods(written any, spec fields) string {
	own := Labels(manifest.Get(spec, "template", "metadata", "labels"))
	matches := true
	for key, value := range Labels(manifest.Get(written, "matchLabels")) {
		matches = matches && own.Has(key) && own[key] == value
	}
	if expressions := manifest.Get(written, "matchExpressions"); expressions != nil {
		selector := Selector(fields{"matchExpressions": expressions})
		matches = matches && (selector == nil || selector.Matches(own))
	}
	return cmp.Or(unless(len(manifest.Map(written)) > 0, "must not be empty"), unless(matches, "must match the labels of the pod template"))
}

// onlyGeneratedLabels lets a Job's selector have only what the server would put there.
func onlyGeneratedLabels(labels any, _ fields) string {
	for key := range manifest.Map(labels) {
		if !slices.Contains(JobLabels, key) {
			return "must not be set unless manualSelector is true"
		}
	}
	return ""
}

func isSchedule(schedule string) bool {
	if strings.Contains(schedule, "TZ") {
		return false
	}
	_, err := cron.ParseStandard(schedule)
	return err == nil
}

func isTimeZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && !strings.EqualFold(name, "Local")
}

func hasSourceOfItsType(_ any, metric fields) string {
	kind := manifest.Text(metric, "type")
	if kind == "" {
		return ""
	}
	key := strings.ToLower(kind[:1]) + kind[1:]
	return unless(metric[key] != nil && len(metric) == 2, "must have the source that its type names, and no other")
}
