package notes

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// Section is one unit's plan, under the Markdown that gives its verdict.
type Section struct {
	Verdict string
	// Name tells the unit's folded part from those of others. It may be empty.
	Name string
	Outline
}

// Plans gives every verdict, finding, delete and replace first, and then each unit's details, folded. So Cut loses only details.
func Plans(sections []Section) string {
	heads := func(list func(Outline) string) string {
		var out strings.Builder
		for _, section := range sections {
			out.WriteString(section.Verdict + "**" + section.Totals + "**\n" + paragraph(list(section.Outline)) + "\n")
		}
		return out.String()
	}
	const room = MaxBody * 9 / 10
	text := heads(Outline.whatBreaks)
	if len(text) > room {
		text = heads(Outline.whatBreaksByName)
	}
	var out strings.Builder
	out.WriteString(text)
	for _, section := range sections {
		if details := section.details(); details != "" {
			out.WriteString("<details><summary>" + html.EscapeString(strings.TrimSuffix("Details of "+Printable(section.Name), " of ")) + "</summary>\n" + details + "\n</details>\n\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return "\n" + strings.TrimSuffix(text, "\n") + "\n"
}

func (o Outline) whatBreaks() string {
	var out strings.Builder
	findings := func(all []FoldedFinding) {
		for _, f := range all {
			fmt.Fprintf(&out, "- **%s** %s%s%s%s: %s (%s)\n  - Fix: %s\n", f.Level, Code(f.Subject), o.In(f.Targets, true, Code), WithValues(f.Values, Code), From(f.Apps, Code), Text(f.Why), f.Code, Text(f.Fix))
		}
	}
	findings(o.Harms)
	for _, item := range o.Items {
		if item.Severity() < impact.Replace {
			continue
		}
		out.WriteString("- " + o.Heading(item, Code))
		out.WriteString(o.whyReplaced(item) + "\n")
		for _, warning := range item.Warnings {
			out.WriteString("  - " + Text(warning) + "\n")
		}
	}
	findings(o.Warnings)
	return out.String()
}

// whyReplaced names a field that forces a replace in all of an item's targets, or else one for each part of them.
func (o Outline) whyReplaced(item Item) string {
	var reasons []string
	for _, part := range item.Parts {
		at := slices.IndexFunc(part.Fields, func(field impact.Field) bool { return field.Action == impact.Replace })
		if item.Action != impact.Replace || at < 0 {
			continue
		}
		reason := Code(part.Fields[at].Path) + " changes"
		why := ", and " + Text(cmp.Or(part.Fields[at].Why, "cannot in place"))
		if part.Targets == nil {
			return ": " + reason + why
		}
		reasons = append(reasons, reason+o.In(part.Targets, true, Code)+why)
	}
	if reasons == nil {
		return ""
	}
	return ": " + strings.Join(reasons, "; ")
}

// whatBreaksByName is whatBreaks in the least room: a line for each code or action and kind, with the names alone.
func (o Outline) whatBreaksByName() string {
	var order []string
	names := map[string][]string{}
	add := func(line, name string) {
		if names[line] = append(names[line], name); len(names[line]) == 1 {
			order = append(order, line)
		}
	}
	for _, f := range slices.Concat(o.Harms, o.Warnings) {
		add(fmt.Sprintf("**%s** (%s)", f.Level, f.Code), f.Subject)
	}
	for _, item := range o.Items {
		if item.Severity() >= impact.Replace {
			for _, name := range append([]string{qualifiedName(item.ID())}, item.OtherNames...) {
				add(fmt.Sprintf("**%s** %s", item.Action, Text(item.Kind)), name)
			}
		}
	}
	var out strings.Builder
	for _, line := range order {
		// Cut works by lines, so none may be too long to keep.
		for some := range slices.Chunk(names[line], 50) {
			out.WriteString("- " + line + ": " + Code(strings.Join(some, ", ")) + "\n")
		}
	}
	return out.String()
}

func (o Outline) details() string {
	var out strings.Builder
	for _, item := range o.Items {
		lines, isListed := o.Lines(item), item.Severity() >= impact.Replace
		if isListed && len(lines) == 0 {
			continue
		}
		out.WriteString(paragraph(o.Heading(item, Code)))
		var warnings, diff strings.Builder
		for _, warning := range item.Warnings {
			warnings.WriteString("- **Warning:** " + Text(warning) + "\n")
		}
		if !isListed {
			out.WriteString(paragraph(warnings.String()))
		}
		for _, line := range lines {
			indent := " "
			if line.Role >= AddedLine {
				indent = "     "
			}
			diff.WriteString(line.Role.Sign() + indent + line.Text + "\n")
		}
		if len(lines) > 0 {
			out.WriteString(paragraph(Fence("diff", diff.String())))
		}
	}
	for _, remark := range o.Remarks {
		out.WriteString(paragraph(Text(remark)))
	}
	for _, unseen := range o.Unseen {
		out.WriteString(paragraph("**Unseen:** " + Code(unseen.File) + ": " + Text(unseen.Why)))
	}
	return out.String() + paragraph(o.Accepted)
}
