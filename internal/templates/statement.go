package templates

import (
	"bytes"
	"cmp"
	"slices"
	"text/template/parse"
)

// Statement is an action, a branch's condition or a text, as one template comes to it. One in a helper is a
// Statement for each place that includes the helper.
type Statement struct {
	// Path is the file that it stands in.
	Path string
	Place
	Uses []Use
	// Files holds globs of the chart's files that it reads.
	Files []string
	// Fails is set if it calls `fail`.
	Fails bool
	// InNotes is set if it is run for NOTES.txt, which prints no object.
	InNotes bool
	// Branch is set for an `if`, a `with` or a `range`.
	Branch *Branch
	// TellsUpgrade is set if an upgrade may give it another result than an install.
	TellsUpgrade bool

	node parse.Node
	// included holds the statements of the templates that it includes, and setters those that set the variables which it reads.
	included, setters []*Statement
}

// StartsObject reports whether it is the text that gives an object's API version.
func (s *Statement) StartsObject() bool {
	text, isText := s.node.(*parse.TextNode)
	return isText && bytes.Contains(text.Text, []byte("apiVersion:"))
}

// Branch is the condition of a Statement, and where each answer leads.
type Branch struct {
	Condition  Condition
	Then, Else Place
}

// Place is the branches that lead to a statement. The zero value is outside all templates.
type Place struct{ *step }

type step struct {
	outer     Place
	path      string
	block     Block // zero if it is not marked
	condition Condition
	// by is the branch or the include that leads here, if there is one.
	by *Statement
}

func (p Place) enter(path string, block Block, condition Condition, by *Statement) Place {
	return Place{&step{p, path, block, condition, by}}
}

// File returns the rendered file that the way here starts in.
func (p Place) File() (path string) {
	for ; p.step != nil; p = p.outer {
		path = cmp.Or(p.path, path)
	}
	return path
}

// Entrance returns the way here as far as the start of the first template in a file that fits, or all of it.
func (p Place) Entrance(fits func(path string) bool) Place {
	entrance := p
	for ; p.step != nil; p = p.outer {
		if p.path != "" && fits(p.path) {
			entrance = p
		}
	}
	return entrance
}

// Guard returns all that must hold for a render to come here.
func (p Place) Guard() Condition {
	var conditions []Condition
	for ; p.step != nil; p = p.outer {
		conditions = append(conditions, p.condition)
	}
	slices.Reverse(conditions)
	return AllOf(conditions...)
}

// Blocks returns the blocks that an install enters on its way here, innermost first. It leaves out those that only an
// upgrade enters, which a plan renders by itself.
func (p Place) Blocks() []Block {
	var blocks []Block
	for ; p.step != nil; p = p.outer {
		if p.condition.Has(Upgrade) {
			blocks = nil
		} else if p.block != 0 {
			blocks = append(blocks, p.block)
		}
	}
	return blocks
}

// Use is one way in which a statement uses a value.
type Use struct {
	Key Key
	As  Role
}

// Role is what a value is used for.
type Role int

// The roles. From Printed on, all that lies under the key is used too.
const (
	Named Role = iota // or tested
	Printed
	Required
	AsYAML
	AsList
	AsMapping
	Computed
)

func (s *Statement) use(v value, as Role) {
	if _, isComputed := v.(computed); isComputed {
		return // its settings were noted where it was made
	}
	for _, key := range keysOf(v) {
		if use := (Use{key, as}); !slices.Contains(s.Uses, use) {
			s.Uses = append(s.Uses, use)
		}
	}
}

// Inputs returns the keys that the statement uses, by itself or through the variables that it reads.
func (s *Statement) Inputs() (keys []Key) {
	for _, statement := range append([]*Statement{s}, s.setters...) {
		for _, use := range statement.Uses {
			keys = append(keys, use.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Follows reports whether the statement reads a variable that is assigned by another, or from what that one prints.
func (s *Statement) Follows(other *Statement) bool {
	return slices.ContainsFunc(s.setters, func(setter *Statement) bool {
		return setter.Branch == nil && (setter == other || slices.Contains(setter.included, other))
	})
}
