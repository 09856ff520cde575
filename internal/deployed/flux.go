package deployed

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
)

// choice is the chart, or the source, that an object chooses.
type choice struct {
	version, chart string
	// in is where the object with the version starts.
	in diag.Position
	// spec is that of the HelmChart, if there is one. inSource is set if its chart is a folder of a source.
	spec     map[string]any
	inSource bool
	// isAmbiguous is set if several sources that differ have the name.
	isAmbiguous bool
}

// versionOf reads a source's ref in Flux's order.
func versionOf(source manifest.Object) string {
	ref := manifest.Map(source.Tree, "spec", "ref")
	for _, field := range []string{"digest", "commit", "name", "semver", "tag", "branch"} {
		if ref[field] != nil && ref[field] != "" {
			return fmt.Sprint(ref[field])
		}
	}
	return ""
}

func (s *search) referredBy(from applied, ref any) (_ manifest.Object, isAmbiguous bool) {
	found := s.lookUp(from, manifest.Text(ref, "kind"), manifest.Text(ref, "namespace"), manifest.Text(ref, "name"))
	// Of several, the one that the edit moves must not be missed.
	at := slices.IndexFunc(found, func(object manifest.Object) bool { return s.Edited[object.Source.File] != nil })
	return append(found, manifest.Object{})[max(at, 0)], len(found) > 1
}

func (s *search) chartOf(release applied) (chosen choice) {
	holder, spec := release, manifest.Map(release.Tree, "spec")
	if chosen.spec = manifest.Map(spec, "chart", "spec"); chosen.spec == nil {
		holder.Object, chosen.isAmbiguous = s.referredBy(release, spec["chartRef"])
		if holder.ID().Kind != "HelmChart" {
			chosen.version, chosen.in, chosen.chart = versionOf(holder.Object), holder.Source, path.Base(manifest.Text(holder.Tree, "spec", "url"))
			return chosen
		}
		chosen.spec = manifest.Map(holder.Tree, "spec")
	}
	chosen.chart, chosen.version, chosen.in = manifest.Text(chosen.spec, "chart"), fmt.Sprint(chosen.spec["version"]), holder.Source
	if kind := manifest.Text(chosen.spec, "sourceRef", "kind"); kind == "GitRepository" || kind == "Bucket" || kind == "OCIRepository" {
		source, isAmbiguous := s.referredBy(holder, chosen.spec["sourceRef"])
		chosen.version, chosen.in, chosen.inSource, chosen.isAmbiguous = versionOf(source), source.Source, true, chosen.isAmbiguous || isAmbiguous
	} else {
		chosen.chart = path.Base(chosen.chart)
	}
	return chosen
}

func (s *search) helmReleaseUses(old, now applied) []Use {
	was, chosen := s.chartOf(old), s.chartOf(now)
	if was.version == chosen.version {
		return nil
	}
	use := s.newUse(now)
	use.Old, use.New, use.VersionIn, use.Takes, use.IsChart = was.version, chosen.version, chosen.in, chosen.chart, true
	if manifest.Get(now.Tree, "spec", "upgrade", "preserveValues") == true {
		use.cannotRead("the values that it preserves", "are in the cluster")
	}
	if was.isAmbiguous || chosen.isAmbiguous {
		use.cannotRead("its source", "is defined in several ways")
	}
	use.Before, use.After = s.helmReleaseSettings(old, was, new(Use)), s.helmReleaseSettings(now, chosen, &use)
	if use.After != nil {
		use.Name, use.Namespace = use.After.Release.Name, use.After.Release.Namespace
		use.checkKnown(now, use.After)
	}
	return []Use{use}
}

func (s *search) helmReleaseSettings(object applied, chosen choice, use *Use) *Settings {
	values, err := flux.ValuesOf(object.Object, func(kind, name string) (manifest.Object, bool) {
		found := s.lookUp(object, kind, "", name)
		if len(found) > 1 {
			use.cannotRead("valuesFrom "+kind+"/"+name, "is defined in several ways")
		}
		return append(found, manifest.Object{})[0], found != nil
	})
	if err != nil {
		use.cannotRead("valuesFrom", "names a key that is missing or holds no values")
		return nil
	}
	for _, gap := range values.Gaps {
		use.cannotRead(valuesFromOf(object.Object, gap))
	}
	for _, from := range values.From {
		use.SetIn = append(use.SetIn, s.placesOf(from)...)
	}
	chart, err := flux.WithOptions(fleet.Chart{SkipsMissingDefaults: chosen.spec["ignoreMissingValuesFiles"] == true}, object.Object)
	if err != nil {
		use.cannotRead("postRenderers", "has a field of the wrong type")
		return nil
	}
	for _, file := range flux.ValuesFiles(chosen.spec) {
		inChart := fleet.Within(".", file)
		if folder := fleet.Within(".", chosen.chart); chosen.inSource && !isBelow(inChart, folder) {
			use.cannotRead("valuesFiles "+file, "is outside the chart")
			continue
		} else if chosen.inSource {
			inChart = strings.TrimPrefix(inChart, folder+"/")
		}
		chart.DefaultsFrom = append(chart.DefaultsFrom, inChart)
	}
	if chosen.inSource && chosen.spec["reconcileStrategy"] == "Revision" {
		chart.Build = "the commit"
	}
	release := flux.ReleaseOf(object.Object)
	if object.ID().Namespace == "" && manifest.Text(object.Tree, "spec", "targetNamespace") == "" {
		release.Namespace = ""
	}
	return &Settings{
		Release: pin.Release{Kind: "HelmRelease", Name: release.Name, Namespace: release.Namespace, Values: valuesText(values.All)},
		Options: Options{
			Chart: chart, ReplacesCRDs: release.ReplacesCRDs, Overwrites: manifest.Get(object.Tree, "spec", "upgrade", "force") == true,
			App: impact.App{Deployer: impact.Flux, IsRelease: true, CreatesCRDs: release.CreatesCRDs, TakesOwnership: release.TakesOwnership},
		},
	}
}

func valuesText(values map[string]any) []byte {
	if len(values) == 0 {
		return nil
	}
	return []byte(fleet.JSONText(values))
}

// valuesFromOf tells which entry a gap is about, and why.
func valuesFromOf(release manifest.Object, gap fleet.Gap) (what, why string) {
	for _, entry := range manifest.List(release.Tree, "spec", "valuesFrom") {
		kind, name := manifest.Text(entry, "kind"), manifest.Text(entry, "name")
		if _, why, found := strings.Cut(gap.Why, " of "+kind+" "+name+" "); found {
			return "valuesFrom " + kind + "/" + name, why
		}
	}
	return "valuesFrom", ""
}

// placesOf returns where a ConfigMap's or a Secret's content is written.
func (s *search) placesOf(data manifest.Object) []Place {
	places := []Place{{data.Source.File, data.ID().Kind, data.ID().Name}}
	for _, file := range s.names[data.Source.File] {
		if slices.ContainsFunc(s.generators[file], func(name string) bool { return name != "" && strings.Contains(data.ID().Name, name) }) {
			places = append(places, Place{File: file})
		}
	}
	return places
}

// sourceUses tells of an object that takes a source's files as they are, such as a Kustomization.
func (s *search) sourceUses(old, now applied) (uses []Use) {
	refsOf := func(object applied) []any {
		spec := manifest.Map(object.Tree, "spec")
		refs := append(slices.Clone(manifest.List(spec, "sources")), spec["sourceRef"])
		for _, included := range manifest.List(spec, "include") {
			refs = append(refs, map[string]any{"kind": "GitRepository", "name": manifest.Text(included, "repository", "name")})
		}
		return refs
	}
	before, after := refsOf(old), refsOf(now)
	for i := range min(len(before), len(after)) {
		was, _ := s.referredBy(old, before[i])
		if source, _ := s.referredBy(now, after[i]); versionOf(was) != versionOf(source) {
			use := s.newUse(now)
			use.Old, use.New, use.VersionIn, use.Takes = versionOf(was), versionOf(source), source.Source, manifest.Text(now.Tree, "spec", "path")
			uses = append(uses, use)
		}
	}
	return uses
}
