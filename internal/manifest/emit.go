package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// longestSimpleKey stays under the 1024 characters that YAML allows a key with no "? " before it.
const longestSimpleKey = 1000

// AppendYAML appends a tree as block YAML with sorted keys. Golden hashes are taken over these bytes,
// so they come from no library, and a change to them is a new golden format.
// YAML 1.1 and 1.2 parsers read the same tree back. No line ends in a space, which editors would trim,
// and none is a command to an Actions runner, which reads whatever a step prints.
func AppendYAML(out []byte, tree any) []byte { return appendNode(out, tree, 0) }

// appendNode writes a node whose first line is already indented.
func appendNode(out []byte, tree any, indent int) []byte {
	switch tree := tree.(type) {
	case map[string]any:
		if len(tree) == 0 {
			return append(out, "{}\n"...)
		}
		for i, key := range Keys(tree) {
			if i > 0 {
				out = appendIndent(out, indent)
			}
			out = appendField(out, key, tree[key], indent)
		}
		return out
	case []any:
		if len(tree) == 0 {
			return append(out, "[]\n"...)
		}
		for i, item := range tree {
			if i > 0 {
				out = appendIndent(out, indent)
			}
			out = appendNode(append(out, "- "...), item, indent+2)
		}
		return out
	case string:
		return append(appendString(out, tree, max(indent, 2)), '\n')
	}
	return append(appendSimple(out, tree), '\n')
}

func appendField(out []byte, key string, value any, indent int) []byte {
	start := len(out)
	out = appendInline(out, key)
	if len(out)-start > longestSimpleKey {
		out = appendIndent(append(appendInline(append(out[:start], "? "...), key), '\n'), indent)
	}
	out = append(out, ':')
	if len(Map(value)) > 0 || len(List(value)) > 0 {
		out = appendIndent(append(out, '\n'), indent+2)
	} else {
		out = append(out, ' ')
	}
	return appendNode(out, value, indent+2)
}

func appendIndent(out []byte, indent int) []byte {
	const spaces = "                                "
	for ; indent > len(spaces); indent -= len(spaces) {
		out = append(out, spaces...)
	}
	return append(out, spaces[:indent]...)
}

func appendSimple(out []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return append(out, text...)
	}
	panic(fmt.Sprintf("manifest: a tree cannot hold %T", value))
}

// appendString gives each line of a text a line of its own, so that a change to it diffs by line.
func appendString(out []byte, text string, indent int) []byte {
	if !strings.Contains(text, "\n") {
		return appendInline(out, text)
	}
	if !fitsLiteral(text) {
		return appendQuoted(out, text, indent)
	}
	body, endsInNewline := strings.CutSuffix(text, "\n")
	out = append(out, '|')
	if !endsInNewline {
		out = append(out, '-')
	}
	for line := range strings.SplitSeq(body, "\n") {
		out = append(out, '\n')
		if line != "" {
			out = append(appendIndent(out, indent), line...)
		}
	}
	return out
}

func appendInline(out []byte, text string) []byte {
	if fitsPlain(text) {
		return append(out, text...)
	}
	return appendQuoted(out, text, 0)
}

// appendQuoted writes a double-quoted string. With an indent it breaks the line after each newline.
func appendQuoted(out []byte, text string, indent int) []byte {
	out = append(out, '"')
	for i, r := range text {
		if indent > 0 && i > 0 && text[i-1] == '\n' {
			out = appendIndent(append(out, "\\\n"...), indent)
			if r == ' ' {
				out = append(out, '\\')
			}
		}
		switch {
		case r == '[' && strings.HasSuffix(text[:i], "##"), r == ':' && strings.HasPrefix(text[i:], "::") && startsLine(text, i):
			out = fmt.Appendf(out, `\x%02x`, r)
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case printable(r):
			out = append(out, string(r)...)
		default:
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return append(out, '"')
}

func startsLine(text string, offset int) bool {
	return strings.HasSuffix(strings.TrimRight(text[:offset], " "), "\n")
}

var runnerCommand = lazyregexp.New(`(?m)^[ \t]*::`)

// printable uses fixed ranges, because Unicode's tables change with Go's version.
func printable(r rune) bool {
	switch {
	case r < 0x7f:
		return r >= ' '
	case r <= 0xa0, r == 0x1680, r >= 0x2000 && r <= 0x200a, r >= 0x2028 && r <= 0x202f, r == 0x205f, r == 0x3000, // spaces and controls
		r == 0xfeff, r >= 0xfffd && r <= 0xffff:
		return false
	}
	return true
}

func fitsLiteral(text string) bool {
	if strings.IndexByte(" \t\n", text[0]) >= 0 || strings.HasSuffix(text, "\n\n") {
		return false
	}
	if strings.Contains(text, "##[") || strings.Contains(text, "::") && runnerCommand.MatchString(text) {
		return false
	}
	previous := 'x'
	for _, r := range text {
		if r == '\n' && (previous == ' ' || previous == '\t') || r != '\n' && r != '\t' && !printable(r) {
			return false
		}
		previous = r
	}
	return previous != ' ' && previous != '\t'
}

func fitsPlain(text string) bool {
	if _, isOther := resolveOther(text); isOther || !startsPlain(text) || strings.Contains(text, "##[") {
		return false
	}
	previous := 'x'
	for _, r := range text {
		if !printable(r) || (previous == ':' && r == ' ') || (previous == ' ' && r == '#') {
			return false
		}
		previous = r
	}
	return previous != ' ' && previous != ':'
}

func startsPlain(text string) bool {
	switch first := text[0]; {
	case first == '-':
		word := strings.TrimPrefix(text[1:], "-")
		return word != "" && word[0] >= 'a' && word[0] <= 'z'
	case first >= '0' && first <= '9':
		// Dates and base-60 numbers are not text to every parser.
		return !strings.ContainsAny(text, ":-")
	default:
		return strings.IndexByte(" ?:,[]{}#&*!|>'\"%@`<=.+", first) < 0
	}
}
