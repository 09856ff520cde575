package notes

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// ReleaseNotes is the text of one release, without a heading: what an upgrade does, then the commits, oldest first.
func ReleaseNotes(plan impact.Plan, commits []conventional.Commit, first bool) string {
	var parts []string
	switch {
	case first:
		parts = append(parts, "The first release.")
	case len(plan.Changes)+len(plan.Unseen)+len(plan.Open(impact.Error, impact.Breaking)) == 0:
		parts = append(parts, "### Upgrade notes\n\nNo rendered object changes.")
	default:
		parts = append(parts, strings.TrimSpace("### Upgrade notes\n\nOn upgrade, "+upgradeSummary(plan)+".\n\n"+UpgradeNotes(plan)))
	}
	if steps := Upgrading(plan); steps != "" && !first {
		parts = append(parts, "### Upgrading\n\n"+strings.TrimSpace(steps))
	}
	for _, section := range []struct {
		bump  impact.Bump
		title string
	}{{impact.Major, "Breaking changes"}, {impact.Minor, "Features"}, {impact.Patch, "Fixes"}, {impact.NoBump, "Other changes"}} {
		var lines []string
		for _, commit := range slices.Backward(commits) {
			if commit.Bump() == section.bump {
				lines = append(lines, commitLine(commit))
			}
		}
		if len(lines) > 0 {
			parts = append(parts, "### "+section.title+"\n\n"+strings.Join(lines, "\n"))
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// WithLateCommits adds to a release's notes the commits, given newest first, that came too late for them.
func WithLateCommits(notes string, commits []conventional.Commit) string {
	if len(commits) > 0 {
		notes += "\n\n### Also in this release\n\nThese landed after the version was chosen and the notes above were written.\n"
	}
	for _, commit := range slices.Backward(commits) {
		notes += fmt.Sprintf("\n- %s (%s)", Quoted(commit.Subject), commit.Short())
	}
	return notes
}

// closingKeyword would close an issue when the release PR that quotes it is merged.
var closingKeyword = lazyregexp.New(`(?i)\b(clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(:?\s+(?:\S+/\S+)?#\d|:?\s+https?://)`)

// Quoted is Text for words from a commit message.
func Quoted(text string) string { return closingKeyword.ReplaceAllString(Text(text), "$1&#8203;$2") }

func commitLine(commit conventional.Commit) string {
	text := commit.Subject
	if commit.Bump() != impact.NoBump {
		text = strings.TrimPrefix(commit.Scope+": "+commit.Summary, ": ")
	}
	line := fmt.Sprintf("- %s (%s)", Quoted(text), commit.Short())
	if commit.BreakingNote != "" {
		line += ": " + Quoted(commit.BreakingNote)
	}
	return line
}

// entryHeading matches the headings that changelogs give to versions, such as "## 1.2.3" and "# [v1.2.3](…) - 2026-01-02".
var entryHeading = lazyregexp.New(`(?m)^(?:\x{feff})?((?:#{1,2} +(?:\S+ )?|### +(?i:version |release )?)\[?(?:[\w.-]+?[-/])??v?(\d+\.\d+\.\d+[\w.+-]*))`)

// olderHeading matches the entries of a changelog kept by hand in another style: by date, by short version, or underlined.
var olderHeading = lazyregexp.New(`(?m)^(?:\x{feff})?(#{1,2} +(?:\S+ )?\[?v?\d+[.-]\d|(?:\S+ )?v?\d+[.-]\d.*\n(?:-{3,}|={3,})\r?$)`)

// WithEntry adds a version's entry above the newest one, in the file's own line ends. An entry that is there already stays.
// The notes under "Unreleased" move to the top of a stable version's entry: most consumers skip a prerelease.
func WithEntry(changelog []byte, version, notes string) []byte {
	if _, found := Entry(changelog, version); found {
		return changelog
	}
	newline := "\n"
	if bytes.Contains(changelog, []byte("\r\n")) {
		newline = "\r\n"
	}
	outline := withoutLiterals(string(changelog))
	newest := entryHeading.FindStringSubmatchIndex(outline)
	if newest == nil {
		newest = olderHeading.FindStringSubmatchIndex(outline)
	}
	head, older := string(changelog), ""
	if newest != nil {
		head, older = head[:newest[2]], head[newest[2]:]
	}
	if core, _, _ := strings.Cut(version, "+"); !strings.Contains(core, "-") {
		var byHand string
		head, byHand = cutUnreleased(head)
		notes = byHand + notes
	}
	entry := strings.ReplaceAll("## "+version+"\n\n"+notes, "\n", newline)
	if older != "" {
		return []byte(head + entry + newline + older)
	}
	head = strings.TrimRight(head, "\r\n")
	if strings.Trim(head, "\ufeff \t") == "" {
		head += "# Changelog"
	}
	return []byte(head + newline + newline + entry)
}

// Retitled gives a version's entry to another version, and keeps the rest of its heading.
func Retitled(changelog []byte, version, to string) []byte {
	for _, heading := range entryHeading.FindAllStringSubmatchIndex(withoutLiterals(string(changelog)), -1) {
		if string(changelog[heading[4]:heading[5]]) == version {
			return slices.Concat(changelog[:heading[4]], []byte(to), changelog[heading[5]:])
		}
	}
	return changelog
}

// Entry returns the text under a version's heading.
func Entry(changelog []byte, version string) (notes string, found bool) {
	headings := entryHeading.FindAllStringSubmatchIndex(withoutLiterals(string(changelog)), -1)
	for i, heading := range headings {
		if string(changelog[heading[4]:heading[5]]) != version {
			continue
		}
		end := len(changelog)
		if i+1 < len(headings) {
			end = headings[i+1][0]
		}
		_, body, _ := strings.Cut(string(changelog[heading[1]:end]), "\n")
		if older := olderHeading.FindStringIndex(withoutLiterals(body)); older != nil {
			body = body[:older[0]]
		}
		return strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n")), true
	}
	return "", false
}
