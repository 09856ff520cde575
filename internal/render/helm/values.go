package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"strconv"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// userValues merges a target's values files in order, then its inline values.
func userValues(tree *source.Tree, target schema.Target) (map[string]any, error) {
	merged := map[string]any{}
	var problems diag.List
	for i, name := range target.Values {
		values, err := readValues(tree, name, target.AtItem("values", i))
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	// Through JSON, numbers get the type that they would have in a values file.
	var inline map[string]any
	encoded, err := json.Marshal(target.ValuesInline)
	if err == nil {
		err = json.Unmarshal(encoded, &inline)
	}
	if err != nil {
		return nil, err
	}
	return loader.MergeMaps(merged, inline), problems.Err()
}

func readValues(tree *source.Tree, name string, namedAt diag.Position) (map[string]any, error) {
	data, err := tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.New(namedAt, "missing-file", "the values file "+name+" does not exist", "give its path from the config's folder")
	} else if err != nil {
		return nil, err
	}
	values, err := parseValues(name, manifest.AsYAML(data))
	if _, isPastLimit := errors.AsType[diag.List](err); err == nil || isPastLimit {
		return values, err
	}
	if err := explainYAML(name, data); err != nil {
		return nil, err
	}
	return nil, unreadableValues(name, data)
}

// unreadableValues is for a file that goldpin reads and Helm does not. Helm's own words may quote a value.
func unreadableValues(name string, data []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(manifest.Decode(data))); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return diag.New(diag.Position{File: name}, "syntax", "Helm cannot read this values file", "run `helm template --values "+name+"` to see why")
		}
		if node := mistagged(&document); node != nil {
			return diag.New(diag.Position{File: name, Line: node.Line, Col: node.Column}, "syntax", "Helm cannot read this value as a "+node.Tag, "remove the tag, or correct the value")
		}
	}
}

// mistagged finds a scalar that is not of the type that its tag names.
func mistagged(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.ScalarNode && node.Style&yaml.TaggedStyle != 0 && node.Decode(new(any)) != nil {
		return node
	}
	for _, child := range node.Content {
		if found := mistagged(child); found != nil {
			return found
		}
	}
	return nil
}

var parsedValues = memo.New[document, map[string]any](512 << 10)

// parseValues returns values that are shared; Helm copies them for each render. An error is a diag.List, or else Helm's.
func parseValues(name string, data []byte) (map[string]any, error) {
	return parsedValues.Get(document{name, string(data)}, len(data), func() (map[string]any, error) {
		if err := manifest.CheckLimits(name, data); err != nil {
			return nil, err
		}
		return loader.LoadValues(bytes.NewReader(data))
	})
}

// locate follows keys and indexes into a YAML file as far as they lead, and says how far that was.
func locate(name string, data []byte, keys []string) (at diag.Position, depth int) {
	at = diag.Position{File: name}
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil || len(document.Content) == 0 {
		return at, 0
	}
	node := document.Content[0]
	for ; depth < len(keys); depth++ {
		start, value := child(node, keys[depth])
		if value == nil {
			break
		}
		node, at.Line, at.Col = value, start.Line, start.Column
	}
	return at, depth
}

func child(node *yaml.Node, key string) (start, value *yaml.Node) {
	for i, item := range node.Content {
		if node.Kind == yaml.SequenceNode && strconv.Itoa(i) == key {
			return item, item
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 && item.Value == key {
			return item, node.Content[i+1]
		}
	}
	return nil, nil
}
