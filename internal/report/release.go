package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/chartpush"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/plan"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/release"
)

// stepWords gives each write as a fact and as a forecast.
var stepWords = map[publish.Action][2]string{
	publish.CreateTag:      {"tagged", "would tag"},
	chartpush.Action:       {"pushed", "would push"},
	publish.CreateDraft:    {"drafted the release", "would draft the release"},
	publish.CreateRelease:  {"published the release", "would publish the release"},
	publish.PublishDraft:   {"published the draft of", "would publish the draft of"},
	publish.CreateFloating: {"created the floating tag", "would create the floating tag"},
	publish.MoveFloating:   {"moved the floating tag", "would move the floating tag"},
	publish.MarkRetracted:  {"marked as retracted the release", "would mark as retracted the release"},
	publish.MarkLatest:     {"marked as the latest the release", "would mark as the latest the release"},
}

// Release prints what a release run did, and its errors.
func (p *Printer) Release(result release.Result) error {
	p.releaseOutputs(result)
	p.FollowUpOutputs(result.FollowUps)
	followUps := len(result.FollowUps.Consumers) > 0
	return p.Show(View{
		Text: func(color bool) string {
			text := p.releaseText(result, color)
			if followUps {
				text += followUpText(result.FollowUps)
			}
			return text
		},
		Markdown: func() string {
			text := p.releaseMarkdown(result)
			if followUps {
				text += "\n" + followUpMarkdown(result.FollowUps)
			}
			return text
		},
		JSON: AsJSON(releaseAsJSON(result)),
	})
}

func (p *Printer) releaseOutputs(result release.Result) {
	var versions, tags []string
	var plans []release.Plan
	for _, unit := range result.Units {
		if unit.Plan != nil {
			p.Warn(unit.Plan.Warnings...)
			plans = append(plans, *unit.Plan)
		}
		if pr := unit.Proposal; pr != nil && pr.Applied() {
			p.proposalOutputs(pr)
		}
		if unit.Merged != nil {
			p.Warn(unit.Merged.Warnings...)
		}
		if retraction := unit.Retraction; retraction != nil {
			p.Warn(retraction.Warnings...)
			p.Flag("changed", retraction.Applied() && len(retraction.Steps) > 0)
		}
		if merged := unit.Merged; merged != nil && merged.Applied() && len(merged.Steps) > 0 {
			p.Flag("changed", true)
			if slices.ContainsFunc(merged.Steps, func(step publish.Step) bool { return step.Tag == merged.Tag }) {
				versions, tags = append(versions, merged.Version.String()), append(tags, merged.Tag)
			}
		}
		if unit.Err != nil {
			p.Fail(unit.Err)
		}
	}
	p.Flag("released", len(tags) > 0)
	p.Output("tag", strings.Join(tags, " "))
	p.Output("bump", Joined(plans).Bump().String())
	for _, plan := range plans {
		if len(tags) == 0 && (plan.Due || len(plans) == 1) {
			versions = append(versions, plan.Next.String())
		}
	}
	p.Output("version", strings.Join(versions, " "))
}

func (p *Printer) proposalOutputs(pr *release.Proposal) {
	p.Flag("changed", pr.Outcome.Writes())
	if pr.Pull.State == forge.Open && pr.Outcome != proposal.Foreign {
		p.AddPullRequest(pr.Repo.String(), pr.Pull, pr.Outcome)
	}
	for _, warning := range pr.Warnings {
		problem, remedy := forge.SplitRemedy(warning)
		p.Warn(diag.Diagnostic{Code: "pull-request", Problem: problem, Remedy: cmp.Or(remedy, "look at the release pull request before merging it")})
	}
	for _, file := range pr.Conflicts {
		p.Warn(diag.Diagnostic{Code: "conflict", Problem: "someone's change to " + file + " on the release pull request conflicts with its base", Remedy: "resolve it there"})
	}
}

// releaseLine is one thing that happened, and the address at which to see it.
type releaseLine struct{ text, url string }

func publicationLines(prefix string, publication *release.Publication) []releaseLine {
	if publication == nil {
		return nil
	}
	var lines []releaseLine
	for _, step := range publication.Steps {
		words := stepWords[step.Action][1]
		if publication.Applied() {
			words = stepWords[step.Action][0]
		}
		if step.Action == chartpush.Action {
			lines = append(lines, releaseLine{text: prefix + words + " " + step.URL})
			continue
		}
		text := prefix + words + " " + step.Tag
		if step.Commit != "" && step.Action == publish.CreateTag {
			text += " at " + fullCommitID.ReplaceAllString(step.Commit, "$1")
		}
		lines = append(lines, releaseLine{text, step.URL})
	}
	if publication.Waiting != "" {
		lines = append(lines, releaseLine{text: prefix + publication.Waiting})
	}
	return lines
}

func proposalVerb(pr *release.Proposal) string {
	if forecast, writes := wouldDo[pr.Outcome]; writes && !pr.Applied() {
		return forecast
	}
	return string(pr.Outcome)
}

func proposalLines(unit release.Outcome, units int) []releaseLine {
	subject := "the release pull request"
	if unit.Component != "" {
		subject = "the release pull request of " + unit.Component
	}
	pr := unit.Proposal
	switch {
	case unit.Skipped == release.ReleasedElsewhere && units > 1:
		return nil
	case unit.Skipped != "":
		return []releaseLine{{text: "skipped " + subject + ": " + unit.Skipped}}
	case unit.Plan == nil:
		return nil
	case !unit.Plan.Due && (pr == nil || pr.Pull.Number == 0):
		return restingLines(unit, subject, units)
	case pr == nil:
		return nil
	}
	text := proposalVerb(pr) + " " + subject
	if pr.Pull.Number != 0 {
		text += fmt.Sprintf(" %s#%d", pr.Repo, pr.Pull.Number)
	}
	if unit.Plan.Due {
		text += " for " + unit.Plan.Next.String()
	}
	return []releaseLine{{strings.TrimSuffix(text+": "+pr.Reason, ": "), pr.Pull.URL}}
}

// restingLines are for a unit with no release due and no pull request open.
func restingLines(unit release.Outcome, subject string, units int) (lines []releaseLine) {
	if pr := unit.Proposal; pr != nil && pr.Outcome == proposal.Withdrawn && pr.Applied() {
		lines = append(lines, releaseLine{text: "removed the spent branch of " + subject})
	} else if pr != nil && pr.Outcome == proposal.Withdrawn {
		lines = append(lines, releaseLine{text: "would remove the spent branch of " + subject})
	}
	if units == 1 {
		state := "stands"
		if plan.IsRetracted(*unit.Plan) {
			state = "is retracted"
		}
		lines = append(lines, releaseLine{text: fmt.Sprintf("no release is due: %s %s", unit.Plan.Current, state)})
	}
	return lines
}

// nothingDue is all there is to say of components that each said nothing.
func nothingDue(result release.Result) string {
	if len(result.Units) > 0 && !slices.ContainsFunc(result.Units, func(unit release.Outcome) bool { return unit.Skipped != release.ReleasedElsewhere }) {
		return release.ReleasedElsewhere + " the components\n"
	}
	return "no release is due\n"
}

func (p *Printer) releaseText(result release.Result, color bool) string {
	var text strings.Builder
	write := func(lines []releaseLine) {
		for _, line := range lines {
			text.WriteString(notes.Printable(line.text) + strings.TrimRight("\n  "+line.url, "\n ") + "\n")
		}
	}
	for _, unit := range result.Units {
		write(publicationLines("", unit.Merged))
		write(publicationLines("", unit.Retraction))
		if result.DryRun && unit.Plan != nil && unit.Plan.Due {
			text.WriteString(p.plansText([]release.Plan{*unit.Plan}, false, color) + "\n")
		}
		write(proposalLines(unit, len(result.Units)))
		if pr := unit.Proposal; pr != nil && pr.Title != "" {
			text.WriteString("\n" + indented(pr.Title+"\n\n"+pr.Body) + "\n" + pr.Diff + "\n")
		}
		write(publicationLines("after the merge: ", unit.AfterMerge))
	}
	if slices.ContainsFunc(result.Units, func(unit release.Outcome) bool { return unit.Err != nil }) {
		return text.String()
	}
	return cmp.Or(text.String(), nothingDue(result))
}

func (p *Printer) releaseMarkdown(result release.Result) string {
	var list, details strings.Builder
	for _, unit := range result.Units {
		lines := slices.Concat(publicationLines("", unit.Merged), publicationLines("", unit.Retraction), proposalLines(unit, len(result.Units)), publicationLines("after the merge: ", unit.AfterMerge))
		if unit.Err != nil {
			lines = append(lines, releaseLine{text: "failed: " + unit.Err.Error()})
		}
		for _, line := range lines {
			if line.url == "" {
				list.WriteString("- " + notes.Text(line.text) + "\n")
			} else {
				fmt.Fprintf(&list, "- [%s](%s)\n", notes.Text(line.text), line.url)
			}
		}
		if unit.Plan != nil && unit.Plan.Due {
			details.WriteString("\n" + p.PlansMarkdown([]release.Plan{*unit.Plan}, false))
		}
		if unit.Proposal != nil && unit.Proposal.Diff != "" {
			details.WriteString("\n" + notes.Fence("diff", unit.Proposal.Diff))
		}
	}
	return "### Release\n\n" + cmp.Or(list.String(), nothingDue(result)) + details.String()
}
