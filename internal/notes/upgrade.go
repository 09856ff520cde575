package notes

import (
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// Each part of an upgrade has its share of a body, so that a long one cannot crowd out the next.
const (
	maxInstallations = maxUpgradeNotes / 4
	maxImpact        = maxUpgradeNotes / 4
	maxEntries       = maxUpgradeNotes * 2 / 5
	leastEntry       = 500
)

const upgradeHeading = "### Upgrade notes\n\n"

// Upgrade tells what the producer's own targets go through between two tags. With no second tag, that is the working tree.
// isPart says that the plan lacks what the consumer does not use.
func Upgrade(fromTag, toTag string, plan impact.Plan, isPart bool) string {
	to, what := "the working tree", "it"
	if isPart {
		what = "what you use"
	}
	if toTag != "" {
		to = Code(toTag)
	}
	summary := upgradeSummary(plan)
	text := fmt.Sprintf("%sFrom %s to %s, as the producer renders %s: %s.\n\n%s", upgradeHeading, Code(fromTag), to, what, summary, Upgrading(plan)+UpgradeNotes(plan))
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
