package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
)

// chartFiles is what is known of a chart in the repository before it is rendered.
type chartFiles struct {
	read    Digests
	version string
	// floats is set if it has a dependency whose version the target's record decides.
	floats bool
}

func (c *Checkout) filesOf(chart Place) (chartFiles, error) {
	once, _ := c.chartSums.LoadOrStore(chart, sync.OnceValues(func() (chartFiles, error) { return readChartFiles(chart) }))
	return once.(func() (chartFiles, error))()
}

func readChartFiles(chart Place) (chartFiles, error) {
	found := chartFiles{read: Digests{}}
	if data, err := chart.tree.ReadFile(chart.name); err == nil {
		found.read[chart.Shown] = sha256.Sum256(data)
		return found, nil
	}
	for _, folder := range helm.ChartFolders(chart.tree, chart.name) {
		files, err := helm.ReadChart(chart.tree, folder)
		if err := new(diag.List).Collect(err); err != nil && folder == chart.name {
			return found, err // the render reports bad input, and a dependency that is gone
		}
		for _, file := range files {
			found.read[chart.shown(path.Join(folder, file.Name))] = sha256.Sum256(file.Data)
			if file.Name != "Chart.yaml" && file.Name != "requirements.yaml" {
				continue
			}
			documents, _ := manifest.ParseDocuments("", file.Data)
			for _, document := range documents {
				if folder == chart.name && found.version == "" {
					found.version = fmt.Sprint(manifest.Get(document.Tree, "version"))
				}
				found.floats = found.floats || slices.ContainsFunc(manifest.List(document.Tree, "dependencies"), func(dependency any) bool {
					return !chartfetch.IsExact(manifest.Text(dependency, "version"))
				})
			}
		}
	}
	return found, nil
}

// shown gives a name in the place's tree as it is from the config's folder.
func (p Place) shown(name string) string {
	return path.Join(strings.TrimSuffix(p.Shown, p.name), name)
}

// Examined is an app with what it takes to tell whether it has changed.
type Examined struct {
	App
	// Digest covers all that decides its objects.
	Digest Digest
	// ChartDigest covers the files of its charts in the repository, and ChartVersion is what the first of those states.
	ChartDigest  Digest
	ChartVersion string
}

// Examine renders nothing, and fetches a chart only if its version is not fixed. It adds the charts' files to Read.
func (c *Checkout) Examine(ctx context.Context, app App) (Examined, error) {
	var parts, contents []any
	version := ""
	for _, chart := range app.Charts {
		parts = append(parts, chart.settings(), c.target.KubeVersion, c.target.APIVersions)
		if r := chart.Remote; r != nil && (r.Digest != "" || chartfetch.IsExact(cmp.Or(r.Version, r.Tag))) {
			continue
		} else if r != nil {
			fetched, err := c.fetch(ctx, chart)
			if err != nil {
				app, err = app.Fail(err)
				return Examined{App: app}, err
			}
			parts = append(parts, fetched.Version, fetched.Digest)
			continue
		}
		files, err := c.filesOf(chart.Folder)
		if err != nil {
			return Examined{}, err
		}
		if charts := c.Tree().Charts; files.floats && charts != nil {
			parts = append(parts, *charts)
		}
		read := Digests{}
		maps.Copy(read, app.Read)
		if chart.Folder.Commit == "" {
			maps.Copy(read, files.read)
		}
		app.Read, contents, version = read, append(contents, files.read, chart.Defaults), cmp.Or(version, files.version)
	}
	return Examined{App: app, Digest: DigestOf(parts, contents, app.Gaps, app.Read), ChartDigest: DigestOf(contents), ChartVersion: version}, nil
}
