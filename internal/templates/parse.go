// Package templates reads a chart's templates without running them: which values each statement uses, on what conditions
// it runs, and which statements differ between two versions. It only suggests values; a render proves what they do.
package templates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// File is one file of a templates folder.
type File struct {
	// Name is its path in the root chart, and Path the one that messages give.
	Name, Path string
	Text       string
}

// Block numbers a run of statements: a template's body, or one branch.
type Block int

// ReachedFunc is the function that marked templates call with each Block as they enter it.
const ReachedFunc = "_reached"

// Set is the parsed templates of a chart and its subcharts.
type Set struct {
	// definitions holds files and defined templates, by name.
	definitions map[string]definition
	marked      map[string]string
	blocks      map[*parse.ListNode]Block
}

type definition struct {
	path string
	body *parse.ListNode
}

// Parse passes over a file that is no valid template. As in Helm, of two definitions the one nearer the root wins.
func Parse(files []File) *Set {
	set := &Set{definitions: map[string]definition{}, marked: map[string]string{}, blocks: map[*parse.ListNode]Block{}}
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(strings.Count(b.Name, "/")-strings.Count(a.Name, "/"), cmp.Compare(b.Name, a.Name))
	})
	for _, file := range files {
		trees := parseText(file.Name, file.Text)
		var marked strings.Builder
		for _, name := range slices.Sorted(maps.Keys(trees)) {
			body := trees[name].Root
			switch {
			case name == file.Name:
				set.mark(&marked, body)
			case !parse.IsEmptyTree(body): // an empty one replaces no other, which it would if it were marked
				fmt.Fprintf(&marked, "{{define %q}}", name)
				set.mark(&marked, body)
				marked.WriteString("{{end}}")
			default:
				fmt.Fprintf(&marked, "{{define %q}}%s{{end}}", name, body)
				continue
			}
			set.definitions[name] = definition{file.Path, body}
		}
		if trees != nil {
			set.marked[file.Name] = marked.String()
		}
	}
	return set
}

func parseText(name, text string) map[string]*parse.Tree {
	trees, file := map[string]*parse.Tree{}, parse.New(name)
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(text, "", "", trees); err != nil {
		return nil
	}
	return trees
}

// Marked returns a file's text with a call of ReachedFunc in each block. It prints the same as the file.
func (s *Set) Marked(name string) (text string, ok bool) {
	text, ok = s.marked[name]
	return text, ok
}

func (s *Set) mark(out *strings.Builder, body *parse.ListNode) {
	s.blocks[body] = Block(len(s.blocks) + 1)
	fmt.Fprintf(out, "{{%s %d}}", ReachedFunc, s.blocks[body])
	for _, node := range body.Nodes {
		keyword, branch := branchOf(node)
		switch text, isText := node.(*parse.TextNode); {
		case isText:
			// A brace at the end would merge with the delimiter that follows.
			trimmed := strings.TrimRight(string(text.Text), "{")
			out.WriteString(trimmed + strings.Repeat(`{{"{"}}`, len(text.Text)-len(trimmed)))
		case branch != nil:
			fmt.Fprintf(out, "{{%s %s}}", keyword, branch.Pipe)
			if s.mark(out, branch.List); branch.ElseList != nil {
				out.WriteString("{{else}}")
				s.mark(out, branch.ElseList)
			}
			out.WriteString("{{end}}")
		default:
			out.WriteString(node.String())
		}
	}
}

func branchOf(node parse.Node) (keyword string, branch *parse.BranchNode) {
	switch node := node.(type) {
	case *parse.IfNode:
		return "if", &node.BranchNode
	case *parse.WithNode:
		return "with", &node.BranchNode
	case *parse.RangeNode:
		return "range", &node.BranchNode
	}
	return "", nil
}
