package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// decoder fills tagged structs from YAML nodes. Unlike the library's, it keeps positions and reports every error.
type decoder struct {
	file     string
	problems diag.List
}

// decode fills the struct that into points at. Keys absent from the file keep the values they had.
// An error means that nothing could be read; the list holds what is wrong with single values.
func decode[T any](file string, data []byte, into *T) (diag.List, error) {
	data = manifest.AsYAML(data)
	if err := manifest.CheckCounts(file, data); err != nil {
		return nil, err
	}
	root, err := onlyDocument(file, data)
	if err != nil {
		return nil, err
	}
	d := decoder{file: file}
	if root.Kind != yaml.MappingNode {
		return nil, diag.New(d.at(root), "type", "the file must hold a mapping of keys to values", "write it as `key: value` lines")
	}
	d.structure(root, reflect.ValueOf(into).Elem())
	return d.problems, nil
}

func onlyDocument(file string, data []byte) (*yaml.Node, error) {
	reader := manifest.NodeReader{File: file}
	var root *yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, manifest.SyntaxError(file, data, err)
		}
		node := document.Content[0]
		// Reading it as a tree first applies the limits on depth and aliases.
		if tree, err := reader.Tree(node); err != nil {
			return nil, err
		} else if tree == nil {
			continue
		}
		if root != nil {
			return nil, diag.New(reader.Position(node), "syntax", "the file holds a second document", "join the two, or remove the --- between them")
		}
		root = node
	}
	if root == nil {
		root = &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}
	}
	return root, nil
}

func (d *decoder) at(node *yaml.Node) diag.Position {
	return diag.Position{File: d.file, Line: node.Line, Col: node.Column}
}

func (d *decoder) wrongType(node *yaml.Node, key, want, example string) {
	d.problems.Add(d.at(node), "type", fmt.Sprintf("%s must be %s", key, want), "write it like "+example)
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return resolved(node).Tag == "!!null" }

func (d *decoder) value(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	node = resolved(node)
	switch {
	case into.Type() == reflect.TypeFor[Tree]():
		d.tree(node, into, key)
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(node, into.Elem(), key, tag)
	case into.Kind() == reflect.Struct:
		d.entry(node, into, key)
	case into.Kind() == reflect.Slice:
		d.list(node, into, key, tag)
	case into.Kind() == reflect.Map:
		d.dictionary(node, into, key, tag)
	default:
		d.scalar(node, into, key, tag)
	}
}

func (d *decoder) tree(node *yaml.Node, into reflect.Value, key string) {
	reader := manifest.NodeReader{File: d.file}
	tree, _ := reader.Tree(node) // onlyDocument has read this node already
	if manifest.Map(tree) == nil {
		d.wrongType(node, key, "a mapping", "{key: value}")
		return
	}
	into.Set(reflect.ValueOf(tree))
}

// list reads a sequence; one value stands for a list of one.
func (d *decoder) list(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		if isArgumentList(key) {
			d.wrongType(node, key, "a list of arguments, as no shell splits it", "[program, first, second]")
			return
		}
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.value(item, into.Index(i), "an item of "+key, tag)
	}
}

func isArgumentList(key string) bool { return key == "exec" || key == "command" || key == "args" }

func (d *decoder) dictionary(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	if node.Kind != yaml.MappingNode {
		d.wrongType(node, key, "a mapping", "{name: value}")
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, field := range d.fields(node) {
		value := reflect.New(into.Type().Elem()).Elem()
		d.value(field.value, value, field.key.Value, tag)
		into.SetMapIndex(reflect.ValueOf(field.key.Value), value)
	}
}

// entry reads a struct, or a scalar into its shorthand field.
func (d *decoder) entry(node *yaml.Node, into reflect.Value, key string) {
	if node.Kind == yaml.MappingNode {
		d.structure(node, into)
		return
	}
	keys := keysOf(into.Type())
	short := slices.IndexFunc(keys, func(f reflect.StructField) bool { return f.Tag.Get("shorthand") != "" })
	if short < 0 || node.Kind != yaml.ScalarNode {
		d.wrongType(node, key, "a mapping", "{"+keyName(keys[0])+": …}")
		into.FieldByName("Place").Set(reflect.ValueOf(Place{start: d.at(node)}))
		return
	}
	name := &yaml.Node{Kind: yaml.ScalarNode, Value: keyName(keys[short])}
	d.structure(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, node}, Line: node.Line, Column: node.Column}, into)
}

func (d *decoder) structure(node *yaml.Node, into reflect.Value) {
	keys := keysOf(into.Type())
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = keyName(key)
	}
	place := Place{start: d.at(node), values: map[string]diag.Position{}}
	for _, field := range d.fields(node) {
		name := field.key.Value
		index := slices.Index(names, name)
		if index < 0 {
			d.problems.Add(d.at(field.key), "unknown-key", fmt.Sprintf("unknown key %q", name), diag.Suggest(name, names))
			continue
		}
		if isNull(field.value) {
			continue
		}
		place.values[name] = d.at(field.value)
		if list := resolved(field.value); list.Kind == yaml.SequenceNode {
			for i, item := range list.Content {
				place.values[itemKey(name, i)] = d.at(item)
			}
		}
		d.value(field.value, into.FieldByIndex(keys[index].Index), name, keys[index].Tag)
	}
	d.checkPresence(place, keys)
	into.FieldByName("Place").Set(reflect.ValueOf(place))
}

// checkPresence applies the tags `required`, and `only`, which names the keys that a key depends on.
func (d *decoder) checkPresence(place Place, keys []reflect.StructField) {
	for _, key := range keys {
		name := keyName(key)
		if key.Tag.Get("required") != "" && !place.has(name) {
			d.problems.Add(place.start, "missing-key", name+" is missing", "add the key "+name+". "+key.Tag.Get("doc"))
		}
		if only := key.Tag.Get("only"); only != "" && place.has(name) && !slices.ContainsFunc(strings.Split(only, ","), place.has) {
			d.problems.Add(place.At(name), "misplaced-key",
				fmt.Sprintf("%s has a meaning only beside %s", name, strings.ReplaceAll(only, ",", " or ")), "remove "+name)
		}
	}
}

type field struct{ key, value *yaml.Node }

// fields returns a mapping's entries, with merge keys expanded.
func (d *decoder) fields(node *yaml.Node) []field {
	var own, merged []field
	first := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := resolved(node.Content[i]), node.Content[i+1]
		switch {
		case manifest.IsMergeKey(key):
			sources := []*yaml.Node{value}
			if resolved(value).Kind == yaml.SequenceNode {
				sources = resolved(value).Content
			}
			for _, source := range sources {
				merged = append(merged, d.fields(resolved(source))...)
			}
		case first[key.Value] != 0:
			d.problems.Add(d.at(key), "duplicate-key", fmt.Sprintf("%q is already set on line %d", key.Value, first[key.Value]), "keep one of the two")
		default:
			first[key.Value] = max(key.Line, 1)
			own = append(own, field{key, value})
		}
	}
	for _, inherited := range merged {
		if first[inherited.key.Value] == 0 {
			first[inherited.key.Value] = inherited.key.Line
			own = append(own, inherited)
		}
	}
	return own
}

func keysOf(structure reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(structure), func(f reflect.StructField) bool { return keyName(f) == "" })
}

func keyName(f reflect.StructField) string { return f.Tag.Get("yaml") }
