package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/runner"
	"github.com/goldpin/goldpin/internal/upgrade"
	"github.com/goldpin/goldpin/release"
)

// wouldDo words the outcomes that write, for a run that has not.
var wouldDo = map[proposal.Outcome]string{
	proposal.Created: "would create", proposal.Updated: "would update", proposal.Withdrawn: "would close", release.Edited: "would edit",
	release.Automerged: "would merge",
}

// FollowUps prints what happened to each consumer.
func (p *Printer) FollowUps(result release.FollowUps) error {
	p.FollowUpOutputs(result)
	return p.Show(FollowUpView(result))
}

// FollowUpOutputs prints the warnings and errors, and sets the outputs `changed` and `pull-requests`.
func (p *Printer) FollowUpOutputs(result release.FollowUps) {
	p.Warn(result.Warnings...)
	p.consumerTrouble(result.Consumers)
	for _, c := range result.Consumers {
		p.Flag("changed", c.Changed())
		if c.Applied() && c.Pull.State == forge.Open && c.Outcome != proposal.Foreign {
			p.AddPullRequest(c.Name, c.Pull, c.Outcome)
		}
	}
}

// AddPullRequest adds a pull request that the forge returned to the output `pull-requests`.
func (p *Printer) AddPullRequest(repository string, pull forge.Pull, outcome proposal.Outcome) {
	type entry struct {
		Repository string           `json:"repository"`
		Number     int              `json:"number"`
		URL        string           `json:"url"`
		Outcome    proposal.Outcome `json:"outcome"`
	}
	encoded, _ := json.Marshal(entry{repository, pull.Number, pull.URL, outcome}) // strings and numbers always encode
	list := strings.TrimSuffix(cmp.Or(p.outputs["pull-requests"], "[]"), "]")
	if list != "[" {
		list += ","
	}
	p.Output("pull-requests", list+string(encoded)+"]")
}

// FollowUpView is the result in each format.
func FollowUpView(result release.FollowUps) View {
	return View{
		Text:     func(bool) string { return followUpText(result) },
		Markdown: func() string { return followUpMarkdown(result) },
		JSON:     AsJSON(followUpsAsJSON(result)),
	}
}

func verb(c release.Consumer) string {
	if forecast, writes := wouldDo[c.Outcome]; writes && !c.Applied() {
		return forecast
	}
	return string(c.Outcome)
}

func consumerLabel(c release.Consumer) string {
	label := c.Name
	if c.Pull.Number != 0 {
		label += fmt.Sprint("#", c.Pull.Number)
	}
	if within := strings.Trim(c.Component+", "+c.Env, ", "); within != "" {
		label += " (" + within + ")"
	}
	return label
}

func followUpText(result release.FollowUps) string {
	var text strings.Builder
	for _, c := range result.Consumers {
		fmt.Fprintf(&text, "%s %s\n", verb(c), consumerLabel(c))
		for _, line := range consumerDetails(c) {
			text.WriteString("  " + line + "\n")
		}
		if c.Title != "" {
			text.WriteString("\n" + indented(c.Title+"\n\n"+c.Body))
		}
		if c.Diff != "" {
			text.WriteString("\n" + shownDiff(c) + "\n")
		}
	}
	return text.String() + followUpTotals(result) + "\n"
}

// shownDiff is for people, to whom a carriage return would show as an escape.
func shownDiff(c release.Consumer) string { return strings.ReplaceAll(c.Diff, "\r\n", "\n") }

func indented(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(strings.TrimRight("  > "+line, " \n") + "\n")
	}
	return lines.String()
}

func consumerDetails(c release.Consumer) []string {
	lines := []string{c.Pull.URL, c.Reason}
	if c.Impact != "" && (c.Impact != string(upgrade.Unseen) || c.Outcome == release.Waiting) {
		lines = append(lines, "impact: "+strings.TrimSuffix(c.Impact+"; "+c.Effect, "; "))
	}
	if c.Former != "" {
		lines = append(lines, "renamed from "+c.Former)
	}
	if c.Walked {
		lines = append(lines, "its file list was truncated, so it was read folder by folder")
	}
	if len(c.Conflicts) > 0 {
		lines = append(lines, "conflict: "+strings.Join(c.Conflicts, ", "))
	}
	proposed := c.Outcome.Writes() || c.Outcome == release.Edited || c.Outcome == proposal.Unchanged || c.Outcome == release.Automerged
	for _, found := range c.Pins {
		if !found.Moved() {
			lines = append(lines, leftAloneLine(found))
		} else if proposed {
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", found.Position, found.Old, found.New))
		}
	}
	lines = append(lines, possiblePinLines(c)...)
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func followUpTotals(result release.FollowUps) string {
	counts := map[string]int{}
	var order, parts []string
	for _, c := range result.Consumers {
		if counts[verb(c)]++; counts[verb(c)] == 1 {
			order = append(order, verb(c))
		}
	}
	for _, outcome := range order {
		parts = append(parts, fmt.Sprint(outcome, " ", counts[outcome]))
	}
	totals := "follow-ups: " + cmp.Or(strings.Join(parts, ", "), "none")
	if result.DryRun {
		totals += " (dry run: nothing was written)"
	}
	return totals
}

func followUpMarkdown(result release.FollowUps) string {
	var text, behind, previews strings.Builder
	text.WriteString("### Follow-ups\n\n" + notes.Text(followUpTotals(result)) + "\n")
	if len(result.Consumers) > 0 {
		text.WriteString("\n| Consumer | Version | Outcome | Notes |\n|---|---|---|---|\n")
	}
	for _, c := range result.Consumers {
		remarks := []string{c.Reason}
		for _, warning := range consumerWarnings(c, true) {
			remarks = append(remarks, warning.Problem)
		}
		if c.Err != nil {
			remarks = append(remarks, c.Err.Error())
		}
		remarks = slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" })
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", linked(consumerLabel(c), c.Pull.URL), versionText(c.Version), verb(c), notes.Text(strings.Join(remarks, ". ")))
		behind.WriteString(leftBehindMarkdown(c, leftBehind(c)))
		if c.Diff != "" {
			fmt.Fprintf(&previews, "\n#### %s\n\n%s", notes.Code(consumerLabel(c)), notes.Fence("diff", shownDiff(c)))
		}
		if c.Title != "" {
			fmt.Fprintf(&previews, "\n<details><summary>The pull request</summary>\n\n**%s**\n\n%s\n</details>\n", notes.Text(c.Title), c.Body)
		}
	}
	return text.String() + behind.String() + previews.String()
}

func linked(label, address string) string {
	if address == "" {
		return notes.Cell(label)
	}
	return "[" + notes.Cell(label) + "](" + address + ")"
}

// consumerTrouble prints warnings and errors. Their files are not this repository's, so annotations get no place.
func (p *Printer) consumerTrouble(consumers []release.Consumer) {
	pinned := map[string]bool{}
	for _, c := range consumers {
		pinned[c.Name+"#"+c.Env] = pinned[c.Name+"#"+c.Env] || len(c.Pins) > 0 || c.Pull.Number != 0 && !lostPins(c)
	}
	var left []release.Consumer
	warned := map[diag.Diagnostic]bool{} // each component meets the same consumer
	for _, c := range consumers {
		for _, warning := range consumerWarnings(c, !pinned[c.Name+"#"+c.Env]) {
			if !warned[warning] {
				warned[warning] = true
				p.Warn(warning)
			}
		}
		if c.Outcome == release.Left {
			left = append(left, c)
		} else if c.Err != nil {
			p.consumerError(strings.TrimPrefix(c.Err.Error(), c.Name+": "), c.Name)
		}
	}
	if len(left) > 0 {
		p.consumerError(left[0].Err.Error(), count(len(left), "follow-up")+" left for the next run")
	}
}

func (p *Printer) consumerError(problem, subject string) {
	p.Note("goldpin: " + subject + ": " + problem)
	p.Annotate(runner.Error, diag.Diagnostic{Problem: subject + ": " + problem})
}

// consumerWarnings leaves out the lack of pins unless asked: few consumers pin every component.
func consumerWarnings(c release.Consumer, unpinned bool) diag.List {
	var warnings diag.List
	warn := func(code, problem, remedy string) { warnings.Add(diag.Position{}, code, c.Name+": "+problem, remedy) }
	for _, problem := range c.Problems {
		problem.File = path.Join(c.Name, problem.File)
		warnings.Add(diag.Position{}, problem.Code, problem.Position.String()+": "+problem.Problem, problem.Remedy)
	}
	switch c.Outcome {
	case release.Archived, release.Empty:
		warn(string(c.Outcome), "the repository is "+string(c.Outcome), "remove it from downstream, or remove its topic")
	case proposal.Foreign:
		warn("foreign-branch", c.Reason, "goldpin leaves it alone; free the branch's name to get follow-ups")
	}
	switch {
	case !unpinned || !lostPins(c):
	case c.Env != "":
		warn("no-pins", "no pin was found in "+c.Env, "check its files, and the rules under pins: later waves do not wait for it")
	default:
		warn("no-pins", "no pin was found", "check the rules under pins, or remove it from downstream")
	}
	if c.Former != "" {
		warn("renamed", "the repository was renamed from "+c.Former, "write its new name in downstream")
	}
	if len(c.Conflicts) > 0 {
		warn("conflict", "someone else's change to "+strings.Join(c.Conflicts, ", ")+" conflicts with the base branch", "resolve the conflict on the pull request")
	}
	for _, warning := range c.Warnings {
		problem, remedy := forge.SplitRemedy(warning)
		warn("pull-request", problem, cmp.Or(remedy, "check the pull request, and the config's followUps"))
	}
	return warnings
}

// lostPins reports whether a consumer's files were read, and hold no pin.
func lostPins(c release.Consumer) bool {
	return c.Outcome == release.NoPins || (c.Outcome == proposal.Withdrawn || c.Outcome == proposal.Kept) && c.Version != nil && len(c.Pins) == 0
}
