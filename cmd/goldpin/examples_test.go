package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const exampleWorkflow = ".github/workflows/goldpin.yml"

var setUps = []string{"chart-monorepo", "hand-versions", "release-please", "update-bots", "many-files"}

// setUp is an example on the in-memory GitHub. The action runs with the inputs of the example's own workflow.
type setUp struct {
	*world
	inputs []string
}

func exampleFiles(t *testing.T, name string) githubtest.Files {
	dir, files := filepath.Join(testtool.Root(), "examples", name), githubtest.Files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = rendertest.Read(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func newSetUp(t *testing.T, name string, tags ...string) setUp {
	t.Parallel()
	files := exampleFiles(t, name)
	s := setUp{world: newWorld(t, files)}
	wantSame(t, s.producer.Files("main"), files) // the goldens are current
	for _, tag := range tags {
		s.producer.Tag(tag, "main")
	}
	documents, err := manifest.Parse(exampleWorkflow, []byte(files[exampleWorkflow]))
	s.must(err)
	steps := manifest.Get(documents[0].Tree, "jobs", "goldpin", "steps").([]any)
	with, _ := manifest.Get(steps[len(steps)-1], "with").(map[string]any)
	for input, value := range with {
		if !strings.HasSuffix(input, "token") {
			s.inputs = append(s.inputs, fmt.Sprintf("INPUT_%s=%v", strings.ToUpper(strings.ReplaceAll(input, "-", "_")), value))
		}
	}
	return s
}

// replaced returns a file of a branch with one change, to commit.
func (s setUp) replaced(branch, name, old, replacement string) githubtest.Files {
	s.Helper()
	text := s.producer.Files(branch)[name]
	s.holds(text, old)
	return githubtest.Files{name: strings.ReplaceAll(text, old, replacement)}
}

// propose opens a pull request of one commit, as it is given.
func (s setUp) propose(branch, title string, changes ...githubtest.Files) int {
	files := githubtest.Files{}
	for _, change := range changes {
		maps.Copy(files, change)
	}
	s.producer.Commit(branch, title, files)
	return s.producer.OpenPull(branch, title, "")
}

// proposeWithGoldens is propose by an author who has run `goldpin update`.
func (s setUp) proposeWithGoldens(branch, title string, changes ...githubtest.Files) int {
	number := s.propose(branch, title, changes...)
	s.edit(branch, "Update the goldens", "goldpin.yaml", "", "")
	return number
}

// mergeCheckout is what actions/checkout leaves on a pull_request event: the merge with its base, and no history.
func (s setUp) mergeCheckout(number int) string {
	full, dir := s.TempDir(), s.TempDir()
	rendertest.Run(s, full, "git", "clone", "-q", "--template=", s.producer.Mirror(), ".")
	rendertest.Run(s, full, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false",
		"merge", "-q", "--no-ff", "--no-edit", "origin/"+s.producer.Pull(number).Branch)
	rendertest.Run(s, dir, "git", "clone", "-q", "--depth=1", "--no-tags", "--template=", "file:///"+strings.TrimPrefix(filepath.ToSlash(full), "/"), ".")
	rendertest.Run(s, dir, "git", "checkout", "-q", "--detach")
	return dir
}

func (s setUp) onPull(number, wantExit int, inputs ...string) step {
	s.Helper()
	return s.action(s.mergeCheckout(number), wantExit, "pull_request", s.pullRequestEvent(number), append(inputs, s.inputs...)...)
}

func (s setUp) onPush(wantExit int, inputs ...string) step {
	s.Helper()
	return s.action(s.checkout("main"), wantExit, "push", pushTo("main"), append(inputs, s.inputs...)...)
}

// openTitles gives the title of each open pull request, by its branch.
func (s setUp) openTitles() map[string]string {
	titles := map[string]string{}
	for _, pull := range s.producer.OpenPulls() {
		titles[pull.Branch] = pull.Title
	}
	return titles
}

func (s setUp) pullOf(branch string) int {
	s.Helper()
	for _, pull := range s.producer.OpenPulls() {
		if pull.Branch == branch {
			return pull.Number
		}
	}
	s.Fatalf("%s has no open pull request; there are %v", branch, s.openTitles())
	return 0
}

func (s setUp) lacks(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			s.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}

func TestTheSetUpsWorkflowsPassActionlint(t *testing.T) {
	testtool.Need(t, "actionlint")
	var workflows []string
	for _, name := range setUps {
		workflows = append(workflows, filepath.Join("examples", name, exampleWorkflow))
	}
	rendertest.Run(t, testtool.Root(), "actionlint", workflows...)
}

func TestTheManualQuotesTheSetUpsConfigs(t *testing.T) {
	manual := rendertest.Read(t, testtool.Root(), "docs/adopting.md")
	for _, name := range setUps {
		files := exampleFiles(t, name)
		_, steps, _ := strings.Cut(files[exampleWorkflow], "    steps:\n")
		for _, text := range []string{files["goldpin.yaml"], strings.ReplaceAll("\n"+steps, "\n      ", "\n")} {
			if !strings.Contains(manual, text) {
				t.Errorf("docs/adopting.md lacks this of %s:\n%s", name, text)
			}
		}
	}
}
