package kubernetes

import (
	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	roleKind        = "Role.rbac.authorization.k8s.io"
	clusterRoleKind = "ClusterRole.rbac.authorization.k8s.io"
)

// lostPermissions finds what a role granted and no longer does.
func lostPermissions(roles pair) (found audit) {
	if !roles.now.is(roleKind, clusterRoleKind) || manifest.Equal(manifest.Get(roles.was.Tree, "rules"), manifest.Get(roles.now.Tree, "rules")) {
		return found
	}
	old, oldFits := diff.GrantsOf(roles.was.Tree)
	next, newFits := diff.GrantsOf(roles.now.Tree)
	switch {
	case manifest.Get(roles.was.Tree, "aggregationRule") != nil:
		return found // what it granted is not in its manifest
	case manifest.Get(roles.now.Tree, "aggregationRule") != nil:
		return audit{doubts: []doubt{{roles.now, "the cluster fills in the rules of an aggregated role, and they may grant less"}}}
	case !oldFits || !newFits:
		return audit{doubts: []doubt{{roles.now, "the role grants too many permissions to compare"}}}
	}
	for _, lost := range old.Beyond(next) {
		found.harms = append(found.harms, harm{object: roles.now, code: impact.PermissionLost, level: impact.Warning,
			why: lost, fix: "grant it in another role to whoever still needs it"})
	}
	return found
}
