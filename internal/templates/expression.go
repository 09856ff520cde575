package templates

import (
	"slices"
	"strings"
	"text/template/parse"
)

// expression evaluates the pipelines of one statement, and notes what they use.
type expression struct {
	scanner   *scanner
	in        *scope
	statement *Statement
}

func (e expression) pipeline(pipe *parse.PipeNode) value {
	if pipe == nil {
		return constant{}
	}
	var piped []value
	for _, command := range pipe.Cmds {
		var args []value
		for _, node := range command.Args[1:] {
			args = append(args, e.operand(node, nil))
		}
		piped = []value{e.operand(command.Args[0], append(args, piped...))}
	}
	return piped[0]
}

// operand returns a node's value. One that is a function or a method is called with the arguments.
func (e expression) operand(node parse.Node, args []value) value {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return e.call(node.Ident, args)
	case *parse.PipeNode:
		return e.pipeline(node)
	case *parse.DotNode:
		return e.fields(e.in.dot, nil, args)
	case *parse.FieldNode:
		return e.fields(e.in.dot, node.Ident, args)
	case *parse.ChainNode:
		return e.fields(e.operand(node.Node, nil), node.Field, args)
	case *parse.VariableNode:
		if found := e.variable(node.Ident[0]); found != nil {
			e.statement.setters = append(e.statement.setters, found.setters...)
			return e.fields(found.value, node.Ident[1:], args)
		}
	case *parse.StringNode:
		return constant{node.Text}
	case *parse.BoolNode:
		return constant{node.True}
	case *parse.NumberNode:
		return constant{node.Float64}
	case *parse.NilNode:
		return constant{}
	}
	return computed{}
}

func (e expression) fields(v value, names []string, args []value) value {
	for _, name := range names {
		v = field(v, name)
	}
	if method, isBuiltin := v.(builtin); isBuiltin {
		return e.method(method, args)
	}
	if _, isDict := v.(dict); !isDict {
		e.statement.use(v, Named)
	}
	return v
}

func (e expression) method(method builtin, args []value) value {
	e.statement.TellsUpgrade = e.statement.TellsUpgrade || method.isSet().Has(Upgrade)
	if method.name == "Template.BasePath" {
		return constant{method.chart.Folder + "templates"}
	}
	if len(args) != 1 {
		return method
	}
	text, isText := textOf(args[0])
	switch {
	case method.name == "Capabilities.APIVersions.Has" && isText:
		return boolean{Condition{Test: Serves, Value: text}}
	case strings.HasPrefix(method.name, "Files.") && !isText:
		e.statement.Files = append(e.statement.Files, method.chart.Folder+"*/**")
	case strings.HasPrefix(method.name, "Files."):
		e.statement.Files = append(e.statement.Files, method.chart.Folder+text)
		if content, found := method.chart.Files[text]; found {
			return constant{content}
		}
	}
	return e.opaque(args)
}

func (e expression) variable(name string) *variable {
	for _, candidate := range slices.Backward(e.in.variables) {
		if candidate.name == name {
			return candidate
		}
	}
	return nil
}

func (e expression) assign(pipe *parse.PipeNode, result value) {
	for _, declared := range pipe.Decl {
		found := e.variable(declared.Ident[0])
		if !pipe.IsAssign || found == nil {
			e.in.variables = append(e.in.variables, &variable{declared.Ident[0], result, []*Statement{e.statement}})
			continue
		}
		found.setters = append(found.setters, e.statement)
		found.value = oneOf(option{e.in.within, result}, option{e.in.within.Negated(), found.value})
	}
}

// opaque is the result of a function that is not followed.
func (e expression) opaque(args []value) value {
	for _, arg := range args {
		if found, isBuiltin := arg.(builtin); isBuiltin && found.isSet().Has(Upgrade) {
			return found
		}
		e.statement.use(arg, Computed)
	}
	return computed{keysOf(list(args))}
}
