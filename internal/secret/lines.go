package secret

import (
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// A key may stand between a template's actions, and Jsonnet may put a plus after it.
const dataKeyPattern = `(?i)(?:^|[\s{}>,"']|\\n)(?:string[ _-]?)?data(?:\{\{[^{}]*\}\})?\\*["']?[ +]?:`

var (
	dataKey       = lazyregexp.New(dataKeyPattern)
	contentKey    = lazyregexp.New(dataKeyPattern + `|\bannotations\\*["']?[ +]?:`)
	documentStart = lazyregexp.New(`^\s*-{3,}(\s|$)`)
)

// hideInLines is for a template or a script, which does not parse. In each document that has a Secret's kind and data,
// it hides the values of data, stringData and annotations.
func (h *hider) hideInLines(text string) string {
	var hidden strings.Builder
	for _, document := range documentsOf(text) {
		whole := strings.Join(document, "")
		if !namesSecretKind(whole) || !dataKey.MatchString(whole) {
			hidden.WriteString(whole)
			continue
		}
		for _, part := range document {
			if key := contentKey.FindStringIndex(part); key != nil {
				part = fmt.Sprintf("%s %s\n", part[:key[1]], strings.TrimSpace(manifest.Text(h.standIn(h.place, "", part[key[1]:]))))
			}
			hidden.WriteString(part)
		}
	}
	return hidden.String()
}

// documentsOf cuts a text at each --- that is not in a value. A document comes as its lines, but a contentKey and all the
// lines of its value are one part.
func documentsOf(text string) (documents [][]string) {
	s := newScript(text)
	var parts []string
	for at := 0; at < len(s.lines); {
		if documentStart.MatchString(s.lines[at]) {
			documents, parts = append(documents, parts), nil
		}
		end := at + 1
		if key := contentKey.FindStringIndex(s.lines[at]); key != nil {
			end = s.valueEnd(at, key[1])
		}
		parts, at = append(parts, strings.Join(s.lines[at:end], "")), end
	}
	return append(documents, parts)
}
