package fleet

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// ParseValues reads a values file. Its error quotes no value.
func ParseValues(name string, data []byte) (map[string]any, error) {
	if err := manifest.CheckLimits(name, data); err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(manifest.AsYAML(data)))
	if err == nil {
		return values, nil
	}
	remedy := "write them as a YAML mapping"
	_, syntax := manifest.ParseDocuments(name, data)
	if faults, _ := errors.AsType[diag.List](syntax); len(faults) > 0 {
		if remedy = faults[0].Remedy; faults[0].Line > 0 {
			name += ", at line " + strconv.Itoa(faults[0].Line)
		}
	}
	return nil, diag.New(diag.Position{}, "syntax", "Helm cannot read the values in "+name, remedy)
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
	byID, objects := treesByID(others), slices.Clone(objects)
	for i, object := range objects {
		objects[i].Tree = mapPaired(object.Tree, byID[object.ID()], replace)
	}
	return objects
}

func treesByID(objects []manifest.Object) map[manifest.ID]any {
	byID := map[manifest.ID]any{}
	for _, object := range objects {
		byID[object.ID()] = object.Tree
	}
	return byID
}

type renderFunc func(values map[string]any) (source.Output, error)

const ciphertextStart = "ENC[AES256_GCM,"

// IsEncrypted holds for a value that SOPS has encrypted, and for a whole file that it has.
func IsEncrypted(value string) bool { return strings.Contains(value, ciphertextStart) }

// WithoutCiphertexts returns values with an Unknown for each that is encrypted, and a gap for those.
func WithoutCiphertexts(values map[string]any) (map[string]any, []Gap) {
	var ciphertexts []string
	values = manifest.Map(mapScalars(values, func(scalar any) any {
		if text := manifest.Text(scalar); strings.HasPrefix(text, ciphertextStart) {
			ciphertexts = append(ciphertexts, text)
			return Unknown("ENCRYPTED")
		}
		return scalar
	}))
	if ciphertexts == nil {
		return values, nil
	}
	return values, []Gap{{Why: "one of its values is encrypted", Assumes: "encrypted values", Depends: DigestOf(ciphertexts)}}
}

// Unknown is what stays of a value that cannot be known.
func Unknown(name string) string { return "${" + name + "}" }

var unknownValue = lazyregexp.New(`^\$\{[A-Za-z_][^}]*\}$`)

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

// HasText reports whether a tree has a part as a key, or in a text.
func HasText(tree any, part string) bool {
	for key, value := range manifest.Map(tree) {
		if key == part && value != nil || HasText(value, part) {
			return true
		}
	}
	return strings.Contains(manifest.Text(tree), part) || slices.ContainsFunc(manifest.List(tree), func(item any) bool { return HasText(item, part) })
}
