package kubernetes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

// addFields judges a change by position, as the server and rules do. It lists the change with unnamed items aligned by
// content, unless that would lose or add a reason: then their position matters.
func (u *upgrade) addFields(change *impact.Change, byPosition []kube.Difference, list func(kube.Pairing) []kube.Difference, rowOf func(kube.Difference) *rule) {
	fields, masker := make([]impact.Field, len(byPosition)), u.masker()
	for i, difference := range byPosition {
		row := rowOf(difference)
		if fields[i] = fieldOf(difference, row, masker); row != nil && row.warning != "" {
			impact.Warn(change, "%s", row.warning)
		}
	}
	if slices.ContainsFunc(byPosition, isInUnnamedItem) {
		var aligned []impact.Field
		for _, difference := range list(diff.ByContent) {
			aligned = append(aligned, fieldOf(difference, rowOf(difference), masker))
		}
		if maps.Equal(reasons(aligned), reasons(fields)) {
			fields = aligned
		}
	}
	for _, field := range u.withPermissions(fields) {
		if field.Action != impact.None {
			impact.AddField(change, field)
		}
	}
}

func isInUnnamedItem(difference kube.Difference) bool {
	return slices.ContainsFunc(difference.Path, func(segment manifest.Segment) bool { return segment.Kind == manifest.ByIndex })
}

// reasons returns the distinct actions of fields, each with its reason.
func reasons(fields []impact.Field) map[impact.Field]bool {
	all := map[impact.Field]bool{}
	for _, field := range fields {
		if field.Action != impact.None {
			all[impact.Field{Action: field.Action, Why: field.Why}] = true
		}
	}
	return all
}

func fieldOf(difference kube.Difference, row *rule, masker secret.Masker) impact.Field {
	field := impact.Field{Path: cmp.Or(difference.Path.String(), "."), Action: impact.Update}
	if difference.Respelled {
		field.Why = "the same amount, stored in other units"
	}
	if row != nil {
		field.Action, field.Why, field.Subject = row.action, row.why, row.subject
	}
	field.Old, field.New, field.Masked = masked(masker, difference)
	return field
}

// withPermissions gives the fields in a role's rules what the role loses and gains.
func (p pair) withPermissions(fields []impact.Field) []impact.Field {
	if !diff.IsRole(p.now.id) || !slices.ContainsFunc(fields, func(field impact.Field) bool { return diff.InRules(field.Path) }) {
		return fields
	}
	permissions := diff.Permissions(p.was.Tree, p.now.Tree)
	for i, field := range fields {
		if diff.InRules(field.Path) {
			fields[i].Permissions, fields[i].Subject = permissions, "a rule"
		}
	}
	return fields
}

// fieldsBesidesName lists what a renamed object has that its predecessor did not. It is created afresh, so no rule applies.
func (c *comparison) fieldsBesidesName(objects pair) []impact.Field {
	was, now := kube.Builtin(objects.was.kind()), kube.Builtin(objects.now.kind())
	if crd := cmp.Or(c.after.crd(objects.now), c.before.crd(objects.was)); now == nil && crd != nil {
		was, now = c.after.customType(crd, objects.was.version()), c.after.customType(crd, objects.now.version())
	}
	var found []kube.Difference
	if was == nil || now == nil {
		found = kube.Unchecked(objects.was.Object, objects.now.Object, diff.ByContent)
	} else {
		stored := kube.Upgrade(kube.Manifest{Type: was, Tree: objects.was.Map()}, kube.Manifest{Type: now, Tree: objects.now.Map()}, kube.Given{})
		found = withoutEchoes(now.Diff(stored.Live, stored.Fresh, diff.ByContent))
	}
	fields, masker := make([]impact.Field, len(found)), objects.masker()
	for i, difference := range found {
		fields[i] = fieldOf(difference, nil, masker)
	}
	return objects.withPermissions(fields)
}

// echoes maps a field that the server copies from another to that other.
var echoes = map[string]string{"serviceAccount": "serviceAccountName", "clusterIPs": "clusterIP", "dataSourceRef": "dataSource"}

// withoutEchoes drops a difference that only repeats another.
func withoutEchoes(differences []kube.Difference) []kube.Difference {
	last := func(difference kube.Difference) string { return difference.Path[len(difference.Path)-1].Key }
	return slices.DeleteFunc(slices.Clone(differences), func(difference kube.Difference) bool {
		source := echoes[last(difference)]
		return source != "" && under(difference.Path, "spec") &&
			slices.ContainsFunc(differences, func(other kube.Difference) bool { return last(other) == source })
	})
}
