package executor

import (
	"fmt"
	"reflect"
	"strconv"
	"text/template/parse"
)

const (
	// maxDepth bounds the calls of templates within each other, by include, tpl and template together.
	maxDepth = 5000
	// maxSteps ends an idle loop long before the limit on time would.
	maxSteps = 5_000_000
)

// The functions that instrument puts calls to.
const (
	effectFunc    = "_effect"
	stepFunc      = "_step"
	enterFunc     = "_enterTemplate"
	leaveFunc     = "_leaveTemplate"
	printableFunc = "_printable"
)

// instrument readies a template that has just been parsed.
func instrument(tree *parse.Tree) {
	if mayDependOnFile(tree.Root, true) {
		tree.Root.Nodes = append([]parse.Node{action(tree.Root.Pos, effectFunc)}, tree.Root.Nodes...)
	}
	addChecks(tree.Root)
}

// addChecks puts a check into each loop, around each `template`, and before the printing of what may not be text.
// What the template prints stays the same, and so do the places in its errors.
func addChecks(list *parse.ListNode) {
	if list == nil {
		return
	}
	for i, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 && !yieldsText(node.Pipe) {
				node.Pipe.Cmds = append(node.Pipe.Cmds, command(node.Pos, printableFunc))
			}
		case *parse.TemplateNode:
			list.Nodes[i] = checkedCall(node)
		case *parse.IfNode:
			addChecks(node.List)
			addChecks(node.ElseList)
		case *parse.WithNode:
			addChecks(node.List)
			addChecks(node.ElseList)
		case *parse.RangeNode:
			addChecks(node.List)
			addChecks(node.ElseList)
			node.List.Nodes = append([]parse.Node{action(node.Pos, stepFunc)}, node.List.Nodes...)
		}
	}
}

// checkedCall gives {{if _enterTemplate NAME .}}{{template NAME .}}{{_leaveTemplate}}{{end}}, and the like for $.
// Any other argument may have effects, or declare a variable, so it is evaluated once and outside the `if`.
// _enterTemplate then gets nil for the dot, for which no text is kept.
func checkedCall(node *parse.TemplateNode) parse.Node {
	at := node.Pos
	name := &parse.StringNode{NodeType: parse.NodeString, Pos: at, Quoted: strconv.Quote(node.Name), Text: node.Name}
	leave := action(at, leaveFunc)
	enter := func(dot parse.Node, body ...parse.Node) parse.Node {
		return &parse.IfNode{BranchNode: parse.BranchNode{NodeType: parse.NodeIf, Pos: at, Pipe: action(at, enterFunc, name, dot).Pipe, List: listOf(at, body...)}}
	}
	if node.Pipe != nil && isBareDot(node.Pipe) {
		return enter(node.Pipe.Cmds[0].Args[0], node, leave)
	}
	return listOf(at, enter(&parse.NilNode{NodeType: parse.NodeNil, Pos: at}), node, leave)
}

func listOf(at parse.Pos, nodes ...parse.Node) *parse.ListNode {
	return &parse.ListNode{NodeType: parse.NodeList, Pos: at, Nodes: nodes}
}

// yieldsText knows the commonest ends of a pipeline, to save their check.
func yieldsText(pipe *parse.PipeNode) bool {
	if function, ok := pipe.Cmds[len(pipe.Cmds)-1].Args[0].(*parse.IdentifierNode); ok {
		switch function.Ident {
		case "include", "tpl", "nindent", "indent", "quote", "trimSuffix", "printf", "toYaml":
			return true
		}
	}
	return false
}

func command(at parse.Pos, function string, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{parse.NewIdentifier(function).SetPos(at)}, args...)}
}

func action(at parse.Pos, function string, args ...parse.Node) *parse.ActionNode {
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Pos: at, Cmds: []*parse.CommandNode{command(at, function, args...)}}
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: at, Pipe: pipe}
}

func (e *Executor) heedWatch() error {
	if e.watch.Stopped() {
		return e.exceed("")
	}
	return nil
}

func (e *Executor) step() (string, error) {
	if e.steps++; e.steps > maxSteps {
		e.limit = &Limit{Slow: true, Problem: fmt.Sprintf("passes the limit of %d rounds of loops and calls of templates without a new object", maxSteps)}
		return "", e.limit
	}
	return "", e.heedWatch()
}

func (e *Executor) descend(name string) error {
	if e.depth++; e.depth > maxDepth {
		return e.tooDeep(name, maxDepth)
	}
	_, err := e.step()
	return err
}

func (e *Executor) tooDeep(name string, limit int) error {
	if name == tplName {
		return e.exceed("calls tpl within tpl past the limit of %d levels", limit)
	}
	return e.exceed("has a nested reference to the template %q past the limit of %d levels", name, limit)
}

// printable takes and returns a reflect.Value, so that a field whose pointer has a String method still prints by it.
func (e *Executor) printable(value reflect.Value) (reflect.Value, error) {
	var s size
	if value.Kind() != reflect.String {
		s.addWhole(value, 0)
	}
	return value, e.check("what one action prints", s)
}
