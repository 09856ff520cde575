package fleet

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// ParseValues reads a values file. Its error quotes no value.
func ParseValues(name string, data []byte) (map[string]any, error) {
	if err := manifest.CheckLimits(name, data); err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(manifest.AsYAML(data)))
	if err != nil {
		return nil, diag.New(diag.Position{}, "syntax", "Helm cannot read the values in "+name, "write them as a YAML mapping")
	}
	return values, nil
}

// MergeValues lays later values over earlier ones, as Helm does with files. It changes neither.
func MergeValues(earlier, later map[string]any) map[string]any {
	return loader.MergeMaps(earlier, later)
}

// AsValues returns a mapping of a manifest with the number type that a values file has.
func AsValues(tree map[string]any) map[string]any {
	return manifest.Map(mapScalars(tree, func(scalar any) any {
		if number, ok := scalar.(int64); ok {
			return float64(number)
		}
		return scalar
	}))
}

// mapScalars returns a copy of a tree with each scalar replaced. It visits keys in order.
func mapScalars(tree any, replace func(scalar any) any) any {
	return mapPaired(tree, nil, func(scalar, _ any) any { return replace(scalar) })
}

// mapPaired is mapScalars that also shows what another tree has at the same place.
func mapPaired(tree, other any, replace func(scalar, other any) any) any {
	switch tree := tree.(type) {
	case map[string]any:
		mapped := make(map[string]any, len(tree))
		for _, key := range manifest.Keys(tree) {
			mapped[key] = mapPaired(tree[key], manifest.Get(other, key), replace)
		}
		return mapped
	case []any:
		mapped, others := make([]any, len(tree)), manifest.List(other)
		for i, item := range tree {
			var same any
			if len(others) == len(tree) {
				same = others[i]
			}
			mapped[i] = mapPaired(item, same, replace)
		}
		return mapped
	}
	return replace(tree, other)
}

// mapObjects is mapPaired for each object and its namesake among others.
func mapObjects(objects, others []manifest.Object, replace func(scalar, other any) any) []manifest.Object {
	byID := map[manifest.ID]any{}
	for _, object := range others {
		byID[object.ID()] = object.Tree
	}
	objects = slices.Clone(objects)
	for i, object := range objects {
		objects[i].Tree = mapPaired(object.Tree, byID[object.ID()], replace)
	}
	return objects
}

type renderFunc func(values map[string]any) (source.Output, error)

// Unknown is what stays of a value that cannot be known.
func Unknown(name string) string { return "${" + name + "}" }

var unknownValue = regexp.MustCompile(`^\$\{[A-Za-z_][^}]*\}$`)

// unknownsIn lists the values that are nothing but a variable, and so may stand for a number or a switch.
func unknownsIn(values map[string]any) (unknowns []string) {
	mapScalars(values, func(scalar any) any {
		if text := manifest.Text(scalar); unknownValue.MatchString(text) && !slices.Contains(unknowns, text) {
			unknowns = append(unknowns, text)
		}
		return nil
	})
	return unknowns
}

// withUnknowns renders a chart so that no unknown value is read as zero. A template makes 0 of a text where it wants
// a number, so a second render with a number for each shows those places, and they get the variable back.
func withUnknowns(values map[string]any, render renderFunc) (source.Output, []Gap, error) {
	output, err := render(values)
	unknowns := unknownsIn(values)
	if unknowns == nil || err == nil && len(notPrinted(unknowns, output.Objects)) == 0 && !hasZero(output.Objects) {
		return output, nil, err
	}
	const firstNumber = 61_873 // a valid port, that no chart is likely to print by itself
	var pairs []string
	for i, unknown := range unknowns {
		pairs = append(pairs, strconv.Itoa(firstNumber+i), unknown)
	}
	restorer := strings.NewReplacer(pairs...)
	restore := func(scalar, numbered any) any {
		if text := fmt.Sprint(numbered); restorer.Replace(text) != text && !manifest.Equal(scalar, numbered) {
			return restorer.Replace(text)
		}
		return scalar
	}
	numbered, numberedErr := render(manifest.Map(mapScalars(values, func(scalar any) any {
		if at := slices.Index(unknowns, manifest.Text(scalar)); at >= 0 {
			return float64(firstNumber + at)
		}
		return scalar
	})))
	switch {
	case err != nil && numberedErr != nil:
		return output, nil, err
	case err != nil:
		output = numbered
		output.Objects = mapObjects(output.Objects, nil, func(scalar, _ any) any { return cmp.Or(restore(nil, scalar), scalar) })
	case numberedErr == nil:
		output.Objects = mapObjects(output.Objects, numbered.Objects, restore)
	}
	var gaps []Gap
	if steering := notPrinted(unknowns, output.Objects); steering != nil {
		gaps = append(gaps, Gap{
			Why: "its chart may decide by " + strings.Join(steering, ", ") + ", which is not known", Fix: "none is needed; set it in git to have that judged",
		})
	}
	return output, gaps, nil
}

func anyScalar(objects []manifest.Object, test func(scalar any) bool) (found bool) {
	mapObjects(objects, nil, func(scalar, _ any) any { found = found || test(scalar); return nil })
	return found
}

func hasZero(objects []manifest.Object) bool {
	return anyScalar(objects, func(scalar any) bool { return scalar == int64(0) || scalar == "0" })
}

func notPrinted(unknowns []string, objects []manifest.Object) (missing []string) {
	for _, unknown := range unknowns {
		if !anyScalar(objects, func(scalar any) bool {
			decoded, _ := base64.StdEncoding.DecodeString(manifest.Text(scalar)) // most texts are not encoded
			return strings.Contains(manifest.Text(scalar), unknown) || bytes.Contains(decoded, []byte(unknown))
		}) {
			missing = append(missing, unknown)
		}
	}
	return missing
}

// Hidden stands in goldens and plans for a value that comes from a Secret. It changes with the value, and reads as
// a variable, so that no rule takes it for final. The salt keeps equal values in two places from showing as equal.
func Hidden(salt string, value any) string {
	digest := DigestOf(salt, fmt.Sprint(value))
	return fmt.Sprintf("${secret=%x}", digest[:8])
}

var hiddenValue = regexp.MustCompile(`\$\{secret=[0-9a-f]{16}\}`)

// Masked returns a tree with a mask for each Hidden, from which a weak password could be guessed.
func Masked(tree any, mask string) any {
	return mapScalars(tree, func(scalar any) any {
		if text, ok := scalar.(string); ok {
			return hiddenValue.ReplaceAllLiteralString(text, mask)
		}
		return scalar
	})
}

// secretTexts lists the texts and numbers among some values.
func secretTexts(secrets any) (texts []string) {
	mapScalars(secrets, func(scalar any) any {
		switch scalar := scalar.(type) {
		case float64:
			texts = append(texts, strconv.FormatFloat(scalar, 'f', -1, 64))
		case string, int64:
			texts = append(texts, fmt.Sprint(scalar))
		}
		return nil
	})
	return texts
}

// withOtherSecrets renders a chart with another text or number for each secret value, but for those that it then refuses.
func withOtherSecrets(chart Chart, render renderFunc) (objects []manifest.Object, unvaried []string) {
	count := 0
	vary := func(isChosen func(number int) bool) bool {
		var kept []any
		count = 0
		output, err := render(manifest.Map(mapPaired(chart.Values, chart.Secrets, func(scalar, secret any) any {
			if _, isSwitch := scalar.(bool); scalar != secret || scalar == nil || scalar == "" || isSwitch {
				return scalar
			} else if count++; !isChosen(count) {
				kept = append(kept, scalar)
				return scalar
			} else if text, isText := scalar.(string); isText {
				return "other" + strings.Repeat("x", len(text))
			}
			number, _ := strconv.ParseFloat(fmt.Sprint(scalar), 64) // it is one
			return number + 1
		})))
		if err == nil {
			objects, unvaried = output.Objects, secretTexts(kept)
		}
		return err == nil
	}
	if vary(func(int) bool { return true }) {
		return objects, nil
	}
	taken := map[int]bool{}
	for next := 1; next <= count; next++ {
		taken[next] = vary(func(number int) bool { return taken[number] || number == next })
	}
	return objects, unvaried
}

// hideSecrets hides each scalar that a render with other secret values has otherwise, however a template has changed it.
// Where that render has nothing to compare with, it goes by the values' texts.
func hideSecrets(objects []manifest.Object, chart Chart, salt string, render renderFunc) []manifest.Object {
	other, unvaried := withOtherSecrets(chart, render)
	all := secretTexts(chart.Secrets)
	holdsSecret := func(text string, isCompared bool) bool {
		const shortest = 4 // anything shorter is a part of many ordinary words
		texts := all
		if isCompared {
			texts = unvaried
		}
		return slices.ContainsFunc(texts, func(secret string) bool {
			return secret != "" && text == secret ||
				len(secret) >= shortest && (strings.Contains(strings.ToLower(text), strings.ToLower(secret)) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(secret))))
		})
	}
	hidden := mapObjects(objects, other, func(scalar, other any) any {
		if _, isSwitch := scalar.(bool); scalar == nil || isSwitch || (other == nil || manifest.Equal(scalar, other)) && !holdsSecret(fmt.Sprint(scalar), other != nil) {
			return scalar
		}
		return Hidden(salt, scalar)
	})
	for i, object := range objects {
		tree := hidden[i].Map()
		tree["apiVersion"], tree["kind"] = object.Map()["apiVersion"], object.Map()["kind"]
		if object.IsSecret() { // these are hidden anyway, and lookups read them
			own := maps.Clone(object.Map())
			own["metadata"], hidden[i].Tree = tree["metadata"], own
		}
	}
	return hidden
}
