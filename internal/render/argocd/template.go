package argocd

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm/executor"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// parameters are what a generator gives for one Application. Without Go templates they are texts under dotted keys.
type parameters = map[string]any

// templates fills in the texts of one ApplicationSet.
type templates struct {
	isGo, refusesMissing bool
	at                   diag.Position
}

func templatesOf(set manifest.Object) templates {
	spec := manifest.Map(set.Tree, "spec")
	return templates{
		isGo: spec["goTemplate"] == true, refusesMissing: slices.Contains(manifest.List(spec, "goTemplateOptions"), any("missingkey=error")),
		at: set.Source,
	}
}

// fill returns a copy of a tree with the parameters in each of its texts and keys.
func (t templates) fill(ctx context.Context, tree any, with parameters) (any, error) {
	if !t.isGo {
		return mapTexts(tree, func(text string) (string, error) { return replaceTags(text, with), nil })
	}
	var filled any
	task := watchdog.Task{At: t.at, Target: watchdog.TargetOf(ctx), Remedy: "look for a loop without end in the ApplicationSet's templates"}
	if err := watchdog.Run(ctx, task, func(watch *watchdog.Watch) (err error) {
		run, scope := executor.New(funcs), manifest.Clone(with) // a template may change its parameters
		filled, err = mapTexts(tree, func(text string) (string, error) { return t.execute(run, watch, text, scope) })
		return err
	}); err != nil {
		return nil, err
	}
	return filled, nil
}

func mapTexts(tree any, fill func(string) (string, error)) (_ any, err error) {
	switch tree := tree.(type) {
	case string:
		if strings.Contains(tree, "{{") {
			return fill(tree)
		}
	case []any:
		filled := make([]any, len(tree))
		for i, item := range tree {
			if filled[i], err = mapTexts(item, fill); err != nil {
				return nil, err
			}
		}
		return filled, nil
	case map[string]any:
		filled := map[string]any{}
		for _, written := range manifest.Keys(tree) {
			key, err := mapTexts(written, fill)
			if err == nil {
				filled[manifest.Text(key)], err = mapTexts(tree[written], fill)
			}
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return tree, nil
}

var tag = lazyregexp.New(`(?s)\{\{(.*?)\}\}`)

// replaceTags leaves a {{name}} that no parameter has.
func replaceTags(text string, with parameters) string {
	return tag.ReplaceAllStringFunc(text, func(written string) string {
		if value, found := with[strings.TrimSpace(written[2:len(written)-2])].(string); found {
			return value
		}
		return written
	})
}

// parsedTemplates spares parsing a template again for each set of parameters.
var parsedTemplates = executor.NewParsed()

func (t templates) execute(run *executor.Executor, watch *watchdog.Watch, text string, scope any) (printed string, err error) {
	const name = "template"
	if err = run.Begin(parsedTemplates, []executor.File{{Name: name, Text: []byte(text)}}, nil, watch); err == nil {
		if t.refusesMissing {
			run.RefuseMissingKeys()
		}
		printed, err = run.Execute(name, scope)
	}
	if err != nil {
		return "", diag.New(t.at, "template", "its template fails: "+strings.Join(strings.Fields(err.Error()), " "), "mend the template, or the generator")
	}
	return printed, nil
}

// funcs are those that Argo CD adds to Sprig's.
var funcs = template.FuncMap{
	"normalize": normalize,
	"slugify":   slugify,
	"toYaml": func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	},
}

var (
	notInName = lazyregexp.New(`[^a-z0-9.-]`)
	wordGaps  = lazyregexp.New(`[.-]+`)
)

// normalize makes a DNS name of a text.
func normalize(text string) string {
	const longest = 253
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), longest)], "-.")
}

// slugify takes a text, which may follow the greatest length, and whether to cut between words.
func slugify(arguments ...any) (string, error) {
	if len(arguments) == 0 {
		return "", nil
	}
	options, longest := arguments[:len(arguments)-1], 50
	if len(options) > 0 {
		var err error
		if longest, err = strconv.Atoi(fmt.Sprint(options[0])); err != nil {
			return "", err
		}
	}
	slug := wordGaps.ReplaceAllString(normalize(fmt.Sprint(arguments[len(options)])), "-")
	if longest <= 0 || len(slug) <= longest {
		return slug, nil
	} else if gap := strings.LastIndex(slug[:longest+1], "-"); gap > 0 && (len(options) < 2 || options[1] != false) {
		longest = gap
	}
	return strings.Trim(slug[:longest], "-"), nil
}

// flattened gives each scalar of a tree as a text, under the keys that lead to it joined by dots.
func flattened(tree map[string]any) parameters {
	flat := parameters{}
	var add func(key string, value any)
	add = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for inner, item := range value {
				add(key+"."+inner, item)
			}
		case []any:
			for i, item := range value {
				add(key+"."+strconv.Itoa(i), item)
			}
		default:
			flat[key] = fmt.Sprint(value)
		}
	}
	for key, value := range tree {
		add(key, value)
	}
	return flat
}
