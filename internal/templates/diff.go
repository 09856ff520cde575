package templates

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/aymanbagabas/go-udiff"
)

// Changes is the statements of one version that the other does not have.
type Changes map[parse.Node]bool

// Reach is how far some changes reach into a version's templates.
type Reach struct {
	// Changed holds the statements that are new, gone or edited, and those that read a variable which such a one has a part in.
	Changed map[*Statement]bool
	// Affected holds those, and what runs in their branches and includes.
	Affected map[*Statement]bool
}

// In follows the changes through the statements, which are in the order of a scan.
func (c Changes) In(statements []*Statement) Reach {
	reach := Reach{Changed: map[*Statement]bool{}, Affected: map[*Statement]bool{}}
	isChanged := func(statement *Statement) bool { return reach.Changed[statement] }
	differs := map[*Statement]bool{} // by setter
	setsOther := func(setter *Statement) bool {
		if _, known := differs[setter]; !known {
			// To set a variable on another condition is to give it another value.
			differs[setter] = isChanged(setter) || setter.by != nil && setter.by.Branch != nil && isChanged(setter.by) || slices.ContainsFunc(setter.included, isChanged)
		}
		return differs[setter]
	}
	for _, statement := range statements {
		reach.Changed[statement] = c[statement.node] || slices.ContainsFunc(statement.setters, setsOther)
		reach.Affected[statement] = reach.Changed[statement] || reach.Affected[statement.by]
	}
	return reach
}

// Diff compares templates by their names, so to move a definition to another file changes nothing; nor does a comment.
func Diff(old, next *Set) (inOld, inNext Changes) {
	inOld, inNext = Changes{}, Changes{}
	names := maps.Clone(old.definitions)
	maps.Copy(names, next.definitions)
	for name := range names {
		before, after := linesOf(old.definitions[name].body), linesOf(next.definitions[name].body)
		from := before.text.String()
		diff, _ := udiff.ToUnifiedDiff("", "", from, udiff.Lines(from, after.text.String()), 0) // edits made from a text apply to it
		grown := 0
		for _, hunk := range diff.Hunks {
			at := hunk.FromLine - 1
			for _, line := range hunk.Lines {
				switch line.Kind {
				case udiff.Delete:
					inOld[before.nodes[at]] = true
					at, grown = at+1, grown-1
				case udiff.Insert:
					inNext[after.nodes[at+grown]] = true
					grown++
				default:
					at++
				}
			}
		}
	}
	return inOld, inNext
}

// lines is a template with one line for each action, and for each line of its text.
type lines struct {
	text  strings.Builder
	nodes []parse.Node
}

func linesOf(body *parse.ListNode) *lines {
	l := new(lines)
	l.addAll(body)
	return l
}

func (l *lines) add(node parse.Node, text string) {
	l.text.WriteString(strconv.Quote(text) + "\n")
	l.nodes = append(l.nodes, node)
}

func (l *lines) addAll(body *parse.ListNode) {
	if body == nil {
		return
	}
	var start string // of the line that an action stands in, which decides what its result is for
	for _, node := range body.Nodes {
		keyword, branch := branchOf(node)
		switch {
		case branch != nil:
			// The condition is repeated so that one branch's end is not taken for another's.
			head := keyword + " " + branch.Pipe.String()
			l.add(node, head)
			if l.addAll(branch.List); branch.ElseList != nil {
				l.add(node, "else "+head)
				l.addAll(branch.ElseList)
			}
			l.add(node, "end "+head)
		case node.Type() == parse.NodeText:
			for line := range strings.Lines(string(node.(*parse.TextNode).Text)) {
				if start = line; !strings.HasPrefix(strings.TrimSpace(line), "# ") {
					l.add(node, line)
				}
			}
		default:
			if strings.HasSuffix(start, "\n") {
				start = ""
			}
			l.add(node, strings.TrimSpace(start)+node.String())
		}
	}
}
