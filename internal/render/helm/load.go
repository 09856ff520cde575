package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// loaded is a chart with all its subcharts. Renders share it, so nothing changes it once it is loaded.
type loaded struct {
	reads    *reads
	tree     *source.Tree
	root     *chart.Chart
	parts    map[*common.File]*part // by a chart's first raw file, which the copies that Helm makes all keep
	warnings diag.List
	sources  []string
	intake   Intake
	// fetch is nil unless the tree may fetch.
	fetch    fetcher
	fetched  []chartfetch.Answer
	resolved []chartfetch.Resolution
}

// part is what Helm does not keep about one chart or subchart.
type part struct {
	location
	schema func() (valuesSchema, error)
	// missing holds the dependencies that the chart declares and lacks, by alias or name.
	missing map[string]diag.Diagnostic
	// mentioned holds the topics that its files name.
	mentioned func() topic
}

// location is a chart's folder, or the archive that holds it.
type location struct {
	name     string
	archived bool
}

// file returns the name on disk for a file of the chart.
func (l location) file(inChart string) string {
	if l.archived {
		return l.name
	}
	return path.Join(l.name, inChart)
}

func (l *loaded) partOf(c *chart.Chart) *part { return l.parts[c.Raw[0]] }

func loadWith(tree *source.Tree, name string, fetch fetcher, kept *reads) (*loaded, error) {
	l := &loaded{fetch: fetch, reads: kept, tree: tree.StartingAt(name), parts: map[*common.File]*part{}}
	var err error
	if l.root, err = l.open(name, nil); err != nil {
		return nil, err
	}
	if err := l.checkRoot(); err != nil {
		return nil, err
	}
	if tree.StandIn {
		if err := l.takeStandIn(name); err != nil {
			return nil, err
		}
	}
	l.sources = ChartFolders(tree, name)
	for _, generated := range tree.Generated {
		if info, err := os.Stat(tree.DiskPath(generated)); err == nil && info.IsDir() && WouldPackage(tree, name, generated) {
			l.warnings.Add(diag.Position{File: path.Join(name, "Chart.yaml")}, "packaged-goldens", "`helm package` would put "+generated+" into the chart",
				"list that folder in the chart's .helmignore, or move it with golden.dir")
		}
	}
	return l, nil
}

// checkRoot makes the checks that Helm spares a subchart.
func (l *loaded) checkRoot() error {
	root := l.partOf(l.root)
	if countAliased(l.root) > maxSubcharts {
		return tooManySubcharts(root.location)
	}
	problems := diag.List(slices.Collect(maps.Values(root.missing)))
	if version := l.root.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		problems.Add(diag.Position{File: root.file("Chart.yaml")}, "chart", fmt.Sprintf("Helm installs no chart with apiVersion %q", version), "write apiVersion: v2")
	}
	return problems.Sorted().Err()
}

// open loads a folder or an archive. dependents are the folders whose file:// dependencies led here.
func (l *loaded) open(name string, dependents []string) (*chart.Chart, error) {
	if info, err := os.Stat(l.tree.DiskPath(name)); err == nil && !info.IsDir() {
		data, err := l.tree.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return l.unpack(name, data)
	}
	files, err := l.reads.folder(l.tree, name)
	if err := cmp.Or(err, l.intake.add(name, sizeOf(files))); err != nil {
		return nil, err
	}
	return l.assemble(location{name: name}, files, dependents)
}

func (l *loaded) unpack(name string, data []byte) (*chart.Chart, error) {
	files, err := l.intake.ReadArchive(name, data)
	if err != nil {
		return nil, err
	}
	return l.assemble(location{name: name, archived: true}, files, nil)
}

// assemble hands Helm one chart's files at a time, so that each subchart's place on disk stays known.
func (l *loaded) assemble(at location, files []*archive.BufferedFile, dependents []string) (*chart.Chart, error) {
	own, vendored := splitSubcharts(files)
	if err := cmp.Or(l.intake.addChart(at), checkLimits(at, own)); err != nil {
		return nil, err
	}
	c, err := loadFiles(at, own)
	if pastLimit, ok := errors.AsType[diag.List](err); ok {
		return nil, pastLimit
	} else if err != nil {
		return nil, explainLoad(at, own, err)
	}
	l.parts[c.Raw[0]] = &part{location: at, missing: map[string]diag.Diagnostic{}, mentioned: sync.OnceValue(func() topic { return topicsOf(c) }), schema: sync.OnceValues(func() (valuesSchema, error) {
		name := at.file("values.schema.json")
		if c.Schema == nil {
			return valuesSchema{}, nil
		}
		return compiledSchemas.Get(document{name, string(c.Schema)}, len(c.Schema), func() (valuesSchema, error) { return compileSchema(name, c.Schema) })
	})}
	for _, entry := range slices.Sorted(maps.Keys(vendored)) {
		var sub *chart.Chart
		switch name, isFile := at.file("charts/"+entry), vendored[entry][0].Name == ""; {
		case isFile != (path.Ext(entry) == ".tgz"):
			err = diag.New(diag.Position{File: name}, "chart", "Helm takes charts/"+entry+" for a subchart, and it is neither a chart's folder nor a .tgz file",
				"move it, list it in .helmignore, or start its name with _")
		case isFile:
			sub, err = l.unpack(name, vendored[entry][0].Data)
		default:
			sub, err = l.assemble(location{name: name, archived: at.archived}, vendored[entry], dependents)
		}
		if err != nil {
			return nil, err
		}
		c.AddDependency(sub)
	}
	return c, l.resolve(c, dependents)
}

// loadFiles is Helm's, but takes values.yaml from parseValues, since it is the slowest part and seldom new.
func loadFiles(at location, files []*archive.BufferedFile) (*chart.Chart, error) {
	i := valuesIndex(files)
	if i < 0 {
		return loader.LoadFiles(files)
	}
	values, err := parseValues(at.file(files[i].Name), files[i].Data)
	if err != nil {
		return nil, fmt.Errorf("cannot load values.yaml: %w", err)
	}
	without := slices.Clone(files)
	without[i] = &archive.BufferedFile{Name: files[i].Name}
	c, err := loader.LoadFiles(without)
	if err == nil && c.Raw[i].Data == nil && len(c.Values) == 0 { // an archive may hold the file twice, and then the last counts
		c.Values, c.Raw[i].Data = values, files[i].Data
	}
	return c, err
}

func valuesIndex(files []*archive.BufferedFile) int {
	return slices.IndexFunc(files, func(file *archive.BufferedFile) bool { return file.Name == "values.yaml" })
}

// parsedByHelm are the files of a chart that Helm reads with no limits of its own.
var parsedByHelm = []string{"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json"}

// checkLimits leaves out the file that parseValues checks.
func checkLimits(at location, files []*archive.BufferedFile) error {
	values := valuesIndex(files)
	for i, file := range files {
		if i == values || !slices.Contains(parsedByHelm, file.Name) {
			continue
		}
		if err := manifest.CheckLimits(at.file(file.Name), file.Data); err != nil {
			return err
		}
	}
	return nil
}

// takeStandIn gives the root chart the stand-in, also in the fields of Chart.yaml that are YAML aliases of its version.
func (l *loaded) takeStandIn(name string) error {
	metadata := l.root.Metadata
	metadata.Version = l.tree.Version
	file := path.Join(name, "Chart.yaml")
	data, err := l.tree.ReadFile(file)
	if err != nil {
		return nil // an archive, which no release writes to
	}
	if data, err = l.tree.Aliased(file, data); err != nil || data == nil {
		return err
	}
	aliased, err := loader.LoadFiles([]*archive.BufferedFile{{Name: "Chart.yaml", Data: manifest.Decode(data)}})
	if err != nil {
		return err
	}
	aliased.Metadata.Version, aliased.Metadata.Dependencies = metadata.Version, metadata.Dependencies
	l.root.Metadata = aliased.Metadata
	return nil
}

// splitSubcharts groups the files under charts/ by the archive or folder that they belong to.
func splitSubcharts(files []*archive.BufferedFile) (own []*archive.BufferedFile, vendored map[string][]*archive.BufferedFile) {
	vendored = map[string][]*archive.BufferedFile{}
	for _, file := range files {
		below, isBelow := strings.CutPrefix(file.Name, "charts/")
		entry, inEntry, _ := strings.Cut(below, "/")
		switch {
		case !isBelow || path.Ext(below) == ".prov":
			own = append(own, file)
		case strings.IndexAny(entry, "_.") != 0:
			vendored[entry] = append(vendored[entry], &archive.BufferedFile{Name: inEntry, Data: file.Data})
		}
	}
	return own, vendored
}

func explainLoad(at location, files []*archive.BufferedFile, cause error) error {
	culprit := "Chart.yaml"
	for _, file := range files {
		if strings.HasPrefix(cause.Error(), "cannot load "+file.Name+":") {
			culprit = file.Name
			if err := explainYAML(at.file(culprit), file.Data); err != nil {
				return err
			}
			if culprit == "values.yaml" {
				return unreadableValues(at.file(culprit), file.Data)
			}
		}
	}
	return diag.New(diag.Position{File: at.file(culprit)}, "chart", "Helm cannot load the chart: "+cause.Error(),
		"mend the file; `helm lint "+at.name+"` reports the same")
}

// copyChart copies as much of a chart as rendering changes.
func copyChart(c *chart.Chart) *chart.Chart {
	clone, metadata := *c, *c.Metadata
	clone.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*dependency)
	}
	clone.SetDependencies()
	for _, sub := range c.Dependencies() {
		clone.AddDependency(copyChart(sub))
	}
	return &clone
}

// withSubcharts lists a chart and every chart below it.
func withSubcharts(c *chart.Chart) []*chart.Chart {
	charts := []*chart.Chart{c}
	for _, sub := range c.Dependencies() {
		charts = append(charts, withSubcharts(sub)...)
	}
	return charts
}
