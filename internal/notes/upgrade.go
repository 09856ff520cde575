package notes

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/installation"
)

// Each part of an upgrade has its share of a body, so that a long one cannot crowd out the next.
const (
	maxInstallations = maxUpgradeNotes / 4
	maxImpact        = maxUpgradeNotes / 4
	maxEntries       = maxUpgradeNotes * 2 / 5
	leastEntry       = 500
)

// Installation is what an upgrade does to one of a consumer's Helm releases.
type Installation struct {
	Kind, Namespace, Name string
	Files                 []string
	From, To              string
	HasValues             bool
	Unreadable            []string

	installation.Result
	// Failure says why there is no result.
	Failure string
}

// Installations gives a paragraph for each, the worst first. skipped counts those that were not rendered.
func Installations(all []Installation, skipped int) string {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b Installation) int { return b.weight() - a.weight() })
	var parts []string
	for _, one := range all {
		parts = append(parts, one.paragraph())
	}
	if skipped > 0 {
		parts = append(parts, "Not rendered: "+counted(skipped, "more installation")+".\n")
	}
	return Cut(strings.Join(parts, "\n"), maxInstallations, "The other installations do not fit here.")
}

func (i Installation) weight() int {
	if i.Refusal != nil && i.Refusal.New {
		return int(impact.Delete) + 1
	}
	if worst := i.Plan.Worst(); worst != impact.Create {
		return int(worst)
	}
	return int(impact.Restart)
}

func (i Installation) paragraph() string {
	subject := i.Kind
	if i.Name != "" {
		subject += " " + Code(strings.TrimPrefix(i.Namespace+"/"+i.Name, "/"))
	}
	subject += " in " + Code(i.Files[0])
	if len(i.Files) > 1 {
		subject += " and " + counted(len(i.Files)-1, "more file")
	}
	values := "your values"
	if !i.HasValues {
		values = "the chart's default values"
	}
	text := fmt.Sprintf("%s, **with %s: %s**.\n", subject, values, i.verdict())
	var details []string
	for _, change := range withSeverity(i.Plan, impact.Replace) {
		if len(change.Fields) > 0 && change.Fields[0].Path != "" {
			details = append(details, "- "+Code(change.Fields[0].Path)+" of a "+Text(change.Kind)+" cannot change in place.\n")
		}
	}
	slices.Sort(details)
	details = slices.Compact(details)
	if len(i.Unreadable) > 0 {
		var sources []string
		for _, source := range i.Unreadable {
			sources = append(sources, Code(address.ReplaceAllStringFunc(source, withoutCredentials)))
		}
		details = append(details, "- goldpin cannot read "+strings.Join(sources, ", ")+", so the real result may differ.\n")
	}
	return text + strings.Join(details, "")
}

func (i Installation) verdict() string {
	switch {
	case i.Failure != "":
		return "not known, because " + i.Failure
	case i.Refusal == nil:
		return PlanSummary(i.Plan)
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

var address = regexp.MustCompile(`\S+://.*`)

func withoutCredentials(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return "at a URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.EscapedPath()
}

const upgradeHeading = "### Upgrade notes\n\n"

// Upgrade tells what the producer's own targets go through between two tags. With no second tag, that is the working tree.
func Upgrade(fromTag, toTag string, plan impact.Plan) string {
	to := "the working tree"
	if toTag != "" {
		to = Code(toTag)
	}
	// Like the lines for the consumer's own values, this tells only what the difference between the versions does.
	ofVersions := platforms.ForNotes(plan)
	ofVersions.Changes = append(ofVersions.Changes, selected(plan, impact.Change.OnlyByVersion)...)
	summary := upgradeSummary(ofVersions)
	text := fmt.Sprintf("%sFrom %s to %s, as the producer renders it: %s.\n\n%s", upgradeHeading, Code(fromTag), to, summary, Upgrading(plan)+UpgradeNotes(plan))
	return Cut(strings.TrimSpace(text)+"\n", maxImpact, "The rest does not fit here.")
}

// NoUpgrade stands in for Upgrade.
func NoUpgrade(reason string) string {
	return upgradeHeading + "What this upgrade does to a cluster is not known, because " + Text(reason) + ".\n"
}

// ReleaseEntry is a changelog's entry or a release's body.
type ReleaseEntry struct{ Version, Markdown string }

// Entries quotes the notes of releases, in order, and then a remark if there is one.
func Entries(entries []ReleaseEntry, remark string) string {
	text := "### Releases\n"
	for _, entry := range entries {
		quote := "No notes.\n"
		if strings.TrimSpace(entry.Markdown) != "" {
			quote = Cut(Blockquote(entry.Markdown), max(maxEntries/len(entries)-100, leastEntry), "The release holds the rest.")
		}
		text += "\n#### " + Code(entry.Version) + "\n\n" + quote
	}
	text = Cut(text, maxEntries, "The earlier releases do not fit here.")
	if remark != "" {
		text += "\n" + Text(remark) + "\n"
	}
	return text
}

// EntryVersions lists the versions that a changelog has entries for.
func EntryVersions(changelog []byte) []string {
	var versions []string
	for _, heading := range entryHeading.FindAllSubmatch(changelog, -1) {
		versions = append(versions, string(heading[2]))
	}
	return versions
}
