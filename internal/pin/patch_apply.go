package pin

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/manifest"
)

// applyTo returns an object as it is after the patch. Its scalars are those of the two, so each can be traced to its file.
// outcome is what to search for pins: the same, together with each state that the patch tests for.
func (p *patch) applyTo(object value) (patched, outcome value) {
	if !p.root.is(yaml.SequenceNode) {
		patched = merged(object, p.root)
		// A patch with a target may give any kind and name.
		for _, identity := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
			if kept := object.get(identity...); kept.node != nil {
				patched = withValue(patched, identity, kept, false)
			}
		}
		return patched, patched
	}
	var tested []value
	for _, operation := range p.root.items() {
		pointer := strings.Split(operation.get("path").text(), "/")[1:]
		for i, step := range pointer {
			pointer[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		}
		switch op := operation.get("op").text(); {
		case len(pointer) > manifest.MaxDepth:
		case op == "add" || op == "replace" || op == "remove":
			object = withValue(object, pointer, operation.get("value"), op == "add")
		case op == "test":
			tested = append(tested, withValue(object, pointer, operation.get("value"), false))
		}
	}
	if len(tested) == 0 {
		return object, object
	}
	return object, listOf(append(tested, object))
}

func (p *patch) outcomeOn(object value) value {
	_, outcome := p.applyTo(object)
	return outcome
}

// merged is a strategic merge as for a custom resource, in which a list replaces a list.
func merged(base, patch value) value {
	if !base.is(yaml.MappingNode) || !patch.is(yaml.MappingNode) || patch.get("$patch").text() == "replace" {
		return patch
	}
	fields, index := base.children(), map[string]int{}
	for i, field := range fields {
		index[field.key] = i
	}
	for _, field := range patch.children() {
		if at, shared := index[field.key]; shared {
			fields[at] = merged(fields[at], field)
		} else {
			fields = append(fields, field)
		}
	}
	patch.node = mappingOf(fields).node
	return patch
}

// withValue returns a copy of parent with a value at the end of a JSON pointer. An absent value removes what is there.
// What is missing on the way is made, as the object may be unknown.
func withValue(parent value, pointer []string, v value, insert bool) value {
	if len(pointer) == 0 {
		return v
	}
	children, step := parent.children(), pointer[0]
	at, err := strconv.Atoi(step)
	isList := !parent.is(yaml.MappingNode) && (err == nil || step == "-")
	switch {
	case !isList:
		at = slices.IndexFunc(children, func(field value) bool { return field.key == step })
	case err == nil && at >= 0 && at < len(children) && insert && len(pointer) == 1:
		children = slices.Insert(children, at, value{})
	case err != nil:
		at = -1
	}
	if at < 0 || at >= len(children) {
		at, children = len(children), append(children, value{})
	}
	children[at] = withValue(children[at], pointer[1:], v, insert)
	children[at].key = step
	children = slices.DeleteFunc(children, func(child value) bool { return child.node == nil })
	if parent.node = mappingOf(children).node; isList {
		parent.node = listOf(children).node
	}
	return parent
}

func mappingOf(fields []value) value {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, field := range fields {
		node.Content = append(node.Content, keyNode(field.key, field.keyLine), field.node)
	}
	return value{node: node}
}

func listOf(items []value) value {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		if item.node != nil {
			node.Content = append(node.Content, item.node)
		}
	}
	return value{node: node}
}

// releaseOfChart makes up a HelmRelease that installs a chart.
func releaseOfChart(chart string) (release value) {
	for pointer, text := range map[string]string{"apiVersion": fluxHelm + "/v2", "kind": "HelmRelease", "spec/chart/spec/chart": chart} {
		release = withValue(release, strings.Split(pointer, "/"), value{node: keyNode(text, 0)}, false)
	}
	return release
}
