package executor

import (
	"slices"
	"text/template/parse"
)

// sameInEachFile are the fields of a chart's dot that are the same whichever file is running. .Template is not.
var sameInEachFile = []string{"Values", "Release", "Chart", "Capabilities", "Files"}

// mayDependOnFile reports whether a template does more with its argument than read those fields, or pass it whole to
// another template, which answers for itself. Within a `with` or a `range`, dotIsArgument is false.
func mayDependOnFile(node parse.Node, dotIsArgument bool) bool {
	anyOf := func(nodes ...parse.Node) bool {
		return slices.ContainsFunc(nodes, func(node parse.Node) bool { return mayDependOnFile(node, dotIsArgument) })
	}
	switch node := node.(type) {
	case *parse.ListNode:
		return node != nil && anyOf(node.Nodes...)
	case *parse.IfNode:
		return anyOf(node.Pipe, node.List, node.ElseList)
	case *parse.WithNode:
		return anyOf(node.Pipe, node.ElseList) || mayDependOnFile(node.List, false)
	case *parse.RangeNode:
		return anyOf(node.Pipe, node.ElseList) || mayDependOnFile(node.List, false)
	case *parse.ActionNode:
		return anyOf(node.Pipe)
	case *parse.TemplateNode:
		return node.Pipe != nil && !isBareDot(node.Pipe) && anyOf(node.Pipe)
	case *parse.PipeNode:
		return slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return anyOf(command) })
	case *parse.CommandNode:
		function, _ := node.Args[0].(*parse.IdentifierNode)
		if function != nil && (function.Ident == "include" || function.Ident == "tpl") && len(node.Args) == 3 && isBareDot(node.Args[2]) {
			return anyOf(node.Args[1])
		}
		return anyOf(node.Args...)
	case *parse.ChainNode:
		return anyOf(node.Node)
	case *parse.DotNode:
		return dotIsArgument
	case *parse.FieldNode:
		return dotIsArgument && !slices.Contains(sameInEachFile, node.Ident[0])
	case *parse.VariableNode:
		return node.Ident[0] == "$" && (len(node.Ident) == 1 || !slices.Contains(sameInEachFile, node.Ident[1]))
	}
	return false
}

// isBareDot holds for . and for $.
func isBareDot(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.PipeNode:
		return len(node.Decl) == 0 && len(node.Cmds) == 1 && len(node.Cmds[0].Args) == 1 && isBareDot(node.Cmds[0].Args[0])
	case *parse.VariableNode:
		return len(node.Ident) == 1 && node.Ident[0] == "$"
	}
	return node.Type() == parse.NodeDot
}
