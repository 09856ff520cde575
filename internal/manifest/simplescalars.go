package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func (r *simpleReader) resolve(plain string) any {
	value := resolvePlain(plain)
	if !isFinite(value) {
		r.refuse()
	}
	return value
}

// plain reads unquoted text, as far as it goes on its line.
func (r *simpleReader) plain(inBrackets bool) string {
	if r.atDash() || strings.IndexByte("?:,[]{}#&*!|>%@`\t\n", r.byteAt(r.at)) >= 0 {
		r.refuse()
	}
	return r.restOfPlain(inBrackets)
}

var mayEndPlain = [256]bool{'\n': true, '\t': true, ':': true, '#': true, ',': true, '?': true, '[': true, ']': true, '{': true, '}': true}

func (r *simpleReader) restOfPlain(inBrackets bool) string {
	end := r.at
	for ; end < len(r.text); end++ {
		if mayEndPlain[r.text[end]] && r.endsPlain(end, inBrackets) {
			break
		}
	}
	text := strings.TrimRight(r.text[r.at:end], " ")
	r.at += len(text)
	return text
}

// endsPlain also stops at a tab, which whatever reads on refuses.
func (r *simpleReader) endsPlain(i int, inBrackets bool) bool {
	switch r.text[i] {
	case '\n', '\t':
		return true
	case ':':
		return r.isBlank(i + 1)
	case '#':
		return r.text[i-1] == ' '
	}
	return inBrackets
}

// plainLines reads unquoted text that may go on in lines indented past parent.
func (r *simpleReader) plainLines(parent int) string {
	first := r.plain(false)
	var more []byte
	for {
		breaks, start, next := 0, 0, r.afterSpaces(r.at)
		for next < len(r.text) && r.text[next] == '\n' {
			breaks, start, next = breaks+1, next+1, r.afterSpaces(next+1)
		}
		if breaks == 0 || next == len(r.text) || next-start <= parent || r.text[next] == '#' {
			return first + string(more)
		}
		if breaks == 1 {
			more = append(more, ' ')
		}
		r.at = next
		more = append(append(more, strings.Repeat("\n", breaks-1)...), r.restOfPlain(false)...)
	}
}

func (r *simpleReader) quoted() string {
	start, quote, isVerbatim := r.at, r.text[r.at], true
	for i := start + 1; i < len(r.text); i++ {
		switch b := r.text[i]; {
		case b == '\\' && quote == '"', b == '\'' && quote == '\'' && r.byteAt(i+1) == '\'':
			i++
			isVerbatim = false
		case b == '\n':
			isVerbatim = false
		case b == quote:
			if r.at = i + 1; isVerbatim {
				return r.text[start+1 : i]
			}
			return r.askLibrary(r.text[start:r.at])
		}
	}
	r.refuse()
	return ""
}

// blockText reads the text under a | or a >, and returns at the start of the line after it.
func (r *simpleReader) blockText(parent int) string {
	start, style := r.at, r.text[r.at]
	chomping := r.byteAt(start + 1)
	if r.at++; chomping == '-' || chomping == '+' {
		r.at++
	}
	if !r.atLineEnd() {
		r.refuse()
	}
	r.at = r.afterLine(r.at)
	indent := r.textIndent()
	if indent <= parent {
		r.refuse()
	}
	var lines strings.Builder
	for ; r.at < len(r.text); r.at = r.afterLine(r.at) {
		content := min(r.afterSpaces(r.at), r.at+indent)
		if content < r.at+indent && r.byteAt(content) != '\n' {
			break
		}
		lines.WriteString(r.text[content:r.afterLine(content)])
	}
	text := lines.String()
	stripped := strings.TrimRight(text, "\n")
	switch {
	case style == '>':
		return r.askLibrary(r.text[start:r.at])
	case chomping == '+':
		return text
	case chomping == '-':
		return stripped
	}
	return text[:min(len(stripped)+1, len(text))]
}

// textIndent returns the indent of the first line that is not empty, or noContent where that does not settle it.
func (r *simpleReader) textIndent() int {
	widest := 0
	for start := r.at; start < len(r.text); start = r.afterLine(start) {
		content := r.afterSpaces(start)
		if widest = max(widest, content-start); r.byteAt(content) == '\n' {
			continue
		}
		if content-start == widest && r.text[content] != '\t' {
			return widest
		}
		break
	}
	return noContent
}

// askLibrary reads one scalar that has escapes or folded lines.
func (r *simpleReader) askLibrary(scalar string) string {
	var document yaml.Node
	if r.refused || yaml.Unmarshal([]byte(scalar), &document) != nil {
		r.refuse()
		return ""
	}
	return document.Content[0].Value
}
