package chartpush

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	oci "oras.land/oras-go/v2/registry"

	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/schema"
)

// Release is a version of a unit. Root and Unit are today's.
type Release struct {
	Checkout    *git.Repo
	Root, Unit  *schema.Config
	Version     *semver.Version
	Tag, Commit string
}

// Package is a chart's archive, and its place in the registry. Only Pack fills one.
type Package struct {
	Address string

	archive []byte
	created time.Time
}

// Pack packages each chart from the release's commit, the same to the byte every time. Of the working tree it takes
// only the dependencies that were fetched for it, unless it may fetch them itself. A chart that cannot be packaged is a diag.List.
func Pack(ctx context.Context, release Release) (packages []Package, warnings diag.List, err error) {
	created, err := git.CommittedAt(ctx, release.Checkout, release.Commit)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := baseline.Export(ctx, baseline.Request{
		Checkout: release.Checkout, Root: release.Root, Unit: release.Unit, Sources: render.ReadSources(ctx, release.Unit), Name: release.Tag, Commit: release.Commit,
	})
	if err != nil {
		return nil, nil, err
	}
	defer snapshot.Close()
	if snapshot.Unit == nil {
		return nil, nil, nil
	}
	for _, folder := range folders(snapshot.Unit) {
		loaded, noted, err := load(ctx, snapshot, folder, release)
		if err != nil {
			return nil, nil, err
		}
		packed := Package{Address: address(release.Unit, loaded.Name(), loaded.Metadata.Version), created: created}
		if packed.archive, err = archive(loaded, created); err != nil {
			return nil, nil, refuse(folder, "Helm cannot package the chart: "+err.Error(), "`helm package` reports the same")
		}
		if _, err := oci.ParseReference(reference(packed.Address)); err != nil {
			return nil, nil, refuse(folder, packed.Address+" is no address in a registry", "name the chart with small letters, digits and dashes")
		}
		if slices.ContainsFunc(packages, func(other Package) bool { return other.Address == packed.Address }) {
			return nil, nil, refuse(folder, "two charts would be "+packed.Address, "rename one of them")
		}
		packages, warnings = append(packages, packed), append(warnings, noted...)
	}
	return packages, warnings, nil
}

func load(ctx context.Context, snapshot *baseline.Snapshot, folder string, release Release) (*chart.Chart, diag.List, error) {
	if lack := baseline.KnownLack(snapshot, folder); lack != "" {
		return nil, nil, diag.New(diag.Position{File: path.Join(folder, chartfile.Name)}, "missing-dependency",
			fmt.Sprintf("the chart cannot be packaged as it is in %s: %s", release.Tag, lack), "check out or fetch it before goldpin runs")
	}
	charts, err := render.ChartsFor(snapshot.Unit, folder)
	if err != nil {
		return nil, nil, err
	}
	tree := source.TreeOf(snapshot.Unit)
	tree.Charts = charts
	loaded, warnings, err := helm.LoadWhole(ctx, tree, folder)
	if problems, isBadInput := errors.AsType[diag.List](err); isBadInput {
		for i := range problems {
			problems[i].Problem = fmt.Sprintf("the chart cannot be packaged as it is in %s: %s", release.Tag, problems[i].Problem)
		}
	}
	if err == nil && strings.TrimPrefix(loaded.Metadata.Version, "v") != release.Version.String() {
		err = refuse(folder, fmt.Sprintf("in %s the chart says %s, not %s", release.Tag, loaded.Metadata.Version, release.Version), "release another version")
	}
	return loaded, warnings, err
}

func refuse(folder, problem, remedy string) error {
	return diag.New(diag.Position{File: path.Join(folder, chartfile.Name)}, "chart", problem, remedy)
}

// archive is `helm package`, with one time for all files.
func archive(c *chart.Chart, at time.Time) ([]byte, error) {
	dir, err := shutdown.TempDir("goldpin-chart-")
	if err != nil {
		return nil, err
	}
	defer shutdown.RemoveTempDir(dir)
	setTimes(c, at)
	name, err := chartutil.Save(c, dir)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(name) //nolint:forbidigo // Helm has just written it
}

func setTimes(c *chart.Chart, at time.Time) {
	c.ModTime, c.SchemaModTime = at, at
	if c.Lock != nil && c.Lock.Generated.IsZero() {
		c.Lock.Generated = at
	}
	for _, file := range slices.Concat(c.Raw, c.Templates, c.Files) {
		file.ModTime = at
	}
	for _, sub := range c.Dependencies() {
		setTimes(sub, at)
	}
}
