package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// badgeParts match the text and the address of a version badge, as helm-docs and people write them for shields.io.
// Each has the text before the version, the version, and the text after it.
var badgeParts = []*lazyregexp.Regexp{
	lazyregexp.New(`(?i)(!\[(?:(?:helm )?chart )?version:? )v?(\d+\.\d+\.\d+[\w.+-]*)(\])`),
	lazyregexp.New(`(?i)(/badge/(?:(?:helm(?:_|%20))?chart(?:_|%20)?)?version-|/badge/(?:helm(?:_|%20))?chart-)v?(\d+\.\d+\.\d+(?:--?[\w.]+)*?)(-\w+)(?:[?)"'\s]|\.svg|$)`),
}

// badgeRules returns the `version` section that keeps the badge in a chart's README current, or "". Paths start from a folder.
// A rule moves all that it matches, so badges with other versions, such as those of subcharts, leave none.
func badgeRules(repo *repository, c chart, from string) string {
	at := slices.IndexFunc(repo.files, func(name string) bool { return strings.EqualFold(name, path.Join(c.dir, "README.md")) })
	if c.dir == "" || at < 0 || repo.isLink(repo.files[at]) {
		return ""
	}
	readme, _ := repo.ReadFile(repo.files[at]) // one that cannot be read has no badge
	var matches []string
	for _, part := range badgeParts {
		for _, found := range part.FindAllStringSubmatch(string(readme), -1) {
			if strings.ReplaceAll(found[2], "--", "-") != strings.TrimPrefix(c.version, "v") {
				return ""
			}
			matches = append(matches, found[1]+"{version}"+found[3])
		}
	}
	var text strings.Builder
	for _, match := range slices.Compact(matches) {
		text.WriteString("  - {files: " + quoteAll(glob.Literals(strings.TrimPrefix(repo.files[at], from+"/"))) + ", match: " + quote(match) + "}\n")
	}
	if len(matches) == 0 {
		return ""
	}
	return "version: # the README's badge\n" + text.String()
}
