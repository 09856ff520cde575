package kube

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Violation is why the server refuses an update although it would create the new object afresh.
type Violation struct {
	Path    manifest.Path // of the value that is refused
	Why     string
	Rule    string // the CRD's rule, if it is one
	Unknown bool   // the rules could not be evaluated, for the reason in Why
}

var handlers = []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}

// essentialFields lists types that get defaults and are invalid without one of these fields.
// Writing null over one removes what the manifest had set, and leaves the defaults behind.
var essentialFields = map[string][]string{
	"admissionregistration.ServiceReference":     {"name"},
	"apiextensions.ServiceReference":             {"name"},
	"core.AzureDiskVolumeSource":                 {"diskName"},
	"core.ConfigMapVolumeSource":                 {"name"},
	"core.GRPCAction":                            {"port"},
	"core.HTTPGetAction":                         {"port"},
	"core.HostPathVolumeSource":                  {"path"},
	"core.ISCSIVolumeSource":                     {"iqn"},
	"core.PersistentVolumeClaimSpec":             {"accessModes"},
	"core.Probe":                                 handlers,
	"core.RBDVolumeSource":                       {"image"},
	"core.ScaleIOVolumeSource":                   {"gateway"},
	"core.SecretVolumeSource":                    {"secretName"},
	"networking.IngressClassParametersReference": {"name"},
}

const (
	leftovers = "server-side apply keeps the defaults that the server filled in, "
	emptied   = "server-side apply turns a mapping that it empties into null, which the CRD forbids; leave the field out in place of {}"
)

// flaw says what is wrong with a built-in value, as far as leftover defaults can bring it about.
func (s *shape) flaw(value fields) string {
	essential := essentialFields[s.name]
	switch {
	case value == nil:
	case essential != nil && !slices.ContainsFunc(essential, func(key string) bool { return value[key] != nil }):
		return leftovers + "and alone they are invalid; leave the field out in place of null"
	case s.name == "core.Volume" && len(value) > 2:
		sources := slices.DeleteFunc(manifest.Keys(value), func(key string) bool { return key == "name" })
		return leftovers + "so the volume has two sources: " + strings.Join(sources, " and ")
	case s.name == "flowcontrol.LimitResponse" && value["type"] == "Reject" && value["queuing"] != nil:
		return leftovers + "and Reject forbids queuing"
	}
	return ""
}

// Violations returns what refuses an update besides an immutable field of a built-in kind.
func (t *Type) Violations(written map[string]any, outcome Outcome) []Violation {
	var v leftoverWalk
	v.visit(t.shape, nil, outcome.Next, outcome.Fresh)
	if t.definition == nil {
		return v.found
	}
	// The server reads the live object through the new schema, and rules at the top can see the object's identity.
	identify := func(object fields) fields {
		metadata := fields{"name": manifest.Text(written, "metadata", "name")}
		return with(object, fields{"apiVersion": written["apiVersion"], "kind": written["kind"], "metadata": metadata})
	}
	return append(v.found, t.brokenRules(identify(t.stored(&decoder{}, outcome.Live)), identify(outcome.Next), identify(outcome.Fresh))...)
}

// leftoverWalk finds what is wrong with an updated object, and not with a fresh one, because of the way it was merged.
type leftoverWalk struct {
	found []Violation
}

func (v *leftoverWalk) visit(s *shape, path manifest.Path, next, fresh any) {
	if s == nil || next == nil || manifest.Equal(next, fresh) {
		return
	}
	switch next := next.(type) {
	case fields:
		v.visitFields(s, path, next, manifest.Map(fresh))
	case []any:
		v.visitItems(s, path, next, manifest.List(fresh))
	}
}

func (v *leftoverWalk) visitFields(s *shape, path manifest.Path, next, fresh fields) {
	if why := s.flaw(next); why != "" && s.flaw(fresh) == "" {
		v.found = append(v.found, Violation{Path: path, Why: why})
	}
	for _, key := range manifest.Keys(fresh) {
		field, written := s.of(key), manifest.Map(fresh, key)
		if field != nil && field.custom && !field.nullable && written != nil && next[key] == nil && owns(field, written) {
			v.found = append(v.found, Violation{Path: path.Key(key), Why: emptied})
		}
	}
	for _, key := range manifest.Keys(next) {
		v.visit(s.of(key), path.Key(key), next[key], fresh[key])
	}
}

// visitItems pairs items by key. Any other list is replaced whole, so nothing is left over in it.
func (v *leftoverWalk) visitItems(s *shape, path manifest.Path, next, fresh []any) {
	if s.keys == nil {
		return
	}
	freshAt := s.index(fresh)
	values, _ := diff.Names(next, s.keys[0])
	for i, item := range next {
		itemPath := path.Index(i)
		if values != nil {
			itemPath[len(path)] = manifest.Segment{Kind: manifest.ByField, Key: s.keys[0], Value: values[i]}
		}
		var freshItem any
		if at, found := freshAt[s.itemKey(item)]; found {
			freshItem = fresh[at]
		}
		v.visit(s.item, itemPath, item, freshItem)
	}
}
