package kube

import (
	"fmt"
	"math"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

const securityContexts = "core.PodSecurityContext core.SecurityContext"

var userID = between(0, math.MaxInt32)

var podChecks = []check{
	{in: "core.PodSpec", at: "containers", test: required},
	{in: "core.PodSpec", at: "ephemeralContainers", test: forbidden("in a manifest")},
	{in: "core.PodSpec", at: "initContainers[*].name", test: notAContainersName},
	{in: "core.PodSpec", at: "containers", test: distinctHostPorts},
	{in: "core.PodSpec", at: "containers[*].ports[*]", when: is("hostNetwork", true), test: hostPortIsContainerPort},
	{in: "core.PodSpec", at: "initContainers[*]", test: probedOnlyIfSidecar},
	{in: "core.PodSpec", at: "containers[*].resources.claims[*].name initContainers[*].resources.claims[*].name", test: namesOneOf("resourceClaims")},
	{in: "core.PodSpec", at: "restartPolicy", test: oneOf("Always", "OnFailure", "Never")},
	{in: "core.PodSpec", at: "dnsPolicy", test: oneOf("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")},
	{in: "core.PodSpec", at: "dnsConfig.nameservers", when: is("dnsPolicy", "None"), test: required},
	{in: "core.PodSpec", at: "serviceAccountName priorityClassName runtimeClassName nodeName", test: dnsSubdomain},
	{in: "core.PodSpec", at: "hostname subdomain", test: dnsLabel},
	{in: "core.PodSpec", at: "activeDeadlineSeconds", test: between(1, math.MaxInt32)},
	{in: "core.PodSpec", at: "preemptionPolicy", test: oneOf("PreemptLowerPriority", "Never")},
	{in: "core.PodSpec", at: "hostPID", when: is("shareProcessNamespace", true), test: forbidden("with shareProcessNamespace")},
	{in: "core.PodSpec", at: "hostNetwork hostPID hostIPC", when: is("hostUsers", false), test: forbidden("when hostUsers is false"), relaxed: true},
	{in: "core.PodSpec", at: "containers[*].securityContext.procMount initContainers[*].securityContext.procMount",
		when: isNot("hostUsers", false), test: oneOf("Default")},
	{in: "core.PodSpec", at: "readinessGates[*].conditionType schedulingGates[*].name", test: all(required, labelKey)},
	{in: "core.PodSpec", at: "resources", test: coversContainers},
	{in: "core.PodSpec", at: "resources.limits resources.requests", test: eachKey(textThat(isPodResource, "must be cpu, memory or huge pages"))},
	{in: "core.PodSpec", when: is("os.name", "windows"), test: forbidden("for Windows"), at: "hostPID hostIPC securityContext.runAsUser " +
		"securityContext.runAsGroup securityContext.fsGroup securityContext.seccompProfile containers[*].securityContext.runAsUser " +
		"containers[*].securityContext.capabilities containers[*].securityContext.readOnlyRootFilesystem " +
		"containers[*].securityContext.allowPrivilegeEscalation containers[*].securityContext.privileged"},
	{in: "core.PodOS", at: "name", test: all(required, oneOf("linux", "windows"))},
	{in: "core.PodSpec", at: "securityContext.windowsOptions containers[*].securityContext.windowsOptions", when: is("os.name", "linux"), test: forbidden("for Linux")},
	{in: "core.PodResourceClaim", test: exactlyOne("resourceClaimName", "resourceClaimTemplateName")},

	{in: "core.PodDNSConfig", at: "nameservers", test: atMostItems(3)},
	{in: "core.PodDNSConfig", at: "nameservers[*]", test: ipAddress},
	{in: "core.PodDNSConfig", at: "searches[*]", test: spelled(isSearchDomain)},
	{in: "core.PodDNSConfig", at: "options[*].name", test: required},
	{in: "core.HostAlias", at: "ip", test: all(required, ipAddress)},
	{in: "core.HostAlias", at: "hostnames[*]", test: dnsSubdomain},

	{in: securityContexts, at: "runAsUser runAsGroup", test: userID},
	{in: "core.PodSecurityContext", at: "fsGroup supplementalGroups[*]", test: userID},
	{in: "core.PodSecurityContext", at: "fsGroupChangePolicy", test: oneOf("OnRootMismatch", "Always")},
	{in: "core.PodSecurityContext", at: "supplementalGroupsPolicy", test: oneOf("Merge", "Strict")},
	{in: "core.PodSecurityContext", at: "seLinuxChangePolicy", test: oneOf("Recursive", "MountOption")},
	{in: "core.PodSecurityContext", at: "sysctls", test: distinct("name")},
	{in: "core.Sysctl", at: "name", test: all(required, textThat(sysctlName.MatchString, "must be the name of a sysctl"))},
	{in: "core.PodSpec", at: "securityContext.sysctls[*].name", when: is("hostNetwork", true),
		test: textThat(func(name string) bool { return !strings.HasPrefix(name, "net.") }, "must not be a network sysctl on the host's network")},
	{in: "core.SecurityContext", when: is("allowPrivilegeEscalation", false), test: doesNotEscalate},
	{in: "core.SeccompProfile core.AppArmorProfile", at: "type", test: all(required, oneOf("RuntimeDefault", "Localhost", "Unconfined"))},
	{in: "core.SeccompProfile core.AppArmorProfile", at: "localhostProfile", when: is("type", "Localhost"), test: required},
	{in: "core.SeccompProfile core.AppArmorProfile", at: "localhostProfile", when: isNot("type", "Localhost"), test: forbidden("unless type is Localhost")},
	{in: "core.SeccompProfile", at: "localhostProfile", test: relativePath},
	{in: "core.Pod core.PodTemplateSpec", at: "metadata.annotations", test: appArmorProfiles},
}

var containerChecks = []check{
	{in: "core.Container", at: "name", test: all(required, dnsLabel)},
	{in: "core.Container", at: "image", test: required},
	{in: "core.Pod", at: "spec.containers[*].image spec.initContainers[*].image",
		test: textThat(func(image string) bool { return image == strings.TrimSpace(image) }, "must not start or end with a space")},
	{in: "core.Container", at: "imagePullPolicy", test: oneOf("Always", "IfNotPresent", "Never")},
	{in: "core.Container", at: "terminationMessagePolicy", test: oneOf("File", "FallbackToLogsOnError")},
	{in: "core.Container", at: "ports", test: distinct("name")},
	{in: "core.Container", at: "livenessProbe.successThreshold startupProbe.successThreshold", test: between(1, 1)},
	{in: "core.Container", at: "readinessProbe.terminationGracePeriodSeconds", test: forbidden("in a readiness probe")},
	{in: "core.Container", at: "resizePolicy[*].resourceName", test: all(required, oneOf("cpu", "memory"))},
	{in: "core.Container", at: "resizePolicy[*].restartPolicy", test: all(required, oneOf("NotRequired", "RestartContainer"))},
	{in: "core.ContainerPort", at: "containerPort", test: all(required, portNumber)},
	{in: "core.ContainerPort", at: "hostPort", test: portNumber},
	{in: "core.ContainerPort", at: "name", test: portName},
	{in: "core.ContainerPort core.ServicePort core.EndpointPort networking.NetworkPolicyPort", at: "protocol", test: protocol},

	{in: "core.EnvVar", at: "name", test: required},
	{in: "core.EnvVar", at: "name", test: spelled(validation.IsRelaxedEnvVarName)},
	{in: "core.EnvVar", test: atMostOne("value", "valueFrom")},
	{in: "core.EnvVarSource", test: exactlyOne("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")},
	{in: "core.EnvVarSource", when: has("fieldRef"), at: "fieldRef.fieldPath", test: all(required, podField("metadata.name", "metadata.namespace", "metadata.uid",
		"spec.nodeName", "spec.host", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"))},
	{in: "core.ObjectFieldSelector", at: "apiVersion", test: oneOf("v1")},
	{in: "core.ResourceFieldSelector", at: "resource", test: all(required, textThat(containerAmount.MatchString, "must be a limit or a request, such as limits.cpu"))},
	{in: "core.ResourceFieldSelector", at: "divisor", when: is("resource", "limits.cpu", "requests.cpu"), test: oneOf("1m", "1")},
	{in: "core.ResourceFieldSelector", at: "divisor", when: is("resource", "limits.memory", "requests.memory"),
		test: oneOf("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")},
	{in: "core.ConfigMapKeySelector core.SecretKeySelector", at: "name", test: all(required, dnsSubdomain)},
	{in: "core.ConfigMapKeySelector core.SecretKeySelector", at: "key", test: all(required, configKey)},
	{in: "core.EnvFromSource", test: exactlyOne("configMapRef", "secretRef")},
	{in: "core.EnvFromSource", at: "prefix", test: spelled(validation.IsRelaxedEnvVarName)},
	{in: "core.ConfigMapEnvSource core.SecretEnvSource", at: "name", test: all(required, spelled(isSubdomainPrefix))},

	{in: "core.Probe", test: exactlyOne("exec", "httpGet", "tcpSocket", "grpc")},
	{in: "core.Probe", at: "initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold", test: notNegative},
	{in: "core.Probe", at: "terminationGracePeriodSeconds", test: atLeast(1)},
	{in: "core.LifecycleHandler", test: exactlyOne("exec", "httpGet", "tcpSocket", "sleep")},
	{in: "core.PodSpec", at: "containers[*].lifecycle.preStop.sleep.seconds containers[*].lifecycle.postStart.sleep.seconds", test: withinGracePeriod},
	{in: "core.ExecAction", at: "command", test: required},
	{in: "core.HTTPGetAction core.TCPSocketAction core.GRPCAction", at: "port", test: all(required, portOrName)},
	{in: "core.HTTPGetAction", at: "scheme", test: oneOf("HTTP", "HTTPS")},
	{in: "core.HTTPHeader", at: "name", test: all(required, spelled(validation.IsHTTPHeaderName))},

	{in: "core.ResourceRequirements", at: "limits requests", test: eachKey(all(labelKey, textThat(isContainerResource, "must be a standard resource or have a domain")))},
	{in: "core.ResourceRequirements", at: "limits.* requests.*", test: notNegativeAmount},
	{in: "core.ResourceRequirements", at: "requests", test: amountsWithin("limits")},
	{in: "core.ResourceRequirements", test: extendedResourcesAreExact},
}

var schedulingChecks = []check{
	{in: "core.PodSpec", at: "nodeSelector", test: eachKey(labelKey)},
	{in: "core.PodSpec", at: "nodeSelector.*", test: labelValue},
	{in: "core.Toleration", at: "key", test: labelKey},
	{in: "core.Toleration", at: "operator", test: oneOf("Equal", "Exists"), relaxed: true},
	{in: "core.Toleration", at: "key", when: isNot("operator", "Exists"), test: required},
	{in: "core.Toleration", at: "value", when: is("operator", "Exists"), test: forbidden("when operator is Exists")},
	{in: "core.Toleration", at: "value", when: is("operator", "Equal", nil), test: labelValue},
	{in: "core.Toleration", at: "effect", test: oneOf("NoSchedule", "PreferNoSchedule", "NoExecute")},
	{in: "core.Toleration", at: "tolerationSeconds", when: isNot("effect", "NoExecute"), test: forbidden("unless effect is NoExecute")},

	{in: "core.NodeSelector", at: "nodeSelectorTerms", test: required},
	{in: "core.NodeSelector", at: "nodeSelectorTerms[*].matchExpressions[*].values[*]", test: labelValue},
	{in: "core.NodeSelectorRequirement", at: "key", test: all(required, labelKey)},
	{in: "core.NodeSelectorRequirement", at: "operator", test: all(required, oneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))},
	{in: "core.NodeSelectorRequirement", at: "values", when: is("operator", "Gt", "Lt"), test: all(required, atMostItems(1))},
	{in: "core.NodeSelectorTerm", at: "matchFields[*].key", test: oneOf("metadata.name")},
	{in: "core.PreferredSchedulingTerm core.WeightedPodAffinityTerm", at: "weight", test: all(required, between(1, 100))},
	{in: "core.WeightedPodAffinityTerm", at: "podAffinityTerm", test: required},
	{in: "core.PodAffinityTerm", at: "mismatchLabelKeys", when: is("labelSelector", nil), test: forbidden("without labelSelector")},
	{in: "core.PodAffinityTerm", at: "topologyKey", test: all(required, labelKey)},
	{in: "core.PodAffinityTerm", at: "namespaces[*]", test: dnsLabel},
	{in: "core.PodAffinityTerm core.TopologySpreadConstraint", at: "matchLabelKeys", when: is("labelSelector", nil), test: forbidden("without labelSelector")},

	{in: "core.TopologySpreadConstraint", at: "maxSkew", test: all(required, atLeast(1))},
	{in: "core.TopologySpreadConstraint", at: "topologyKey", test: required},
	{in: "core.TopologySpreadConstraint", at: "whenUnsatisfiable", test: all(required, oneOf("DoNotSchedule", "ScheduleAnyway"))},
	{in: "core.TopologySpreadConstraint", at: "minDomains", test: atLeast(1)},
	{in: "core.TopologySpreadConstraint", at: "minDomains", when: is("whenUnsatisfiable", "ScheduleAnyway"), test: forbidden("with ScheduleAnyway")},
	{in: "core.TopologySpreadConstraint", at: "nodeAffinityPolicy nodeTaintsPolicy", test: oneOf("Honor", "Ignore")},
}

var (
	sysctlName      = lazyregexp.New(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)
	containerAmount = lazyregexp.New(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$`)
	appArmorProfile = lazyregexp.New(`^(runtime/default|unconfined|localhost/.*|)$`)
	podMetadataKey  = lazyregexp.New(`^metadata\.(labels|annotations)\['.+'\]$`)
)

func isSubdomainPrefix(name string) []string { return apivalidation.NameIsDNSSubdomain(name, true) }

func isSearchDomain(domain string) []string {
	if domain == "." {
		return nil
	}
	return validation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(domain, "."))
}

func podField(allowed ...string) test {
	return textThat(func(path string) bool { return slices.Contains(allowed, path) || podMetadataKey.MatchString(path) },
		"must be a label, an annotation or one of "+strings.Join(allowed, ", "))
}

func hasItemNamed(holder fields, list string, name any) bool {
	return slices.ContainsFunc(manifest.List(holder, list), func(item any) bool { return manifest.Equal(manifest.Get(item, "name"), name) })
}

func namesOneOf(list string) test {
	return func(name any, pod fields) string {
		return unless(name == nil || hasItemNamed(pod, list, name), "must name one of "+list)
	}
}

func notAContainersName(name any, pod fields) string {
	return unless(name == nil || !hasItemNamed(pod, "containers", name), "must not be the name of a container too")
}

func distinctHostPorts(containers any, pod fields) string {
	var ports []any
	for _, container := range items(containers) {
		ports = append(ports, manifest.List(container, "ports")...)
	}
	return unless(distinct("hostPort", "protocol", "hostIP")(ports, pod) == "", "must not use a host port twice")
}

func hostPortIsContainerPort(port any, _ fields) string {
	host := whole(port, "hostPort")
	return unless(host == 0 || host == whole(port, "containerPort"), "must have the same hostPort as containerPort on the host's network")
}

func probedOnlyIfSidecar(container any, _ fields) string {
	return unless(manifest.Get(container, "restartPolicy") == "Always" ||
		countSet(container, []string{"lifecycle", "livenessProbe", "readinessProbe", "startupProbe"}) == 0,
		"must have no probe and no lifecycle unless its restartPolicy is Always")
}

func doesNotEscalate(_ any, context fields) string {
	admin := slices.ContainsFunc(manifest.List(context, "capabilities", "add"), func(added any) bool { return added == "CAP_SYS_ADMIN" })
	return unless(context["privileged"] != true && !admin, "must not be privileged or add CAP_SYS_ADMIN when allowPrivilegeEscalation is false")
}

func appArmorProfiles(annotations any, pod fields) string {
	spec := manifest.Map(pod, "spec")
	for _, key := range manifest.Keys(manifest.Map(annotations)) {
		name, found := strings.CutPrefix(key, "container.apparmor.security.beta.kubernetes.io/")
		if found && !hasItemNamed(spec, "containers", name) && !hasItemNamed(spec, "initContainers", name) {
			return fmt.Sprintf("has an AppArmor profile for %q, which is no container", name)
		}
		if found && !appArmorProfile.MatchString(manifest.Text(annotations, key)) {
			return fmt.Sprintf("must give %q the AppArmor profile runtime/default, unconfined or localhost/NAME", name)
		}
	}
	return ""
}

func withinGracePeriod(seconds any, pod fields) string {
	return unless(whole(seconds) >= 0 && (seconds == nil || whole(seconds) <= whole(pod, "terminationGracePeriodSeconds")),
		"must be between 0 and terminationGracePeriodSeconds")
}

func isPodResource(name string) bool {
	return name == "cpu" || name == "memory" || strings.HasPrefix(name, "hugepages-")
}

func isContainerResource(name string) bool {
	return isPodResource(name) || name == "ephemeral-storage" || strings.Contains(name, "/")
}

// extendedResourcesAreExact holds devices and huge pages, which cannot be overcommitted, to their limits.
func extendedResourcesAreExact(_ any, resources fields) string {
	for _, name := range manifest.Keys(with(with(fields{}, manifest.Map(resources, "limits")), manifest.Map(resources, "requests"))) {
		device := strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
		if !device && !strings.HasPrefix(name, "hugepages-") {
			continue
		}
		limit, limited := Quantity(manifest.Get(resources, "limits", name))
		request, requested := Quantity(manifest.Get(resources, "requests", name))
		switch {
		case requested && (!limited || request.Cmp(limit) != 0):
			return "must have a limit of " + name + " that equals the request"
		case device && limit.MilliValue()%1000 != 0:
			return "must have a whole number of " + name
		case !device && countSet(resources["limits"], []string{"cpu", "memory"})+countSet(resources["requests"], []string{"cpu", "memory"}) == 0:
			return "must have cpu or memory beside huge pages"
		}
	}
	return ""
}

// coversContainers holds the resources of a whole pod to those of its containers.
func coversContainers(resources any, pod fields) string {
	if resources == nil {
		return ""
	}
	for _, name := range []string{"cpu", "memory"} {
		left, requested := Quantity(manifest.Get(resources, "requests", name))
		most, limited := Quantity(manifest.Get(resources, "limits", name))
		for _, container := range items(pod, "containers") {
			request, _ := Quantity(manifest.Get(container, "resources", "requests", name))
			limit, _ := Quantity(manifest.Get(container, "resources", "limits", name))
			if left.Sub(request); requested && left.Sign() < 0 || limited && limit.Cmp(most) > 0 {
				return "must not have less " + name + " than the containers have"
			}
		}
	}
	return ""
}
