package pin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// syntax is the language of a file. Each is read into YAML's tree, so that one search and one proof serve all.
type syntax int

const (
	yamlOrJSON syntax = iota
	hclSyntax
	dockerfileSyntax
)

func syntaxOf(name string) syntax {
	switch {
	case isHCL(name) || mayBeJob(name):
		return hclSyntax
	case isDockerfile(name):
		return dockerfileSyntax
	}
	return yamlOrJSON
}

// parse returns the root of each document. Within the limits it checks, aliases can be followed blindly.
func (t *text) parse() ([]*yaml.Node, error) {
	if err := manifest.CheckCounts(t.name, t.data); err != nil {
		return nil, err
	}
	read := t.parseYAML
	switch {
	case t.syntax == hclSyntax:
		read = t.parseHCL
	case t.syntax == dockerfileSyntax:
		read = t.parseDockerfile
	case json.Valid(t.data): // JSON is not quite YAML: the YAML parser refuses \/ and surrogate pairs
		read = t.parseJSON
	}
	roots, err := read()
	limits := expansion{file: t.name}
	for i := 0; err == nil && i < len(roots); i++ {
		err = limits.check(roots[i], 0, false)
	}
	return roots, err
}

func (t *text) parseYAML() ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(t.data))
	for len(roots) <= manifest.MaxObjects {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, manifest.SyntaxError(t.name, t.data, err)
		}
		roots = append(roots, document.Content...)
	}
	return nil, manifest.TooManyObjects(diag.Position{File: t.name})
}

func (t *text) parseJSON() ([]*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(t.data))
	decoder.UseNumber()
	root, err := t.jsonNode(decoder)
	return []*yaml.Node{root}, err
}

func (t *text) jsonNode(decoder *json.Decoder) (*yaml.Node, error) {
	node := t.nodeAt(yaml.ScalarNode, len(t.data)-len(bytes.TrimLeft(t.data[decoder.InputOffset():], " \t\r\n,:")))
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			child, err := t.jsonNode(decoder)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = decoder.Token()
	case string:
		node.Value, node.Style, node.Tag = token, yaml.DoubleQuotedStyle, "!!str"
	case nil:
		node.Value, node.Tag = "null", "!!null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

func (t *text) nodeAt(kind yaml.Kind, offset int) *yaml.Node {
	at := t.position(offset)
	return &yaml.Node{Kind: kind, Line: at.Line, Column: at.Col}
}

// verbatim is a string that reads as it is written. Its style says that it never needs quotes.
func (t *text) verbatim(start, end int) *yaml.Node {
	node := t.nodeAt(yaml.ScalarNode, start)
	node.Value, node.Style, node.Tag = string(t.data[start:end]), yaml.TaggedStyle, "!!str"
	return node
}

func keyNode(key string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key, Line: line}
}

// expansion holds a file to manifest's limits. Unlike manifest's reader, it accepts values that Kubernetes would not.
type expansion struct {
	file          string
	values, bytes int
}

func (e *expansion) check(node *yaml.Node, depth int, aliased bool) error {
	if node.Kind == yaml.AliasNode {
		node, aliased = node.Alias, true
	}
	if aliased {
		e.values, e.bytes = e.values+1, e.bytes+len(node.Value)
	}
	at := diag.Position{File: e.file, Line: node.Line, Col: node.Column}
	if depth > manifest.MaxDepth {
		return manifest.TooDeep(at)
	}
	if e.values > manifest.MaxAliasValues || e.bytes > manifest.MaxFileBytes {
		return manifest.TooManyAliases(at)
	}
	for _, child := range node.Content {
		if err := e.check(child, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}
