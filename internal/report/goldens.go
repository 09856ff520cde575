package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/runner"
)

// Hashes prints each target's hash.
func (p *Printer) Hashes(result golden.Result) error {
	p.GoldenOutputs(result)
	lines := func(bool) string {
		var text strings.Builder
		for _, target := range result.Targets {
			fmt.Fprintf(&text, "%s  %s\n", target.Hash, target.Name)
		}
		return text.String()
	}
	return p.Show(View{Text: lines, JSON: AsJSON(result), Markdown: func() string { return "### Hashes\n\n" + hashTable(result) }})
}

// Check prints how the goldens differ. mend is the command that rewrites them.
func (p *Printer) Check(result golden.Result, mend string) error {
	p.GoldenOutputs(result)
	p.Flag("changed", result.Stale())
	stale := 0
	for _, target := range result.Targets {
		stale += min(len(target.Differences), 1)
		for _, difference := range target.Differences {
			p.Annotate(runner.Error, diag.Diagnostic{
				Position: difference.At, Code: "stale-golden", Remedy: "run `" + mend + "` and commit the result",
				Problem: target.Name + ": " + strings.TrimSpace(p.difference(difference)),
			})
		}
	}
	verdict := "ok: the goldens of " + count(len(result.Targets), "target") + " hold"
	if stale > 0 {
		verdict = fmt.Sprintf("stale goldens in %d of %s. If the change is meant, run `%s` and commit the result.", stale, count(len(result.Targets), "target"), mend)
	}
	return p.Show(View{
		Text: func(bool) string { return p.differences(result) + verdict + "\n" },
		JSON: AsJSON(struct {
			Stale bool `json:"stale"`
			golden.Result
		}{stale > 0, result}),
		Markdown: func() string {
			if stale == 0 {
				return "### The goldens hold\n\n" + hashTable(result)
			}
			return "### The goldens are stale\n\n" + notes.Fence("diff", p.differences(result)) +
				"\nIf the change is meant, run " + notes.Code(mend) + " and commit the result.\n"
		},
	})
}

// Update prints the files that an update wrote and removed or, unless applied, would.
func (p *Printer) Update(update golden.Update, applied bool) error {
	p.GoldenOutputs(update.Result)
	written := slices.Sorted(maps.Keys(update.Writes))
	p.Flag("changed", applied && len(written)+len(update.Removals) > 0)
	wrote, removed := "wrote", "removed"
	var text strings.Builder
	if !applied {
		wrote, removed = "would write", "would remove"
		text.WriteString(p.differences(update.Result))
	}
	for _, name := range written {
		fmt.Fprintf(&text, "%s %s\n", wrote, p.Path(name))
	}
	for _, name := range update.Removals {
		fmt.Fprintf(&text, "%s %s\n", removed, p.Path(name))
	}
	lines := cmp.Or(text.String(), "the goldens of "+count(len(update.Targets), "target")+" are up to date\n")
	return p.Show(View{
		Text:     func(bool) string { return lines },
		Markdown: func() string { return "### Goldens\n\n" + notes.Fence("", lines) },
		JSON: AsJSON(struct {
			DryRun  bool     `json:"dryRun"`
			Written []string `json:"written"`
			Removed []string `json:"removed"`
			golden.Result
		}{!applied, append([]string{}, written...), append([]string{}, update.Removals...), update.Result}),
	})
}

// GoldenOutputs prints a result's warnings and sets the output `hashes`.
func (p *Printer) GoldenOutputs(result golden.Result) {
	p.Warn(result.Warnings...)
	hashes := map[string]string{}
	for _, target := range result.Targets {
		if target.Hash != "" {
			hashes[target.Name] = target.Hash
		}
	}
	encoded, _ := json.Marshal(hashes) // strings always encode
	p.Output("hashes", string(encoded))
}

func hashTable(result golden.Result) string {
	var table strings.Builder
	table.WriteString("| Target | Hash |\n|---|---|\n")
	for _, target := range result.Targets {
		fmt.Fprintf(&table, "| %s | %s |\n", notes.Cell(target.Name), notes.Cell(target.Hash))
	}
	return table.String()
}

func (p *Printer) differences(result golden.Result) string {
	var text strings.Builder
	withoutFields := false
	for _, target := range result.Targets {
		for _, difference := range target.Differences {
			text.WriteString(target.Name + ": " + p.difference(difference))
		}
		if slices.ContainsFunc(target.Differences, func(d golden.Difference) bool { return d.State == golden.Changed && len(d.Fields) == 0 }) {
			withoutFields = true
		}
		for _, drifted := range target.Drifted {
			fmt.Fprintf(&text, "%s: dependency %s: its resolved version has moved since the golden was written\n", target.Name, drifted)
		}
	}
	if withoutFields {
		text.WriteString("Some fields are not shown: those goldens are digests, and git has no commit at hand that renders as they say.\n")
	}
	return text.String()
}

func (p *Printer) difference(d golden.Difference) string {
	file := p.Path(d.Golden)
	switch d.State {
	case golden.Missing:
		return fmt.Sprintf("%s is missing its golden, %s\n", d.Object, file)
	case golden.Obsolete:
		if d.Object == "" {
			return fmt.Sprintf("the golden %s is no longer used\n", file)
		}
		return fmt.Sprintf("%s is no longer rendered, but has the golden %s\n", d.Object, file)
	case golden.Damaged:
		d.At.File = file
		return fmt.Sprintf("the golden of %s cannot be read: %s: %s\n", cmp.Or(d.Object, "this target"), d.At, d.Damage)
	}
	return fmt.Sprintf("%s differs from %s\n", d.Object, file) + changedFields(d.Fields)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
