package conventional_test

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/conventional"
)

func TestQuotedTextAsksForNothing(t *testing.T) {
	const footers = "BREAKING CHANGE: gone\nRelease-As: 9.0.0\n\n* feat!: theirs\n"
	for around, counts := range map[string]bool{
		"<details>\n<summary>a</summary>\n\n%</details>":           false,
		"<DETAILS open>\n<details>\n</details>\n%</details>":       false,
		"<blockquote>\n%</blockquote>":                             false,
		"```text\n%```":                                            false,
		"````\n```\n%````":                                         false,
		"~~~\r\n%~~~\r\n":                                          false,
		"<!-- Write, if it applies:\n%-->":                         false,
		"%":                                                        true,
		"<details>a</details>\n\n%\n<details>b</details>":          true,
		"```\na\n```\n\n%\n```\nb\n```":                            true,
		"```a``` is code\n\n%\n```":                                true,
		"<details>\nnever closed\n\n%":                             true,
		"It draws <details> now.\n\n%\nIt ends with a </details>.": true,
	} {
		parts := conventional.ParseParts("a", "chore: a\n\n"+strings.Replace(around, "%", footers, 1))
		if parts[0].Breaking != counts || parts[0].ReleaseAs != "" != counts || len(parts) > 1 != counts {
			t.Errorf("%q gives %+v", around, parts)
		}
	}
}

func TestASquashedBodyListsCommits(t *testing.T) {
	id := strings.Repeat("a", 40)
	for body, want := range map[string]string{
		"* fix: a\n\n* feat(x)!: b\n\nCo-authored-by: A <a@example.com>": "none patch major",
		"- feat: a\r\n- docs: b\r\n":                                     "none minor none",
		"* fix: a\n\nBREAKING CHANGE: b\n\n* fix: c":                     "none major patch",
		"* Plain\n\nBREAKING CHANGE: b":                                  "major",
		"BREAKING CHANGE:\n- test: is gone\n- fix: is too":               "major",
		"- note: a\n> * feat!: b\n  * feat!: c\nfeat!: d":                "none",
		"commit " + id + "\nAuthor: A\nDate:   now\n\n    fix: b\n    \n    BREAKING CHANGE: c\n\ncommit " + id + "\nAuthor: A\n\n    feat: a": "none minor major",
	} {
		var got []string
		for _, part := range conventional.ParseParts("a", "Rework (#1)\n\n"+body) {
			got = append(got, part.Bump().String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q asks for %v, want %s", body, got, want)
		}
	}
}
