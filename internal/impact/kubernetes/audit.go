package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// harm is one reason for a finding about an object.
type harm struct {
	object   *entry
	code     impact.Code
	level    impact.Level
	why, fix string
}

// doubt is one reason for which an object's change is not checked.
type doubt struct {
	object *entry
	why    string
}

// audit is what the new side is found to break.
type audit struct {
	harms  []harm
	doubts []doubt
}

// broken returns what the two sets of manifests alone show to be broken.
func (c *comparison) broken(inputs []impact.Input, matched matching) audit {
	found := c.audit(inputs, matched, c.clusterAfter(inputs, matched))
	if slices.ContainsFunc(inputs, func(input impact.Input) bool { return input.NewAsRendered != nil }) {
		found.harms = c.confirmed(inputs, found.harms)
	}
	found.harms = append(found.harms, c.harmsAtInstall(inputs)...)
	return found
}

// findings also marks the changes that cannot be judged.
func (a audit) findings(changes map[*entry]*impact.Change) []impact.Finding {
	for _, doubt := range a.doubts {
		if change := changes[doubt.object]; change != nil {
			change.NotChecked = true
			impact.Warn(change, "Not checked: %s.", doubt.why)
		}
	}
	return summarise(a.harms)
}

// audit judges the new objects. Their references are looked up in cluster.
func (c *comparison) audit(inputs []impact.Input, matched matching, cluster *inventory) audit {
	objects := slices.Clone(matched.pairs)
	renamedFrom := map[*entry]*entry{}
	for _, rename := range findLookalikes(matched.deleted, matched.created) {
		renamedFrom[rename.now] = rename.was
	}
	for _, object := range matched.created {
		objects = append(objects, pair{renamedFrom[object], object})
	}
	servers, inCluster := serversOf(inputs), comparison{before: c.before, after: cluster}
	auditOne := func(object pair) audit {
		found := c.invalid(object, servers[object.now.target])
		found.add(audit{harms: append(inCluster.dangling(object), c.refusedByFlux(object)...)})
		found.add(audit{harms: harmsOfSync(object)})
		if object.was != nil {
			found.add(tightened(object))
			found.add(lostPermissions(object))
		}
		return found
	}
	var found audit
	for _, one := range inParallel(objects, auditOne) {
		found.add(one)
	}
	return found
}

func (a *audit) add(more audit) {
	a.harms, a.doubts = append(a.harms, more.harms...), append(a.doubts, more.doubts...)
}

// confirmed keeps the harms that the new side has as it is rendered too. What only its goldens' form has comes from a
// digest or an ignored field, and what only the render has may be in the part of the old side that goldens lack.
func (c *comparison) confirmed(inputs []impact.Input, harms []harm) []harm {
	if harms == nil {
		return nil
	}
	rendered := comparison{before: c.before, after: newInventory(inputs, func(input impact.Input) []manifest.Object {
		if input.NewAsRendered == nil {
			return input.New
		}
		return input.NewAsRendered
	})}
	type sameHarm struct {
		identity
		why string
	}
	key := func(h harm) sameHarm { return sameHarm{identity{ID: h.object.id, target: h.object.target}, h.why} }
	inRender := map[sameHarm]bool{}
	for _, h := range rendered.audit(inputs, match(rendered.before, rendered.after), rendered.after).harms {
		inRender[key(h)] = true
	}
	return slices.DeleteFunc(harms, func(h harm) bool { return !inRender[key(h)] })
}

// openings holds how a finding starts whose reasons do not say what they lead to.
var openings = map[impact.Code]string{
	impact.Invalid:        "the server refuses it: ",
	impact.CRDTightened:   "resources that were valid are refused: ",
	impact.PermissionLost: "it no longer grants ",
}

// summarise gives an object one finding for each code and level, which spells out the first few reasons.
func summarise(harms []harm) []impact.Finding {
	const most = 3
	var order []harm
	first := map[identity]*entry{} // an object has two entries if it is judged as an install too
	whys, fixes := map[harm][]string{}, map[harm][]string{}
	said := map[harm]bool{}
	for _, h := range harms {
		id := identity{ID: h.object.id, target: h.object.target}
		first[id] = cmp.Or(first[id], h.object)
		key := harm{object: first[id], code: h.code, level: h.level}
		if whys[key] == nil {
			order = append(order, key)
		}
		reason := harm{object: key.object, code: h.code, level: h.level, why: h.why}
		if said[reason] {
			continue
		}
		said[reason] = true
		if whys[key] = append(whys[key], h.why); len(whys[key]) <= most && !slices.Contains(fixes[key], h.fix) {
			fixes[key] = append(fixes[key], h.fix)
		}
	}
	var findings []impact.Finding
	for _, key := range order {
		reasons := whys[key]
		if more := len(reasons) - most; more > 0 {
			reasons = append(reasons[:most], fmt.Sprintf("and %d more", more))
		}
		findings = append(findings, impact.Finding{
			Code: key.code, Level: key.level, Target: key.object.target, Subject: key.object.subject(), Source: key.object.Source,
			Why: openings[key.code] + strings.Join(reasons, "; "), Fix: strings.Join(fixes[key], "; "),
		})
	}
	return findings
}

func (e *entry) subject() string { return e.id.Kind + "/" + e.id.Name }
