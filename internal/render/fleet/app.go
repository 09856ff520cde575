// Package fleet holds what `flux` and `argocd` targets share. Such a target is a list of apps, each applied on its own.
//
// A deployer's package supplies a Finder, which is listed in internal/render/kinds.go. It walks from the target's
// folder to every app, with these:
//
//	checkout.IsOwn(url), checkout.Lists(name)   whether a source is this repository
//	checkout.Files(), checkout.FilesAt(ref)     that source's files, in the working tree or at a tag or commit
//	checkout.Build(files, kustomization)        a Kustomize build, which is done again only if a file that it read differs
//	ReadObjects(files, name)                    a plain manifest
//	Cycle(ancestors, name)                      the fault of an app that leads to itself
//
// A Finder renders no chart: it describes each as a Chart, so that a plan can pass over the apps that have not changed.
// Where a chart may hold further apps, checkout.Render(app) gives its objects at once.
// It keeps going after bad input, which goes into the app with App.Fail. What it cannot follow goes into App.Gaps.
//
// The rest is done for it. Renderer makes the apps one target for `render`, `check` and `update`. internal/baseline pairs
// two sides by App.Key, compares each cluster on its own, and hands an app's policy to the rules as an impact.App.
package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Finder lists a target's apps: first that of its own folder, and each other after the one that applies its owner. Its error is never for bad input.
type Finder func(ctx context.Context, checkout *Checkout, target schema.Target) ([]App, error)

// App is what a deployer applies as one: a Kustomization, a HelmRelease, an Application, or the target's own folder.
type App struct {
	// Name is what reports call it, such as "HelmRelease web/shop".
	Name string
	// Owner is the object that defines it, and its Source the file to edit. The target's own folder may have only that Source.
	Owner manifest.Object
	// Parent is the Key of the app that applies Owner, or "". OwnerCluster is that app's Cluster.
	Parent, OwnerCluster string
	// Cluster names where its objects go. It is empty for the cluster that the deployer runs in.
	Cluster string

	// Objects are final, with their namespaces. Those of Charts are added to them by Checkout.Render.
	Objects []manifest.Object
	Charts  []Chart
	// Combine, if set, gives all of its objects from those of each chart, in place of that, and the gaps that only those show.
	Combine func(ofCharts [][]manifest.Object) ([]manifest.Object, []Gap)
	// Release is set if Helm itself installs and upgrades the app's one chart.
	Release *Release
	Policy  Policy

	// Inputs are further objects that it is made from, such as its source. With Read, they lead a plan to the file to edit.
	Inputs []manifest.Object
	// Read holds the files of the working tree that it is made from.
	Read Digests

	Gaps []Gap
	// HidesApps is set if there is a sign of further apps in a chart of it that cannot be had.
	HidesApps bool
	// Faults say why it does not render. It then has neither objects nor charts.
	Faults, Warnings diag.List
}

// Key tells an app from all others of its target, and pairs it with itself at another commit.
func (a App) Key() string { return a.OwnerCluster + "\x00" + a.Name }

// NameOf returns the Name of the app that an object defines.
func NameOf(owner manifest.Object) string { return owner.ID().String() }

// Policy is how an app's objects are applied and removed. Each text is a clause that a plan shows; "" means no.
type Policy struct {
	// KeepsRemoved says why an object that leaves the app stays in the cluster.
	KeepsRemoved string
	// KeepsOnDeletion says why its objects stay when its owner is deleted.
	KeepsOnDeletion string
	// OwnerStays says which mark on the owner keeps the parent from pruning it, and OwnerOutlivesParent which one spares it when the parent is deleted.
	OwnerStays, OwnerOutlivesParent string
	// Forces says why an object that cannot be updated is recreated with nobody's help.
	Forces string
	// Paused says why no change is applied for now.
	Paused string
	// ClientSide is set if its objects are applied client-side, and Overwrites if each takes the place of the live one.
	ClientSide, Overwrites bool
}

// Release is what Helm needs besides a Chart. If one of its first four fields changes, it is uninstalled and installed again.
type Release struct {
	Name, Namespace, StorageNamespace, ChartName string
	// RenamesInPlace spares it that for another ChartName.
	RenamesInPlace bool
	// CreatesCRDs and ReplacesCRDs say what an upgrade does with the new and the changed objects in crds/.
	CreatesCRDs, ReplacesCRDs bool
	// TakesOwnership is set if an upgrade adopts an object that is in its way.
	TakesOwnership bool
	// WaitsForVersion is set if an edit of the chart is deployed only once its version moves, or this text does.
	WaitsForVersion string
}

// Gap is a part of an app that cannot be followed. It is a warning in `render` and `check`, and unseen in a plan that changes the app.
type Gap struct {
	// Why and Fix are clauses with no full stop.
	Why, Fix string
	// Depends is a digest of what the missing part is made from, so that the app changes with that.
	Depends Digest
	// Whole is set if none of the app's objects is known.
	Whole bool
	// Assumes names what is only taken for granted, such as a variable's value, and pairs the gap with itself at another commit.
	// Such a gap is no warning, and is unseen only if Depends changes.
	Assumes string
}

// IsQuiet reports whether the gap is told only when what it assumes changes.
func (g Gap) IsQuiet() bool { return g.Assumes != "" }

// Known reports whether the app's objects can be told at all.
func (a App) Known() bool {
	return len(a.Faults) == 0 && !slices.ContainsFunc(a.Gaps, func(gap Gap) bool { return gap.Whole })
}

// Unfollowed returns the app with no objects, and a gap that depends on its owner, its Inputs and its Charts.
func (a App) Unfollowed(why, fix string) App {
	var made []any
	for _, object := range append([]manifest.Object{a.Owner}, a.Inputs...) {
		spec := maps.Clone(manifest.Map(object.Tree, "spec"))
		maps.DeleteFunc(spec, func(key string, _ any) bool { return slices.Contains(timingFields, key) })
		made = append(made, spec, manifest.Get(object.Tree, "data"), manifest.Get(object.Tree, "stringData"))
	}
	for _, chart := range a.Charts {
		made = append(made, chart.settings())
	}
	a.Objects, a.Charts = nil, nil
	a.Gaps = append(slices.Clip(a.Gaps), Gap{Why: why, Fix: fix, Depends: DigestOf(made), Whole: true})
	return a
}

// timingFields of a spec decide when something is applied, and never what.
var timingFields = []string{"interval", "retryInterval", "timeout", "dependsOn", "wait", "healthChecks", "healthCheckExprs"}

// Fail returns the app with bad input as its faults, which then name it. Any other error comes back as it is.
func (a App) Fail(cause error) (App, error) {
	var faults diag.List
	if err := faults.Collect(cause); err != nil {
		return a, err
	}
	a.Objects, a.Charts = nil, nil
	a.Faults = slices.Concat(a.Faults, a.Naming(faults))
	return a, nil
}

// Naming returns diagnostics that say which app they are about, and stand at its owner if they have no place.
func (a App) Naming(problems diag.List) diag.List {
	named := slices.Clone(problems)
	for i, problem := range named {
		named[i].Position, named[i].Problem = cmp.Or(problem.Position, a.Owner.Source), a.Name+": "+problem.Problem
	}
	return named
}

// Cycle returns an error if an app is among those that lead to it, which come outermost first.
func Cycle(ancestors []string, name string) error {
	at := slices.Index(ancestors, name)
	if at < 0 {
		return nil
	}
	return diag.New(diag.Position{}, "cycle", "it leads back to itself: "+strings.Join(append(slices.Clip(ancestors[at:]), name), " → "),
		"take one of them out of the one before it")
}

// Digest stands for some content.
type Digest [sha256.Size]byte

// GoString spares DigestOf printing a digest byte by byte.
func (d Digest) GoString() string { return hex.EncodeToString(d[:]) }

// JSONText is for trees and Kustomize's types, which always encode.
func JSONText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// DigestOf takes texts, numbers, trees and structs of them. fmt prints a mapping in the order of its keys.
func DigestOf(parts ...any) Digest {
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v", parts)
	return Digest(hash.Sum(nil))
}

// Digests holds the content of files, by their names from the config's folder.
type Digests map[string]Digest
