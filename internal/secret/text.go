package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// namesSecretKind reports whether a text has `kind: Secret`, in YAML or JSON, or a misspelling of it.
// Every text is asked, so it uses no regexp.
func namesSecretKind(text string) bool {
	const padding = " \t\r\n\"'\\"
	for {
		before, after, found := strings.Cut(text, "ecret")
		if !found {
			return false
		}
		name := strings.TrimRight(before, "Ss")
		key, isValue := strings.CutSuffix(strings.TrimRight(name, padding), ":")
		if key = strings.TrimRight(key, padding); isValue && (strings.HasSuffix(key, "kind") || strings.HasSuffix(key, "Kind")) {
			if rest := strings.TrimPrefix(strings.TrimPrefix(after, "List"), "s"); rest == "" || strings.IndexByte(padding+",}", rest[0]) >= 0 {
				return true
			}
		}
		text = after
	}
}

var (
	// A text with an alias is not parsed: many small ones could each expand to the limit.
	alias           = lazyregexp.New(`[\s\[{,:]\*[\w-]`)
	startsWithQuote = lazyregexp.New(`^\s*["']`)
)

// hideInText hides the Secrets in a text that holds manifests. One that has none comes back as it is.
func (h *hider) hideInText(text string) string {
	const deepest = 3 // each text within a text is parsed anew
	if h.textDepth >= deepest || alias.MatchString(text) {
		return h.hideInLines(text)
	}
	h.textDepth++
	defer func() { h.textDepth-- }()
	documents, err := manifest.ParseDocuments("", []byte(text))
	// Most scripts parse as one long scalar. One in quotes is a text that was encoded once more.
	isScalar := func(document manifest.Object) bool { return document.Tree == manifest.Text(document.Tree) }
	isQuoted := len(documents) == 1 && startsWithQuote.MatchString(text)
	if err != nil || !isQuoted && slices.ContainsFunc(documents, isScalar) {
		return h.hideInLines(text)
	}
	written, changed := make([]string, len(documents)), false
	for i, document := range documents {
		tree, hidden := h.hideUnder(manifest.Segment{Kind: manifest.ByIndex, Index: i}, document.Tree)
		written[i], changed = string(manifest.AppendYAML(nil, tree)), changed || hidden
	}
	switch hidden := strings.Join(written, "---\n"); {
	case !changed:
		return text
	case h.keepsTextsApart:
		return fmt.Sprintf("%s# %s\n", hidden, h.standIn(h.place, "", text))
	default:
		return hidden
	}
}
