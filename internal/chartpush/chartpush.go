// Package chartpush packages a unit's charts as they were at a commit, and puts them in an OCI registry.
//
// Registries accept a version twice, so it looks before it pushes, and never overwrites.
package chartpush

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/schema"
)

// Action is the step of a release that pushes one chart. The step's URL is the chart's address.
const Action publish.Action = "push-chart"

// Publishes reports whether a unit has charts to push, and a registry for them.
func Publishes(unit *schema.Config) bool { return unit.Release.Publish != "" && len(folders(unit)) > 0 }

// RegistryIn returns the release.publish of an earlier commit's config files, the later one of which overrides.
func RegistryIn(configs ...[]byte) string {
	var settings struct{ Release struct{ Publish string } }
	for _, config := range configs {
		if yaml.Unmarshal(config, &settings) != nil {
			return ""
		}
	}
	return settings.Release.Publish
}

// folders are a component's own chart, or else the charts whose version the unit writes.
func folders(unit *schema.Config) []string {
	if unit.Chart != "" {
		return []string{unit.Folder}
	}
	var all []string
	for _, target := range unit.Targets {
		if target.Helm != "" && path.Ext(target.Helm) != ".tgz" {
			all = append(all, target.Helm)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func address(unit *schema.Config, chart, version string) string {
	return strings.TrimSuffix(unit.Release.Publish, "/") + "/" + chart + ":" + version
}

// Addresses tells, from the working tree, where a version of each of the unit's charts belongs.
func Addresses(unit *schema.Config, version *semver.Version) []string {
	var addresses []string
	for _, folder := range folders(unit) {
		chart, written := chartfile.Read(filepath.Join(unit.Dir, folder)), version.String()
		if strings.HasPrefix(chart.Version, "v") { // a release keeps it, and Helm tags with it
			written = "v" + written
		}
		addresses = append(addresses, address(unit, chart.Name, written))
	}
	return addresses
}

// FindLacking returns the address of a chart of the unit that the registry lacks in this version, or "".
func FindLacking(ctx context.Context, unit *schema.Config, version *semver.Version) (string, error) {
	if !Publishes(unit) {
		return "", nil
	}
	registry, err := Connect(ctx, unit)
	if err != nil {
		return "", err
	}
	for _, address := range Addresses(unit, version) {
		if has, err := registry.has(address); err != nil || !has {
			return address, err
		}
	}
	return "", nil
}
