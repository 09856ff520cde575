package helm

import (
	"cmp"
	"context"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	helmchart "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// scoped is a template, and the dot that it runs with. A chart's templates share that, and see what another has set in it.
type scoped struct {
	name, basePath string
	file           *common.File
	dot            common.Values
}

// templatesOf lists the templates in the order in which Helm parses and runs them, so that a chart's definitions replace its subcharts'.
func templatesOf(root *chart.Chart, scope common.Values) []scoped {
	byName := map[string]scoped{}
	addTemplates(byName, root, scope)
	all := make([]scoped, 0, len(byName))
	for _, t := range byName {
		all = append(all, t)
	}
	slices.SortFunc(all, func(a, b scoped) int {
		return cmp.Or(strings.Count(b.name, "/")-strings.Count(a.name, "/"), cmp.Compare(b.name, a.name))
	})
	return all
}

// addTemplates returns the chart's dot. parent is that of the chart above it, or for the root, the render's scope.
func addTemplates(byName map[string]scoped, c *chart.Chart, parent common.Values) map[string]any {
	accessor, _ := helmchart.NewAccessor(c) // it fails only for what is no chart
	metadata, subcharts := accessor.MetadataAsMap(), map[string]any{}
	metadata["IsRoot"] = c.IsRoot()
	dot := map[string]any{
		"Chart": metadata, "Subcharts": subcharts, "Files": filesOf(c),
		"Release": parent["Release"], "Capabilities": parent["Capabilities"], "Values": parent["Values"],
	}
	if !c.IsRoot() {
		own, err := parent.Table("Values." + c.Name())
		if err != nil {
			own = common.Values{}
		}
		dot["Values"] = own
	}
	for _, sub := range c.Dependencies() {
		subcharts[sub.Name()] = addTemplates(byName, sub, dot)
	}
	for _, file := range c.Templates {
		if isPartial(file) || !strings.EqualFold(c.Metadata.Type, "library") {
			name := templateName(c, file)
			byName[name] = scoped{name: name, basePath: path.Join(c.ChartFullPath(), "templates"), file: file, dot: dot}
		}
	}
	return dot
}

func isPartial(file *common.File) bool { return strings.HasPrefix(path.Base(file.Name), "_") }

func filesOf(c *chart.Chart) any {
	files := make(map[string][]byte, len(c.Files))
	for _, file := range c.Files {
		files[file.Name] = file.Data
	}
	return reflect.ValueOf(files).Convert(filesType()).Interface()
}

// filesType is the type of .Files, with its methods. Helm does not export it, so a template hands it over.
var filesType = sync.OnceValue(func() (files reflect.Type) {
	asking := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Templates: []*common.File{{Name: "t", Data: []byte("{{_keep .Files}}")}}}
	funcs := template.FuncMap{"_keep": func(value any) string { files = reflect.TypeOf(value); return "" }}
	_, _ = engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(context.Background(), asking, common.Values{}) // it cannot fail
	return files
})
