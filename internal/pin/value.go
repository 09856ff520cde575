package pin

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/manifest"
)

// value is a node as its reader sees it, through aliases and merge keys. The zero value is an absent one.
type value struct {
	node *yaml.Node
	key  string
	// keyLine and useLine are where it was reached, which for an alias is not where it stands.
	keyLine, useLine int
}

func valueOf(node *yaml.Node) value {
	v := value{node: node, useLine: node.Line}
	if node.Kind == yaml.AliasNode {
		v.node = node.Alias
	}
	return v
}

func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// text is a scalar as written, so 1.10 is not 1.1. It is empty for null and for all else.
func (v value) text() string {
	if !v.is(yaml.ScalarNode) || v.node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(v.node.Value)
}

func (v value) items() []value {
	if !v.is(yaml.SequenceNode) {
		return nil
	}
	items := make([]value, len(v.node.Content))
	for i, item := range v.node.Content {
		items[i] = valueOf(item)
	}
	return items
}

// eachField visits a mapping's fields, those that win first, until visit returns false.
func (v value) eachField(visit func(value) bool) bool {
	if !v.is(yaml.MappingNode) {
		return true
	}
	var merged []value
	for i := len(v.node.Content) - 2; i >= 0; i -= 2 {
		key, field := v.node.Content[i], valueOf(v.node.Content[i+1])
		field.key, field.keyLine = valueOf(key).node.Value, key.Line
		if manifest.IsMergeKey(key) {
			merged = append(append(merged, field), field.items()...)
		} else if !visit(field) {
			return false
		}
	}
	return !slices.ContainsFunc(merged, func(source value) bool { return !source.eachField(visit) })
}

func (v value) get(keys ...string) value {
	for _, key := range keys {
		var found value
		v.eachField(func(field value) bool {
			if field.key == key {
				found = field
			}
			return found.node == nil
		})
		v = found
	}
	return v
}

// children returns a list's items or a mapping's fields.
func (v value) children() []value {
	if !v.is(yaml.MappingNode) {
		return v.items()
	}
	var fields []value
	seen := map[string]bool{}
	v.eachField(func(field value) bool {
		if !seen[field.key] {
			fields, seen[field.key] = append(fields, field), true
		}
		return true
	})
	slices.Reverse(fields)
	return fields
}

// walk visits v and all beneath it, except beneath a value for which visit returns false.
func (v value) walk(visit func(value) bool) {
	if visit(v) {
		for _, child := range v.children() {
			child.walk(visit)
		}
	}
}

// objects returns a document, or its items if it is a List or an array.
func (v value) objects() []value {
	items := v.items()
	if strings.HasSuffix(v.get("kind").text(), "List") {
		items = v.get("items").items()
	}
	if len(items) == 0 {
		return []value{v}
	}
	var objects []value
	for _, item := range items {
		if item.get("kind").node != nil {
			objects = append(objects, item.objects()...)
		}
	}
	return objects
}

// isObject reports whether v is a Kubernetes object of this group and kind, in any version.
func (v value) isObject(group, kind string) bool {
	return v.get("kind").text() == kind && v.inGroup(group)
}

func (v value) inGroup(group string) bool {
	return strings.HasPrefix(v.get("apiVersion").text(), group+"/")
}

// standalone copies a value with its aliases and merge keys expanded and its comments dropped.
func (v value) standalone() *yaml.Node {
	node := &yaml.Node{Kind: v.node.Kind, Tag: v.node.Tag, Value: v.node.Value, Style: v.node.Style &^ yaml.FlowStyle}
	for _, child := range v.children() {
		if v.is(yaml.MappingNode) {
			node.Content = append(node.Content, keyNode(child.key, 0))
		}
		node.Content = append(node.Content, child.standalone())
	}
	return node
}
