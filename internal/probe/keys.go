package probe

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// mayName reports whether a template that the scan could not follow has the key's name in it.
func (c *chart) mayName(key templates.Key) bool {
	return c.scan.Partial && slices.ContainsFunc(c.files, func(file templates.File) bool {
		return strings.Contains(file.Text, "."+key.Name()) || strings.Contains(file.Text, strconv.Quote(key.Name()))
	})
}

// leafKeys returns the innermost keys that the chart's own values.yaml, comments, schema or templates name.
func (c *chart) leafKeys() []templates.Key {
	keys := appendKeys(c.schemaKeys(""), "", c.loaded.Root.Values)
	for key, example := range c.examples() {
		keys = appendKeys(keys, key, example)
	}
	for key, users := range c.index.users {
		if slices.ContainsFunc(users, func(user *templates.Statement) bool { return !isArchive(user.Path) }) {
			keys = append(keys, key.BeforeItem())
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	var leaves []templates.Key
	for i, key := range keys {
		if key != "" && (i+1 == len(keys) || !keys[i+1].Within(key)) {
			leaves = append(leaves, key)
		}
	}
	return leaves
}

func appendKeys(keys []templates.Key, at templates.Key, tree any) []templates.Key {
	keys = append(keys, at)
	for name, value := range manifest.Map(tree) {
		keys = appendKeys(keys, at.Child(name), value)
	}
	return keys
}

// highestGone returns the outermost key above this one of which the chart has nothing, or else the key.
func (c *chart) highestGone(key templates.Key) templates.Key {
	for parent := key.Parent(); parent != "" && parent.In(c.defaults) == nil && !c.index.reads(parent); parent = parent.Parent() {
		key = parent
	}
	return key
}

// documents reports whether values.yaml, a comment in it or the schema names the key.
func (c *chart) documents(key templates.Key) bool {
	_, isDefault := manifest.Map(key.Parent().In(c.defaults))[key.Name()]
	_, isExample := c.examples()[key]
	return isDefault || isExample || c.example(key) != nil || c.schemaAt(key) != nil
}
