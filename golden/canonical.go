package golden

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
	"github.com/goldpin/goldpin/schema"
)

const lastApplied = secret.LastApplied

// ignoredField is an ignore rule with its path parsed.
type ignoredField struct {
	schema.Ignore
	at manifest.Path
}

// ignoredIn returns the rules that hold in a target.
func ignoredIn(target string, rules []schema.Ignore) []ignoredField {
	var fields []ignoredField
	for _, rule := range rules {
		if matches(rule.Target, target) || matches(rule.Target, path.Base(target)) {
			at, _ := manifest.ParsePath(rule.Path) // the config is validated
			fields = append(fields, ignoredField{rule, at})
		}
	}
	return fields
}

// canonical returns what a hash covers of an object. It copies only the mappings it changes.
func canonical(object manifest.Object, ignored []ignoredField) manifest.Object {
	id, isSecret := object.ID(), object.IsSecret()
	if !object.Origin.Workload {
		object.Tree = withoutSchemaVersion(object.Tree)
	}
	if isSecret {
		object.Tree = withFoldedData(object.Map())
	}
	for _, field := range ignored {
		if !field.appliesTo(id) {
			continue
		}
		if isSecret && field.at[0].Key == "stringData" {
			field.at = slices.Clone(field.at)
			field.at[0].Key = "data"
		}
		object.Tree = without(object.Tree, field.at)
	}
	if isSecret {
		object.Tree = withDigests(object.Map())
	}
	return object
}

func (f ignoredField) appliesTo(id manifest.ID) bool {
	return matches(f.Namespace, id.Namespace) && matches(f.Name, id.Name) && (f.Kind == "" || f.Kind == id.Kind || f.Kind == id.Kind+"."+id.Group)
}

func matches(pattern, name string) bool {
	return pattern == "" || doublestar.MatchUnvalidated(pattern, name)
}

func withoutSchemaVersion(tree any) any {
	top := manifest.Path{}
	for _, group := range []string{"labels", "annotations"} {
		for key := range manifest.Map(tree, "metadata", group) {
			if name := path.Base(key); name == "schemaVersion" || name == "schema-version" {
				tree = without(tree, top.Key("metadata").Key(group).Key(key))
			}
		}
	}
	if _, has := manifest.Map(tree)["schemaVersion"]; has {
		tree = without(tree, top.Key("schemaVersion"))
	}
	// An empty metadata goes too, as if it had held one.
	if _, has := manifest.Map(tree, "metadata")["schemaVersion"]; has || len(manifest.Map(tree, "metadata")) == 0 {
		tree = without(tree, top.Key("metadata").Key("schemaVersion"))
	}
	return tree
}

// without removes what a path names. Where an empty mapping means the same as none, one that is left empty goes too,
// so that adding the field is as invisible as changing it.
func without(tree any, at manifest.Path) any {
	switch tree := tree.(type) {
	case map[string]any:
		kept := maps.Clone(tree)
		for key, value := range tree {
			if !at[0].MatchesKey(key) {
				continue
			}
			if len(at) > 1 {
				kept[key] = without(value, at[1:])
			}
			if len(at) == 1 || slices.Contains([]string{"metadata", "labels", "annotations", "data"}, key) && isEmpty(kept[key]) {
				delete(kept, key)
			}
		}
		return kept
	case []any:
		kept := make([]any, 0, len(tree))
		for i, item := range tree {
			if !at[0].MatchesItem(i, item) {
				kept = append(kept, item)
			} else if len(at) > 1 {
				kept = append(kept, without(item, at[1:]))
			}
		}
		return kept
	}
	return tree
}

func isEmpty(value any) bool {
	fields, isMap := value.(map[string]any)
	return value == nil || isMap && len(fields) == 0
}

// withFoldedData moves stringData into data as the API server does, and spells all base64 one way.
func withFoldedData(secret map[string]any) map[string]any {
	data := map[string]any{}
	for key, value := range manifest.Map(secret, "data") {
		data[key] = value
		if text, isText := value.(string); isText || value == nil {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				data[key] = base64.StdEncoding.EncodeToString(decoded)
			}
		}
	}
	for key, value := range manifest.Map(secret, "stringData") {
		data[key] = value
		if text, isText := value.(string); isText || value == nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	folded := maps.Clone(secret)
	for _, key := range []string{"data", "stringData"} {
		if value := folded[key]; value != nil && manifest.Map(value) == nil {
			data["("+key+")"] = value // not a mapping, so not valid; but it is secret all the same
		}
		delete(folded, key)
	}
	if len(data) > 0 {
		folded["data"] = data
	}
	return folded
}

// withDigests hides a folded Secret's values. The salt keeps equal values in two places from showing as equal.
func withDigests(secret map[string]any) map[string]any {
	hide := func(key string, value any) string {
		salted := []any{manifest.Text(secret, "metadata", "namespace"), manifest.Text(secret, "metadata", "name"), key, value}
		return fmt.Sprintf("sha256:%x", sha256.Sum256(manifest.AppendYAML(nil, salted)))
	}
	hidden := manifest.Map(manifest.Clone(secret))
	data := manifest.Map(hidden, "data")
	for key, value := range data {
		data[key] = hide(key, value)
	}
	if annotations := manifest.Map(hidden, "metadata", "annotations"); annotations[lastApplied] != nil {
		annotations[lastApplied] = hide(lastApplied, annotations[lastApplied])
	}
	return hidden
}
