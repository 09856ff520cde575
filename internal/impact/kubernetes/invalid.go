package kubernetes

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

func serversOf(inputs []impact.Input) map[string]kube.Server {
	servers := map[string]kube.Server{}
	for _, input := range inputs {
		servers[input.Target] = kube.NewServer(input.KubeVersion, input.APIVersions)
	}
	return servers
}

// invalid finds why the server would refuse to create the new object, apart from what it held against the old.
func (c *comparison) invalid(objects pair, server kube.Server) (found audit) {
	crds := pair{now: c.after.crd(objects.now)}
	if objects.was != nil {
		crds.was = cmp.Or(c.before.crd(objects.was), crds.now)
		if manifest.Equal(objects.was.Tree, objects.now.Tree) && (crds.now == nil || c.after.sameDefinition(crds)) {
			return found
		}
		if crds.now == nil && differOnlyInLabels(objects) && server.TakesLabels(objects.now.Map()) {
			return found // any other fault is the old object's too
		}
	}
	if !reachesServerAsWritten(objects.now) {
		return found
	}
	verdict := c.after.validate(server, objects.now, objects.now.Map(), crds.now)
	if objects.now.isAppliedClientSide() {
		verdict.Faults = slices.DeleteFunc(verdict.Faults, kube.IsServerSideOnly)
	}
	if verdict.Faults != nil {
		// A fault counts only if it is there whatever takes the place of the values that are not final.
		if settled := settle(objects.now.Tree, crds.now != nil); !manifest.Equal(settled, objects.now.Tree) {
			others := c.after.validate(server, objects.now, manifest.Map(settled), crds.now).Faults
			verdict.Faults = slices.DeleteFunc(verdict.Faults, func(fault kube.Fault) bool { return !slices.Contains(others, fault) })
		}
	}
	if objects.was != nil && (verdict.Faults != nil || verdict.Unchecked != nil) {
		old := c.before.validate(server, objects.was, objects.was.Map(), crds.was)
		verdict.Faults = withoutKnown(verdict.Faults, old.Faults)
		if crds.now == nil { // the update's own check says whether a gated field changes
			verdict.Unchecked = slices.DeleteFunc(verdict.Unchecked, func(why string) bool { return slices.Contains(old.Unchecked, why) })
		}
	}
	return auditOf(objects.now, impact.Invalid, impact.Error, verdict)
}

func auditOf(object *entry, code impact.Code, level impact.Level, verdict kube.Verdict) (found audit) {
	for _, fault := range verdict.Faults {
		fault.Problem = object.withoutSecrets(fault.Problem)
		found.harms = append(found.harms, harm{object: object, code: code, level: level, why: fault.String(), fix: fault.Fix})
	}
	for _, why := range verdict.Unchecked {
		found.doubts = append(found.doubts, doubt{object, why})
	}
	return found
}

func (inv *inventory) validate(server kube.Server, object *entry, tree map[string]any, crd *entry) kube.Verdict {
	if crd == nil || crd.version() != "v1" || kube.Builtin(object.kind()) != nil {
		return server.Validate(tree, nil)
	}
	served := slices.ContainsFunc(manifest.List(crd.Tree, "spec", "versions"), func(version any) bool {
		return manifest.Text(version, "name") == object.version() && manifest.Get(version, "served") != false
	})
	if !served {
		return kube.Verdict{Faults: []kube.Fault{{Problem: "its CRD does not serve " + object.version(), Fix: "use a version that the CRD serves"}}}
	}
	return server.Validate(tree, inv.customType(crd, object.version()))
}

var listPlace = lazyregexp.New(`\[\d+\]`)

// withoutKnown drops one new fault for each old one. An item that has only moved in its list keeps its faults.
func withoutKnown(faults, old []kube.Fault) []kube.Fault {
	for _, place := range []func(kube.Fault) string{
		kube.Fault.String,
		func(fault kube.Fault) string { return listPlace.ReplaceAllString(fault.String(), "[]") },
	} {
		faults, old = without(faults, old, place), without(old, faults, place)
	}
	return faults
}

// without returns faults less one for each of others that has its place.
func without(faults, others []kube.Fault, place func(kube.Fault) string) (left []kube.Fault) {
	counts := map[string]int{}
	for _, other := range others {
		counts[place(other)]++
	}
	for _, fault := range faults {
		if counts[place(fault)]--; counts[place(fault)] < 0 {
			left = append(left, fault)
		}
	}
	return left
}

// reachesServerAsWritten is false for what is decrypted first, never applied, or meant as a patch to a live object.
func reachesServerAsWritten(object *entry) bool {
	return manifest.Map(object.Tree, "sops") == nil && object.annotation("config.kubernetes.io/local-config") != "true" &&
		!fluxMarker{fluxPrefix + "ssa", "merge"}.isOn(object) && !object.lists(argoOptions, "Validate=false")
}

func tightened(crds pair) audit {
	if !crds.now.is(crdKind) || crds.was.id != crds.now.id || crds.now.version() != "v1" || manifest.Equal(crds.was.Tree, crds.now.Tree) {
		return audit{}
	}
	both, _ := json.Marshal([]any{crds.was.Map()["spec"], crds.now.Map()["spec"]}) // a tree always encodes
	search, _ := tightenings.LoadOrStore(sha256.Sum256(both), sync.OnceValue(func() kube.Verdict { return kube.Tightened(crds.was.Tree, crds.now.Tree) }))
	return auditOf(crds.now, impact.CRDTightened, impact.Breaking, search.(func() kube.Verdict)())
}

// tightenings keeps the verdict for each pair of CRDs. It can take seconds, and every target and probe of a chart asks again.
var tightenings sync.Map
