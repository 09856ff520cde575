package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// upgrade is one object on its way from old to new: what rules and warnings look at.
type upgrade struct {
	*comparison
	pair
	kube.Outcome
	answers cache[*condition, bool]
}

func (c *comparison) judge(objects pair) impact.Change {
	change := newChange(objects.now, impact.None)
	crds := pair{c.before.crd(objects.was), c.after.crd(objects.now)}
	crds = pair{cmp.Or(crds.was, crds.now), cmp.Or(crds.now, crds.was)}
	if crds.now != nil && crds.now.skippedByUpgrade() && crds.now.target == objects.now.target && crds.was.schemaOf(objects.now.version()) != nil {
		crds.now = crds.was
	}
	if manifest.Equal(objects.was.Tree, objects.now.Tree) && (crds.was == nil || c.after.sameDefinition(crds)) {
		return change
	}
	u := &upgrade{comparison: c, pair: objects}
	if builtin := kube.Builtin(objects.now.kind()); builtin != nil {
		u.judgeBuiltin(&change, builtin)
	} else {
		u.judgeCustom(&change, crds)
	}
	u.noteIdentity(&change)
	if change.Action == impact.Replace {
		change.Handled = replacer(objects)
		u.warnOfReplacement(&change)
	}
	u.noteForcedSync(&change)
	u.noteBecomingAHook(&change)
	if change.Action != impact.None && objects.now.Origin.HelmCRD && !objects.now.appliesCRD(false) {
		impact.Warn(&change, crdIsNotUpgraded)
	}
	return change
}

func (u *upgrade) apply(was, now *kube.Type) {
	u.Outcome = kube.Upgrade(kube.Manifest{Type: was, Tree: u.was.Map()}, kube.Manifest{Type: now, Tree: u.now.Map()}, u.givenToClaim())
	if u.was.id.Name != u.now.id.Name {
		u.Next = u.Fresh
	}
}

func (u *upgrade) judgeBuiltin(change *impact.Change, kind *kube.Type) {
	u.apply(kind, kind)
	list := func(pairing kube.Pairing) []kube.Difference { return withoutEchoes(kind.Diff(u.Live, u.Next, pairing)) }
	differences := list(diff.ByPosition)
	rules := builtinRules()[u.now.id.Kind]
	if violated := u.violatedRules(change, kind, differences); violated != nil {
		rules = append(violated, rules...)
	}
	u.addFields(change, differences, list, func(difference kube.Difference) *rule {
		row := cmp.Or(u.firstMatch(u.rules, difference), u.ruleForUnknownSize(difference))
		if row == nil && (!difference.Respelled || u.now.is(statefulSetKind) && under(difference.Path, "spec", "template")) {
			// Validation and controllers compare amounts. Only a StatefulSet's controller compares their spelling.
			row = u.firstMatch(rules, difference)
		}
		return row
	})
	u.warnOfIgnored(change, kind)
}

func (u *upgrade) judgeCustom(change *impact.Change, crds pair) {
	var was, now *kube.Type
	if crds.now != nil {
		was, now = u.before.customType(crds.was, u.was.version()), u.after.customType(crds.now, u.now.version())
	}
	converted := now != nil && u.was.version() != u.now.version() && manifest.Text(crds.now.Tree, "spec", "conversion", "strategy") == "Webhook"
	if now == nil || converted {
		u.judgeUnknown(change, converted)
		return
	}
	u.apply(cmp.Or(was, now), now)
	list := func(pairing kube.Pairing) []kube.Difference { return now.Diff(u.Live, u.Next, pairing) }
	if differences := list(diff.ByPosition); len(differences) > 0 {
		rules := slices.Concat(u.rules, u.violatedRules(change, now, differences))
		u.addFields(change, differences, list, func(difference kube.Difference) *rule { return u.firstMatch(rules, difference) })
	}
	u.warnOfIgnored(change, now)
}

// violatedRules turns the server's refusals into rows for the fields that bring them about.
func (u *upgrade) violatedRules(change *impact.Change, kind *kube.Type, differences []kube.Difference) []rule {
	var rules []rule
	for _, violation := range kind.Violations(u.now.Map(), u.Outcome) {
		if violation.Unknown {
			change.NotChecked = true
			impact.Warn(change, "Not checked: %s.", violation.Why)
			continue
		}
		if violation.Rule == "" && u.now.isAppliedClientSide() {
			continue
		} else if violation.Rule == "" {
			impact.Warn(change, "Only server-side apply refuses this. A client-side apply, as Helm 3 does it, accepts it.")
		}
		for _, path := range u.culprits(violation, differences) {
			rules = append(rules, rule{path: path, action: impact.Replace, why: u.was.withoutSecrets(u.now.withoutSecrets(violation.Why))})
		}
	}
	return rules
}

// culprits returns the changed fields that a rule names, or failing that all under it, or failing that all.
func (u *upgrade) culprits(violation kube.Violation, differences []kube.Difference) []manifest.Path {
	var named []manifest.Path
	covered := false
	for _, difference := range differences {
		if !u.covers(violation.Path, difference.Path) {
			continue
		}
		covered = true
		if rest := difference.Path[len(violation.Path):]; len(rest) > 0 && violation.Rule != "" && strings.Contains(violation.Rule, "."+rest[0].Key) {
			named = append(named, difference.Path[:len(violation.Path)+1])
		}
	}
	switch {
	case named != nil:
		return named
	case covered:
		return []manifest.Path{violation.Path}
	}
	return []manifest.Path{nil}
}

func (u *upgrade) judgeUnknown(change *impact.Change, converted bool) {
	u.Live, u.Next = u.was.Map(), u.now.Map()
	list := func(pairing kube.Pairing) []kube.Difference {
		return kube.Unchecked(u.was.Object, u.now.Object, pairing)
	}
	rowOf := func(difference kube.Difference) *rule { return u.firstMatch(u.rules, difference) }
	differences := list(diff.ByPosition)
	change.NotChecked = slices.ContainsFunc(differences, func(difference kube.Difference) bool { return rowOf(difference) == nil })
	u.addFields(change, differences, list, rowOf)
	switch {
	case !change.NotChecked:
	case converted:
		impact.Warn(change, "Not checked: a webhook converts between the two API versions.")
	case manifest.Text(u.now.Tree, "apiVersion") == "":
		impact.Warn(change, "Not checked: this is not a Kubernetes object.")
	default:
		impact.Warn(change, impact.UnknownKind)
	}
}

// noteIdentity accounts for a pair whose two halves do not have the same name and namespace.
func (u *upgrade) noteIdentity(change *impact.Change) {
	was, now := u.was.id, u.now.id
	if placeOf(u.was).Namespace != placeOf(u.now).Namespace && (was.Namespace == "" || now.Namespace == "") {
		impact.Warn(change, "Depends on live state: this is the same object only if the manifest without a namespace is applied to %s.",
			cmp.Or(was.Namespace, now.Namespace))
	}
	if was.Name == now.Name || goesByFile(u.now) {
		return
	}
	renamed := impact.Field{Path: "metadata.name", Old: was.Name, New: now.Name, Action: impact.Replace, Subject: "the name", Why: "another name is another object"}
	if _, hashed := successorIdentity(u.now); hashed {
		// The successor is created afresh, so nothing refuses its fields.
		fields := change.Fields
		*change = newChange(u.now, impact.None)
		for _, field := range fields {
			field.Action, field.Why, field.Subject = impact.Update, "", ""
			impact.AddField(change, field)
		}
		renamed.Why = "the name holds a hash of the content"
		if !u.now.is(jobKind) {
			renamed.Action = impact.Update
		}
	}
	change.Fields = slices.Insert(change.Fields, 0, renamed)
	change.Action = max(change.Action, renamed.Action)
}
