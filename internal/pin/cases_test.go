package pin

import (
	"bytes"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/schema"
)

// pinCase is a file of testdata/cases: each in/ file must end as its want/ twin, or unchanged if it has none.
// The expected bytes are model-written from the pin rules.
type pinCase struct {
	name     string
	header   map[string]string
	rules    *Rules
	goal     Goal
	in, want Files
}

func loadCases(t testing.TB) []pinCase {
	t.Helper()
	names, _ := filepath.Glob("testdata/cases/*.txtar")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	var cases []pinCase
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		c := pinCase{name: strings.TrimSuffix(filepath.Base(name), ".txtar"), header: map[string]string{}, in: Files{}, want: Files{}}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			c.header[key] = value
		}
		c.goal = Goal{Version: semver.MustParse(c.header["to"]), SHA: c.header["sha"]}
		for _, file := range archive.Files {
			switch folder, rest, _ := strings.Cut(file.Name, "/"); folder {
			case "in":
				c.in[rest] = c.convert(file.Data)
			case "want":
				c.want[rest] = c.convert(file.Data)
			default:
				c.rules, c.goal.Tag = parseConfig(t, string(file.Data))
			}
		}
		cases = append(cases, c)
	}
	return cases
}

func (c pinCase) convert(data []byte) []byte {
	if c.header["final-newline"] == "no" {
		data = bytes.TrimSuffix(data, []byte("\n"))
	}
	if c.header["eol"] == "crlf" {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if c.header["bom"] == "yes" {
		data = append([]byte("\ufeff"), data...)
	}
	return data
}

func parseConfig(t testing.TB, text string) (rules *Rules, tag string) {
	t.Helper()
	config, err := schema.Parse("goldpin.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if rules, err = Compile(config.Pins); err != nil {
		t.Fatal(err)
	}
	return rules, config.Release.Tag
}

func compile(t testing.TB, rules string) *Rules {
	t.Helper()
	compiled, _ := parseConfig(t, "pins: ["+rules+"]")
	return compiled
}

func goalOf(version string) Goal { return Goal{Version: semver.MustParse(version)} }

func overlay(files, edited Files) Files {
	merged := maps.Clone(files)
	maps.Copy(merged, edited)
	return merged
}

func diffFiles(want, got Files) string {
	return cmp.Diff(want, got, cmp.Transformer("text", func(data []byte) string { return string(data) }))
}

func (c pinCase) check(t *testing.T, in, want Files) {
	t.Helper()
	in = maps.Clone(in)
	maps.DeleteFunc(in, func(name string, _ []byte) bool { return !c.rules.Wants(name) })
	result := c.rules.Bump(in, c.goal)
	if diff := diffFiles(want, result.Edited); diff != "" || len(result.Problems) > 0 {
		t.Fatalf("problems: %v\npins: %+v\nedited files (-want +got):\n%s", result.Problems, result.Pins, diff)
	}
	for _, pin := range result.Pins {
		if pin.Moved() == (pin.Reason != "") {
			t.Errorf("%+v must either move or give a reason", pin)
		}
	}
	if again := c.rules.Bump(overlay(in, result.Edited), c.goal); len(again.Edited) > 0 {
		t.Errorf("a second run edits again: %+v", again.Pins)
	}
}

func TestCases(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.name, func(t *testing.T) { c.check(t, c.in, c.want) })
	}
}
