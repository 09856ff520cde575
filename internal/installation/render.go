package installation

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// side is one version of the chart, with what the consumer gives it.
type side struct {
	deployed.Settings
	renderer *helm.Renderer
	tree     *source.Tree
	target   schema.Target
}

func newSide(chart Chart, settings deployed.Settings) (side, error) {
	release, options := settings.Release, settings.Options.Chart
	s := side{
		Settings: settings, tree: chart.tree(), renderer: &helm.Renderer{Values: func() (map[string]any, error) { return valuesOf(release) }},
		target: schema.Target{
			Helm: chart.Folder, Release: release.Name, Namespace: release.Namespace,
			KubeVersion: cmp.Or(options.KubeVersion, chart.KubeVersion), APIVersions: slices.Concat(options.APIVersions, chart.APIVersions),
		},
	}
	_, s.Options.Chart.Namespace = helm.ReleaseOf(s.target)
	if options.DefaultsFrom == nil {
		return s, nil
	}
	defaults, err := s.defaults()
	s.tree.Overlay = map[string][]byte{}
	maps.Copy(s.tree.Overlay, chart.Overlay)
	s.tree.Overlay[path.Join(chart.Folder, "values.yaml")] = defaults
	return s, err
}

// defaults merges the chart's values files that the consumer names, which take the place of values.yaml.
func (s side) defaults() ([]byte, error) {
	if _, err := s.tree.ReadFile(path.Join(s.target.Helm, "values.yaml")); err != nil {
		return nil, ErrFailed // an archive, or a chart with no file to take the place of
	}
	merged := map[string]any{}
	for _, written := range s.Options.Chart.DefaultsFrom {
		name := fleet.Within(".", written)
		data, err := s.tree.ReadFile(path.Join(s.target.Helm, name))
		if errors.Is(err, fs.ErrNotExist) && s.Options.Chart.SkipsMissingDefaults {
			continue
		}
		values, parseErr := fleet.ParseValues(name, data)
		if err != nil || parseErr != nil {
			return nil, diag.New(diag.Position{}, "missing-file", "the chart lacks a values file", "name another")
		}
		merged = fleet.MergeValues(merged, values)
	}
	return json.Marshal(merged)
}

// tree has the real version as the stand-in, which gives repeatable randomness and hides nothing that the version causes.
func (c Chart) tree() *source.Tree {
	return &source.Tree{
		Root: c.Root, Overlay: c.Overlay, Generated: c.Generated, Version: c.Version, StandIn: true, Modelled: true,
		Charts: chartfetch.Given(c.Dependencies),
	}
}

func valuesOf(release pin.Release) (map[string]any, error) {
	values, err := loader.LoadValues(bytes.NewReader(release.Values))
	for _, parameter := range release.Parameters {
		if err != nil {
			break
		}
		err = argocd.SetParameter(values, parameter.Name, parameter.Value, parameter.ForceString)
	}
	if err != nil {
		return nil, diag.New(diag.Position{}, "values", "Helm cannot read the values", "mend them")
	}
	return values, nil
}

// render gives the objects as the deployer applies them, after its post-renderers.
func (s side) render(cluster source.Cluster) (source.Output, error) {
	output, err := s.renderer.Upgrade(context.Background(), s.tree, s.target, cluster)
	if err == nil {
		output.Objects, err = fleet.Finish(context.Background(), s.Options.Chart, output.Objects)
	}
	return output, err
}

// hasSourceOverrides reports whether Argo CD would find further settings beside the chart.
func (s side) hasSourceOverrides() bool {
	entries, _ := s.tree.ReadDir(s.target.Helm) // an archive has none
	return s.Release.Kind == "Application" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".argocd-source") })
}

var quotedAPI = lazyregexp.New(`"((?:[a-z0-9-]+\.)+[a-z0-9-]+/v\d\w*(?:/\w+)?)"`)

// customAPIs returns the API versions outside Kubernetes that the chart's files name in quotes, as a test for one does.
func (s side) customAPIs() (versions []string) {
	s.renderer.AnyFile(context.Background(), s.tree, helm.Release{Target: s.target}, func(data []byte) bool {
		for _, match := range quotedAPI.FindAllSubmatch(data, -1) {
			if !bytes.Contains(match[1], []byte(".k8s.io/")) || bytes.HasPrefix(match[1], []byte("gateway.")) || bytes.HasPrefix(match[1], []byte("autoscaling.")) {
				versions = append(versions, string(match[1]))
			}
		}
		return false
	})
	return versions
}
