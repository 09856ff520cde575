package helm

import (
	"cmp"
	"context"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm/executor"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// hollowTemplate takes the place of each template in the copy of a chart that Helm's engine renders. It passes the
// request on to the engine's executor, so the order and the scopes remain Helm's.
const hollowTemplate = `{{_ask .}}`

// warmEngine keeps a chart's parsed templates from one render to the next: parsing takes longer than running them.
type warmEngine struct {
	key       warmKey
	pass      *pass
	documents map[document][]manifest.Object // parsed before; most come out the same for every values file

	funcs    template.FuncMap
	executor *executor.Executor // nil until the first render
	watch    *watchdog.Watch    // of the current render
}

// warmKey tells apart the sets of templates: which subcharts are on depends on the values.
type warmKey struct {
	chart     chartKey
	subcharts string
}

func newWarmEngine(r *rendering, key warmKey) *warmEngine {
	w := &warmEngine{key: key, pass: newPass(r.cluster), documents: map[document][]manifest.Object{}, watch: r.watch}
	w.funcs = r.funcs(w.pass)
	return w
}

// execute returns a pass that is valid until the next call, and whether it succeeded.
func (w *warmEngine) execute(ctx context.Context, c *chart.Chart, cluster source.Cluster, scope common.Values) (*pass, bool) {
	*w.pass = *newPass(cluster)
	if w.executor == nil {
		if w.executor, w.pass.err = executor.New(templatesOf(c), w.funcs); w.pass.err != nil {
			return w.pass, false
		}
	}
	w.executor.Begin(w.watch)
	ask := func(scope common.Values) (output string, _ error) {
		name, _ := scope["Template"].(common.Values)["Name"].(string)
		output, w.pass.err = w.executor.Execute(name, scope)
		return output, w.pass.err
	}
	files, err := engine.Engine{CustomTemplateFuncs: template.FuncMap{"_ask": ask}}.RenderWithContext(ctx, hollow(c), scope)
	w.pass.files, w.pass.err = files, cmp.Or(w.pass.err, err)
	return w.pass, w.pass.err == nil
}

// templatesOf lists the templates in the order in which Helm parses them, so that a chart's definitions replace its subcharts'.
func templatesOf(root *chart.Chart) []executor.File {
	texts := map[string][]byte{}
	var add func(*chart.Chart)
	add = func(c *chart.Chart) {
		for _, sub := range c.Dependencies() {
			add(sub)
		}
		for _, file := range c.Templates {
			if isPartial(file) || !strings.EqualFold(c.Metadata.Type, "library") {
				texts[templateName(c, file)] = file.Data
			}
		}
	}
	add(root)
	files := make([]executor.File, 0, len(texts))
	for name, text := range texts {
		files = append(files, executor.File{Name: name, Text: text})
	}
	slices.SortFunc(files, func(a, b executor.File) int {
		return cmp.Or(strings.Count(b.Name, "/")-strings.Count(a.Name, "/"), cmp.Compare(b.Name, a.Name))
	})
	return files
}

func hollow(c *chart.Chart) *chart.Chart {
	root, text := copyChart(c), []byte(hollowTemplate)
	for _, c := range withSubcharts(root) {
		templates := c.Templates
		c.Templates = nil
		for _, file := range templates {
			if !isPartial(file) {
				c.Templates = append(c.Templates, &common.File{Name: file.Name, Data: text})
			}
		}
	}
	return root
}

func isPartial(file *common.File) bool { return strings.HasPrefix(path.Base(file.Name), "_") }

// warmEngines keeps the few engines that were used last, since a chart's targets come one after another.
type warmEngines struct {
	mutex sync.Mutex
	idle  []*warmEngine
}

func (e *warmEngines) take(r *rendering) *warmEngine {
	key := warmKey{chart: chartKey{r.tree, r.partOf(r.root).name}}
	for _, c := range withSubcharts(r.chart) {
		key.subcharts += c.ChartFullPath() + "\n"
	}
	e.mutex.Lock()
	i := slices.IndexFunc(e.idle, func(w *warmEngine) bool { return w.key == key })
	if i < 0 {
		e.mutex.Unlock()
		return newWarmEngine(r, key)
	}
	defer e.mutex.Unlock()
	w := e.idle[i]
	w.watch = r.watch
	e.idle = slices.Delete(e.idle, i, i+1)
	return w
}

func (e *warmEngines) put(w *warmEngine) {
	const mostDocuments = 1000
	if len(w.documents) > mostDocuments {
		clear(w.documents)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.idle = append(e.idle, w)
	if len(e.idle) > 2*runtime.GOMAXPROCS(0) {
		e.idle = slices.Delete(e.idle, 0, 1)
	}
}

func (e *warmEngines) stop(unwanted func(*warmEngine) bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.idle = slices.DeleteFunc(e.idle, unwanted)
}
