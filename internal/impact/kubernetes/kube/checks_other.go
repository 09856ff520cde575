package kube

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

var configChecks = []check{
	{in: "core.ConfigMap", at: "data binaryData", test: eachKey(configKey)},
	{in: "core.ConfigMap", at: "binaryData", test: eachKey(func(key any, config fields) string {
		return unless(manifest.Get(config, "data", manifest.Text(key)) == nil, "is in data too")
	})},
	{in: "core.ConfigMap", test: withinOneMiB("data", "binaryData")},
	{in: "core.Secret", at: "data", test: eachKey(configKey)},
	{in: "core.Secret", test: withinOneMiB("", "data")},
	{in: "core.Secret", at: `data["tls.crt"] data["tls.key"]`, when: is("type", "kubernetes.io/tls"), test: required},
	{in: "core.Secret", at: `data[".dockerconfigjson"]`, when: is("type", "kubernetes.io/dockerconfigjson"), test: all(required, encodedJSON)},
	{in: "core.Secret", at: `data[".dockercfg"]`, when: is("type", "kubernetes.io/dockercfg"), test: all(required, encodedJSON)},
	{in: "core.Secret", at: "data.ssh-privatekey", when: is("type", "kubernetes.io/ssh-auth"), test: all(required, notEmpty)},
	{in: "core.Secret", at: "data", when: is("type", "kubernetes.io/basic-auth"), test: func(data any, _ fields) string {
		return unless(countSet(data, []string{"username", "password"}) > 0, "must have username or password")
	}},
	{in: "core.Secret", at: `metadata.annotations["kubernetes.io/service-account.name"]`, when: is("type", "kubernetes.io/service-account-token"),
		test: all(required, notEmpty)},
}

const bindings = "rbac.RoleBinding rbac.ClusterRoleBinding"

var accessChecks = []check{
	{in: "rbac.PolicyRule", at: "verbs", test: required},
	{in: "rbac.PolicyRule", at: "apiGroups resources", when: is("nonResourceURLs", nil), test: required},
	{in: "rbac.PolicyRule", at: "apiGroups resources resourceNames", when: has("nonResourceURLs"), test: forbidden("beside nonResourceURLs")},
	{in: "rbac.Role", at: "rules[*].nonResourceURLs", test: forbidden("in a Role")},
	{in: "rbac.AggregationRule", at: "clusterRoleSelectors", test: required},
	{in: bindings, at: "roleRef.name", test: all(required, segmentName)},
	{in: bindings, at: "roleRef.apiGroup", test: oneOf(rbacGroup)},
	{in: "rbac.RoleBinding", at: "roleRef.kind", test: all(required, oneOf("Role", "ClusterRole"))},
	{in: "rbac.ClusterRoleBinding", at: "roleRef.kind", test: all(required, oneOf("ClusterRole"))},
	{in: "rbac.ClusterRoleBinding", at: "subjects[*]", test: func(subject any, _ fields) string {
		return unless(manifest.Text(subject, "kind") != "ServiceAccount" || manifest.Get(subject, "namespace") != nil, "must have a namespace")
	}},
	{in: "rbac.Subject", at: "kind", test: all(required, oneOf("ServiceAccount", "User", "Group"))},
	{in: "rbac.Subject", at: "name", test: required},
	{in: "rbac.Subject", at: "name", when: is("kind", "ServiceAccount"), test: dnsSubdomain},
	{in: "rbac.Subject", at: "apiGroup", when: is("kind", "ServiceAccount"), test: forbidden("for a ServiceAccount")},
	{in: "rbac.Subject", at: "apiGroup", when: is("kind", "User", "Group"), test: oneOf(rbacGroup)},
}

const (
	webhooks       = "admissionregistration.MutatingWebhook admissionregistration.ValidatingWebhook"
	admissionRules = "admissionregistration.RuleWithOperations admissionregistration.NamedRuleWithOperations"
)

var webhookChecks = []check{
	{in: webhooks, at: "name", test: all(required, dnsSubdomain,
		textThat(func(name string) bool { return strings.Count(name, ".") >= 2 }, "must be a domain with at least three parts"))},
	{in: webhooks, at: "sideEffects", test: all(required, oneOf("None", "NoneOnDryRun"))},
	{in: webhooks, at: "admissionReviewVersions", test: func(versions any, _ fields) string {
		return unless(holdsAny(versions, "v1", "v1beta1"), "must have v1 or v1beta1")
	}},
	{in: webhooks + " admissionregistration.ValidatingAdmissionPolicySpec", at: "failurePolicy", test: oneOf("Fail", "Ignore")},
	{in: webhooks + " admissionregistration.MatchResources", at: "matchPolicy", test: oneOf("Exact", "Equivalent")},
	{in: webhooks, at: "timeoutSeconds", test: between(1, 30)},
	{in: webhooks, at: "clientConfig", test: all(required, exactlyOne("url", "service"))},
	{in: webhooks, at: "clientConfig.url", test: textThat(isWebhookURL, "must be an https URL with no user, query or fragment")},
	{in: webhooks, at: "clientConfig.service.path", test: orEmpty(absolutePath)},
	{in: "admissionregistration.MutatingWebhook", at: "reinvocationPolicy", test: oneOf("Never", "IfNeeded")},
	{in: "admissionregistration.ServiceReference", at: "name namespace", test: required},
	{in: "admissionregistration.ServiceReference", at: "port", test: portNumber},
	{in: admissionRules, at: "operations apiGroups apiVersions resources", test: required},
	{in: admissionRules, at: "operations apiGroups apiVersions", test: func(values any, _ fields) string {
		return unless(len(manifest.List(values)) < 2 || !holdsAny(values, "*"), "must have nothing beside *")
	}},
	{in: admissionRules, at: "operations[*]", test: oneOf("CREATE", "UPDATE", "DELETE", "CONNECT", "*")},
	{in: admissionRules, at: "apiVersions[*] resources[*]", test: notEmpty},
	{in: admissionRules, at: "scope", test: oneOf("Cluster", "Namespaced", "*")},
	{in: "admissionregistration.MatchCondition", at: "name expression", test: required},
	{in: "admissionregistration.MatchCondition", at: "name", test: labelKey},
	{in: "admissionregistration.ValidatingAdmissionPolicySpec", at: "matchConstraints.resourceRules validations[*].expression", test: required},
	{in: "admissionregistration.ValidatingAdmissionPolicy", at: "spec.validations", when: is("spec.auditAnnotations", nil), test: required},
	{in: "admissionregistration.ValidatingAdmissionPolicyBinding", at: "spec.policyName spec.validationActions", test: required},
	{in: "admissionregistration.ValidatingAdmissionPolicyBindingSpec", at: "validationActions[*]", test: oneOf("Deny", "Warn", "Audit")},
	{in: "admissionregistration.ValidatingAdmissionPolicyBindingSpec", at: "policyName", test: dnsSubdomain},
}

var clusterChecks = []check{
	{in: "scheduling.PriorityClass", at: "value", when: not(isSystemClass), test: between(math.MinInt32, 1_000_000_000)},
	{in: "scheduling.PriorityClass", at: "metadata.name", when: not(isSystemClass),
		test: textThat(func(name string) bool { return !strings.HasPrefix(name, "system-") }, "must not start with system-")},
	{in: "scheduling.PriorityClass", at: "preemptionPolicy", test: oneOf("PreemptLowerPriority", "Never")},
	{in: "node.RuntimeClass", at: "handler", test: all(required, dnsLabel)},
	{in: "core.ResourceQuotaSpec", at: "hard", test: eachKey(all(labelKey, textThat(isQuotaResource, "must be a standard resource or have a domain")))},
	{in: "core.ResourceQuotaSpec", at: "hard.*", test: notNegativeAmount},
	{in: "core.LimitRangeSpec", at: "limits", test: distinct("type")},
	{in: "core.LimitRangeItem", at: "type", test: all(required, textThat(func(kind string) bool {
		return kind == "Container" || kind == "Pod" || kind == "PersistentVolumeClaim" || strings.Contains(kind, "/")
	}, "must be Container, Pod or PersistentVolumeClaim"))},
	{in: "core.LimitRangeItem", at: "default defaultRequest", when: is("type", "Pod"), test: forbidden("for a Pod")},
	{in: "core.LimitRangeItem", at: "min default defaultRequest", test: amountsWithin("max")},
	{in: "core.LimitRangeItem", at: "min defaultRequest", test: amountsWithin("default")},
	{in: "core.LimitRangeItem", at: "min", test: amountsWithin("defaultRequest")},
	{in: "kubernetes.apiService", at: "metadata.name", test: func(name any, api fields) string {
		return unless(name == manifest.Text(api, "spec", "version")+"."+manifest.Text(api, "spec", "group"), "must be the version, a dot and the group")
	}},
	{in: "kubernetes.apiService", at: "spec.groupPriorityMinimum", test: all(required, between(1, 20000))},
	{in: "kubernetes.apiService", at: "spec.versionPriority", test: all(required, between(1, 1000))},
	{in: "kubernetes.apiService", at: "spec.caBundle", when: is("spec.insecureSkipTLSVerify", true), test: forbidden("with insecureSkipTLSVerify")},
	{in: "kubernetes.apiService", at: "spec.caBundle spec.insecureSkipTLSVerify", when: is("spec.service", nil), test: forbidden("without service")},
}

var (
	isSystemClass = is("metadata.name", "system-node-critical", "system-cluster-critical")
	notEmpty      = textThat(func(text string) bool { return text != "" }, "must not be empty")
)

func holdsAny(list any, wanted ...string) bool {
	return slices.ContainsFunc(manifest.List(list), func(item any) bool { return slices.Contains(wanted, manifest.Text(item)) })
}

// withinOneMiB adds up the values under two keys, of which the second holds base64.
func withinOneMiB(plain, encoded string) test {
	return func(_ any, config fields) string {
		size := 0
		for _, value := range manifest.Map(config, plain) {
			size += len(manifest.Text(value))
		}
		for _, value := range manifest.Map(config, encoded) {
			size += base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(manifest.Text(value), "=")))
		}
		return unless(size <= 1<<20, "its data must be at most 1 MiB")
	}
}

var encodedJSON = textThat(func(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && json.Unmarshal(decoded, &fields{}) == nil
}, "must hold a JSON object")

func isWebhookURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Scheme == "https" && parsed.Host != "" && parsed.User == nil && parsed.RawQuery == "" && parsed.Fragment == ""
}

func isQuotaResource(name string) bool {
	amount := strings.TrimPrefix(strings.TrimPrefix(name, "requests."), "limits.")
	return isContainerResource(amount) || slices.Contains([]string{
		"requests.storage", "pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers",
		"resourcequotas", "secrets", "configmaps", "persistentvolumeclaims",
	}, name)
}
