package helm

import (
	"context"
	"errors"
	"iter"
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
	"github.com/goldpin/goldpin/internal/render/source"
)

// Helm's engine parses a chart's templates on every render, which takes longer than running them, and it has
// no way to keep them. So a warm engine is one that is paused in the middle of a render, inside a template of
// ours that includes whichever template it is asked for. Each target then renders a hollow copy of the chart,
// whose templates only pass that request on. Order, scopes and functions all remain Helm's.
const (
	servingTemplate = `{{range _requests}}{{_reply (include .Template.Name .)}}{{end}}{{fail "closed"}}`
	hollowTemplate  = `{{_ask .}}`
)

type warmEngine struct {
	key       warmKey
	pass      *pass
	documents map[document][]manifest.Object // parsed before; most come out the same for every values file

	request map[string]any
	resume  func() (string, bool)
	stop    func()
}

// warmKey tells apart the sets of templates: which subcharts are on depends on the values.
type warmKey struct {
	chart     chartKey
	subcharts string
}

func newWarmEngine(r *rendering, key warmKey) *warmEngine {
	w := &warmEngine{key: key, pass: newPass(r.cluster), documents: map[document][]manifest.Object{}}
	served, funcs := copyChart(r.chart), r.funcs(w.pass)
	// The engine starts with the deepest path, and must run no other template by itself.
	first := &common.File{Name: strings.Repeat("d/", 200) + "serve", Data: []byte(servingTemplate)}
	served.Templates = append(slices.Clip(served.Templates), first)
	w.resume, w.stop = iter.Pull(func(yield func(string) bool) {
		var reply string
		funcs["_reply"] = func(output string) string { reply = output; return "" }
		funcs["_requests"] = func() iter.Seq[map[string]any] {
			return func(serve func(map[string]any) bool) {
				for serve(w.request) && yield(reply) { //nolint:revive // the condition is all the work
				}
			}
		}
		// The engine ends when it is stopped or a template fails, and a cold one then finds out why.
		_, _ = engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(context.Background(), served, common.Values{})
	})
	return w
}

// execute fails without a reason. The pass is valid until the next call.
func (w *warmEngine) execute(ctx context.Context, c *chart.Chart, cluster source.Cluster, scope common.Values) (*pass, bool) {
	*w.pass = *newPass(cluster)
	ask := func(request map[string]any) (string, error) {
		w.request = request
		if reply, ok := w.resume(); ok {
			return reply, nil
		}
		return "", errors.New("the engine has ended")
	}
	var err error
	w.pass.files, err = engine.Engine{CustomTemplateFuncs: template.FuncMap{"_ask": ask}}.RenderWithContext(ctx, hollow(c), scope)
	return w.pass, err == nil && len(w.pass.files) > 0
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
		e.idle[0].stop()
		e.idle = slices.Delete(e.idle, 0, 1)
	}
}

func (e *warmEngines) stop(unwanted func(*warmEngine) bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, w := range e.idle {
		if unwanted(w) {
			w.stop()
		}
	}
	e.idle = slices.DeleteFunc(e.idle, unwanted)
}
