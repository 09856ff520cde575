package pin

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/goldpin/goldpin/schema"
)

// pinCase is a file of testdata/cases: each in/ file must end as its want/ twin, or unchanged if it has none.
// The expected bytes are model-written from the pin rules.
//
// A file of testdata/marked says the same in place: «old→new» is a pin that moves, «old✗words» one that stays
// for a reason with those words, and there must be no other. «old⇒new» is a further edit that comes with a pin.
// In testdata/possible, «old≈words» is a possible pin whose rule has those words, and there must be no other.
type pinCase struct {
	name     string
	header   map[string]string
	rules    *Rules
	goal     Goal
	in, want Files
	marks    []mark
	scanner  *Scanner // nil unless the case lists its possible pins
	possible []mark
}

func loadCases(t testing.TB) []pinCase {
	t.Helper()
	names, _ := filepath.Glob("testdata/*/*.txtar")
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
				c.addInput(rest, file.Data)
			case "want":
				c.want[rest] = c.convert(file.Data)
			default:
				c.rules, c.goal.Tag = parseConfig(t, string(file.Data))
			}
		}
		if filepath.Base(filepath.Dir(name)) == "possible" {
			c.scanner = scannerOf(c.rules)
		}
		cases = append(cases, c)
	}
	return cases
}

var marked = regexp.MustCompile(`«([^»→✗⇒≈]*)([→✗⇒≈])([^»]*)»`)

type mark struct {
	file  string
	line  int
	words string // of the reason; empty for a pin that moves
}

func (c *pinCase) addInput(name string, data []byte) {
	c.in[name] = c.convert(marked.ReplaceAll(data, []byte("$1")))
	for _, at := range marked.FindAllSubmatchIndex(data, -1) {
		m := mark{file: name, line: bytes.Count(data[:at[0]], []byte("\n")) + 1}
		switch string(data[at[4]:at[5]]) {
		case "✗":
			m.words = string(data[at[6]:at[7]])
			c.marks = append(c.marks, m)
		case "≈":
			m.words = string(data[at[6]:at[7]])
			c.possible = append(c.possible, m)
		case "→":
			c.marks = append(c.marks, m)
		}
	}
	want := c.convert(marked.ReplaceAllFunc(data, func(text []byte) []byte {
		parts := marked.FindSubmatch(text)
		if bytes.ContainsAny(parts[2], "✗≈") {
			return parts[1]
		}
		return parts[3]
	}))
	if !bytes.Equal(want, c.in[name]) {
		c.want[name] = want
	}
}

func (c pinCase) checkMarks(t *testing.T, pins []Pin) {
	t.Helper()
	slices.SortStableFunc(c.marks, func(a, b mark) int { return strings.Compare(a.file, b.file) })
	for i, m := range c.marks {
		if i == len(pins) {
			t.Fatalf("no pin for %+v", m)
		}
		if pin := pins[i]; pin.File != m.file || pin.Line != m.line || !strings.Contains(string(pin.Reason), m.words) {
			t.Fatalf("got %+v, want %+v", pin, m)
		}
	}
	if len(c.marks) > 0 && len(pins) > len(c.marks) {
		t.Errorf("unexpected pins: %+v", pins[len(c.marks):])
	}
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

func asWritten(rules *Rules) (pins []schema.Pin) {
	for _, rule := range rules.list {
		pins = append(pins, rule.Pin)
	}
	return pins
}

// asOwn gives the same rules as they are under version:.
func asOwn(t testing.TB, rules *Rules) *Rules {
	t.Helper()
	own, err := CompileOwn(asWritten(rules))
	if err != nil {
		t.Fatal(err)
	}
	return own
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
	all := in
	in = maps.Clone(in)
	maps.DeleteFunc(in, func(name string, _ []byte) bool { return !c.rules.Wants(name) })
	result := c.rules.Bump(in, c.goal)
	if diff := diffFiles(want, result.Edited); diff != "" || len(result.Problems) > 0 {
		t.Fatalf("problems: %v\npins: %+v\nedited files (-want +got):\n%s", result.Problems, result.Pins, diff)
	}
	c.checkMarks(t, result.Pins)
	if c.scanner != nil {
		c.checkPossible(t, all, result)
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

func TestCasesWithOnlyTheNeededFilesAtHand(t *testing.T) {
	for _, c := range loadCases(t) {
		needed := Files{}
		for name, content := range c.in {
			if c.rules.Wants(name) && c.rules.Needs(name, content) {
				needed[name] = content
			} else if c.rules.Wants(name) {
				needed[name] = nil
			}
		}
		repository := Repository{slices.Sorted(maps.Keys(c.in)), func(name string) []byte { return c.in[name] }}
		if diff := diffFiles(c.want, c.rules.In(repository).Bump(needed, c.goal).Edited); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestCasesAsPeopleSaveThem(t *testing.T) {
	lineEnds := func(end string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte(end)) }
	}
	wide := func(order unicode.Endianness) func([]byte) []byte {
		return func(data []byte) []byte {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data)
			return encoded
		}
	}
	for name, save := range map[string]func([]byte) []byte{
		"CRLF":             lineEnds("\r\n"),
		"CR":               lineEnds("\r"),
		"BOM":              func(data []byte) []byte { return append([]byte("\ufeff"), data...) },
		"no final newline": func(data []byte) []byte { return bytes.TrimSuffix(data, []byte("\n")) },
		"UTF-16LE":         wide(unicode.LittleEndian),
		"UTF-16BE":         wide(unicode.BigEndian),
	} {
		saveAll := func(files Files) Files {
			saved := Files{}
			for name, data := range files {
				saved[name] = save(data)
			}
			return saved
		}
		t.Run(name, func(t *testing.T) {
			for _, c := range loadCases(t) {
				// A bare CR ends no line in HCL; TestFilesThatCannotBeParsed has that case.
				refused := name == "CR" && slices.ContainsFunc(slices.Collect(maps.Keys(c.in)), func(file string) bool { return syntaxOf(file) == hclSyntax })
				if c.header["eol"]+c.header["bom"] == "" && !refused {
					t.Run(c.name, func(t *testing.T) { c.check(t, saveAll(c.in), saveAll(c.want)) })
				}
			}
		})
	}
}
