package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// Parse reads a stream of YAML or JSON documents as kubectl does: `on` is true and 0755 is octal.
// Empty documents are dropped and Lists are opened. The error is a diag.List.
func Parse(file string, data []byte) ([]Object, error) { return parse(file, data, asItIs) }

func asItIs(tree any) any { return tree }

// parse passes each document through keep as soon as it is read.
func parse(file string, data []byte, keep func(tree any) any) ([]Object, error) {
	documents, err := parseDocuments(file, data, keep)
	if err != nil {
		return nil, err
	}
	objects := make([]Object, 0, len(documents))
	for _, document := range documents {
		objects = appendOpened(objects, document)
	}
	if len(objects) > MaxObjects {
		return nil, TooManyObjects(diag.Position{File: file})
	}
	return objects, nil
}

// ParseDocuments is Parse, but leaves Lists whole.
func ParseDocuments(file string, data []byte) ([]Object, error) {
	return parseDocuments(file, data, asItIs)
}

func parseDocuments(file string, data []byte, keep func(tree any) any) ([]Object, error) {
	if len(data) > MaxFileBytes {
		return nil, TooLarge(file)
	}
	data = withoutInnerMarks(Decode(data))
	if err := CheckCounts(file, data); err != nil {
		return nil, err
	}
	defer watchdog.Expect(memoryPerByte * len(data))()
	// JSON is not quite YAML: it has surrogate escapes, and documents follow each other with no marker.
	if documents, err := parseJSON(file, data, keep); !errors.Is(err, errNotJSON) {
		return documents, err
	}
	return parseYAML(file, data, keep)
}

// Decode returns a text file's content as UTF-8 with no byte order mark.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder can fail
	return decoded
}

var jsonEscape = lazyregexp.New(`(?i)\\(ud[89ab]..\\ud[c-f]..|.)`)

// AsYAML is Decode for a YAML parser: in a JSON file it spells out \/ and surrogate pairs, which those refuse.
func AsYAML(data []byte) []byte {
	if data = Decode(data); !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		var text string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
			return escape
		}
		return []byte(text)
	})
}

func parseYAML(file string, data []byte, keep func(tree any) any) ([]Object, error) {
	var documents []Object
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	reader := NodeReader{File: file}
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, SyntaxError(file, data, err)
		}
		root := node.Content[0]
		tree, err := reader.Tree(root)
		if err != nil {
			return nil, err
		}
		if tree != nil {
			documents = append(documents, Object{Tree: keep(tree), Source: reader.Position(root)})
		}
	}
}

var errNotJSON = errors.New("not JSON")

func parseJSON(file string, data []byte, keep func(tree any) any) ([]Object, error) {
	const space = " \t\r\n"
	if start := bytes.TrimLeft(data, space); len(start) == 0 || (start[0] != '{' && start[0] != '[') || !utf8.Valid(data) {
		return nil, errNotJSON
	}
	var documents []Object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for at, counted := (diag.Position{File: file, Line: 1, Col: 1}), 0; len(documents) <= MaxObjects; {
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], space))
		at.Line += bytes.Count(data[counted:start], []byte("\n"))
		counted = start
		var tree any
		if err := decoder.Decode(&tree); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, errNotJSON
		}
		tree, ok := settleNumbers(tree, 0)
		if !ok {
			return nil, TooDeep(at)
		}
		if tree != nil {
			documents = append(documents, Object{Tree: keep(tree), Source: at})
		}
	}
	return nil, TooManyObjects(diag.Position{File: file})
}

// settleNumbers turns json.Number into a tree's numbers. It reports false past MaxDepth.
func settleNumbers(tree any, depth int) (settled any, ok bool) {
	ok = depth <= MaxDepth
	switch tree := tree.(type) {
	case json.Number:
		return resolvePlain(tree.String()), ok
	case map[string]any:
		for key, value := range tree {
			if tree[key], ok = settleNumbers(value, depth+1); !ok {
				break
			}
		}
	case []any:
		for i, item := range tree {
			if tree[i], ok = settleNumbers(item, depth+1); !ok {
				break
			}
		}
	}
	return tree, ok
}

// itemsOf tells a wrapper of Kubernetes objects from data that resembles one, whose order and other keys count.
func itemsOf(tree any) (items []any, isList bool) {
	isObject := func(item any) bool { return Text(item, "apiVersion") != "" && Text(item, "kind") != "" }
	if items, isArray := tree.([]any); isArray {
		return items, len(items) == 0 || slices.ContainsFunc(items, isObject)
	}
	listed, has := Map(tree)["items"]
	items, isList = listed.([]any)
	kind := Text(tree, "kind")
	switch {
	case !has || !isList && listed != nil || !strings.HasSuffix(kind, "List"):
		return nil, false
	case kind == "List":
		return items, isObject(tree) || len(items) == 0 || slices.ContainsFunc(items, isObject)
	}
	lacksMetadata := func(item any) bool { return Map(item, "metadata") == nil }
	return items, isObject(tree) && !slices.ContainsFunc(items, lacksMetadata) && (kind == "SecretList" || !Object{Tree: tree}.Named())
}

// appendOpened appends a document, or its items if it is a List or an array of Kubernetes objects.
func appendOpened(objects []Object, document Object) []Object {
	items, isList := itemsOf(document.Tree)
	if !isList {
		return append(objects, document)
	}
	kind := Text(document.Tree, "kind")
	for _, item := range items {
		if fields := Map(item); fields != nil && fields["kind"] == nil && kind != "List" && kind != "" {
			fields["kind"], fields["apiVersion"] = strings.TrimSuffix(kind, "List"), Text(document.Tree, "apiVersion")
		}
		if item != nil {
			objects = appendOpened(objects, Object{Tree: item, Source: document.Source})
		}
	}
	return objects
}
