package probe

import (
	"context"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// settings are what a probe sets, in order, on top of a target's values.
type settings []setting

// setting is a value or, with no key, an API version that the cluster serves.
type setting struct {
	key   templates.Key
	value any
	// madeUp is set for a value that neither a template nor a schema names, and that a user may have no reason to set.
	madeUp bool
}

func (s settings) with(more ...setting) settings { return append(slices.Clip(s), more...) }

// without leaves out what is set at or under a key.
func (s settings) without(key templates.Key) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool { return one.key != "" && one.key.Within(key) })
}

func (s settings) sets(key templates.Key) bool {
	return slices.ContainsFunc(s, func(one setting) bool { return one.key == key })
}

func (s settings) madeUp() bool {
	return slices.ContainsFunc(s, func(one setting) bool { return one.madeUp })
}

func (s settings) apiVersions() (versions []string) {
	for _, one := range s {
		if version, isText := one.value.(string); isText && one.key == "" {
			versions = append(versions, version)
		}
	}
	return versions
}

// over returns the values with the settings applied, and shares with them what it does not change.
func (s settings) over(values schema.Tree) schema.Tree {
	for _, one := range s {
		if one.key != "" {
			values = manifest.Map(assign(values, one.key.Parts(), one.value))
		}
	}
	return values
}

// tree returns the settings as a values file has them. Helm merges no lists, so one that is changed is there whole.
func (s settings) tree(defaults schema.Tree) schema.Tree {
	all, own := s.over(defaults), schema.Tree{}
	for _, one := range s {
		if key := one.key.BeforeItem(); key != "" {
			own = manifest.Map(assign(own, key.Parts(), key.In(all)))
		}
	}
	return own
}

// assign returns a copy of a tree with a value at a path. An Item is the first one.
func assign(tree any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	name, fields := path[0], maps.Clone(manifest.Map(tree))
	if name == templates.Item && fields == nil {
		items := slices.Clone(manifest.List(tree))
		if len(items) == 0 {
			items = []any{nil}
		}
		items[0] = assign(items[0], path[1:], value)
		return items
	}
	if name == templates.Item {
		name = append(manifest.Keys(fields), madeUpText)[0]
	}
	if fields == nil {
		fields = schema.Tree{}
	}
	fields[name] = assign(fields[name], path[1:], value)
	return fields
}

// start is a chart with the values of the target that its probes add to.
type start struct {
	*chart
	target schema.Target
	// own is what the target sets, and values is that over the defaults.
	own, values schema.Tree
}

func newStart(c *chart, target schema.Target, own schema.Tree) start {
	target.Helm, target.Values = c.Targets[0].Helm, nil
	return start{chart: c, target: target, own: own, values: loader.MergeMaps(c.defaults, own)}
}

func (s start) targetWith(set settings) schema.Target {
	target := s.target
	target.ValuesInline = loader.MergeMaps(s.own, set.tree(s.values))
	target.APIVersions = slices.Concat(target.APIVersions, set.apiVersions())
	return target
}

func (s start) renderWith(ctx context.Context, set settings) rendering {
	return s.render(ctx, s.targetWith(set))
}

// knows reports whether a user of the chart could have set this: it reads the key, and if all that it does is to compare
// it with some constants, this is one of them.
func (c *chart) knows(one setting) bool {
	if one.key == "" {
		return true
	}
	constants := c.index.compared[one.key]
	if _, isText := one.value.(string); isText && !one.madeUp && len(constants) > 0 && !c.index.usesWhole(one.key) {
		return slices.Contains(constants, one.value) || one.key.In(c.defaults) == one.value || slices.Contains(enumOf(c.schemaAt(one.key)), one.value)
	}
	return c.index.reads(one.key)
}

// known keeps the settings that a user of the chart could have.
func (c *chart) known(set settings) settings {
	return slices.DeleteFunc(slices.Clone(set), func(one setting) bool { return !c.knows(one) })
}
