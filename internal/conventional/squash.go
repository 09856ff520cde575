package conventional

import (
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Part is a commit, or one of the commits that a squashed commit's body lists.
type Part struct {
	Commit
	// Listed is set for one from the body.
	Listed bool
	// RevertsIDs and RevertsTitle name what it undoes, as far as it says.
	RevertsIDs   []string
	RevertsTitle string
}

var (
	// listItem is how GitHub, GitLab and Gitea start each squashed commit. People write such lists with dashes too.
	listItem = lazyregexp.New(`^[*-] +(\S.*)`)
	// squashedHeader is how `git merge --squash` starts each. The message follows, indented.
	squashedHeader = lazyregexp.New(`(?m)^commit [0-9a-f]{40,}.*\n(?:\w+: .*\n)+\n {4}`)
	squashedIndent = lazyregexp.New(`(?m)^ {4}`)
	// usualType tells a listed commit from an item of prose such as "note: …".
	usualType = lazyregexp.New(`^(feat|fix|build|chore|ci|docs|perf|refactor|revert|style|test)$`)

	revertedID  = lazyregexp.New(`(?mi)^This reverts commit ([0-9a-f]{7,64})\b`)
	referredIDs = lazyregexp.New(`(?m)^Refs: ([0-9a-f]{7,64}(?:, *[0-9a-f]{7,64})*)$`)
	// revertedTitle admits what a repository's rules for titles put before git's own: "fix(api): " or "[api] ".
	revertedTitle = lazyregexp.New(`(?i)^(?:revert(?:\([^()]*\))?!?: "?(.+?)"?|(?:\w+(?:\([^()]*\))?!?: |\[[^\]]*\] )?revert "(.+)")$`)
	// reapplied is git's title for the revert of a revert.
	reapplied = lazyregexp.New(`^Reapply (".+")$`)
	// partly matches the words of someone who has kept some of the commit. Those in a quoted title are not theirs.
	partly = lazyregexp.New(`(?im)^[^"\n]*\b(?:part(?:ial(?:ly)?|ly) revert|reverts? (?:parts?|some|most) of|reverts commit \w+,? \(?(?:part(?:ial)?ly|in part|except))`)
)

// ParseParts reads a message as a commit followed by those that it lists, oldest first. A footer belongs to the one above it.
func ParseParts(sha, message string) []Part {
	subject, body := split(message)
	items := listedIn(body)
	parts := []Part{newPart(sha, subject, items[0])}
	for _, item := range items[1:] {
		subject, body := split(item)
		part := newPart(sha, subject, body)
		part.Listed = true
		parts = append(parts, part)
	}
	return parts
}

// listedIn cuts a body into the text before the first listed commit, and the message of each.
func listedIn(body string) []string {
	if items := squashedHeader.Split(body, -1); len(items) > 1 {
		messages := items[:1:1]
		for i := len(items) - 1; i > 0; i-- { // git lists the newest first
			messages = append(messages, squashedIndent.ReplaceAllString(items[i], ""))
		}
		return messages
	}
	var items []string
	start, end, inNote := 0, 0, false
	for line := range strings.Lines(body) {
		// A list right under a BREAKING CHANGE line is that footer's text.
		inNote = inNote && strings.TrimSpace(line) != "" || breakingFooter.MatchString(line)
		if found := listItem.FindStringSubmatchIndex(line); found != nil && !inNote && isSubject(line[found[2]:found[3]]) {
			items, start = append(items, body[start:end]), end+found[2]
		}
		end += len(line)
	}
	return append(items, body[start:])
}

func isSubject(text string) bool {
	part := newPart("", text, "")
	return part.Breaking || usualType.MatchString(part.Type) || part.RevertsTitle != ""
}

func newPart(sha, subject, body string) Part {
	part := Part{Commit: parse(sha, subject, body)}
	if partly.MatchString(subject + "\n" + body) {
		return part
	}
	if found := reapplied.FindStringSubmatch(Title(part.Subject)); found != nil {
		part.RevertsTitle = "Revert " + found[1]
	} else if found := revertedTitle.FindStringSubmatch(Title(part.Subject)); found != nil {
		part.RevertsTitle = Title(found[1] + found[2])
	}
	for _, found := range revertedID.FindAllStringSubmatch(body, -1) {
		part.RevertsIDs = append(part.RevertsIDs, strings.ToLower(found[1]))
	}
	if found := referredIDs.FindStringSubmatch(body); found != nil && part.Type == "revert" && part.RevertsIDs == nil {
		part.RevertsIDs = strings.Fields(strings.ReplaceAll(found[1], ",", " "))
	}
	return part
}
