package templates

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Chart is the root chart, or a subchart under one of its names.
type Chart struct {
	// Folder is the start of its files' names, and Scope where its values lie in the root's.
	Folder string
	Scope  Key
	// Enabled is the condition on which Helm renders it, and Rendered names the files that it then does.
	Enabled  Condition
	Rendered []string
	// Files holds what `.Files` gives.
	Files map[string]string
}

// Place is where a render is once it has taken up the chart.
func (c *Chart) Place() Place { return Place{}.enter("", 0, c.Enabled, nil) }

// These bound a scan, whatever the templates do.
const (
	maxStatements = 200_000
	maxDepth      = 12
	maxUnrolled   = 40
)

// Scan is what a chart's templates may do.
type Scan struct {
	Statements []*Statement
	// Partial is set if the templates may do more: one is included by a name that is computed, or the scan hit its limit.
	Partial bool
}

// Scan follows each rendered file through all its branches and includes. defaults are the values of all the charts.
func (s *Set) Scan(charts []*Chart, defaults schema.Tree) Scan {
	scanner := &scanner{set: s, defaults: defaults}
	for _, chart := range charts {
		for _, name := range chart.Rendered {
			scanner.include(name, context{chart}, scope{place: chart.Place(), inNotes: path.Base(name) == "NOTES.txt"})
		}
	}
	return scanner.Scan
}

// Unscanned returns a statement for each changed template that the scan did not come to.
func (s *Set) Unscanned(scan Scan, changes Changes) []*Statement {
	seen := map[parse.Node]bool{}
	for _, statement := range scan.Statements {
		seen[statement.node] = true
	}
	var missed []*Statement
	for _, name := range slices.Sorted(maps.Keys(s.definitions)) {
		found := s.definitions[name]
		nodes := linesOf(found.body).nodes
		if at := slices.IndexFunc(nodes, func(node parse.Node) bool { return changes[node] && !seen[node] }); at >= 0 && !isPartialFile(name) {
			missed = append(missed, &Statement{Path: found.path, Place: Place{}.enter(found.path, s.blocks[found.body], Condition{}, nil), node: nodes[at]})
		}
	}
	return missed
}

// isPartialFile reports whether a definition is the text between the defines of a file such as _helpers.tpl.
func isPartialFile(name string) bool {
	return strings.Contains(name, "templates/") && strings.HasPrefix(path.Base(name), "_")
}

type scanner struct {
	Scan
	set      *Set
	defaults schema.Tree
}

// scope is where in a template the scan is.
type scope struct {
	path      string
	dot       value
	variables []*variable
	place     Place
	// within is what must hold since the start of this template, and callers names those that included it.
	within  Condition
	callers []string
	inNotes bool
	// statement is the one being followed.
	statement *Statement
}

// isIncluded tells whether anything reads what the template prints.
func (s scope) isIncluded() bool { return len(s.callers) > 1 }

type variable struct {
	name  string
	value value
	// setters are the statements that may have given it its value.
	setters []*Statement
}

func (s *scanner) include(name string, dot value, from scope) value {
	found, defined := s.set.definitions[name]
	if !defined || slices.Contains(from.callers, name) {
		return computed{}
	}
	from.path = found.path
	return s.run(name, found.body, dot, from)
}

// run returns what a template prints.
func (s *scanner) run(name string, body *parse.ListNode, dot value, from scope) value {
	if len(from.callers) > maxDepth {
		s.Partial = true
		return computed{}
	}
	first := len(s.Statements)
	printed := s.block(body, scope{
		path: from.path, dot: dot, variables: []*variable{{name: "$", value: dot}}, place: from.place.enter(from.path, s.set.blocks[body], Condition{}, from.statement),
		callers: append(slices.Clip(from.callers), name), inNotes: from.inNotes,
	})
	if from.statement != nil {
		from.statement.included = append(from.statement.included, s.Statements[first:]...)
	}
	return oneOf(printed...)
}

func (s *scanner) block(body *parse.ListNode, in scope) (printed []option) {
	if body == nil {
		return nil
	}
	in.variables = slices.Clip(in.variables)
	note := func(v value) {
		if in.isIncluded() {
			printed = append(printed, option{in.within, v})
		}
	}
	for _, node := range body.Nodes {
		if len(s.Statements) >= maxStatements {
			s.Partial = true
			break
		}
		statement := &Statement{Path: in.path, Place: in.place, InNotes: in.inNotes, node: node}
		s.Statements, in.statement = append(s.Statements, statement), statement
		e := expression{s, &in, statement}
		switch node := node.(type) {
		case *parse.TextNode:
			if text := bytes.TrimSpace(node.Text); len(text) > 0 {
				note(constant{string(text)})
			}
		case *parse.ActionNode:
			if result := e.pipeline(node.Pipe); len(node.Pipe.Decl) > 0 {
				e.assign(node.Pipe, result)
			} else {
				statement.use(result, Printed)
				note(result)
			}
		case *parse.TemplateNode:
			note(s.include(node.Name, e.pipeline(node.Pipe), in))
		default:
			if keyword, branch := branchOf(node); branch != nil {
				printed = append(printed, s.branch(keyword, branch, in, statement)...)
			}
		}
	}
	return printed
}

func (s *scanner) branch(keyword string, node *parse.BranchNode, in scope, statement *Statement) (printed []option) {
	e := expression{s, &in, statement}
	subject := e.pipeline(node.Pipe)
	condition := subject.isSet()
	if keyword != "range" {
		e.assign(node.Pipe, subject)
	}
	then, otherwise := in.enter(s.set.blocks[node.List], condition), in.enter(s.set.blocks[node.ElseList], condition.Negated())
	statement.Branch = &Branch{Condition: condition, Then: then.place, Else: otherwise.place}
	if keyword == "with" {
		then.dot = subject
	}
	if keyword != "range" {
		return append(s.block(node.List, then), s.block(node.ElseList, otherwise)...)
	}
	switch subject.(type) {
	case list, dict:
	default:
		statement.use(subject, roleInLoop(node.Pipe))
	}
	for _, entry := range s.entries(subject) {
		body := then
		body.dot, body.variables = entry[1], slices.Clip(body.variables)
		for i, declared := range node.Pipe.Decl {
			body.variables = append(body.variables, &variable{declared.Ident[0], entry[i+2-len(node.Pipe.Decl)], []*Statement{statement}})
		}
		printed = append(printed, s.block(node.List, body)...)
	}
	return append(printed, s.block(node.ElseList, otherwise)...)
}

var indexName = lazyregexp.New(`(?i)^\$(i|j|n|_|id?x|.*index)$`)

// roleInLoop guesses from a loop's variables what it goes over.
func roleInLoop(pipe *parse.PipeNode) Role {
	if len(pipe.Decl) == 2 && !indexName.MatchString(pipe.Decl[0].Ident[0]) {
		return AsMapping
	}
	return AsList
}

func (s scope) enter(block Block, condition Condition) scope {
	s.place, s.within = s.place.enter(s.path, block, condition, s.statement), AllOf(s.within, condition)
	return s
}

// entries returns the keys and items that a loop is followed with: each one that is known, or else one for all.
func (s *scanner) entries(over value) (entries [][2]value) {
	switch over := over.(type) {
	case list:
		for _, item := range over {
			entries = append(entries, [2]value{computed{}, item})
		}
	case dict:
		for _, name := range slices.Sorted(maps.Keys(over)) {
			entries = append(entries, [2]value{constant{name}, over[name]})
		}
	case setting:
		for _, name := range manifest.Keys(manifest.Map(over.key.In(s.defaults))) {
			entries = append(entries, [2]value{constant{name}, field(over, name)})
		}
	}
	if len(entries) == 0 || len(entries) > maxUnrolled {
		return [][2]value{{computed{}, field(over, Item)}}
	}
	return entries
}
