package kube

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Fault is one reason for which the server refuses to create an object. It quotes no value: so it gives away no
// Secret, and it is equal to the same fault in an object whose values have changed.
type Fault struct {
	Path    string // empty for the object as a whole
	Problem string // reads on from the path
	Fix     string // an imperative clause
}

func (f Fault) String() string { return strings.TrimSpace(f.Path + " " + f.Problem) }

// Verdict is what the server says to an object that does not exist yet.
type Verdict struct {
	Faults []Fault
	// Unchecked holds a clause for each reason that the server may still refuse the object, or drop a part of it.
	Unchecked []string
}

// Validate judges a manifest by itself. The type is that of its CRD, and nil for any other kind.
func (s Server) Validate(written map[string]any, custom *Type) Verdict {
	var verdict Verdict
	if custom != nil {
		verdict = custom.validateCustom(written)
	} else {
		verdict = s.validateBuiltin(written)
	}
	slices.SortFunc(verdict.Faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Problem, b.Problem)) })
	slices.Sort(verdict.Unchecked)
	return Verdict{Faults: slices.Compact(verdict.Faults), Unchecked: slices.Compact(verdict.Unchecked)}
}

const (
	isRequired = "is required"
	isUnknown  = "is not a known field"
	isRepeated = "is repeated"
)

// faultAt words the fix by the kind of problem.
func faultAt(path, problem string) Fault {
	fix := "correct " + cmp.Or(path, "the object")
	switch {
	case strings.HasPrefix(problem, isRequired):
		fix = "set " + path
	case strings.HasPrefix(problem, isUnknown):
		fix = "move, respell or remove " + path
	case strings.HasPrefix(problem, isRepeated):
		fix = "keep only one " + path
	case strings.HasPrefix(problem, "must not be set"):
		fix = "remove " + path
	}
	return Fault{Path: path, Problem: problem, Fix: fix}
}

// aside matches the examples, regular expressions and quoted values that end the libraries' messages.
var aside = lazyregexp.New(`(?s) \((e\.g\.|regex used).*|: "[^"]*"$`)

// faultsOf rewords the errors of the server's libraries.
func faultsOf(errs field.ErrorList) []Fault {
	var faults []Fault
	for _, err := range errs {
		path := strings.TrimPrefix(err.Field, "<nil>")
		detail := strings.Join(strings.Fields(err.Detail), " ")
		if _, rest, found := strings.Cut(detail, " in body "); found {
			detail = rest
		}
		problem := strings.TrimSuffix(aside.ReplaceAllString(detail, ""), ".")
		switch {
		case err.Type == field.ErrorTypeRequired:
			problem = strings.TrimSuffix(isRequired+": "+problem, ": ")
		case err.Type == field.ErrorTypeDuplicate && problem == "":
			problem = isRepeated
		case err.Type == field.ErrorTypeNotSupported:
			problem = "must be one of " + strings.TrimPrefix(detail, "supported values: ")
		default:
			problem = asProblem(problem)
		}
		faults = append(faults, faultAt(path, problem))
	}
	return faults
}

// asProblem makes a library's message read on from a path.
func asProblem(message string) string {
	if word, _, _ := strings.Cut(message, " "); word == "must" || word == "should" || word == "may" {
		return message
	}
	return strings.TrimSuffix("is invalid: "+message, ": ")
}

// cursor is a place in a tree during a walk, and the faults that the walk has found.
type cursor struct {
	path   manifest.Path
	faults []Fault
}

func (c *cursor) refuse(problem string) {
	c.faults = append(c.faults, faultAt(c.path.String(), problem))
}

func (c *cursor) enter(key string) {
	const usualDepth = 10
	if c.path == nil {
		c.path = make(manifest.Path, 0, usualDepth)
	}
	c.path = append(c.path, manifest.Segment{Key: key})
}

// enterItem goes by the item's name if it has one, so that a fault keeps its path when the list is reordered.
func (c *cursor) enterItem(index int, item any) {
	segment := manifest.Segment{Kind: manifest.ByIndex, Index: index}
	if name := manifest.Text(item, "name"); name != "" {
		segment = manifest.Segment{Kind: manifest.ByField, Key: "name", Value: name}
	}
	c.path = append(c.path, segment)
}

func (c *cursor) leave() { c.path = c.path[:len(c.path)-1] }

// IsServerSideOnly holds for a list item that repeats another's key, where only server-side apply minds that.
func IsServerSideOnly(fault Fault) bool {
	return fault.Problem == isRepeated && repeatsHarmlessly.MatchString(fault.Path)
}

var repeatsHarmlessly = lazyregexp.New(`\.(env|imagePullSecrets|hostAliases)\[[^\]]*\]$`)
