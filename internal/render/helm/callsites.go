package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// mayRoll matches template code that can reach a random function, directly or through another template.
var mayRoll = lazyregexp.New(`\b(include|tpl|template|` +
	strings.Join(slices.Sorted(maps.Keys(newDice(1).randomFuncs())), "|") + `)\b`)

// markCalls rewrites a template file so that it tells the dice where each call stands. The output of the
// template stays the same. A place is named by what the call is for (a variable, or a key of some object),
// since a line number or a count would move with every edit above it.
func markCalls(name, text string) (string, error) {
	trees := map[string]*parse.Tree{}
	file := parse.New(name)
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(text, "", "", trees); err != nil {
		return "", err
	}
	var out strings.Builder
	for _, defined := range slices.Sorted(maps.Keys(trees)) {
		body := trees[defined].Root
		m := marker{out: &out, text: text, start: body.Pos, template: defined}
		if defined == name {
			m.list(body)
			continue
		}
		fmt.Fprintf(&out, "{{define %q}}", defined)
		m.list(body)
		out.WriteString("{{end}}")
	}
	return out.String(), nil
}

// marker writes one template back as text, with its calls marked.
type marker struct {
	out      *strings.Builder
	text     string    // the whole file
	start    parse.Pos // where the template starts in it
	template string
	items    []string // variables that name the current item of each enclosing loop
}

func (m marker) list(list *parse.ListNode) {
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			// A brace at the end would merge with the delimiter that follows.
			text := strings.TrimRight(string(node.Text), "{")
			m.out.WriteString(text + strings.Repeat(`{{"{"}}`, len(node.Text)-len(text)))
		case *parse.ActionNode:
			fmt.Fprintf(m.out, "{{%s}}", m.pipeline(node.Pipe))
		case *parse.TemplateNode:
			fmt.Fprintf(m.out, `{{%s}}%s{{_leave "" ""}}`, m.enter(placeAt(m.text, m.start, node.Pos)), node)
		case *parse.IfNode:
			m.branch("if", &node.BranchNode)
		case *parse.WithNode:
			m.branch("with", &node.BranchNode)
		case *parse.RangeNode:
			m.branch("range", &node.BranchNode)
		default:
			m.out.WriteString(node.String())
		}
	}
}

func (m marker) branch(keyword string, node *parse.BranchNode) {
	fmt.Fprintf(m.out, "{{%s %s}}", keyword, m.pipeline(node.Pipe))
	body := m
	if keyword == "range" {
		item, key := fmt.Sprintf("$_item%d", len(m.items)), "0"
		if len(node.Pipe.Decl) == 2 {
			key = node.Pipe.Decl[0].String()
		}
		fmt.Fprintf(m.out, "{{%s := _item %s .}}", item, key)
		body.items = append(slices.Clip(m.items), item)
	}
	body.list(node.List)
	if node.ElseList != nil {
		m.out.WriteString("{{else}}")
		m.list(node.ElseList)
	}
	m.out.WriteString("{{end}}")
}

func (m marker) pipeline(pipe *parse.PipeNode) string {
	whole, commands := pipe.String(), (&parse.PipeNode{Cmds: pipe.Cmds}).String()
	if !mayRoll.MatchString(commands) {
		return whole
	}
	place := placeAt(m.text, m.start, pipe.Pos)
	if len(pipe.Decl) > 0 {
		place = pipe.Decl[0].String()
	}
	if place == "$_" { // the result is dropped, so what matters is what the call does, as in `set`
		place = commands
	}
	return fmt.Sprintf("%s_leave (%s) (%s)", strings.TrimSuffix(whole, commands), m.enter(place), commands)
}

func (m marker) enter(place string) string {
	return fmt.Sprintf("_enter %q %q %s", m.template, place, strings.Join(m.items, " "))
}

// itemName names the item of a loop so that adding another does not move it: by its key, text or name.
func itemName(key, item any) string {
	if fields, ok := item.(map[string]any); ok {
		item = fields["name"]
	}
	if name, ok := key.(string); ok {
		return name
	}
	name, _ := item.(string)
	return name
}
