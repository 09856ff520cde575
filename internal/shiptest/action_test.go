package shiptest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/runner"
	"github.com/goldpin/goldpin/internal/testtool"
)

type actionFile struct {
	Inputs  map[string]struct{ Description, Default string }
	Outputs map[string]struct{ Description, Value string }
	Runs    struct {
		Using string
		Steps []struct {
			ID, Uses, Run string
			Env           map[string]string
		}
	}
}

func readAction(t *testing.T) actionFile {
	t.Helper()
	return readYAML[actionFile](t, inRoot("action.yml"))
}

// act hands inputs to a composite's steps and GitHub does not, so only the file can show this.
func TestEveryInputAndOutputIsMapped(t *testing.T) {
	action := readAction(t)
	want := map[string]string{
		"GOLDPIN_BINARY":             "${{ steps.install.outputs.binary }}",
		"GOLDPIN_TOKEN_IS_JOB_TOKEN": "${{ inputs.token == github.token }}",
	}
	for name := range action.Inputs {
		want[runner.InputVariable(name)] = "${{ inputs." + name + " }}"
	}
	last := action.Runs.Steps[len(action.Runs.Steps)-1]
	if diff := cmp.Diff(want, last.Env); diff != "" {
		t.Error(diff)
	}
	for name, output := range action.Outputs {
		if want := "${{ steps." + last.ID + ".outputs." + name + " }}"; output.Value != want {
			t.Errorf("output %s is %s, want %s", name, output.Value, want)
		}
	}
}

func TestTheInputsAreTheFlags(t *testing.T) {
	completions := func(pattern string, args ...string) []string {
		out := shell{}.run(t, testtool.Binary(t), append([]string{"__complete"}, args...)...)
		return regexp.MustCompile("(?m)^"+pattern+`\b`).FindAllString(strings.Split(out, "\n:")[0], -1)
	}
	want := []string{"command", "args", "token", "downstream-token", "app-id", "app-private-key"}
	for _, command := range completions("[a-z]+", "") {
		for _, flag := range completions("--[a-z-]+", command, "--") {
			if flag != "--help" {
				want = append(want, strings.TrimPrefix(flag, "--"))
			}
		}
	}
	slices.Sort(want)
	if diff := cmp.Diff(slices.Compact(want), slices.Sorted(maps.Keys(readAction(t).Inputs))); diff != "" {
		t.Errorf("(-flags +inputs):\n%s", diff)
	}
}

func TestNoStepUsesAnActionOrPutsAValueInItsScript(t *testing.T) {
	action := readAction(t)
	if action.Runs.Using != "composite" {
		t.Errorf("the action runs using %q", action.Runs.Using)
	}
	for _, step := range action.Runs.Steps {
		if step.Uses != "" || strings.Contains(step.Run, "${{") || strings.Contains(step.Run, "INPUT_") {
			t.Errorf("step %s uses %q and runs %q", step.ID, step.Uses, step.Run)
		}
	}
}

func TestTheManualsTablesMatchTheAction(t *testing.T) {
	action, inputs, outputs := readAction(t), map[string]string{}, map[string]string{}
	for name, input := range action.Inputs {
		inputs[name] = input.Description
		if input.Default != "" {
			inputs[name] += " Default: `" + input.Default + "`."
		}
	}
	for name, output := range action.Outputs {
		outputs[name] = output.Description
	}
	row := regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.+) \\|$")
	for heading, want := range map[string]map[string]string{"Inputs": inputs, "Outputs": outputs} {
		_, section, _ := strings.Cut(read(t, inRoot("docs/action.md")), "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		got := map[string]string{}
		for _, cells := range row.FindAllStringSubmatch(section, -1) {
			got[cells[1]] = cells[2]
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-action.yml +docs/action.md):\n%s", heading, diff)
		}
	}
}
