package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// tutorialStep is shell input from the page, and the output that the page shows for it.
type tutorialStep struct{ input, shown string }

// omittedLines is how the page marks one or more lines that it leaves out.
const omittedLines = "…\n"

var (
	fencedBlock   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	shellPrompt   = regexp.MustCompile(`(?m)^\$ `)
	shortCommitID = regexp.MustCompile(`\b[0-9a-f]{7}\b`)
)

func TestTutorialPrintsWhatItShows(t *testing.T) {
	steps := tutorialSteps(t, manual(t)["docs/tutorial.md"])
	// One shell runs all steps, so that a cd holds as it does for a reader. A NUL ends each step's output.
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%s\nprintf '\\000'\n", step.input)
	}
	for _, command := range []string{"init", "plan", "release", "bump"} {
		if !strings.Contains(script.String(), "\ngoldpin "+command) {
			t.Errorf("the tutorial does not run goldpin %s", command)
		}
	}
	shell := exec.CommandContext(t.Context(), "sh", "-e", "-c", script.String())
	shell.Dir, shell.Env = t.TempDir(), offlineEnvironment(t)
	output, err := shell.CombinedOutput()
	printed := strings.Split(string(output), "\x00")
	finished, rest := printed[:len(printed)-1], printed[len(printed)-1]
	for i, got := range finished {
		if !matchesShown(got, steps[i].shown) {
			t.Errorf("$ %s\nprinted:\n%s\nbut the page shows:\n%s", steps[i].input, got, steps[i].shown)
		}
	}
	if len(finished) < len(steps) {
		t.Fatalf("$ %s\nended the shell (%v):\n%s", steps[len(finished)].input, err, rest)
	}
}

func TestTutorialOutputIsComparedLineByLine(t *testing.T) {
	const printed = "one\ntwo (1a2b3c4)\nthree\n"
	for shown, want := range map[string]bool{
		"one\ntwo (5d6e7f8)\nthree\n":    true,
		"…\nthree\n":                     true,
		"one\n…\n":                       true,
		"":                               false,
		"one\nthree\n":                   false,
		"…\nree\n":                       false,
		"three\n…\none\n":                false,
		"one\ntwo (1a2b3c4)\n…\nthree\n": false,
	} {
		if matchesShown(printed, shown) != want {
			t.Errorf("%q as what is shown of %q: want %t", shown, printed, want)
		}
	}
}

// tutorialSteps takes an sh block as one step that prints nothing, and each prompt of a console block as a step.
func tutorialSteps(t *testing.T, page string) (steps []tutorialStep) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "sh":
			steps = append(steps, tutorialStep{input: text})
		case language == "console" && strings.HasPrefix(text, "$ "):
			for _, prompt := range shellPrompt.Split(text, -1)[1:] {
				input, shown, _ := strings.Cut(prompt, "\n")
				steps = append(steps, tutorialStep{input, shown})
			}
		default:
			t.Fatalf("no test would run this block:\n%s", block[0])
		}
	}
	return steps
}

// matchesShown compares whole lines. Commit IDs depend on the author and the time, so any one matches.
func matchesShown(printed, shown string) bool {
	pattern := regexp.QuoteMeta(shortCommitID.ReplaceAllString(shown, "COMMIT"))
	pattern = strings.ReplaceAll(pattern, omittedLines, `(?:.*\n)+`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(shortCommitID.ReplaceAllString(printed, "COMMIT"))
}

// offlineEnvironment has no token and no git config, and sends every request to a server that fails the test.
func offlineEnvironment(t *testing.T) []string {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		t.Errorf("the tutorial needs the network: %s %s", request.Method, request.RequestURI)
		reply.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return []string{
		"PATH=" + os.Getenv("PATH"), // TestMain puts goldpin first on it
		"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "GOCOVERDIR=" + t.TempDir(),
		"GITHUB_API_URL=" + server.URL, "http_proxy=" + server.URL, "https_proxy=" + server.URL,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
}
