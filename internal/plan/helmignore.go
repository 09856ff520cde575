package plan

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

const helmIgnore = ".helmignore"

// isUnpackagedTestValues reports whether a file, which may be gone, is one of chart-testing's that .helmignore lists.
func (f Files) isUnpackagedTestValues(file string) bool {
	if path.Base(path.Dir(file)) != "ci" { // spares most files the loop
		return false
	}
	for _, target := range f.unit.Targets {
		if target.Helm != "" && path.Dir(file) == f.checkout.FromTop(path.Join(target.Helm, "ci")) && !f.sources.Covers(file) {
			return true
		}
	}
	return false
}

// onlyHidesConfig reports whether a file is a .helmignore that differs from a commit's only in the lines for goldpin's config
// and for itself. Adopting goldpin adds those, and makes no release due.
func (f Files) onlyHidesConfig(ctx context.Context, commit, file string) bool {
	if path.Base(file) != helmIgnore {
		return false
	}
	rules := func(text []byte) []string {
		return slices.DeleteFunc(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }), func(line string) bool {
			return slices.Contains([]string{helmIgnore, schema.ConfigFile}, strings.TrimPrefix(line, "/"))
		})
	}
	old, err := f.checkout.Files(ctx, commit, file)
	now, _ := (&source.Tree{Root: f.checkout.Top}).ReadFile(file) // one that is gone has no rules
	return err == nil && slices.Equal(rules(old[file]), rules(now))
}
