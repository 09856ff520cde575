package notes_test

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/notes"
)

func TestAnEntryGoesAboveTheOlderOnesOfAnyChangelog(t *testing.T) {
	const head, entry = "# Changes\n\n## Unreleased\n\n", "## 2.0.0\n\nnew\n\n"
	for _, older := range []string{"## [1.2.3] - 2026-01-02\n", "### [1.2.3](link)\n", "## Version 1.2\n", "## 2026-01-02\n", "v1.2.3 (January)\n-------\n"} {
		got := notes.WithEntry([]byte(head+older+"\n- old\n"), "2.0.0", "new\n")
		if want := head + entry + older + "\n- old\n"; string(got) != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
		if text, _ := notes.Entry(got, "2.0.0"); text != "new" {
			t.Errorf("above %q the entry is %q", older, text)
		}
	}
}

func TestNotesUnderUnreleasedMoveIntoTheEntry(t *testing.T) {
	for name, test := range map[string]struct{ before, want string }{
		"Keep a Changelog": {
			"# Log\n\n## [Unreleased]\n\n### Changed\n\n- quiet\n\n## [1.0.0] - 2026-01-05\n\n- old\n\n[Unreleased]: a\n",
			"# Log\n\n## [Unreleased]\n\n## 2.0.0\n\n### Changed\n\n- quiet\n\nnew\n\n## [1.0.0] - 2026-01-05\n\n- old\n\n[Unreleased]: a\n",
		},
		"a template's empty parts stay": {
			"## Unreleased\n<!-- write\nhere -->\n### Added\n\n### Fixed\n- leak\n## 1.0.0\n",
			"## Unreleased\n<!-- write\nhere -->\n### Added\n\n## 2.0.0\n\n### Fixed\n- leak\n\nnew\n\n## 1.0.0\n",
		},
		"saved on Windows": {
			"\ufeff## UNRELEASED\r\n\r\n- a\r\n- b\r\n\r\n## 1.0.0\r\n",
			"\ufeff## UNRELEASED\r\n\r\n## 2.0.0\r\n\r\n- a\r\n- b\r\n\r\nnew\r\n\r\n## 1.0.0\r\n",
		},
		"underlined, with no entry yet": {"Unreleased\n---\n- a", "Unreleased\n---\n\n## 2.0.0\n\n- a\n\nnew\n"},
		"code, and another chapter": {
			"## [Unreleased](a)\n\n```sh\n# first\n```\n\n## Policy\n\nSemVer.\n\n## 1.0.0\n",
			"## [Unreleased](a)\n\n## Policy\n\nSemVer.\n\n## 2.0.0\n\n```sh\n# first\n```\n\nnew\n\n## 1.0.0\n",
		},
		"inside an older entry": {"## 1.0.0\n\n### Unreleased APIs\n\n- a\n", "## 2.0.0\n\nnew\n\n## 1.0.0\n\n### Unreleased APIs\n\n- a\n"},
	} {
		if got := string(notes.WithEntry([]byte(test.before), "2.0.0", "new\n")); got != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
	const waiting = "## Unreleased\n\n- a\n\n"
	if got := string(notes.WithEntry([]byte(waiting), "2.0.0-rc.1", "new\n")); got != waiting+"## 2.0.0-rc.1\n\nnew\n" {
		t.Errorf("a prerelease gives %q", got)
	}
}

func TestOnlyRealHeadingsPartAChangelog(t *testing.T) {
	const (
		template = "<!--\n## [UNRELEASED]\n### Added - For new features.\n## 0.0.0\n-->\n\n"
		code     = "```sh\n# 1.2.0 users\n```\n\n"
		entry    = "## 1.3.0\n\n- a\n\nnew\n"
	)
	for before, after := range map[string]string{
		template + "## [UNRELEASED]\n\n- a\n\n## 1.2.0\n":                  template + "## [UNRELEASED]\n\n" + entry + "\n## 1.2.0\n",
		"## Unreleased\n\n" + template + "## 1.2.0\n":                      "## Unreleased\n\n" + template + "## 1.3.0\n\nnew\n\n## 1.2.0\n",
		"## Unreleased\n\n" + code + "## 1.2.0\n":                          "## Unreleased\n\n## 1.3.0\n\n" + code + "new\n\n## 1.2.0\n",
		"## Unreleased\n\n_Nothing yet._\n\n### Added\n\n- \n\n## 1.2.0\n": "## Unreleased\n\n_Nothing yet._\n\n### Added\n\n- \n\n## 1.3.0\n\nnew\n\n## 1.2.0\n",
		"### Unreleased\n\n- a\n\n### 2024-01-01\n\n- old\n":               "### Unreleased\n\n### 2024-01-01\n\n- old\n\n" + entry,
		"Unreleased\n---\n\n- a\n\nFirst\n---\n\n- old\n":                  "Unreleased\n---\n\nFirst\n---\n\n- old\n\n" + entry,
		"```sh\nleft open\n\n## 1.2.0\n\n" + code:                          "```sh\nleft open\n\n## 1.3.0\n\nnew\n\n## 1.2.0\n\n" + code,
		"````md\n```\n# 1.0.0\n````\n\n## 1.2.0\n":                         "````md\n```\n# 1.0.0\n````\n\n## 1.3.0\n\nnew\n\n## 1.2.0\n",
		"## [Unreleased]\n\n- a\n\n[Unreleased]: /compare\n":               "## [Unreleased]\n\n[Unreleased]: /compare\n\n" + entry,
	} {
		got := notes.WithEntry([]byte(before), "1.3.0", "new\n")
		if text, _ := notes.Entry(got, "1.3.0"); string(got) != after || !strings.HasSuffix(text, "new") {
			t.Errorf("%q\ngives %q\nwant  %q\nentry %q", before, got, after, text)
		}
	}
}
