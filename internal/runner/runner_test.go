package runner

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func connect(env map[string]string) (*Runner, *bytes.Buffer) {
	log := new(bytes.Buffer)
	return New(func(name string) string { return env[name] }, log), log
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestInputs(t *testing.T) {
	r, _ := connect(map[string]string{"INPUT_DRY_RUN": " true\n", "INPUT_ARGS": "a b\r\n\n  c\n"})
	if got := r.Input("dry-run"); got != "true" {
		t.Errorf("dry-run = %q", got)
	}
	if got := r.InputLines("args"); !slices.Equal(got, []string{"a b", "c"}) {
		t.Errorf("args = %q", got)
	}
}

func TestAValueCannotForgeAnOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	r, _ := connect(map[string]string{"GITHUB_OUTPUT": path})
	if err := r.SetOutput("first", ""); err != nil {
		t.Fatal(err)
	}
	// The second value holds the first one's delimiter.
	forged := read(t, path) + "released=true"
	if err := r.SetOutput("second", forged); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for rest := read(t, path); rest != ""; {
		head, body, _ := strings.Cut(rest, "\n")
		name, end, _ := strings.Cut(head, "<<")
		got[name], rest, _ = strings.Cut(body, "\n"+end+"\n")
	}
	if diff := cmp.Diff(map[string]string{"first": "", "second": forged}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnwritableOutputIsAnError(t *testing.T) {
	r, _ := connect(map[string]string{"GITHUB_OUTPUT": t.TempDir()})
	if err := r.SetOutput("a", "b"); err == nil || !strings.Contains(err.Error(), "GITHUB_OUTPUT") {
		t.Errorf("error = %v", err)
	}
}

func TestTheSummaryIsCutAtALineWithinTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "summary")
	r, _ := connect(map[string]string{"GITHUB_STEP_SUMMARY": path})
	const line = "変更された行\n"
	for _, markdown := range []string{"# Plan", strings.Repeat(line, summaryLimit/10), "no room is left for this line"} {
		if err := r.AddSummary(markdown); err != nil {
			t.Fatal(err)
		}
	}
	got := read(t, path)
	if len(got) > summaryLimit || len(got) <= summaryLimit-len(line) {
		t.Errorf("the summary has %d bytes", len(got))
	}
	if !strings.HasPrefix(got, "# Plan\n\n"+summaryCut+line) || !strings.HasSuffix(got, line) {
		t.Errorf("summary = %q … %q", got[:100], got[len(got)-50:])
	}
}

func TestCommands(t *testing.T) {
	workspace := t.TempDir()
	if err := os.Mkdir(filepath.Join(workspace, "deploy"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(workspace, "deploy"))
	r, log := connect(map[string]string{"GITHUB_WORKSPACE": workspace})
	fmt.Fprint(r, "an open line")
	r.Annotate(Error, Annotation{File: "a,b.yaml", Line: 3, Col: 7, Title: "x::y", Message: "100%\r\n::stop"})
	r.Annotate(Warning, Annotation{File: "../../elsewhere.yaml", Message: "outside"}, Annotation{Line: 1, Message: "no file"})
	r.Mask("")
	r.Mask("key%\r\nmore\n")
	fmt.Fprintln(r, "::error::text")
	want := `an open line
::error file=deploy/a%2Cb.yaml,line=3,col=7,title=x%3A%3Ay::100%25%0D%0A::stop
::warning file=../../elsewhere.yaml::outside
::warning::no file
::add-mask::key%25
::add-mask::more
: :error::text
`
	if diff := cmp.Diff(want, log.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAnnotationLimits(t *testing.T) {
	for count, wantLast := range map[int]string{10: "::error::m", 11: "::error::2 more are in the step's log."} {
		r, log := connect(nil)
		r.Annotate(Error, slices.Repeat([]Annotation{{Message: "m"}}, count)...)
		if got := lines(log.String()); len(got) != 10 || got[9] != wantLast {
			t.Errorf("%d annotations gave %q", count, got)
		}
	}
	got := shorten("x" + strings.Repeat("語", messageLimit))
	if len(got) > messageLimit || !utf8.ValidString(got) || !strings.HasSuffix(got, "has the rest)") {
		t.Errorf("a long message became %d bytes, ending %q", len(got), got[len(got)-50:])
	}
}

func TestDefuse(t *testing.T) {
	for text, want := range map[string]string{
		"::error::x":              ": :error::x",
		"a\r \t::add-mask::x":     "a\r \t: :add-mask::x",
		"\u00a0\u3000::error::x":  "\u00a0\u3000: :error::x",
		":\u200b:error::x":        ":\u200b :error::x",
		"name ###[error]x":        "name ### [error]x",
		"host: fd00::1 # [a] #[b": "host: fd00::1 # [a] #[b",
		"## [1.0.0]\n: :":         "## [1.0.0]\n: :",
	} {
		var got strings.Builder
		if n, err := Defuse(&got).Write([]byte(text)); n != len(text) || err != nil || got.String() != want {
			t.Errorf("%q became %q (%d, %v), want %q", text, got.String(), n, err, want)
		}
	}
}

func TestNoSplitOfAnyTextIssuesACommand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{":", "::", "#", "##", "[", " ", "\t", "\r", "\n", "\u0085", "\u2003", "a"}
	for range 5000 {
		var text string
		for range 12 {
			text += pieces[random.IntN(len(pieces))]
		}
		var log strings.Builder
		w := Defuse(&log)
		for chunk := range slices.Chunk([]byte(text), 1+random.IntN(4)) {
			fmt.Fprintf(w, "%s", chunk)
		}
		got := log.String()
		isCommand := func(line string) bool { return strings.HasPrefix(line, "::") || strings.Contains(line, "##[") }
		if slices.ContainsFunc(lines(got), isCommand) || strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func TestEvent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "event.json")
	r, _ := connect(map[string]string{"GITHUB_EVENT_PATH": path, "GITHUB_EVENT_NAME": "n", "GITHUB_REF": "r"})
	event := func(payload string) (Event, error) {
		if err := os.WriteFile(path, []byte(payload), 0o644); err != nil {
			t.Fatal(err)
		}
		return r.Event()
	}
	if got, err := r.Event(); err != nil || got != (Event{Name: "n", Ref: "r"}) {
		t.Errorf("with no payload: %+v, %v", got, err)
	}
	got, err := event(`{"action": "opened", "repository": {"default_branch": "trunk"},
		"release": {"tag_name": "v1.0.0", "body": null, "draft": true, "prerelease": true},
		"pull_request": {"number": 7, "head": {"ref": "fix", "sha": "b", "repo": null},
			"base": {"ref": "trunk", "sha": "a", "repo": {"full_name": "acme/app"}}}}`)
	want := Event{
		Name: "n", Ref: "r", Action: "opened", DefaultBranch: "trunk",
		Release:     &Release{Tag: "v1.0.0", Draft: true, Prerelease: true},
		PullRequest: &PullRequest{Number: 7, Head: Branch{Ref: "fix", SHA: "b"}, Base: Branch{"trunk", "a", Repository{"acme/app"}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || !got.PullRequest.FromFork() {
		t.Errorf("error %v, difference %s", err, diff)
	}
	if _, err := event("{"); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("a broken payload gave %v", err)
	}
}
