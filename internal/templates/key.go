package templates

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Key is a path into a chart's values. The zero value is all of them.
type Key string

// Item is the part of a Key that stands for any item of a list, or any entry of a mapping.
const Item = "[]"

// separator ends each part. It is no dot, since parts such as annotations' names hold those.
const separator = "\x00"

// Child returns the key further down.
func (k Key) Child(parts ...string) Key {
	for _, part := range parts {
		k += Key(part + separator)
	}
	return k
}

// Parts returns the names on the way.
func (k Key) Parts() []string {
	parts := strings.Split(string(k), separator)
	return parts[:len(parts)-1]
}

// Parent returns the key one part up, and Name that last part.
func (k Key) Parent() Key {
	return k[:strings.LastIndex(strings.TrimSuffix(string(k), separator), separator)+1]
}

// Name returns the last part.
func (k Key) Name() string { return strings.TrimSuffix(string(k[len(k.Parent()):]), separator) }

// Within reports whether the key is another, or lies under it. An Item in either matches any part.
func (k Key) Within(other Key) bool {
	if !k.HasItem() && !other.HasItem() {
		return strings.HasPrefix(string(k), string(other))
	}
	own, others := k.Parts(), other.Parts()
	return len(own) >= len(others) && slices.EqualFunc(own[:len(others)], others, func(a, b string) bool { return a == b || a == Item || b == Item })
}

// HasItem reports whether any part is Item.
func (k Key) HasItem() bool { return strings.Contains(string(k), Item+separator) }

// BeforeItem returns the key up to its first Item.
func (k Key) BeforeItem() Key {
	before, _, _ := strings.Cut(string(k), Item+separator)
	return Key(before)
}

// String gives the dotted form, such as ingress.hosts.*.name. As a glob it matches itself.
func (k Key) String() string { return strings.ReplaceAll(strings.Join(k.Parts(), "."), Item, "*") }

// In returns the value at the key, or nil. For an Item it takes the first.
func (k Key) In(tree any) any {
	for _, part := range k.Parts() {
		fields, items := manifest.Map(tree), manifest.List(tree)
		switch {
		case part != Item:
			tree = fields[part]
		case len(items) > 0:
			tree = items[0]
		case len(fields) > 0:
			tree = fields[manifest.Keys(fields)[0]]
		default:
			return nil
		}
	}
	return tree
}
