package deployed

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
)

// Sets reports whether the values have a dotted key, or something below it. A * stands for any item.
func (s Settings) Sets(key string) bool {
	documents, _ := manifest.ParseDocuments("", s.Release.Values) // they were encoded from a tree
	return slices.ContainsFunc(documents, func(values manifest.Object) bool { return hasKey(values.Tree, key) }) ||
		slices.ContainsFunc(s.Release.Parameters, func(p pin.Parameter) bool { return keyPattern(key, "^", `(?:\.|$)`).MatchString(dotted(p.Name)) })
}

func hasKey(tree any, key string) bool {
	part, rest, _ := strings.Cut(key, ".")
	if key == "" {
		return true
	} else if part == "*" && slices.ContainsFunc(manifest.List(tree), func(item any) bool { return hasKey(item, rest) }) {
		return true
	}
	for name, value := range manifest.Map(tree) {
		below, isAbove := strings.CutPrefix(key+".", name+".") // a name may have dots of its own
		if isAbove && hasKey(value, strings.TrimSuffix(below, ".")) || part == "*" && hasKey(value, rest) {
			return true
		}
	}
	return false
}

func keyPattern(key, before, after string) *regexp.Regexp {
	return regexp.MustCompile(before + strings.ReplaceAll(regexp.QuoteMeta(key), `\*`, `[^.]+`) + after)
}

// dotted writes the path of a parameter or of a JSON patch with dots.
var dotted = strings.NewReplacer("[", ".", "]", "", `\.`, ".", "/", ".").Replace

// Where returns the lines that set a dotted key for a use. It finds none in what is encoded, such as a Secret's data.
func Where(use Use, key string, files map[string][]byte) (places []diag.Position) {
	for _, place := range use.SetIn {
		// A document's own top, or that of a ConfigMap's text, is the values only where it is no manifest.
		finder := keyFinder{key: key, inValues: keyPattern(key, `(?:^|\.)values(?:Object)?\.`, "$"), atTop: keyPattern(key, "^", "$"), place: place}
		finder.text(manifest.Decode(files[place.File]), 0, "", place.Kind == "")
		for _, line := range finder.lines {
			if at := (diag.Position{File: place.File, Line: line}); !slices.Contains(places, at) {
				places = append(places, at)
			}
		}
	}
	return places
}

type keyFinder struct {
	key             string
	inValues, atTop *regexp.Regexp
	place           Place
	lines           []int
}

// text searches YAML that starts below a line, and stands at a path.
func (f *keyFinder) text(data []byte, offset int, at string, isValues bool) {
	if manifest.CheckLimits("", data) != nil {
		return
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil || len(document.Content) == 0 {
			return
		}
		root := document.Content[0]
		kind, name := field(root, "kind").Value, field(field(root, "metadata"), "name").Value
		if isValues || kind == "" || kind == "Kustomization" && (name == "" || f.place.Kind == kind) || offset > 0 && f.place.Kind == "Kustomization" ||
			kind == f.place.Kind && strings.Contains(f.place.Name, name) {
			f.node(root, offset, at, isValues)
		}
	}
}

func field(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func (f *keyFinder) check(at string, line int, isValues bool) {
	if at = strings.TrimPrefix(at, "."); !isValues && f.inValues.MatchString(at) || isValues && f.atTop.MatchString(at) {
		f.lines = append(f.lines, line)
	}
}

func (f *keyFinder) node(node *yaml.Node, offset int, at string, isValues bool) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			f.node(item, offset, at+".0", isValues)
		}
	}
	if written := field(node, "path"); !isValues && field(node, "op").Value != "" {
		f.check(dotted(written.Value), offset+written.Line, false)
		f.node(field(node, "value"), offset, dotted(written.Value), false)
		return
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		f.check(at+"."+key.Value, offset+key.Line, isValues)
		below := offset + value.Line
		if value.Style&yaml.LiteralStyle == 0 {
			below--
		}
		switch {
		case value.Kind != yaml.ScalarNode:
			f.node(value, offset, at+"."+key.Value, isValues)
		case isValues:
		case key.Value == "targetPath", key.Value == "name" && strings.HasSuffix(at, "arameters.0"):
			if keyPattern(f.key, "^", `(?:\.|$)`).MatchString(dotted(value.Value)) {
				f.lines = append(f.lines, offset+value.Line)
			}
		case key.Value == "patch":
			f.text([]byte(value.Value), below, "", false)
		case key.Value == "values", at == ".data", at == ".stringData":
			f.text([]byte(value.Value), below, "", true)
		}
	}
}
