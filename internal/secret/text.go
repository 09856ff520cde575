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

const dataKeyPattern = `(?i)(?:^|[\s{,"'])(?:string[ _-]?)?data\\?["']? ?:`

var (
	// A text with an alias is not parsed: many small ones could each expand to the limit.
	alias         = lazyregexp.New(`[\s\[{,:]\*[\w-]`)
	documentStart = lazyregexp.New(`(?m)^\s*---`)
	dataKey       = lazyregexp.New(dataKeyPattern)
	contentKey    = lazyregexp.New(dataKeyPattern + `|\bannotations\\?["']? ?:`)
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
	if err != nil || slices.ContainsFunc(documents, func(document manifest.Object) bool { return document.Tree == manifest.Text(document.Tree) }) {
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

// hideInLines is for a template or a script, which does not parse. In each document that has a Secret's kind and data,
// it hides what follows data, stringData and annotations.
func (h *hider) hideInLines(text string) string {
	var hidden strings.Builder
	start := 0
	for _, next := range append(documentStart.FindAllStringIndex(text, -1), []int{len(text)}) {
		document := text[start:next[0]]
		if start = next[0]; namesSecretKind(document) && dataKey.MatchString(document) {
			document = h.hideBlocks(document)
		}
		hidden.WriteString(document)
	}
	return hidden.String()
}

func (h *hider) hideBlocks(document string) string {
	var hidden strings.Builder
	lines := slices.Collect(strings.Lines(document))
	for i := 0; i < len(lines); i++ {
		key := contentKey.FindStringIndex(lines[i])
		if key == nil {
			hidden.WriteString(lines[i])
			continue
		}
		first, depth := i, len(lines[i])-len(strings.TrimLeft(lines[i], " \t-"))
		for i+1 < len(lines) && continuesBlock(lines[i+1], depth) {
			i++
		}
		block := strings.Join(lines[first:i+1], "")[key[1]:]
		fmt.Fprintf(&hidden, "%s %s\n", lines[first][:key[1]], strings.TrimSpace(manifest.Text(h.standIn(h.place, "", block))))
	}
	return hidden.String()
}

// continuesBlock reports whether a line belongs to a key that is indented by depth. A template's action may stand anywhere.
func continuesBlock(line string, depth int) bool {
	content := strings.TrimLeft(line, " \t\r\n")
	indent := len(line) - len(content)
	return indent > depth || content == "" || strings.HasPrefix(content, "{{") || content[0] == '#' || indent == depth && strings.HasPrefix(content, "- ")
}
