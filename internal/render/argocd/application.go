package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// appSource is an Application's source, or one of its sources.
type appSource struct {
	RepoURL, Path, TargetRevision, Chart, Ref string

	Helm      helmOptions
	Kustomize kustomizeOptions
	Directory directoryOptions
}

type sourceKind string

const (
	helmSource      sourceKind = "helm"
	kustomizeSource sourceKind = "kustomize"
	directorySource sourceKind = "directory"
	pluginSource    sourceKind = "plugin"
)

// output is what one source gives: objects, a chart, or the reason why it is not followed.
type output struct {
	objects  []manifest.Object
	chart    *fleet.Chart
	gaps     []fleet.Gap
	why, fix string
}

// reader reads the sources of one app, and notes their files in its Read.
type reader struct {
	checkout *fleet.Checkout
	app      fleet.App
	// source is the one being read, and refs are those that values files may name.
	source appSource
	refs   map[string]appSource
}

func sourcesOf(spec any) []any {
	if sources := manifest.List(spec, "sources"); len(sources) > 0 {
		return sources
	} else if dry := manifest.Map(spec, "sourceHydrator", "drySource"); dry != nil {
		return []any{dry}
	} else if source := manifest.Map(spec, "source"); source != nil {
		return []any{source}
	}
	return nil
}

// decode fills a struct from a part of a spec.
func decode[T any](tree any) (decoded T, _ error) {
	err := json.Unmarshal([]byte(fleet.JSONText(tree)), &decoded)
	if err == nil {
		return decoded, nil
	}
	field := "a field"
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field = wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		field = strings.ToLower(field[:1]) + field[1:]
	}
	return decoded, diag.New(diag.Position{}, "type", field+" in its spec has the wrong type", "write it as Argo CD's API says; a text that looks like a number or a switch needs quotes")
}

func application(ctx context.Context, checkout *fleet.Checkout, app fleet.App) (fleet.App, error) {
	outputs, err := readSources(ctx, checkout, app)
	if err != nil {
		return app.Fail(err)
	}
	for _, found := range outputs {
		if app.Gaps = append(app.Gaps, found.gaps...); found.chart != nil {
			app.Charts = append(app.Charts, *found.chart)
		}
	}
	if at := slices.IndexFunc(outputs, func(found output) bool { return found.why != "" }); at >= 0 {
		return app.Unfollowed(outputs[at].why, outputs[at].fix), nil
	}
	namespace := destinationNamespace(app)
	app.Combine = func(ofCharts [][]manifest.Object) ([]manifest.Object, []fleet.Gap) {
		var all []manifest.Object
		for _, found := range outputs {
			if all = append(all, found.objects...); found.chart != nil && len(ofCharts) > 0 {
				all, ofCharts = append(all, ofCharts[0]...), ofCharts[1:]
			}
		}
		return asApplied(all, namespace), nil
	}
	app.Objects, _ = app.Combine(nil)
	return app, nil
}

func destinationNamespace(app fleet.App) string {
	return manifest.Text(app.Owner.Tree, "spec", "destination", "namespace")
}

func readSources(ctx context.Context, checkout *fleet.Checkout, app fleet.App) (outputs []output, _ error) {
	written := sourcesOf(manifest.Get(app.Owner.Tree, "spec"))
	if written == nil {
		return nil, diag.New(diag.Position{}, "missing-key", "it names no source", "add source or sources")
	}
	sources, err := decode[[]appSource](written)
	if err != nil {
		return nil, err
	}
	refs := map[string]appSource{}
	for _, source := range sources {
		refs["$"+source.Ref] = source
	}
	for i, source := range sources {
		if source.Ref != "" && source.Path == "" && source.Chart == "" {
			continue
		}
		found, err := reader{checkout, app, source, refs}.read(ctx, manifest.Map(written[i]))
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, found)
	}
	return outputs, nil
}

func (r reader) read(ctx context.Context, written map[string]any) (output, error) {
	if r.source.Chart != "" || strings.HasPrefix(r.source.RepoURL, "oci://") && written["helm"] != nil {
		return r.remoteChart(ctx)
	}
	from, err := repository(ctx, r.checkout, r.source.RepoURL, r.source.TargetRevision)
	if err != nil || from.files == nil {
		return output{why: "its source " + from.why, fix: from.fix}, err
	}
	files, folder := from.files, fleet.Within(".", r.source.Path)
	if files.Kind(folder) != fleet.Folder {
		return output{}, fleet.NoSuchPath(folder)
	}
	if written, err = r.withOverrides(files, folder, written); err != nil {
		return output{}, err
	}
	if r.source, err = decode[appSource](written); err != nil {
		return output{}, err
	}
	switch kind, err := kindOf(written, files, folder); {
	case err != nil:
		return output{}, err
	case kind == helmSource:
		return r.localChart(ctx, files, folder)
	case kind == kustomizeSource:
		return r.kustomize(ctx, files, folder, r.source.Kustomize)
	case kind == pluginSource:
		r.noteAll(ctx, files, folder)
		return output{why: "a plugin makes its objects", fix: noRemedy}, nil
	}
	return r.directory(files, folder)
}

const noRemedy = "none is needed"

// withOverrides merges in the files by which a folder sets its own source's options.
func (r reader) withOverrides(files fleet.Files, folder string, source map[string]any) (map[string]any, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + r.app.Owner.ID().Name + ".yaml"} {
		documents, err := fleet.ReadObjects(files, fleet.Within(folder, name), r.app.Read)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, document := range documents {
			options := patched(document.Map(), map[string]any{"repoURL": nil, "path": nil, "targetRevision": nil, "chart": nil})
			source = patched(source, options)
		}
	}
	return source, nil
}

// kindOf goes by the source's options, of which those that set nothing do not count, and then by the folder.
func kindOf(source map[string]any, files fleet.Files, folder string) (sourceKind, error) {
	var stated []sourceKind
	for _, kind := range []sourceKind{helmSource, kustomizeSource, directorySource, pluginSource} {
		if options := source[string(kind)]; setsAnything(options) || kind == pluginSource && options != nil {
			stated = append(stated, kind)
		}
	}
	if len(stated) > 1 {
		return "", diag.New(diag.Position{}, "value", "its source has both "+string(stated[0])+" and "+string(stated[1]), "keep one of them")
	}
	return append(stated, kindOfFolder(files, folder))[0], nil
}

func setsAnything(tree any) bool {
	switch tree := tree.(type) {
	case map[string]any:
		return slices.ContainsFunc(manifest.Keys(tree), func(key string) bool { return setsAnything(tree[key]) })
	case []any:
		return len(tree) > 0
	}
	return tree != nil && tree != false && tree != ""
}

func kindOfFolder(files fleet.Files, folder string) sourceKind {
	if files.Kind(folder) != fleet.Folder {
		return directorySource
	} else if _, found := fleet.KustomizationIn(files, folder); found {
		return kustomizeSource
	} else if files.Kind(path.Join(folder, chartFile)) == fleet.File {
		return helmSource
	}
	return directorySource
}

// commitStandIn takes the place of the commit, or every commit would change the goldens.
var commitStandIn = strings.Repeat("0", 40)

// expand fills in the build environment. As in Argo CD, any other variable is empty, and $$ is a dollar sign.
func (r reader) expand(text string) string {
	environment := map[string]string{
		"$": "$", "ARGOCD_APP_NAME": r.app.Owner.ID().Name, "ARGOCD_APP_NAMESPACE": destinationNamespace(r.app),
		"ARGOCD_APP_PROJECT_NAME": cmp.Or(manifest.Text(r.app.Owner.Tree, "spec", "project"), "default"),
		"ARGOCD_APP_REVISION":     commitStandIn, "ARGOCD_APP_REVISION_SHORT": commitStandIn[:7], "ARGOCD_APP_REVISION_SHORT_8": commitStandIn[:8],
		"ARGOCD_APP_SOURCE_REPO_URL": r.source.RepoURL, "ARGOCD_APP_SOURCE_PATH": r.source.Path, "ARGOCD_APP_SOURCE_TARGET_REVISION": r.source.TargetRevision,
	}
	return os.Expand(text, func(name string) string { return environment[name] })
}
