package argocd

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// generated is what a generator gives. If why is set, that is only the part of each Application's parameters that is known.
type generated struct {
	sets     []parameters
	why, fix string
}

func unknown(why, fix string) generated { return generated{[]parameters{{}}, why, fix} }

// generators runs those of one ApplicationSet, and notes their files in read.
type generators struct {
	checkout *fleet.Checkout
	templates
	read fleet.Digests
}

// kindOfGenerator returns a generator's one key besides its selector.
func kindOfGenerator(generator any) string {
	keys := slices.DeleteFunc(manifest.Keys(manifest.Map(generator)), func(key string) bool { return key == "selector" })
	return append(keys, "")[0]
}

func (g generators) run(ctx context.Context, generator any) (made generated, err error) {
	kind := kindOfGenerator(generator)
	switch options := manifest.Map(generator, kind); kind {
	case "list":
		made.sets, err = g.list(options)
	case "git":
		made, err = g.git(ctx, options)
	case "matrix":
		made, err = g.matrix(ctx, manifest.List(options, "generators"))
	case "":
		err = badGenerator("one of its generators is empty")
	default:
		made = unknown("its "+kind+" generator is not followed", noRemedy)
	}
	if err != nil || made.why != "" || manifest.Map(generator, "selector") == nil {
		return made, err
	}
	written, err := decode[metav1.LabelSelector](manifest.Get(generator, "selector"))
	made.sets = slices.DeleteFunc(made.sets, func(set parameters) bool { return !selects(written, flattened(set)) })
	return made, err
}

// selects takes any text for a value, which Kubernetes' own selectors would refuse.
func selects(selector metav1.LabelSelector, flat parameters) bool {
	has := labels.Set{}
	for key, value := range flat {
		has[key] = manifest.Text(value)
	}
	return labels.SelectorFromValidatedSet(selector.MatchLabels).Matches(has) && !slices.ContainsFunc(selector.MatchExpressions, func(wanted metav1.LabelSelectorRequirement) bool {
		value, exists := has[wanted.Key]
		isListed := exists && slices.Contains(wanted.Values, value)
		return !map[metav1.LabelSelectorOperator]bool{"In": isListed, "NotIn": !isListed, "Exists": exists, "DoesNotExist": !exists}[wanted.Operator]
	})
}

func badGenerator(problem string) error {
	return diag.New(diag.Position{}, "value", problem, "mend the generator")
}

func (g generators) list(options map[string]any) (sets []parameters, _ error) {
	written, err := manifest.ParseDocuments("elementsYaml", []byte(manifest.Text(options, "elementsYaml")))
	if err != nil {
		return nil, badGenerator("its elementsYaml is no YAML")
	}
	elements := manifest.List(options, "elements")
	for _, document := range written {
		elements = slices.Concat(elements, manifest.List(document.Tree))
	}
	for _, element := range elements {
		if manifest.Map(element) == nil {
			return nil, badGenerator("an element of its list is no mapping")
		}
		sets = append(sets, g.asParameters(manifest.Map(element)))
	}
	return sets, nil
}

func (g generators) asParameters(tree map[string]any) parameters {
	if tree = fleet.AsValues(tree); g.isGo {
		return tree
	}
	return flattened(tree)
}

// matrix fills each set of the first generator into the second, and joins it with each set of that.
func (g generators) matrix(ctx context.Context, pair []any) (generated, error) {
	if len(pair) != 2 {
		return generated{}, badGenerator(fmt.Sprintf("its matrix has %d generators, and takes two", len(pair)))
	}
	first, err := g.run(ctx, pair[0])
	if err != nil {
		return first, err
	}
	made := generated{why: first.why, fix: first.fix}
	for _, outer := range first.sets {
		second, err := g.runWith(ctx, pair[1], outer)
		if first.why != "" && (err != nil || second.sets == nil) { // it may have lacked the first one's parameters
			second, err = unknown(first.why, first.fix), ctx.Err()
		}
		if err != nil {
			return made, err
		} else if made.why == "" {
			made.why, made.fix = second.why, second.fix
		}
		for _, inner := range second.sets {
			for _, key := range manifest.Keys(inner) {
				if value, repeats := outer[key]; repeats && !g.isGo && value != inner[key] {
					return made, badGenerator("the generators of its matrix each give another " + key)
				}
			}
			made.sets = append(made.sets, fleet.MergeValues(inner, outer))
		}
		if len(made.sets) > mostApps {
			return made, diag.New(diag.Position{}, "limit", fmt.Sprintf("its matrix makes more than %d Applications", mostApps), "split it")
		}
	}
	return made, nil
}

// runWith leaves a generator's values to the generator, as they may use its own parameters too.
func (g generators) runWith(ctx context.Context, generator any, outer parameters) (generated, error) {
	kind := kindOfGenerator(generator)
	if !slices.Contains([]string{"list", "git", "matrix"}, kind) {
		return g.run(ctx, generator)
	}
	values := manifest.Map(generator, kind, "values")
	filled, err := g.fill(ctx, patched(manifest.Map(generator), map[string]any{kind: map[string]any{"values": nil}}), outer)
	if err != nil {
		return generated{}, err
	}
	made, err := g.run(ctx, filled)
	if err != nil || made.why != "" {
		return made, err
	}
	return made, g.addValues(ctx, made.sets, values, outer)
}

// addValues gives each set a generator's values, which may use its parameters and the outer ones.
func (g generators) addValues(ctx context.Context, sets []parameters, values map[string]any, outer parameters) error {
	if len(values) == 0 {
		return nil
	}
	for _, set := range sets {
		filled, err := g.fill(ctx, values, fleet.MergeValues(set, outer))
		if err != nil {
			return err
		}
		maps.Copy(set, g.asParameters(map[string]any{"values": filled}))
	}
	return nil
}

type gitOptions struct {
	RepoURL, Revision, PathParamPrefix string
	Directories, Files                 []gitItem
}

type gitItem struct {
	Path    string
	Exclude bool
}

func (g generators) git(ctx context.Context, written map[string]any) (made generated, _ error) {
	options, err := decode[gitOptions](written)
	if err != nil {
		return made, err
	}
	from, err := repository(ctx, g.checkout, options.RepoURL, options.Revision)
	if err != nil || from.files == nil {
		return unknown("the repository of its git generator "+from.why, from.fix), err
	}
	for _, folder := range chosen(options.Directories, func(pattern string) []string { return foldersMatching(from.files, pattern) }) {
		made.sets = append(made.sets, g.pathParameters(options.PathParamPrefix, folder, ""))
	}
	for _, file := range chosen(options.Files, func(pattern string) []string { return filesMatching(from.files, pattern) }) {
		entries, err := g.entriesOf(from.files, file)
		if err != nil {
			return made, err
		}
		for _, entry := range entries {
			set := g.asParameters(entry)
			maps.Copy(set, g.pathParameters(options.PathParamPrefix, path.Dir(file), path.Base(file)))
			made.sets = append(made.sets, set)
		}
	}
	return made, g.addValues(ctx, made.sets, manifest.Map(written, "values"), nil)
}

// chosen returns what some item matches, and none that excludes.
func chosen(items []gitItem, find func(pattern string) []string) []string {
	found := map[bool][]string{}
	for _, item := range items {
		found[item.Exclude] = append(found[item.Exclude], find(item.Path)...)
	}
	slices.Sort(found[false])
	return slices.DeleteFunc(slices.Compact(found[false]), func(name string) bool { return slices.Contains(found[true], name) })
}

// foldersMatching goes by path.Match, to which ** is no more than *. Git has no folder without a file.
func foldersMatching(files fleet.Files, pattern string) []string {
	return slices.DeleteFunc(matching(files, ".", strings.ReplaceAll(pattern, "**", "*")), func(name string) bool {
		matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
		return !matches || files.Kind(name) != fleet.Folder || strings.Contains("/"+name, "/.") || fleet.Walk(files, name) == nil
	})
}

// filesMatching goes by `git ls-files`, to which a * also passes slashes, and a folder stands for all that it holds.
func filesMatching(files fleet.Files, pattern string) []string {
	pattern = fleet.Within(".", pattern)
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 && files.Kind(pattern) == fleet.File {
		return []string{pattern}
	} else if wildcard < 0 {
		return fleet.Walk(files, pattern)
	}
	return slices.DeleteFunc(fleet.Walk(files, path.Dir(pattern[:wildcard]+"x")), func(name string) bool { return !fits(pattern, name) })
}

// entriesOf reads a mapping, or a list of them.
func (g generators) entriesOf(files fleet.Files, name string) ([]map[string]any, error) {
	data, err := g.read.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	documents, err := manifest.ParseDocuments(files.Place(name).Shown, data)
	if err != nil || len(documents) == 0 {
		return []map[string]any{{}}, err
	} else if mapping := documents[0].Map(); mapping != nil {
		return []map[string]any{mapping}, nil
	}
	entries, err := decode[[]map[string]any](documents[0].Tree)
	if err != nil || slices.ContainsFunc(entries, func(entry map[string]any) bool { return entry == nil }) {
		return nil, diag.New(documents[0].Source, "type", "a git generator reads this file, which is no mapping and no list of them", "mend it, or exclude it")
	}
	return entries, nil
}

func (g generators) pathParameters(prefix, folder, file string) parameters {
	parts := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalize(file)
	}
	set, key := parameters{"path": parts}, "path"
	if prefix != "" {
		set, key = parameters{prefix: set}, prefix+".path"
	}
	if g.isGo {
		parts["path"], parts["segments"] = folder, strings.Split(folder, "/")
		return set
	}
	set = flattened(set)
	set[key] = folder
	for i, segment := range strings.Split(folder, "/") {
		set[key+"["+strconv.Itoa(i)+"]"] = segment
	}
	return set
}
