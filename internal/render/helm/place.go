package helm

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	yamlKey = lazyregexp.New(`^([\s-]*)["']?([\w./-]+)["']?:(.*)`)
	// decoration is what may change in a text without making it another: code, quotes, comments, spaces.
	decoration = lazyregexp.New(`\{\{.*?(\}\}|$)|\s#.*|["'\s]`)
)

// outline follows the YAML in a template's text, as far as lines and indentation show it.
type outline struct {
	kind, name string // of the object
	keys       []outlineKey
}

type outlineKey struct {
	indent int
	text   string
	name   string // of the list item that the key is in
}

// placeAt describes a position in the template that begins at start: the object's kind and name, the keys
// that lead there, and on a line with no key the text before it.
func placeAt(text string, start, at parse.Pos) string {
	above := text[min(start, at):at]
	lines := strings.Split(above[strings.LastIndex(above, "\n---")+1:], "\n")
	var o outline
	for _, line := range lines {
		o.read(line)
	}
	last := lines[len(lines)-1]
	if !yamlKey.MatchString(last) {
		o.descend(len(last)-len(strings.TrimLeft(last, " ")), decoration.ReplaceAllString(last, ""))
	}
	parts := []string{o.kind, o.name}
	for _, key := range o.keys {
		// The items of a list, such as containers and their variables, go by their names.
		parts = append(parts, key.name, key.text)
	}
	return strings.Join(parts, " ")
}

func (o *outline) read(line string) {
	match := yamlKey.FindStringSubmatch(line)
	if match == nil {
		return
	}
	indent, key, value := match[1], match[2], "="+decoration.ReplaceAllString(match[3], "")
	o.descend(len(indent), key)
	switch current := &o.keys[len(o.keys)-1]; {
	case strings.Contains(indent, "-") && key == "name":
		current.name = value
	case strings.Contains(indent, "-"):
		current.name = ""
	case key == "kind" && len(o.keys) == 1:
		o.kind = value
	case key == "name" && len(o.keys) == 2 && o.keys[0].text == "metadata":
		o.name = value
	}
}

// descend makes a key the current one, in place of its siblings and all below them.
func (o *outline) descend(indent int, text string) {
	key := outlineKey{indent: indent, text: text}
	if i := slices.IndexFunc(o.keys, func(other outlineKey) bool { return other.indent >= indent }); i >= 0 {
		if o.keys[i].indent == indent {
			key.name = o.keys[i].name
		}
		o.keys = o.keys[:i]
	}
	o.keys = append(o.keys, key)
}
