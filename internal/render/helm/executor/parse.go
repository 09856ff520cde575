package executor

import (
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/goldpin/goldpin/internal/memo"
)

// source is all that decides what a file parses to. funcs lists the functions that are not Helm's.
type source struct{ name, text, funcs string }

// Parsed keeps templates for several renders, since parsing takes longer than running. It is safe for concurrent use.
type Parsed struct {
	files *memo.Table[source, map[string]*parse.Tree]
}

// NewParsed returns one that has none yet.
func NewParsed() Parsed { return Parsed{memo.New[source, map[string]*parse.Tree](1 << 20)} }

// builtins holds the functions of text/template, for the parser, which asks only whether they exist.
var builtins = func() template.FuncMap {
	funcs := template.FuncMap{}
	for name := range strings.FieldsSeq("and call eq ge gt index le len lt ne not or slice") {
		funcs[name] = true
	}
	return funcs
}()

// file returns a file's templates by name, with the checks in them.
func (p Parsed) file(from source, funcs, extra template.FuncMap) (map[string]*parse.Tree, error) {
	return p.files.Get(from, len(from.text), func() (map[string]*parse.Tree, error) {
		trees, err := parse.Parse(from.name, from.text, "", "", funcs, extra, builtins)
		if err != nil {
			return nil, parseError(err)
		}
		for _, tree := range trees {
			instrument(tree)
		}
		return trees, nil
	})
}
