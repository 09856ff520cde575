package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// LastApplied is the annotation in which kubectl keeps a copy of an object.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// ForGolden takes an object in the canonical form of format 1, and puts a digest in place of each value that is still
// in clear. It also returns where the first of those was, and "" if there was none.
func ForGolden(canonical manifest.Object) (_ manifest.Object, firstPath string) {
	return withDigests(canonical, func(place, any) bool { return true })
}

// withDigests is ForGolden, where only the values that count can be the first.
func withDigests(canonical manifest.Object, counts func(at place, value any) bool) (_ manifest.Object, firstPath string) {
	tree, hasDigests := canonical.Tree, canonical.IsSecret()
	h := hider{place: place{start: outsideSecret}, least: secretValue, keepsTextsApart: true}
	h.standIn = func(at place, secretName string, value any) any {
		path := at.path.String()
		isDigest := hasDigests && strings.HasPrefix(manifest.Text(value), "sha256:")
		if isDigest && (len(at.path) == 2 && at.path[0].Key == "data" || path == lastAppliedPath) {
			return value
		}
		if (firstPath == "" || path < firstPath) && counts(at, value) {
			firstPath = path
		}
		// The salt has no item's number, so that a digest stays when its list grows.
		inSecret := slices.DeleteFunc(slices.Clone(at.path[max(at.start, 0):]), func(s manifest.Segment) bool { return s.Kind != manifest.ByKey })
		salted := []any{manifest.Text(tree, "metadata", "namespace"), manifest.Text(tree, "metadata", "name"), secretName, inSecret.String(), value}
		return fmt.Sprintf("sha256:%x", sha256.Sum256(manifest.AppendYAML(nil, salted)))
	}
	canonical.Tree, _ = h.hide(tree)
	return canonical, firstPath
}

var lastAppliedPath = manifest.Path{}.Key("metadata").Key("annotations").Key(LastApplied).String()

// Values lists the values of the Secrets in some objects, as they are written and decoded.
func Values(objects ...manifest.Object) []string {
	return valuesAt(func(place) bool { return true }, objects...)
}

func valuesAt(isWanted func(place) bool, objects ...manifest.Object) (values []string) {
	h := hider{place: place{start: outsideSecret}, least: secretValue, standIn: func(at place, _ string, value any) any {
		if !isWanted(at) {
			return value
		}
		text := fmt.Sprint(value)
		if at.isLiteral() {
			text = text[strings.IndexByte(text, '=')+1:]
		}
		values = append(values, text)
		if decoded, err := base64.StdEncoding.DecodeString(manifest.Text(value)); err == nil && len(decoded) > 0 {
			values = append(values, string(decoded))
		}
		return value
	}}
	for _, object := range objects {
		h.hide(object.Tree)
	}
	return values
}

// hider walks a tree and replaces the scalars that expose least or more. It copies only what it changes.
type hider struct {
	place
	secretName string
	least      exposure
	standIn    func(at place, secretName string, value any) any
	// keepsTextsApart makes two texts that differ in any byte differ still, once the Secrets in them are hidden.
	keepsTextsApart bool
	// textDepth counts the texts that enclose the place.
	textDepth int
	// itemDepth is that of the items of the enclosing SecretList, which need name no kind; or 0.
	itemDepth int
}

func (h *hider) hide(value any) (_ any, changed bool) {
	if h.start == outsideSecret && h.isSecretThere(value) {
		h.start, h.secretName = len(h.path), manifest.Text(value, "metadata", "name")
		defer func() { h.start, h.secretName = outsideSecret, "" }()
	}
	switch tree := value.(type) {
	case nil:
		return nil, false
	case map[string]any:
		if hidden := h.hideFields(tree); hidden != nil {
			return hidden, true
		}
		return value, false
	case []any:
		if hidden := h.hideItems(tree); hidden != nil {
			return hidden, true
		}
		return value, false
	}
	// An empty value is no reason to change a golden's format.
	if h.exposure(value) >= h.least && (value != "" || h.least == derived) {
		return h.standIn(h.place, h.secretName, value), true
	}
	if text, isText := value.(string); isText && namesSecretKind(text) {
		hidden := h.hideInText(text)
		return hidden, hidden != text
	}
	return value, false
}

// isSecretThere takes any item of a SecretList for a Secret, even one that a stray dash has made a list.
func (h *hider) isSecretThere(value any) bool {
	if h.itemDepth > 0 && h.itemDepth == len(h.path) && h.path[h.itemDepth-2].Key == "items" {
		return true
	}
	fields, isMapping := value.(map[string]any)
	return isMapping && isSecret(fields, len(h.path) == 0)
}

// hideFields returns nil if it changes nothing, as does hideItems.
func (h *hider) hideFields(fields map[string]any) (hidden map[string]any) {
	if isSecretList(fields) {
		defer func(outer int) { h.itemDepth = outer }(h.itemDepth)
		h.itemDepth = len(h.path) + 2
	}
	for key, value := range fields {
		if value, changed := h.hideUnder(manifest.Segment{Key: key}, value); changed {
			if hidden == nil {
				hidden = maps.Clone(fields)
			}
			hidden[key] = value
		}
	}
	return hidden
}

func (h *hider) hideItems(items []any) (hidden []any) {
	for i, item := range items {
		if item, changed := h.hideUnder(manifest.Segment{Kind: manifest.ByIndex, Index: i}, item); changed {
			if hidden == nil {
				hidden = slices.Clone(items)
			}
			hidden[i] = item
		}
	}
	return hidden
}

func (h *hider) hideUnder(segment manifest.Segment, value any) (_ any, changed bool) {
	h.path = append(h.path, segment)
	value, changed = h.hide(value)
	h.path = h.path[:len(h.path)-1]
	return value, changed
}
