package probe

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// byName gives values for keys of well-known names. The first row that fits the name and the kind wins.
var byName = []namedValue{
	row(`^(enabled?|create|install|use.*|.*Enabled)$`, `true`),
	row(`(envFrom|envFroms)$`, `[{"configMapRef": {"name": "probe"}}]`),
	row(`(env|envs|envVars)$`, `[{"name": "PROBE", "value": "probe"}]`),
	row(`mounts$`, `[{"name": "probe", "mountPath": "/probe"}]`),
	row(`volumes$`, `[{"name": "probe", "emptyDir": {}}]`),
	row(`(containers|sidecars)$`, `[{"name": "probe", "image": "probe"}]`),
	row(`tolerations$`, `[{"operator": "Exists"}]`),
	row(`pullSecrets$`, `[{"name": "probe"}]`),
	row(`constraints$`, `[{"maxSkew": 1, "topologyKey": "probe", "whenUnsatisfiable": "ScheduleAnyway"}]`),
	row(`hostAliases$`, `[{"ip": "192.0.2.1", "hostnames": ["probe.example"]}]`),
	row(`(manifests|objects|deploy)$`, `[{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}}]`),
	row(`accessModes$`, `["ReadWriteOnce"]`),
	row(`(ranges|cidrs)$`, `["192.0.2.0/24"]`),
	row(`ips$`, `["192.0.2.1"]`),
	row(`(hosts|hostnames|domains)$`, `["probe.example"]`),
	row(`paths$`, `["/probe"]`),
	row(`resources$`, `{"requests": {"cpu": "10m"}}`),
	row(`securityContext$`, `{"runAsUser": 1234}`),
	row(`affinity$`, `{"nodeAffinity": {}}`),
	row(`dnsConfig$`, `{"searches": ["probe.example"]}`),
	row(`(budget|pdb)$`, `{"maxUnavailable": 1}`),
	row(`nodePort$`, `30080`),
	row(`port$`, `8080`),
	row(`(replicas|count|seconds|limit|percentage|available|weight|threshold)$`, `2`),
	row(`(size|storage|memory)$`, `"1Gi"`),
	row(`(host|hostname|domain)$`, `"probe.example"`),
	row(`(url|uri|endpoint)$`, `"http://probe.example"`),
	row(`path$`, `"/probe"`),
	row(`pathType$`, `"Prefix"`),
	row(`protocol$`, `"TCP"`),
	row(`schedule$`, `"0 0 * * *"`),
	row(`(interval|timeout)$`, `"30s"`),
	row(`ip$`, `"192.0.2.1"`),
}

type namedValue struct {
	name  *lazyregexp.Regexp
	value any
}

func row(name, value string) (r namedValue) {
	r.name = lazyregexp.New(`(?i)` + name)
	if err := json.Unmarshal([]byte(value), &r.value); err != nil {
		panic(err)
	}
	return r
}

// madeUpText is the value of a text that nothing says more about.
const madeUpText = "probe"

// sample returns a value that is not empty, of the shape that the chart's defaults, comments and templates suggest.
func (c *chart) sample(key templates.Key) any {
	const deepest = 8
	current, children := key.In(c.defaults), c.index.children(key)
	if len(key.Parts()) > deepest {
		return madeUpText
	}
	if _, isBool := current.(bool); isBool {
		return true
	}
	wanted := c.kindOf(key, current, children)
	item := key.Child(templates.Item)
	wantsTexts := c.index.has(item, templates.Printed) && !c.index.has(item, templates.AsYAML) && len(c.index.children(item)) == 0
	fits := func(value any) bool {
		return templates.Truthy(value) && (wanted == reflect.Invalid || reflect.ValueOf(value).Kind() == wanted) &&
			(!wantsTexts || manifest.Map(templates.Key("").Child(templates.Item).In(value)) == nil)
	}
	if example := c.example(key); fits(example) {
		return example
	}
	if len(children) > 0 && (wanted == reflect.Map || len(c.index.children(key.Child(templates.Item))) > 0) {
		return c.sampleOfParts(key, wanted, children)
	}
	for _, r := range byName {
		if r.name.MatchString(key.Name()) && fits(r.value) {
			return r.value
		}
	}
	switch {
	case wanted == reflect.Slice || wanted == reflect.Map:
		return c.sampleOfParts(key, wanted, []string{templates.Item})
	case wanted == reflect.Float64:
		return 1.0
	case wanted == reflect.Invalid && !c.index.usesWhole(key) && key.Name() != templates.Item:
		return true
	}
	return madeUpText
}

// kindOf returns the kind of value that a key takes, or Invalid if nothing says.
func (c *chart) kindOf(key templates.Key, current any, children []string) reflect.Kind {
	switch x := c.index; {
	case current != nil:
		return reflect.ValueOf(current).Kind()
	case x.has(key, templates.AsList):
		return reflect.Slice
	case len(children) > 0 || x.has(key, templates.AsMapping):
		return reflect.Map
	case x.has(key, templates.AsYAML) && !slices.ContainsFunc(byName, func(r namedValue) bool { return r.name.MatchString(key.Name()) }):
		return reflect.Map
	}
	return reflect.Invalid
}

// sampleOfParts builds a list or a mapping from what the templates use in it. What they only test is left out.
func (c *chart) sampleOfParts(key templates.Key, kind reflect.Kind, children []string) any {
	if kind == reflect.Slice {
		return []any{c.sample(key.Child(templates.Item))}
	}
	fields := schema.Tree{}
	for _, name := range children {
		child := key.Child(name)
		if name == templates.Item {
			fields[madeUpText] = c.sample(child)
		} else if c.index.usesWhole(child) || len(c.index.children(child)) > 0 {
			fields[name] = c.sample(child)
		}
	}
	if len(fields) == 0 {
		fields[children[0]] = c.sample(key.Child(children[0]))
	}
	return fields
}

// example returns what a comment in values.yaml shows for a key or for one above it.
func (c *chart) example(key templates.Key) any {
	for above := key; above != ""; above = above.Parent() {
		if example, found := c.examples()[above]; found {
			return key[len(above):].In(example)
		}
	}
	return nil
}

var digits = lazyregexp.New(`\d+`)

// otherValues returns values for a key that differ from what it has now, the likeliest to render first.
func (c *chart) otherValues(key templates.Key, now any) []any {
	values := slices.Clone(c.index.compared[key])
	switch now := now.(type) {
	case bool:
		return []any{!now}
	case float64:
		values = append(values, now+1)
	case string:
		if at := digits.FindStringIndex(now); at != nil {
			values = append(values, now[:at[1]]+"0"+now[at[1]:])
		}
	case []any:
		if len(now) > 0 {
			values = append(values, append(slices.Clip(now), now[0]))
		}
	case nil:
		values = append(values, c.sample(key), false)
	}
	values = append(append(values, c.sample(key)), enumOf(c.schemaAt(key))...)
	// A key that is required, or that holds its example, takes a second text to show what it does.
	if text, isText := c.sample(key).(string); isText && (text == now || c.index.has(key, templates.Required)) {
		values = append(values, text+"2")
	}
	return slices.DeleteFunc(values, func(value any) bool { return reflect.DeepEqual(value, now) })
}
