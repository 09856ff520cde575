package manifest

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

// NodeReader turns the YAML nodes of one file into trees, within the limits on depth and aliases.
type NodeReader struct {
	File string

	aliasValues, aliasBytes int
}

// Position returns where a node starts.
func (r *NodeReader) Position(node *yaml.Node) diag.Position {
	return diag.Position{File: r.File, Line: node.Line, Col: node.Column}
}

// Tree returns a node's value, with aliases and merge keys expanded.
func (r *NodeReader) Tree(node *yaml.Node) (any, error) { return r.value(node, 0, false) }

func (r *NodeReader) value(node *yaml.Node, depth int, aliased bool) (any, error) {
	if depth > MaxDepth {
		return nil, TooDeep(r.Position(node))
	}
	if aliased {
		r.aliasValues++
		r.aliasBytes += len(node.Value)
		if r.aliasValues > MaxAliasValues || r.aliasBytes > MaxFileBytes {
			return nil, TooManyAliases(r.Position(node))
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, depth, true)
	case yaml.MappingNode:
		return r.mapping(node, depth, aliased)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = r.value(child, depth+1, aliased); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return r.scalar(node)
	}
}

func (r *NodeReader) mapping(node *yaml.Node, depth int, aliased bool) (any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		value, err := r.value(node.Content[i+1], depth+1, aliased)
		if err != nil {
			return nil, err
		}
		if IsMergeKey(keyNode) {
			if !merge(fields, value) {
				return nil, diag.New(r.Position(keyNode), "syntax", "<< merges something that is not a mapping", "give it a mapping or a list of mappings")
			}
			continue
		}
		key, err := r.key(keyNode, depth, aliased)
		if err != nil {
			return nil, err
		}
		fields[key] = value // kubectl and Helm take the last of two equal keys too
	}
	return fields, nil
}

// IsMergeKey reports whether a mapping's key is YAML's <<.
func IsMergeKey(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" }

func merge(fields map[string]any, source any) bool {
	sources, isList := source.([]any)
	if !isList {
		sources = []any{source}
	}
	for _, source := range sources {
		merged, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for key, value := range merged {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return true
}

func (r *NodeReader) key(node *yaml.Node, depth int, aliased bool) (string, error) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && !aliased {
		if _, isOther := resolveOther(node.Value); !isOther {
			return node.Value, nil // as nearly all are, which spares an allocation
		}
	}
	key, err := r.value(node, depth+1, aliased)
	if err != nil {
		return "", err
	}
	switch key := key.(type) {
	case string:
		return key, nil
	case bool, int64, float64:
		return fmt.Sprint(key), nil
	}
	return "", diag.New(r.Position(node), "syntax", "a key is empty or is not plain text; an unrendered {{ template }} reads this way",
		"quote the value, or render the file with the tool it was written for")
}

func (r *NodeReader) scalar(node *yaml.Node) (any, error) {
	if node.Style&yaml.TaggedStyle != 0 {
		return r.tagged(node)
	}
	if node.Style != 0 {
		return node.Value, nil
	}
	value := resolvePlain(node.Value)
	if number, ok := value.(float64); ok && (math.IsNaN(number) || math.IsInf(number, 0)) {
		return nil, diag.New(r.Position(node), "syntax", node.Value+" is a number that Kubernetes cannot store", "quote it")
	}
	return value, nil
}

func (r *NodeReader) tagged(node *yaml.Node) (any, error) {
	switch node.Tag {
	case "!!int", "!!float", "!!bool", "!!null":
		return r.scalar(&yaml.Node{Value: node.Value, Line: node.Line, Column: node.Column})
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(node.Value)
		if err != nil {
			return nil, diag.New(r.Position(node), "syntax", "a !!binary value is not base64", "encode it as base64")
		}
		return strings.ToValidUTF8(string(decoded), "\ufffd"), nil
	}
	return node.Value, nil
}
