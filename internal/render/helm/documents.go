package helm

import (
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
	"github.com/goldpin/goldpin/internal/pin"
)

// document is a text, and the file that it is or comes from.
type document struct{ file, text string }

// yamlText is a document of YAML. One that a template has printed is read with a further line end, as in Helm.
type yamlText struct {
	file, text string
	printed    bool
}

// documents keeps what was parsed, as most come out the same for each values file, and on both sides of a plan.
type documents struct {
	table *memo.Table[yamlText, []manifest.Object]
}

// newDocuments has room for all of a large chart, whose CRDs can take 5 MB, or the second side would parse them again.
func newDocuments() documents { return documents{memo.New[yamlText, []manifest.Object](8 << 20)} }

// objects returns a slice that is the caller's own. The trees in it are shared.
func (kept documents) objects(d yamlText) ([]manifest.Object, error) {
	objects, err := kept.table.Get(d, len(d.text), func() ([]manifest.Object, error) {
		if objects, ok := kept.fromFirstStandIn(d); ok {
			return objects, nil
		}
		data := append(make([]byte, 0, len(d.text)+1), d.text...)
		if d.printed {
			data = append(data, '\n')
		}
		return manifest.Parse(d.file, data)
	})
	return slices.Clone(objects), err
}

// fromFirstStandIn derives a document with the second stand-in from the one with the first, which a plan has parsed just before.
// Both are as long, and neither can be part of a number, so YAML reads them alike except after a backslash.
func (kept documents) fromFirstStandIn(d yamlText) ([]manifest.Object, bool) {
	if !strings.Contains(d.text, pin.SecondStandIn) || strings.Contains(d.text, `\`) {
		return nil, false
	}
	first := yamlText{d.file, strings.ReplaceAll(d.text, pin.SecondStandIn, pin.StandIn), d.printed}
	if withSecondStandIn(first.text) != d.text || strings.Contains(first.text, pin.SecondStandIn) || strings.Contains(d.text, "!!") {
		return nil, false
	}
	objects, err := kept.objects(first)
	for i := range objects {
		objects[i].Tree, _ = treeWithSecondStandIn(objects[i].Tree)
	}
	return objects, err == nil
}

func withSecondStandIn(text string) string {
	return strings.ReplaceAll(text, pin.StandIn, pin.SecondStandIn)
}

// treeWithSecondStandIn copies only the parts that change.
func treeWithSecondStandIn(tree any) (_ any, changed bool) {
	switch tree := tree.(type) {
	case string:
		if strings.Contains(tree, pin.StandIn) {
			return withSecondStandIn(tree), true
		}
	case []any:
		for i, item := range tree {
			if other, differs := treeWithSecondStandIn(item); differs {
				if !changed {
					tree, changed = slices.Clone(tree), true
				}
				tree[i] = other
			}
		}
		return tree, changed
	case map[string]any:
		for key, value := range tree {
			if other, differs := treeWithSecondStandIn(value); differs || strings.Contains(key, pin.StandIn) {
				if !changed {
					tree, changed = maps.Clone(tree), true
				}
				delete(tree, key)
				tree[withSecondStandIn(key)] = other
			}
		}
		return tree, changed
	}
	return tree, false
}
