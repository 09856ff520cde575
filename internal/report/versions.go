package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/release"
)

// versionJSON is one unit's part of a plan's JSON.
type versionJSON struct {
	Component string           `json:"component,omitempty"`
	Bump      impact.Bump      `json:"bump"`
	Current   string           `json:"current"`
	Next      string           `json:"next"`
	Due       bool             `json:"due"`
	Base      string           `json:"base"`
	Reasons   []release.Reason `json:"reasons"`
	findingsJSON
}

func versionAsJSON(plan release.Plan) versionJSON {
	return versionJSON{
		Component: plan.Component, Bump: plan.Impact.Bump(), Current: versionText(plan.Current), Next: versionText(plan.Next),
		Due: plan.Due, Base: plan.Base, Reasons: append([]release.Reason{}, plan.Reasons...),
		findingsJSON: findingsAsJSON(plan.Impact),
	}
}

// plansJSON has the versions at the top for a single unit, and under components in a repository that has those.
type plansJSON struct {
	versionJSON
	Changes    []impact.Change `json:"changes"`
	Components []versionJSON   `json:"components,omitempty"`
	Warnings   diag.List       `json:"warnings,omitempty"`
	*previewJSON
}

// Plans prints each unit's impact and next version. someFailed says that other units have no plan. preview may be nil.
func (p *Printer) Plans(plans []release.Plan, someFailed bool, preview *followup.Preview) error {
	whole := plansJSON{previewJSON: previewAsJSON(preview), versionJSON: versionJSON{Reasons: []release.Reason{}}}
	for _, plan := range plans {
		p.Warn(plan.Warnings...)
		part := versionAsJSON(plan)
		if len(plans) == 1 {
			whole.versionJSON = part
		}
		if len(plans) > 1 || plan.Component != "" {
			whole.Components = append(whole.Components, part)
		}
		whole.Due, whole.Warnings = whole.Due || plan.Due, append(whole.Warnings, plan.Warnings...)
	}
	all := Joined(plans)
	p.AnnotateFindings(all)
	whole.Bump, whole.Changes, whole.findingsJSON = all.Bump(), NewPlanJSON(all).Changes, findingsAsJSON(all)
	p.Output("version", whole.Next)
	p.Output("bump", whole.Bump.String())
	p.Flag("changed", whole.Due)
	return p.Show(View{
		Text:     func(color bool) string { return p.plansText(plans, someFailed, color) + previewText(preview) },
		Markdown: func() string { return p.PlansMarkdown(plans, someFailed) + PreviewMarkdown(preview) },
		JSON:     AsJSON(whole),
	})
}

// Joined returns the changes of all plans as one.
func Joined(plans []release.Plan) impact.Plan {
	parts := make([]impact.Plan, len(plans))
	for i, plan := range plans {
		parts[i] = plan.Impact
	}
	return impact.Join(parts...)
}

const noComponentChanged = "No component has changed.\n"

// withNews leaves out the components in which nothing happened, unless there is only one.
func withNews(plans []release.Plan, someFailed bool) (shown []release.Plan, quiet string) {
	for _, plan := range plans {
		if plan.Due || plan.Impact.Due() || len(plan.Impact.Unseen)+len(plan.Impact.Open()) > 0 || len(plans) == 1 {
			shown = append(shown, plan)
		}
	}
	// The worst come first, here too.
	slices.SortStableFunc(shown, func(a, b release.Plan) int {
		return cmp.Or(len(b.Impact.Open(impact.Error))-len(a.Impact.Open(impact.Error)), int(b.Impact.Bump()-a.Impact.Bump()))
	})
	if left := len(plans) - len(shown); len(shown) == 0 && !someFailed {
		quiet = noComponentChanged
	} else if left > 0 {
		quiet = fmt.Sprintf("Nothing is due in %s.\n", count(left, "other component"))
	}
	return shown, quiet
}

// plansText opens each plan with its version and the reason that decides it. Further reasons come last.
func (p *Printer) plansText(plans []release.Plan, someFailed, color bool) string {
	shown, quiet := withNews(plans, someFailed)
	var parts []string
	for _, plan := range shown {
		head, tail := versionLine(plan, notes.Printable)+"\n", ""
		for i, reason := range plan.Reasons {
			if i == 0 {
				head += "  " + reasonLine(reason, notes.Printable) + "\n"
			} else {
				tail += "Also " + reasonLine(reason, notes.Printable) + "\n"
			}
		}
		if p.OmitsVersion {
			head, tail = "", ""
		} else if tail != "" {
			tail = "\n" + tail
		}
		parts = append(parts, head+outlineText(notes.NewOutline(plan.Impact, p.Verbose), color)+tail)
	}
	if quiet != "" {
		parts = append(parts, quiet)
	}
	return strings.Join(parts, "\n")
}

// PlansMarkdown is the plans as a step summary or a pull request's comment.
func (p *Printer) PlansMarkdown(plans []release.Plan, someFailed bool) string {
	shown, quiet := withNews(plans, someFailed)
	var sections []notes.Section
	for _, plan := range shown {
		var list strings.Builder
		for i, reason := range plan.Reasons {
			if (i == 0 || p.Verbose) && !p.OmitsVersion {
				list.WriteString("- " + reasonLine(reason, notes.Text) + "\n")
			}
		}
		for _, warning := range plan.Warnings {
			list.WriteString("- warning: " + notes.Text(warning.Problem) + "\n")
		}
		heading := "What changes in the cluster"
		if !p.OmitsVersion {
			heading = versionLine(plan, notes.Text)
		}
		verdict := strings.TrimSpace("### "+heading+"\n\n"+list.String()) + "\n\n"
		sections = append(sections, notes.Section{Verdict: verdict, Name: plan.Component, Outline: notes.NewOutline(plan.Impact, p.Verbose)})
	}
	return strings.TrimPrefix(notes.Plans(sections)+"\n", "\n") + quiet
}

var fullCommitID = lazyregexp.New(`^([0-9a-f]{7})[0-9a-f]{33,}$`)

func versionLine(plan release.Plan, quote func(string) string) string {
	subject := "Next version"
	if plan.Component != "" {
		subject += " of " + quote(plan.Component)
	}
	base := fullCommitID.ReplaceAllString(plan.Base, "$1")
	switch {
	case plan.Current == nil:
		return fmt.Sprintf("%s: %s", subject, plan.Next)
	case !plan.Due:
		return fmt.Sprintf("%s: none is due; %s stands (compared with %s)", subject, plan.Current, quote(base))
	}
	return fmt.Sprintf("%s: %s -> %s (compared with %s)", subject, plan.Current, plan.Next, quote(base))
}

func reasonLine(reason release.Reason, quote func(string) string) string {
	if reason.Bump == impact.NoBump {
		return "because " + quote(reason.Why)
	}
	return reason.Bump.String() + ", because " + quote(reason.Why)
}
