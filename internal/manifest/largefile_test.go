package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestLargeFileIsRefusedAsTheParserWouldRefuseIt(t *testing.T) {
	laughs := "l0: &l0 " + strings.Repeat("x", 200_000) + "\n"
	var indented strings.Builder
	for level := range 300 {
		if level < 3 {
			laughs += fmt.Sprintf("l%d: &l%[1]d\n%s", level+1, strings.Repeat(fmt.Sprintf("- *l%d\n", level), 10))
		}
		indented.WriteString(strings.Repeat(" ", level) + "a:\n")
	}
	brackets := strings.Repeat("[", 300) + strings.Repeat("]", 300)
	long := strings.Repeat("x", largeFile/20)
	for _, start := range []string{
		strings.Repeat("---\nkind: A\ndata:\n  text: '["+long+"'\n", 21) + "---\n",
		"items:\n" + strings.Repeat("- name: a\n  text: |\n    "+long+"\n", 21),
	} {
		for end, refused := range map[string]bool{
			laughs:                     true,
			indented.String():          true,
			"a: &a\n  b: *a\n":         true,
			"deep: " + brackets + "\n": true,
			"deep: " + strings.ReplaceAll(brackets, "[", "[\n ") + "\n": true,
			"deep:\n" + strings.Repeat("- ", 300) + "x\n":               true,
			"text: |\n  " + brackets + "\n":                             false,
			"text: 'a\n  " + brackets + "\n  b'\n":                      false,
			"a: &a [1]\nb: *a\n":                                        false,
		} {
			data := []byte(start + end)
			got := checkLargeFile("f", data)
			if (got != nil) != refused {
				t.Errorf("%.30q: got %v", end, got)
			} else if !refused {
				continue
			}
			sameLines := []byte(strings.ReplaceAll(start, long, "x") + end)
			if _, want := parseYAML("f", sameLines, asItIs); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%.30q: got %v, want %v", end, got, want)
			}
		}
	}
}

func TestLargeJSONIsRefusedAtTheSameDepth(t *testing.T) {
	start := `{"text": "\"` + strings.Repeat("[", largeFile) + "\"}\n"
	for depth := MaxDepth; depth <= MaxDepth+1; depth++ {
		data := []byte(start + strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth))
		_, want := parseJSON("f", data, asItIs)
		if got := checkLargeFile("f", data); (got != nil) != (depth > MaxDepth) || (got != nil) != (want != nil) {
			t.Errorf("%d levels: got %v, want %v", depth, got, want)
		}
	}
}
