package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// helmFuncs returns the functions of `helm template`, but for include and tpl.
func helmFuncs() template.FuncMap {
	funcs := sprig.TxtFuncMap()
	delete(funcs, "env")
	delete(funcs, "expandenv")
	maps.Copy(funcs, template.FuncMap{
		// These are built into templates, and are named here so that they get a guard.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,

		"fail":          func(message string) (string, error) { return "", refusal(message) },
		"required":      required,
		"getHostByName": func(string) string { return "" },
		"lookup":        func(_, _, _, _ string) map[string]any { return map[string]any{} },

		// Sprig's toJson and mustToJson do what Helm's do. The next three are called too often to go by way of Helm.
		"fromYaml":      decoder(func(data []byte, into any) error { return yaml.Unmarshal(data, into) }),
		"fromJson":      decoder(json.Unmarshal),
		"fromYamlArray": fromYAMLArray,

		"fromJsonArray": ofHelm[string, []any]("fromJsonArray"),
		"fromToml":      ofHelm[string, map[string]any]("fromToml"),
	})
	for _, name := range []string{"toYaml", "mustToYaml", "toYamlPretty", "toToml", "mustToToml"} {
		funcs[name] = ofHelm[any, string](name)
	}
	for _, unit := range []string{"Seconds", "Minutes", "Hours", "Days", "Weeks"} {
		funcs["duration"+unit] = ofHelm[any, float64]("duration" + unit)
	}
	for _, unit := range []string{"Milliseconds", "Microseconds", "Nanoseconds"} {
		funcs["duration"+unit] = ofHelm[any, int64]("duration" + unit)
	}
	for _, name := range []string{"durationRoundTo", "durationTruncateTo"} {
		funcs[name] = func(a, b any) (time.Duration, error) { return callHelm[time.Duration](name+" _a _b", a, b) }
	}
	funcs["mustToDuration"] = ofHelm[any, time.Duration]("mustToDuration")
	return funcs
}

func required(message string, value any) (any, error) {
	if text, isText := value.(string); value == nil || isText && text == "" {
		return value, refusal(message)
	}
	return value, nil
}

// decoder gives a fault to the template under the key Error, as Helm does.
func decoder(unmarshal func([]byte, any) error) func(string) map[string]any {
	return func(text string) map[string]any {
		fields := map[string]any{}
		if err := unmarshal([]byte(text), &fields); err != nil {
			fields["Error"] = err.Error()
		}
		return fields
	}
}

// fromYAMLArray gives a fault to the template as the only item, as Helm does.
func fromYAMLArray(text string) []any {
	items := []any{}
	if err := yaml.Unmarshal([]byte(text), &items); err != nil {
		return []any{err.Error()}
	}
	return items
}

// ofHelm returns one of Helm's own functions. Helm exports none, so each call renders a template that makes it.
func ofHelm[In, Out any](name string) func(In) (Out, error) {
	return func(argument In) (Out, error) { return callHelm[Out](name+" _a", argument, nil) }
}

func callHelm[Out any](call string, a, b any) (result Out, err error) {
	caller := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Templates: []*common.File{{Name: "t", Data: []byte("{{" + call + " | _keep}}")}}}
	funcs := template.FuncMap{"_a": func() any { return a }, "_b": func() any { return b }, "_keep": func(out Out) string { result = out; return "" }}
	if _, err := (engine.Engine{CustomTemplateFuncs: funcs}).RenderWithContext(context.Background(), caller, common.Values{}); err != nil {
		return result, errors.New(helmsPreamble.ReplaceAllString(err.Error(), ""))
	}
	return result, nil
}

var helmsPreamble = lazyregexp.New(`(?s)^.*?error calling \w+: `)
