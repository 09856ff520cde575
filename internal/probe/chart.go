package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// chart is one version of a chart, ready for many renders. It is not safe for concurrent use. Close it.
type chart struct {
	Side
	renderer *helm.Renderer
	loaded   helm.Loaded
	// defaults has the subcharts' values too.
	defaults schema.Tree
	files    []templates.File
	// data holds the other files by their names in the root chart, and paths their names on disk.
	data, paths map[string]string
	instances   []*templates.Chart
	// schemas holds each instance's values.schema.json, by where its values lie.
	schemas map[templates.Key]map[string]any

	analysis
	// changes is set by goalsOf.
	changes templates.Reach

	reached  *sync.Map // Block → true, during a render
	rendered map[string]rendering
}

// analysis is what a chart's templates and comments tell without a render.
type analysis struct {
	set      *templates.Set
	scan     templates.Scan
	index    keyIndex
	examples func() map[templates.Key]any
}

func openChart(ctx context.Context, side Side) (*chart, error) {
	c := &chart{Side: side, data: map[string]string{}, paths: map[string]string{}, schemas: map[templates.Key]map[string]any{}, reached: new(sync.Map), rendered: map[string]rendering{}}
	c.renderer = &helm.Renderer{Funcs: map[string]any{templates.ReachedFunc: func(block int) string {
		c.reached.Store(templates.Block(block), true)
		return ""
	}}}
	var err error
	if c.loaded, err = c.renderer.Load(ctx, side.Tree, side.Targets[0]); err != nil {
		return nil, err
	}
	for folder, part := range folders(c.loaded.Root) {
		for _, file := range part.Templates {
			c.files = append(c.files, templates.File{Name: folder + file.Name, Path: c.loaded.PathOf(part, file.Name), Text: string(file.Data)})
		}
		for _, file := range part.Files {
			c.data[folder+file.Name], c.paths[folder+file.Name] = string(file.Data), c.loaded.PathOf(part, file.Name)
		}
	}
	slices.SortFunc(c.files, func(a, b templates.File) int { return cmp.Compare(a.Name, b.Name) })
	c.defaults = c.addInstances(c.loaded.Root, "", "", templates.Condition{})
	return c, nil
}

func (c *chart) close() { c.renderer.Close() }

// pathOf returns the name on disk of one of the root chart's files.
func (c *chart) pathOf(file string) string { return c.loaded.PathOf(c.loaded.Root, file) }

// folders returns a chart and its subcharts by the start of their files' names. Of two with one name, it has the first.
func folders(root *helmchart.Chart) map[string]*helmchart.Chart {
	all := map[string]*helmchart.Chart{"": root}
	for _, sub := range slices.Backward(root.Dependencies()) {
		for folder, part := range folders(sub) {
			all[subfolder("", sub)+folder] = part
		}
	}
	return all
}

func subfolder(folder string, sub *helmchart.Chart) string {
	return folder + "charts/" + sub.Name() + "/"
}

// addInstances notes a chart and each name that its subcharts go by, and returns the defaults of them all.
func (c *chart) addInstances(part *helmchart.Chart, folder string, scope templates.Key, enabled templates.Condition) schema.Tree {
	instance := &templates.Chart{Folder: folder, Scope: scope, Enabled: enabled, Files: map[string]string{}}
	for _, file := range part.Templates {
		if !strings.HasPrefix(path.Base(file.Name), "_") && part.Metadata.Type != "library" {
			instance.Rendered = append(instance.Rendered, folder+file.Name)
		}
	}
	slices.Sort(instance.Rendered)
	for _, file := range part.Files {
		instance.Files[file.Name] = c.data[folder+file.Name]
	}
	c.instances = append(c.instances, instance)
	var valuesSchema map[string]any
	if json.Unmarshal(manifest.Decode(part.Schema), &valuesSchema) == nil {
		c.schemas[scope] = valuesSchema
	}
	defaults := schema.Tree{}
	for _, sub := range part.Dependencies() {
		declared := slices.DeleteFunc(slices.Clone(part.Metadata.Dependencies), func(d *helmchart.Dependency) bool { return d.Name != sub.Name() })
		if len(declared) == 0 {
			declared = []*helmchart.Dependency{{Name: sub.Name()}}
		}
		for _, dependency := range declared {
			name := cmp.Or(dependency.Alias, dependency.Name)
			defaults[name] = c.addInstances(sub, subfolder(folder, sub), scope.Child(name), templates.AllOf(enabled, switchOf(dependency, scope)))
		}
	}
	return loader.MergeMaps(defaults, part.Values)
}

// switchOf is the condition on which Helm renders a dependency: the first of its keys that is there decides.
func switchOf(dependency *helmchart.Dependency, scope templates.Key) (enabled templates.Condition) {
	var keys []templates.Key
	for key := range strings.FieldsFuncSeq(dependency.Condition, func(r rune) bool { return r == ',' || r == ' ' }) {
		keys = append(keys, scope.Child(strings.Split(key, ".")...))
	}
	for _, tag := range dependency.Tags {
		keys = append(keys, templates.Key("").Child("tags", tag))
	}
	for _, key := range slices.Backward(keys) {
		absent := templates.Condition{Test: templates.Exists, Key: key}.Negated()
		enabled = templates.Condition{Test: templates.Any, Of: []templates.Condition{{Test: templates.IsSet, Key: key}, templates.AllOf(absent, enabled)}}
	}
	return enabled
}

// sameFiles reports whether nothing that a probe could show differs, but maybe for the metadata.
func (c *chart) sameFiles(other *chart) bool {
	sameText := func(a, b templates.File) bool { return a.Name == b.Name && a.Text == b.Text }
	sameSwitch := func(a, b *templates.Chart) bool { return a.Scope == b.Scope && reflect.DeepEqual(a.Enabled, b.Enabled) }
	return slices.EqualFunc(c.files, other.files, sameText) && len(changedData(c, other)) == 0 && reflect.DeepEqual(c.defaults, other.defaults) &&
		reflect.DeepEqual(c.schemas, other.schemas) && slices.EqualFunc(c.instances, other.instances, sameSwitch)
}

func (c *chart) sameMetadata(other *chart) bool {
	return maps.EqualFunc(folders(c.loaded.Root), folders(other.loaded.Root), func(a, b *helmchart.Chart) bool {
		return a.Name() == b.Name() && a.AppVersion() == b.AppVersion()
	})
}

// forPeople matches the files of a chart that a template is not expected to read.
var forPeople = lazyregexp.New(`(^|/)(ci|tests|unittests)/|(^|/)(\.helmignore|LICENSE|OWNERS|[^/]*\.md(\.gotmpl)?)$`)

// changedData names the files besides templates and values that differ.
func changedData(a, b *chart) []string {
	names := maps.Clone(a.data)
	maps.Copy(names, b.data)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return a.data[name] == b.data[name] || forPeople.MatchString(name) })
}

func (c *chart) analyse() analysis {
	set := templates.Parse(c.files)
	scan := set.Scan(c.instances, c.defaults)
	return analysis{set: set, scan: scan, index: indexKeys(scan, c.instances), examples: sync.OnceValue(func() map[templates.Key]any {
		for _, file := range c.loaded.Root.Raw {
			if file.Name == valuesFile {
				return examplesIn(string(file.Data))
			}
		}
		return nil
	})}
}

// adopt takes an analysis, and marks the templates so that each render tells which blocks it entered.
func (c *chart) adopt(analysed analysis) {
	c.analysis = analysed
	readsCRDs := slices.ContainsFunc(c.scan.Statements, func(s *templates.Statement) bool {
		return slices.ContainsFunc(s.Files, func(pattern string) bool { return strings.Contains(pattern, "crds") || strings.Contains(pattern, "**") })
	})
	for folder, part := range folders(c.loaded.Root) {
		for _, file := range part.Templates {
			if marked, ok := c.set.Marked(folder + file.Name); ok {
				file.Data = []byte(marked)
			}
		}
		if !readsCRDs { // no value changes them, and they are slow to parse
			part.Files = slices.DeleteFunc(slices.Clone(part.Files), func(file *common.File) bool { return strings.HasPrefix(file.Name, "crds/") })
		}
	}
}

// rendering is the result of one render. It tells which blocks were entered even if it failed.
type rendering struct {
	objects []manifest.Object
	// kubeVersion and apiVersions describe the server that they are for.
	kubeVersion string
	apiVersions []string

	reached map[templates.Block]bool
	// fault is set if the chart refuses the values.
	fault *diag.Diagnostic
}

func (r rendering) entered(blocks []templates.Block) bool {
	return !slices.ContainsFunc(blocks, func(block templates.Block) bool { return !r.reached[block] })
}

// render takes any failure for a refusal: one of another kind, such as a cancelled run, ends the caller's work too.
func (c *chart) render(ctx context.Context, target schema.Target) rendering {
	encoded, _ := json.Marshal(target) // values always encode
	if known, found := c.rendered[string(encoded)]; found {
		return known
	}
	if ctx.Err() != nil {
		return rendering{fault: &diag.Diagnostic{Problem: ctx.Err().Error()}}
	}
	c.reached.Clear()
	output, err := c.renderer.Render(ctx, c.Tree, target)
	result := rendering{objects: output.Objects, kubeVersion: output.KubeVersion, apiVersions: target.APIVersions, reached: map[templates.Block]bool{}}
	for block := range c.reached.Range {
		result.reached[block.(templates.Block)] = true
	}
	if faults, isBadInput := errors.AsType[diag.List](err); isBadInput {
		result.fault = &faults[0]
	} else if err != nil {
		result.fault = &diag.Diagnostic{Problem: err.Error()}
	}
	c.rendered[string(encoded)] = result
	return result
}
