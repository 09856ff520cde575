package argocd

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

type helmOptions struct {
	ReleaseName, Namespace, KubeVersion, Values string
	APIVersions, ValueFiles                     []string
	ValuesObject                                map[string]any
	Parameters                                  []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }

	IgnoreMissingValueFiles, SkipCRDs bool
}

func (r reader) remoteChart(ctx context.Context) (output, error) {
	request := chartfetch.Request{Repository: r.source.RepoURL, Name: r.source.Chart, Version: cmp.Or(r.source.TargetRevision, "*"), At: r.app.Owner.Source}
	if !strings.Contains(request.Repository, "://") {
		request.Repository = "oci://" + request.Repository
	}
	if strings.HasPrefix(request.Version, "sha256:") {
		request.Digest, request.Version = request.Version, ""
	}
	return r.chart(ctx, fleet.Chart{Remote: &request}, nil, ".")
}

func (r reader) localChart(ctx context.Context, files fleet.Files, folder string) (output, error) {
	if files.Kind(path.Join(folder, chartFile)) != fleet.File {
		return output{}, diag.New(diag.Position{}, "missing-file", "its source has no chart at "+folder, "mend the path, or take helm out of the source")
	}
	// An app that ends up with no objects loses its charts, and must still change with their files.
	if files.List(folder); len(sourcesOf(manifest.Get(r.app.Owner.Tree, "spec"))) > 1 {
		noteFolder(files, folder, r.app.Read)
	}
	return r.chart(ctx, fleet.Chart{Folder: files.Place(folder)}, files, folder)
}

// chart gives a chart its release and its values. files is nil for one that is fetched.
func (r reader) chart(ctx context.Context, chart fleet.Chart, files fleet.Files, folder string) (output, error) {
	options := r.source.Helm
	chart.Release, chart.Namespace = cmp.Or(options.ReleaseName, r.app.Owner.ID().Name), cmp.Or(options.Namespace, destinationNamespace(r.app))
	chart.KubeVersion, chart.APIVersions, chart.SkipCRDs = options.KubeVersion, options.APIVersions, options.SkipCRDs
	given, err := r.valueFiles(ctx, files, folder)
	if err != nil {
		return output{}, err
	}
	if given.inChart != nil {
		chart.DefaultsFrom, chart.SkipsMissingDefaults = append([]string{"values.yaml"}, given.inChart...), options.IgnoreMissingValueFiles
	}
	inline := options.ValuesObject
	if inline == nil {
		if inline, err = fleet.ParseValues("helm.values", []byte(options.Values)); err != nil {
			return output{}, err
		}
	}
	chart.Values = manifest.Map(manifest.Clone(fleet.MergeValues(given.values, inline)))
	if err := r.setParameters(chart.Values); err != nil {
		return output{}, err
	}
	gaps, err := r.setFileParameters(ctx, chart.Values, files, folder)
	return output{chart: &chart, gaps: append(given.gaps, gaps...)}, err
}

// valuesFile is where a file that the Application names is. Without files it is in a fetched chart, or why says where else.
type valuesFile struct {
	origin
	name string
}

func (r reader) locate(ctx context.Context, written string, files fleet.Files, folder string) (valuesFile, error) {
	first, rest, _ := strings.Cut(written, "/")
	if source, isRef := r.refs[first]; isRef {
		from, err := repository(ctx, r.checkout, source.RepoURL, source.TargetRevision)
		return valuesFile{from, fleet.Within(".", r.expand(rest))}, err
	}
	switch name := r.expand(written); {
	case strings.HasPrefix(first, "$") && strings.HasPrefix(name, "/"):
		return valuesFile{}, diag.New(diag.Position{}, "value", "no source has the ref that "+written+" starts with", "add a source with ref: "+first[1:])
	case strings.Contains(name, "://"):
		return valuesFile{origin: origin{why: "is not fetched", fix: "copy it into the repository to have it followed"}}, nil
	case strings.HasPrefix(name, "/"):
		return valuesFile{origin{files: files}, fleet.Within(".", name)}, nil
	default:
		return valuesFile{origin{files: files}, fleet.Within(folder, name)}, nil
	}
}

func withoutValues(written string, from origin) fleet.Gap {
	if strings.Contains(written, "://") {
		written = fleet.WithoutCredentials(written)
	}
	return fleet.Gap{Why: "it is rendered without its values: " + written + " " + from.why, Fix: from.fix}
}

type fileValues struct {
	values  map[string]any
	inChart []string
	gaps    []fleet.Gap
}

// valueFiles merges them in order. A file counts once, and one that is named keeps its place though a glob matches it too.
func (r reader) valueFiles(ctx context.Context, files fleet.Files, folder string) (given fileValues, _ error) {
	var located []valuesFile
	for _, written := range r.source.Helm.ValueFiles {
		file, err := r.locate(ctx, written, files, folder)
		switch {
		case err != nil:
			return given, err
		case file.why != "":
			gap := withoutValues(written, file.origin)
			gap.Depends = fleet.DigestOf(r.refs[strings.Split(written, "/")[0]].TargetRevision)
			given.gaps = append(given.gaps, gap)
		case file.files != nil:
			located = append(located, file)
		case located != nil || isGlob(file.name):
			given.gaps = append(given.gaps, withoutValues(written, origin{why: "is in the chart, and is a glob or follows a file of the repository", fix: "name the chart's own files first"}))
		default:
			given.inChart = append(given.inChart, file.name)
		}
	}
	var merged []valuesFile
	for _, entry := range located {
		names := []string{entry.name}
		if isGlob(entry.name) {
			names = matching(entry.files, ".", entry.name)
		}
		if (names == nil || entry.files.Kind(names[0]) != fleet.File) && !r.source.Helm.IgnoreMissingValueFiles {
			return given, noValuesFile(entry.name)
		}
		for _, name := range names {
			if file := (valuesFile{entry.origin, name}); !slices.Contains(merged, file) && (file == entry || !slices.Contains(located, file)) && file.files.Kind(name) == fleet.File {
				merged = append(merged, file)
			}
		}
	}
	var err error
	given.values, err = r.merge(merged)
	return given, err
}

func (r reader) merge(files []valuesFile) (merged map[string]any, _ error) {
	for _, file := range files {
		data, err := r.app.Read.ReadFile(file.files, file.name)
		if err != nil {
			return nil, err
		}
		values, err := fleet.ParseValues(file.files.Place(file.name).Shown, data)
		if err != nil {
			return nil, err
		}
		merged = fleet.MergeValues(merged, values)
	}
	return merged, nil
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

func noValuesFile(name string) error {
	return diag.New(diag.Position{}, "missing-file", "its source has no values file "+name, "mend the path, which starts in the chart's folder, or after a ref at the top")
}

var unescapedComma = lazyregexp.New(`\\?,`)

// SetParameter sets one of an Application's Helm parameters. Argo CD keeps Helm from splitting at commas, except in a {list}.
func SetParameter(values map[string]any, name, text string, forceString bool) error {
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		text = unescapedComma.ReplaceAllString(text, `\,`)
	}
	if forceString {
		return strvals.ParseIntoString(name+"="+text, values)
	}
	return strvals.ParseInto(name+"="+text, values)
}

func (r reader) setParameters(values map[string]any) error {
	for _, forceString := range []bool{false, true} { // Helm takes --set-string after --set
		for _, parameter := range r.source.Helm.Parameters {
			if parameter.ForceString == forceString && SetParameter(values, parameter.Name, r.expand(parameter.Value), forceString) != nil {
				return badParameter(parameter.Name)
			}
		}
	}
	return nil
}

func badParameter(name string) error {
	return diag.New(diag.Position{}, "values", "Helm cannot set the parameter "+name, "write it as for `helm --set`")
}

func (r reader) setFileParameters(ctx context.Context, values map[string]any, files fleet.Files, folder string) (gaps []fleet.Gap, _ error) {
	for _, parameter := range r.source.Helm.FileParameters {
		file, err := r.locate(ctx, parameter.Path, files, folder)
		if err != nil {
			return nil, err
		} else if file.files == nil {
			gaps = append(gaps, withoutValues(parameter.Path, origin{why: cmp.Or(file.why, "is in the chart"), fix: cmp.Or(file.fix, noRemedy)}))
			continue
		}
		data, err := r.app.Read.ReadFile(file.files, file.name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, noValuesFile(file.name)
		} else if err != nil {
			return nil, err
		}
		if strvals.ParseLiteralInto(parameter.Name+"="+string(data), values) != nil {
			return nil, badParameter(parameter.Name)
		}
	}
	return gaps, nil
}
