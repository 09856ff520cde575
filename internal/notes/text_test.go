package notes

import (
	"strings"
	"testing"
)

func TestUsersTextStaysText(t *testing.T) {
	for got, want := range map[string]string{
		Text("# @a <b>[c](d)\n|*e*"):   `\# @&#8203;a &lt;b&gt;\[c\](d) \|\*e\*`,
		Text("1. item"):                `1\. item`,
		Text("1.2.3-rc.1"):             "1.2.3-rc.1",
		Quoted("Closes acme/app#12"):   "Closes&#8203; acme/app#12",
		Code("a`` b\nc"):               "``` a`` b c ```",
		Cell("a|b"):                    "`a\\|b`",
		Fence("", "```\n<!-- goldpin"): "````\n```\n<!--\u200b goldpin\n````\n",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCutClosesWhatItLeavesOpen(t *testing.T) {
	long := "<details><summary>a</summary>\n\n" + Fence("diff", "```\n"+strings.Repeat("日本語\n", 100)) + "</details>\n"
	for limit := 100; limit < len(long); limit += 37 {
		got := Cut(long, limit, "More.")
		if len(got) > limit || !strings.HasSuffix(got, "語\n````\n\n</details>\n\nMore.\n") {
			t.Errorf("cut to %d:\n%s", limit, got)
		}
	}
	block := Fence("diff", "\n"+strings.Repeat("b", 100))
	for _, rest := range []string{block, Blockquote(block), "<details><summary>a</summary>\n\n" + block + "</details>\n"} {
		if got := Cut("a\n"+rest, 90, "More."); got != "a\n\nMore.\n" {
			t.Errorf("a block with no room for a line gives %q", got)
		}
	}
	rest := strings.Repeat("b", 100) + "\n"
	for start, want := range map[string]string{"~~~sh\na\n": "~~~sh\na\n~~~\n", "```\na\n````\n": "```\na\n````\n", "~~~\n```\n": "~~~\n```\n~~~\n", "```\n> ```\n": "```\n> ```\n```\n"} {
		if got := Cut(start+rest, 90, "More."); got != want+"\nMore.\n" {
			t.Errorf("a changelog's own block %q gives %q", start, got)
		}
	}
	if Cut(long, len(long), "More.") != long {
		t.Error("a text that fits was cut")
	}
}

func TestAnEntryGoesAboveTheNewestAndIsFoundAgain(t *testing.T) {
	for before, want := range map[string]string{
		"":                                 "# Changelog\n\n## 1.1.0\n\nNew.\n",
		"# History\nWords":                 "# History\nWords\n\n## 1.1.0\n\nNew.\n",
		"\ufeff## v1.0.0\r\nOld.\r\n":      "\ufeff## 1.1.0\r\n\r\nNew.\r\n\r\n## v1.0.0\r\nOld.\r\n",
		"## [Unreleased]\n\n## [1.0.0](x)": "## [Unreleased]\n\n## 1.1.0\n\nNew.\n\n## [1.0.0](x)",
		"# app-1.1.0 (today)\nNew.\n":      "# app-1.1.0 (today)\nNew.\n",
		"## 1.1.0-rc.1\nOld.\n":            "## 1.1.0\n\nNew.\n\n## 1.1.0-rc.1\nOld.\n",
	} {
		got := WithEntry([]byte(before), "1.1.0", "New.\n")
		if entry, _ := Entry(got, "1.1.0"); string(got) != want || entry != "New." {
			t.Errorf("%q became %q, with the entry %q", before, got, entry)
		}
	}
}
