package notes_test

import (
	"testing"

	"github.com/goldpin/goldpin/internal/notes"
)

func TestAnEntryGoesAboveTheOlderOnesOfAnyChangelog(t *testing.T) {
	const head, entry = "# Changes\n\n## Unreleased\n\n- soon\n\n", "## 2.0.0\n\nnew\n\n"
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
