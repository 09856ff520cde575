package notes

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Installation is what an upgrade does to one of a consumer's Helm releases.
type Installation struct {
	Kind, Namespace, Name string
	// Files and Overlays have an entry for each place that says the very same. An overlay is "" if the file is applied as it is.
	Files, Overlays []string
	From, To        string
	HasValues       bool
	Unread          []deployed.Unread

	installation.Result
	OfChart []ChartFinding
	// Failure says why there is no result.
	Failure string
}

// ChartFinding is one of the producer's findings that concerns an installation. SetAt is where the consumer sets a removed value.
type ChartFinding struct {
	impact.Finding
	SetAt []diag.Position
}

// Installations gives a paragraph for each, the worst first, and one for the doubts. skipped counts those that were not rendered.
func Installations(all []Installation, skipped int, doubts []deployed.Doubt) string {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b Installation) int { return b.weight() - a.weight() })
	var parts []string
	for _, one := range all {
		parts = append(parts, one.paragraph(len(doubts) > 0))
	}
	if skipped > 0 {
		parts = append(parts, "Not rendered: "+counted(skipped, "more installation")+".\n")
	}
	var lines []string
	for _, doubt := range doubts {
		if doubt.File == "" {
			lines = append(lines, "- "+Text(doubt.Why)+".\n")
		} else {
			lines = append(lines, "- "+Code(doubt.File)+": "+Text(doubt.Why)+".\n")
		}
	}
	text := Cut(strings.Join(parts, "\n"), maxInstallations, "The other installations do not fit here.")
	if lines == nil {
		return text
	}
	return strings.TrimPrefix(text+"\n", "\n") + Cut("**Not everything could be worked out**, so the real result may differ:\n"+strings.Join(slices.Compact(lines), ""),
		maxInstallations/4, "The rest does not fit here.")
}

func (i Installation) weight() int {
	if i.Refusal != nil && i.Refusal.New || len(i.harms()) > 0 {
		return int(impact.Delete) + 1
	}
	if worst := installation.Worst(i.Plan); worst != impact.Create {
		return int(worst)
	}
	return int(impact.Restart)
}

// ChartFindings returns those of OfChart without their places.
func (i Installation) ChartFindings() (findings []impact.Finding) {
	for _, found := range i.OfChart {
		findings = append(findings, found.Finding)
	}
	return findings
}

// harms returns the findings that are more than a warning, each with a subject of its own so that it is counted.
func (i Installation) harms() (findings []impact.Finding) {
	for at, finding := range slices.Concat(i.Plan.Findings, i.ChartFindings()) {
		if finding.Level != impact.Warning {
			findings = append(findings, impact.Finding{Level: finding.Level, Subject: fmt.Sprint(at)})
		}
	}
	return findings
}

func distinct(texts []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return text == "" })
}

// andMore names the first of some texts, and counts the rest.
func andMore(texts []string, noun string) string {
	if len(texts) == 1 {
		return Code(texts[0])
	}
	return Code(texts[0]) + " and " + counted(len(texts)-1, "more "+noun)
}

func (i Installation) paragraph(isInDoubt bool) string {
	subject := i.Kind
	if i.Name != "" {
		subject += " " + Code(strings.TrimPrefix(i.Namespace+"/"+i.Name, "/"))
	}
	if subject += " in " + andMore(distinct(i.Files), "file"); len(distinct(i.Overlays)) > 0 {
		subject += ", through " + andMore(distinct(i.Overlays), "folder")
	}
	values := "your values"
	if !i.HasValues && !isInDoubt {
		values = "the chart's default values"
	}
	return fmt.Sprintf("%s, **with %s: %s**.\n", subject, values, i.verdict(isInDoubt)) + strings.Join(i.details(), "")
}

func (i Installation) verdict(isInDoubt bool) string {
	switch {
	case i.Failure != "":
		return "not known, because " + Text(i.Failure)
	case i.Refusal == nil:
		plan := i.Plan
		plan.Findings, plan.Changes = i.harms(), slices.Clone(plan.Changes)
		for at, change := range plan.Changes {
			if change.Action == impact.Replace && installation.Action(change) == impact.Replace {
				plan.Changes[at].Handled = ""
			}
		}
		// Known harm needs no caveat in bold.
		if (isInDoubt || len(i.Unread) > 0) && i.weight() < int(impact.Replace) {
			plan.Unseen = []impact.Unseen{{}}
		}
		return PlanSummary(plan)
	}
	where := ""
	if i.Refusal.File != "" {
		where = " (see " + Code(i.Refusal.File) + ")"
	}
	if i.Refusal.New {
		return fmt.Sprintf("the chart renders at %s, and fails at %s%s", Code(i.From), Code(i.To), where)
	}
	return fmt.Sprintf("not known, because the chart does not render with them at %s%s", Code(i.From), where)
}

func (i Installation) details() (lines []string) {
	add := func(format string, args ...any) {
		if line := "- " + fmt.Sprintf(format, args...) + ".\n"; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, found := range i.OfChart {
		if found.Code == impact.ValueRemoved {
			add("You set %s%s: %s. To upgrade, %s", Code(found.Subject), placesOf(found.SetAt), Text(found.Why), Text(found.Fix))
		} else {
			add("In %s, %s. To upgrade, %s", Code(found.Subject), Text(found.Why), Text(found.Fix))
		}
	}
	for _, finding := range i.Plan.Findings {
		add("%s: %s", Code(strings.TrimSpace(string(finding.Code)+" "+finding.Subject)), FindingClause(finding.Code))
	}
	for _, change := range i.Plan.Changes {
		switch action := installation.Action(change); {
		case action == impact.Replace && len(change.Fields) > 0 && change.Fields[0].Path != "":
			add("%s of a %s cannot change in place", Code(change.Fields[0].Path), Text(change.Kind))
		case action == impact.Delete && change.Handled != "":
			add("A %s leaves the release, and stays in the cluster", Text(change.Kind))
		case action == impact.Restart && change.Recurring:
			add("A %s restarts at every upgrade of this chart", Text(change.Kind))
		}
	}
	for _, kind := range i.ScaledDown {
		add("A %s gets fewer replicas", Text(kind))
	}
	for _, unseen := range i.Plan.Unseen {
		add("Not compared: %s", Text(unseen.Why))
	}
	for _, unread := range i.Unread {
		why := ""
		if unread.Why != "" {
			why = ", which " + Text(unread.Why)
		}
		add("goldpin cannot read %s%s, so the real result may differ", Code(address.ReplaceAllStringFunc(unread.What, withoutCredentials)), why)
	}
	return lines
}

func placesOf(positions []diag.Position) string {
	const mostPlaces = 5
	var places []string
	for _, at := range positions {
		if place := Code(fmt.Sprintf("%s:%d", at.File, at.Line)); !slices.Contains(places, place) && len(places) < mostPlaces {
			places = append(places, place)
		}
	}
	if places == nil {
		return ""
	}
	return " in " + strings.Join(places, ", ")
}

var address = lazyregexp.New(`\S+://.*`)

func withoutCredentials(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return "at a URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.EscapedPath()
}

var findingClauses = map[impact.Code]string{
	impact.Invalid:        "the server refuses an object",
	impact.Dangling:       "a reference no longer resolves",
	impact.UpgradeFails:   "Helm refuses the upgrade",
	impact.ValueRemoved:   "the chart no longer reads a value",
	impact.ValuesRefused:  "the chart refuses values that it took",
	impact.CRDTightened:   "a CRD refuses or drops what it took",
	impact.WorkflowInput:  "a workflow or an action is called in another way",
	impact.EveryUpgrade:   "from now on, every upgrade overwrites, restarts or recreates an object",
	impact.KubeVersion:    "the chart admits fewer versions of Kubernetes",
	impact.PermissionLost: "a role grants less",
}

// FindingClause says what a kind of finding is about, and quotes nothing.
func FindingClause(code impact.Code) string {
	return cmp.Or(findingClauses[code], "it has the finding "+string(code))
}

// WorstChanges counts those that are the worst for someone who was not asked, such as "1 Deployment restarts". It names only kinds.
func WorstChanges(plan impact.Plan) string {
	worst, counts, total := installation.Worst(plan), map[string]int{}, 0
	if worst == impact.None {
		return "nothing changes"
	}
	var kinds []string
	for _, change := range plan.Changes {
		if installation.Action(change) == worst {
			kinds, total = append(kinds, cmp.Or(change.Kind, "document")), total+1
			counts[kinds[total-1]]++
		}
	}
	kinds = distinct(kinds)
	for at, kind := range kinds {
		kinds[at] = counted(counts[kind], kind)
	}
	const mostKinds = 2
	if len(kinds) > mostKinds {
		kinds = []string{counted(total, "object")}
	}
	verbs := map[impact.Action][2]string{
		impact.Update: {"is updated", "are updated"}, impact.Restart: {"restarts", "restart"}, impact.Create: {"is new", "are new"},
		impact.Replace: {"is replaced", "are replaced"}, impact.Delete: {"is removed", "are removed"},
	}
	return strings.Join(kinds, " and ") + " " + verbs[worst][min(total-1, 1)]
}
