package deployed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// movedSource is one of an Application's sources on both sides of the edit.
type movedSource struct {
	index    int
	old, now any
}

func movedSources(old, now manifest.Object) (moved []movedSource) {
	if !is(old, argoGroup, "Application") {
		return nil
	}
	before, after := argocd.Sources(old), argocd.Sources(now)
	for i := range min(len(before), len(after)) {
		if !manifest.Equal(manifest.Get(before[i], "targetRevision"), manifest.Get(after[i], "targetRevision")) {
			moved = append(moved, movedSource{i, before[i], after[i]})
		}
	}
	return moved
}

const generated = "values that the generators fill in"

// argoUses takes an ApplicationSet's template for its Applications only if those cannot all be made.
func (s *search) argoUses(ctx context.Context, old, now applied) (uses []Use) {
	isSet := now.ID().Kind == "ApplicationSet"
	if isSet && slices.ContainsFunc(now.in.apps, func(app fleet.App) bool {
		return manifest.Equal(app.Owner.Tree, now.Tree) && len(app.Gaps)+len(app.Faults) == 0
	}) {
		return nil
	}
	spec := manifest.Map(now.Tree, "spec")
	if isSet && (spec["templatePatch"] != nil || strings.Contains(fleet.JSONText(spec["generators"]), `"template"`) ||
		strings.Contains(fleet.JSONText(argocd.Sources(asApplication(now.Object))), `"targetRevision":"{{`)) && !manifest.Equal(old.Tree, now.Tree) {
		s.doubt(now.Source.File, "its generators cannot be followed, and may change the release")
	}
	for _, source := range movedSources(asApplication(old.Object), asApplication(now.Object)) {
		use := s.newUse(now)
		use.Old, use.New, use.VersionIn = fmt.Sprint(manifest.Get(source.old, "targetRevision")), fmt.Sprint(manifest.Get(source.now, "targetRevision")), now.Source
		chart, folder, address := manifest.Text(source.now, "chart"), manifest.Text(source.now, "path"), manifest.Text(source.now, "repoURL")
		use.Takes, use.IsChart = folder, chart != "" || manifest.Get(source.now, "helm") != nil
		if chart != "" {
			use.Takes = path.Base(chart)
		} else if strings.HasPrefix(address, "oci://") && path.Clean(folder) == "." {
			use.Takes = path.Base(address)
		}
		isOther := slices.ContainsFunc([]string{"kustomize", "directory", "plugin"}, func(key string) bool { return manifest.Get(source.now, key) != nil })
		if use.IsChart && manifest.Get(source.now, "plugin") != nil {
			use.cannotRead("what its plugin does", "")
		}
		if use.IsChart || !isOther && use.Takes != "" {
			use.Before, use.After = s.applicationSettings(ctx, old, source.index, new(Use)), s.applicationSettings(ctx, now, source.index, &use)
		}
		if use.After != nil {
			use.Name, use.Namespace = use.After.Release.Name, use.After.Release.Namespace
			use.checkKnown(now, use.After)
		}
		uses = append(uses, use)
	}
	return uses
}

func (s *search) applicationSettings(ctx context.Context, object applied, index int, use *Use) *Settings {
	application := asApplication(object.Object)
	given, err := argocd.ChartOf(ctx, object.in.checkout, application, index)
	if object.ID().Kind == "ApplicationSet" && strings.Contains(fleet.JSONText([]any{manifest.Get(argocd.Sources(application)[index], "helm"), given.Release, given.Namespace}), "{{") {
		use.cannotRead(generated, "")
		given.Parameters = slices.DeleteFunc(given.Parameters, func(p argocd.Parameter) bool { return strings.Contains(p.Name+p.Value, "{{") })
	} else if err != nil {
		use.cannotRead("its Helm settings", "name a file that is missing, or do not parse")
	}
	if err != nil {
		return nil
	}
	for _, gap := range given.Gaps {
		use.cannotRead(valuesFileOf(gap))
	}
	helm := fleet.JSONText(manifest.Get(argocd.Sources(application)[index], "helm"))
	for _, source := range argocd.Sources(application) {
		ref, branch := "$"+manifest.Text(source, "ref"), strings.TrimPrefix(manifest.Text(source, "targetRevision"), "refs/heads/")
		switch {
		case !strings.Contains(helm, `"`+ref+"/"), !s.isOwn(manifest.Text(source, "repoURL")), len(given.Read) == 0 && len(given.Gaps) > 0:
		case !slices.Contains(s.Branches, cmp.Or(branch, "HEAD")):
			use.cannotRead("the files of "+ref, "are on another branch")
		case s.URL == "" && len(given.Read) == 0: // it was only a guess that the source is this folder
			use.cannotRead("the files of "+ref, "may be in another repository")
		}
	}
	for _, file := range slices.Sorted(maps.Keys(given.Read)) {
		use.SetIn = append(use.SetIn, Place{File: file})
	}
	release := pin.Release{Kind: "Application", Name: literal(given.Release), Namespace: literal(given.Namespace), Values: valuesText(given.Values)}
	for _, parameter := range given.Parameters {
		release.Parameters = append(release.Parameters, pin.Parameter(parameter))
	}
	given.Values, given.Release, given.Namespace = nil, "", ""
	app := impact.App{Deployer: impact.ArgoCD, ClientSide: given.Policy.ClientSide, Overwrites: given.Policy.Overwrites}
	if given.Policy.KeepsRemoved != "" {
		app.Keeps = "it does not prune"
	}
	return &Settings{release, Options{Chart: given.Chart, App: app, Overwrites: app.Overwrites}}
}

func literal(text string) string {
	if strings.Contains(text, "{{") {
		return ""
	}
	return text
}

// valuesFileOf tells which file a gap is about, and why.
func valuesFileOf(gap fleet.Gap) (what, why string) {
	_, rest, _ := strings.Cut(gap.Why, ": ")
	file, why, _ := strings.Cut(rest, " is ")
	if strings.HasPrefix(why, "at ") {
		why = "in another repository"
	} else if strings.HasPrefix(why, "pinned ") {
		why = "at a tag or a commit"
	}
	return "valueFiles " + file, "is " + why
}
