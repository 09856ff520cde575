package helm

import (
	"net/url"
	"slices"
)

// dropRemoteRefs removes from a JSON Schema all that would have to be fetched, and returns those addresses.
func dropRemoteRefs(schema any) []string {
	base, _ := url.Parse(schemaURL) // a constant
	p := pruner{local: map[string]bool{schemaURL: true}}
	p.findIDs(schema, base)
	p.prune(schema, base)
	slices.Sort(p.dropped)
	return slices.Compact(p.dropped)
}

type pruner struct {
	local   map[string]bool // addresses that the schema itself defines
	dropped []string
}

// resolve returns the document that a keyword of node points to, or base if it has no such keyword.
func resolve(base *url.URL, node map[string]any, keyword string) *url.URL {
	ref, _ := node[keyword].(string)
	address, err := base.Parse(ref)
	if err != nil || ref == "" {
		return base
	}
	address.Fragment, address.RawFragment = "", ""
	return address
}

func (p *pruner) findIDs(node any, base *url.URL) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			p.findIDs(item, base)
		}
	case map[string]any:
		base = resolve(base, node, "$id")
		p.local[base.String()] = true
		for _, value := range node {
			p.findIDs(value, base)
		}
	}
}

// prune reports whether it dropped a reference at or below node.
func (p *pruner) prune(node any, base *url.URL) (loosened bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			loosened = p.prune(item, base) || loosened
		}
	case map[string]any:
		base = resolve(base, node, "$id")
		for _, keyword := range []string{"$ref", "$dynamicRef", "$schema"} {
			// The standard drafts are built in.
			if address := resolve(base, node, keyword); !p.local[address.String()] && address.Host != "json-schema.org" {
				p.dropped = append(p.dropped, address.Redacted())
				delete(node, keyword)
				loosened = true
			}
		}
		for keyword, value := range node {
			if !p.prune(value, base) {
				continue
			}
			loosened = true
			// Under these, a schema that accepts more makes the whole reject more.
			if slices.Contains([]string{"not", "oneOf", "if"}, keyword) {
				delete(node, keyword)
			}
		}
	}
	return loosened
}
