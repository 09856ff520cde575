package flux

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// unignored is a source less what its .sourceignore files and its spec leave out.
type unignored struct {
	fleet.Files
	ofSpec   []gitignore.Pattern
	ofFolder map[string][]gitignore.Pattern
	kinds    map[string]fleet.Kind
}

func withoutIgnored(files fleet.Files, ignore any) fleet.Files {
	return &unignored{files, sourceignore.ReadPatterns(strings.NewReader(manifest.Text(ignore)), nil), map[string][]gitignore.Pattern{}, map[string]fleet.Kind{}}
}

// patternsIn returns those of a folder and of all above it, outermost first.
func (u *unignored) patternsIn(folder string) []gitignore.Pattern {
	patterns, known := u.ofFolder[folder]
	if known {
		return patterns
	}
	var domain []string
	if folder != "." {
		patterns, domain = u.patternsIn(path.Dir(folder)), strings.Split(folder, "/")
	}
	text, _ := u.Files.ReadFile(path.Join(folder, sourceignore.IgnoreFile)) // most folders have none
	u.ofFolder[folder] = slices.Concat(patterns, sourceignore.ReadPatterns(bytes.NewReader(manifest.Decode(text)), domain))
	return u.ofFolder[folder]
}

func (u *unignored) ignores(name string, isFolder bool) bool {
	if name == "." || !u.matches(name, isFolder) {
		return false
	}
	// A later pattern may take back a part of a folder.
	return !isFolder || len(u.List(name)) == 0
}

func (u *unignored) matches(name string, isFolder bool) bool {
	parts := strings.Split(name, "/")
	// Flux's defaults give way to a repository's own patterns.
	if patterns := slices.Concat(u.patternsIn(path.Dir(name)), u.ofSpec); len(patterns) > 0 {
		return gitignore.NewMatcher(patterns).Match(parts, isFolder)
	}
	for i, part := range parts {
		if isIgnoredByDefault(fleet.Entry{Name: part, IsFolder: isFolder || i < len(parts)-1}) {
			return true
		}
	}
	return false
}

var (
	defaultPatterns = sync.OnceValue(func() gitignore.Matcher {
		return gitignore.NewMatcher(slices.Concat(sourceignore.VCSPatterns(nil), sourceignore.DefaultPatterns(nil)))
	})
	defaultMatches = memo.New[fleet.Entry, bool](1 << 20)
)

// isIgnoredByDefault takes one part of a path, as each of the defaults is for a name at any depth. Most names recur.
func isIgnoredByDefault(entry fleet.Entry) bool {
	matches, _ := defaultMatches.Get(entry, len(entry.Name), func() (bool, error) { // it gives no error
		return defaultPatterns().Match([]string{entry.Name}, entry.IsFolder), nil
	})
	return matches
}

func (u *unignored) Kind(name string) fleet.Kind {
	kind, known := u.kinds[name]
	if !known {
		if kind = u.Files.Kind(name); kind != fleet.Missing && u.ignores(name, kind == fleet.Folder) {
			kind = fleet.Missing
		}
		u.kinds[name] = kind
	}
	return kind
}

func (u *unignored) List(folder string) []fleet.Entry {
	return slices.DeleteFunc(u.Files.List(folder), func(entry fleet.Entry) bool { return u.ignores(path.Join(folder, entry.Name), entry.IsFolder) })
}

func (u *unignored) ReadFile(name string) ([]byte, error) {
	if u.Kind(name) == fleet.Missing {
		return nil, fs.ErrNotExist
	}
	return u.Files.ReadFile(name)
}

// decidesObjects matches the files of a chart and its subcharts without which it renders otherwise.
var decidesObjects = lazyregexp.New(`(^|/)((templates|crds)/.*\.(ya?ml|tpl)|values\.yaml)$`)

// gapsInChart tells of the files that Flux packages a chart without, as the chart is rendered from its whole folder.
func (u *unignored) gapsInChart(folder string) (gaps []fleet.Gap) {
	if len(u.patternsIn(folder))+len(u.ofSpec) == 0 {
		return nil
	}
	for _, name := range fleet.Walk(u.Files, folder) {
		if decidesObjects.MatchString(strings.TrimPrefix(name, folder+"/")) && u.ignores(name, false) {
			gaps = append(gaps, fleet.Gap{Why: "its chart is rendered with " + name + ", which its source leaves out", Fix: "list it in the chart's .helmignore instead"})
		}
	}
	return gaps
}
