package pin

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	proseName = lazyregexp.New(`^(?:change[-_]?log|changes|history|news|release[-_]?notes|readme|notes|notice|licen[sc]e|upgrading|third[-_]?party)` +
		`(?:$|[._-])`)
	proseOrBinary = strings.Fields(".md .mdx .markdown .rst .adoc .asciidoc .org .tex .html .htm .csv .log .patch .diff .snap .golden .map .ipynb " +
		".lock .sum .tfstate .svg .png .jpg .jpeg .gif .ico .webp .pdf .zip .gz .tgz .jar .woff .woff2 .ttf .css")
	recordEndings    = []string{"-lock.json", "-lock.yaml", ".lock.hcl", ".min.js", ".md.gotmpl", "_test.go", "_test.py", ".test.js", ".test.ts", ".spec.js", ".spec.ts"}
	changelogFolders = []string{"changelog", "changelogs", ".changes", ".changeset", "releasenotes", "release-notes"}
)

func isChangelog(name string) bool {
	lower := strings.ToLower(name)
	return strings.HasPrefix(path.Base(lower), "changelog") || slices.ContainsFunc(changelogFolders, func(folder string) bool { return inFolder(lower, folder) })
}

// Reads tells from its path whether a file may hold a possible pin. Prose, locks and the data of tests do not.
func (s *Scanner) Reads(name string) bool {
	lower := strings.ToLower(name)
	base := path.Base(lower)
	extension := path.Ext(base)
	switch {
	case len(s.subjects) == 0, slices.Contains(proseOrBinary, extension), isChangelog(name), isInstalled(name), glob.Excluded(s.patterns, name):
		return false
	case extension == ".txt":
		return contains([]byte(base), "cmakelists", "requirements", "version", "image")
	case extension == "" && proseName.MatchString(base), extension == ".py" && strings.HasPrefix(base, "test_"):
		return false
	}
	return !slices.ContainsFunc(recordEndings, func(ending string) bool { return strings.HasSuffix(base, ending) }) &&
		!inFolder(lower, "testdata") && !inFolder(lower, "__snapshots__")
}

// isRecord is true of content that a program wrote: binary data, a golden file, or a chart repository's index.
func (s *scan) isRecord() bool {
	return bytes.IndexByte(s.data, 0) >= 0 || hasPrefix(s.data, goldenMarker) || s.isChartIndex()
}

func (t *text) isChartIndex() bool {
	return path.Base(t.name) == "index.yaml" && contains(t.data, "entries:")
}

// descriptiveKeys hold text for people, or labels that repeat what is installed.
var descriptiveKeys = strings.Fields("description summary message msg note notes title help comment example examples deprecated " +
	"changes changelog labels matchlabels annotations selector")

func isDescriptive(key string) bool {
	return slices.Contains(descriptiveKeys, strings.ToLower(key)) || strings.HasPrefix(key, "app.kubernetes.io/") || key == "helm.sh/chart"
}

// linkToProse is the URL of a release's page, a comparison or a document.
var linkToProse = lazyregexp.New(`^https?://\S+/(?:releases/tag/|compare/|blob/[^\s"']+\.md\b)`)

// isProse is true of a version in a comment, a description, a label or a link, and of a package's own.
func (s *scan) isProse(one candidate) bool {
	start, end := s.lineAround(one.start)
	if line := handWritten(s.data[start:end]); line != nil {
		if comment, _ := scanLine(line, one.start-start, true); comment >= 0 || isCommentLine(string(line)) {
			return true
		}
	}
	key := s.leadOf(one.start, s.continuedLines(one.start).start)
	if linkToProse.Match(s.data[key.start:min(end, one.end+maxContextBytes)]) {
		return true
	}
	keys := []string{parseField(s.lineText(one.line)).key, key.word}
	depth := 0
	for block := range s.blocksAround(one.start) {
		keys, depth = append(keys, block.header), depth+1
	}
	if base := path.Base(s.name); base == chartFile && depth == 1 || base == "package.json" && depth == 2 && key.word == "version" {
		return true
	}
	return slices.ContainsFunc(keys, isDescriptive)
}

// isSilenced looks for the ignore marker in a version's statement, and in a comment above it: not every language has them at a line's end.
func (s *scan) isSilenced(one candidate) bool {
	statement := s.continuedLines(one.start)
	for line := s.line(statement.start); line <= s.line(statement.end); line++ {
		if s.ignores(line) {
			return true
		}
	}
	above := s.line(statement.start) - 1
	return s.ignores(above) && isCommentLine(s.lineText(above))
}
