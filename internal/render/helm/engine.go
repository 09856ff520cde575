package helm

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
	"github.com/goldpin/goldpin/internal/render/helm/executor"
	"github.com/goldpin/goldpin/internal/render/source"
)

// pass is one run of a chart's templates.
type pass struct {
	files    map[string]string // output by template name
	cluster  source.Cluster
	dice     dice
	clock    clock
	lookedUp bool
	found    []manifest.Object // by lookups; an error may quote their values
}

func newPass(cluster source.Cluster) *pass {
	return &pass{cluster: cluster, dice: *newDice(cluster.Revision), clock: clockAt(cluster.Revision)}
}

// lookup finds nothing at an install, as under `helm template`.
func (p *pass) lookup(apiVersion, kind, namespace, name string) map[string]any {
	if p.lookedUp = true; p.cluster.Lookup == nil {
		return map[string]any{}
	}
	found := p.cluster.Lookup(apiVersion, kind, namespace, name)
	if kind == "Secret" {
		p.found = append(p.found, manifest.Object{Tree: manifest.Clone(found)})
	}
	return found
}

// objects renders the chart. Most charts roll no dice and take one pass. The others take a second with their calls marked.
func (r *rendering) objects() ([]manifest.Object, error) {
	scope, err := r.scope()
	if err != nil {
		return nil, err
	}
	if err := r.validate(r.chart, scope["Values"].(common.Values), nil); err != nil {
		return nil, err
	}
	plain, err := r.execute(r.chart, scope)
	if err != nil {
		return nil, err
	}
	r.varies, r.lookedUp = plain.dice.used() || plain.clock.read, plain.lookedUp
	if !plain.dice.used() {
		return r.parseAll(plain.files)
	}
	marked, err := markChart(copyChart(r.chart))
	if err != nil {
		return nil, err
	}
	if scope, err = r.scope(); err != nil {
		return nil, err
	}
	final, err := r.execute(marked, scope)
	if err != nil {
		return nil, err
	}
	return r.parseAll(final.files)
}

// execute runs each template of a chart and its subcharts.
func (r *rendering) execute(c *chart.Chart, scope common.Values) (pass, error) {
	run := idleRunners[r.tree.StandIn].take(c.Name())
	defer idleRunners[r.tree.StandIn].put(run)
	*run.pass = *newPass(r.cluster)
	templates := templatesOf(c, scope)
	files := make([]executor.File, len(templates))
	for i, t := range templates {
		files[i] = executor.File{Name: t.name, Text: t.file.Data}
	}
	if err := run.Begin(r.reads.parsed().templates, files, r.extraFuncs, r.watch); err != nil {
		return pass{}, r.passError(err, run.pass.found)
	}
	run.pass.files = map[string]string{}
	for _, t := range templates {
		if isPartial(t.file) {
			continue
		}
		t.dot["Template"] = common.Values{"Name": t.name, "BasePath": t.basePath}
		output, err := run.Execute(t.name, t.dot)
		if err != nil {
			return pass{}, r.passError(err, run.pass.found)
		}
		run.pass.files[t.name] = strings.ReplaceAll(output, "<no value>", "")
	}
	return *run.pass, nil
}

// ownFuncs are the template functions that differ from Helm's.
func ownFuncs(p *pass, standIn bool) template.FuncMap {
	funcs := template.FuncMap{"keys": sortedKeys, "values": sortedValues, "toYaml": toYAML}
	if standIn {
		maps.Copy(funcs, p.clock.machineFreeFuncs())
		maps.Copy(funcs, p.dice.randomFuncs())
		maps.Copy(funcs, template.FuncMap{
			"buildCustomCert": buildCustomCert, "lookup": p.lookup,
			"_file": p.dice.enter, "_enter": p.dice.enter, "_leave": p.dice.leave, "_item": itemName,
		})
	}
	return funcs
}

// markChart marks the calls in every template of c and its subcharts.
func markChart(root *chart.Chart) (*chart.Chart, error) {
	for _, c := range withSubcharts(root) {
		c.Templates = slices.Clone(c.Templates)
		for i, file := range c.Templates {
			// Helm never parses a library's other templates, so they may not be valid.
			if c.Metadata.Type == "library" && !isPartial(file) {
				continue
			}
			var err error
			if c.Templates[i], err = withMarks(templateName(c, file), file); err != nil {
				return nil, err
			}
		}
	}
	return root, nil
}

var markedTemplates = memo.New[document, []byte](1 << 20)

// withMarks takes a template under one of its names: a subchart has one for each alias.
func withMarks(name string, file *common.File) (*common.File, error) {
	marked, err := markedTemplates.Get(document{name, string(file.Data)}, len(file.Data), func() ([]byte, error) {
		if !mayRoll.Match(file.Data) {
			return file.Data, nil
		}
		text, err := markCalls(name, string(file.Data))
		if err != nil {
			return nil, fmt.Errorf("mark the calls in %s: %w", name, err)
		}
		return fmt.Appendf(nil, `{{_file %q}}%s{{_leave "" ""}}`, name, text), nil
	})
	return &common.File{Name: file.Name, Data: marked}, err
}

// templateName is the name that Helm's engine knows a template by.
func templateName(c *chart.Chart, file *common.File) string {
	return path.Join(c.ChartFullPath(), file.Name)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, manifest.Keys(dict)...)
	}
	slices.Sort(keys)
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := make([]any, 0, len(dict))
	for _, key := range manifest.Keys(dict) {
		values = append(values, dict[key])
	}
	return values
}
