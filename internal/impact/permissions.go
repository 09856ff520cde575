package impact

import (
	"cmp"
	"slices"
	"strings"

	rbac "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	roleKind        = "Role.rbac.authorization.k8s.io"
	clusterRoleKind = "ClusterRole.rbac.authorization.k8s.io"

	// mostPermissions bounds a role's combinations of verb, group, resource and name, each of which is compared.
	mostPermissions = 200_000
)

// lostPermissions finds what a role granted and no longer does.
func lostPermissions(roles pair) (found audit) {
	if !roles.now.is(roleKind, clusterRoleKind) || manifest.Equal(manifest.Get(roles.was.Tree, "rules"), manifest.Get(roles.now.Tree, "rules")) {
		return found
	}
	old, permissions := policyRules(roles.was)
	switch {
	case manifest.Get(roles.was.Tree, "aggregationRule") != nil:
		return found // what it granted is not in its manifest
	case manifest.Get(roles.now.Tree, "aggregationRule") != nil:
		return audit{doubts: []doubt{{roles.now, "the cluster fills in the rules of an aggregated role, and they may grant less"}}}
	case permissions > mostPermissions:
		return audit{doubts: []doubt{{roles.now, "the role grants too many permissions to compare"}}}
	}
	next, _ := policyRules(roles.now)
	_, lost := validation.Covers(next, old)
	var resources []string
	verbs := map[string][]string{}
	for _, rule := range lost {
		resource := strings.Join(slices.Concat(rule.NonResourceURLs, rule.Resources, rule.APIGroups), ".")
		resource = strings.Join(append([]string{strings.TrimSuffix(resource, ".")}, rule.ResourceNames...), " named ")
		if verbs[resource] == nil {
			resources = append(resources, resource)
		}
		if !slices.Contains(verbs[resource], rule.Verbs[0]) {
			verbs[resource] = append(verbs[resource], rule.Verbs[0])
		}
	}
	for _, resource := range resources {
		found.harms = append(found.harms, harm{object: roles.now, code: PermissionLost, level: Warning,
			why: strings.Join(verbs[resource], ", ") + " on " + resource, fix: "grant it in another role to whoever still needs it"})
	}
	return found
}

func policyRules(role *entry) (rules []rbac.PolicyRule, permissions float64) {
	for _, written := range manifest.List(role.Tree, "rules") {
		texts := func(key string) (all []string) {
			for _, item := range manifest.List(written, key) {
				all = append(all, manifest.Text(item))
			}
			return all
		}
		rule := rbac.PolicyRule{
			Verbs: texts("verbs"), APIGroups: texts("apiGroups"), Resources: texts("resources"),
			ResourceNames: texts("resourceNames"), NonResourceURLs: texts("nonResourceURLs"),
		}
		rules = append(rules, rule)
		permissions += float64(len(rule.Verbs)) *
			(float64(len(rule.APIGroups)*len(rule.Resources))*float64(cmp.Or(len(rule.ResourceNames), 1)) + float64(len(rule.NonResourceURLs)))
	}
	return rules, permissions
}
