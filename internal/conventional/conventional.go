// Package conventional reads commit messages written as Conventional Commits. A plain message asks for nothing.
package conventional

import (
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Commit is what one message says.
type Commit struct {
	SHA string
	// Subject is the whole first line, and Summary the part of it after the type and scope.
	Subject, Summary string
	Type, Scope      string
	Breaking         bool
	// BreakingNote is the text of a BREAKING CHANGE footer.
	BreakingNote string
	// ReleaseAs is the value of a Release-As footer.
	ReleaseAs string
}

var (
	subjectForm    = lazyregexp.New(`^([A-Za-z]+)(?:\(([^()]*)\))?(!)?:\s+(\S.*)$`)
	breakingFooter = lazyregexp.New(`(?m)^BREAKING[ -]CHANGE(?::[ \t]*|$)\n?((?:.+\n?)*)`)
	nextFooter     = lazyregexp.New(`(?m)^[\w-]+: `)
	releaseAs      = lazyregexp.New(`(?mi)^Release-As:[ \t]*(\S+)[ \t]*$`)
	// These are how GitHub, and Gitea or Forgejo, put a pull request's title in a merge commit.
	titleBelow  = lazyregexp.New(`^Merge pull request #\d+ from \S+\s*\n`)
	titleQuoted = lazyregexp.New(`^Merge pull request '(.*)' \([#!]\d+\) from .*`)
)

// ParseMerge reads a merge commit's message, with its pull request's title as the subject.
func ParseMerge(sha, message string) Commit {
	return Parse(sha, titleQuoted.ReplaceAllString(titleBelow.ReplaceAllString(message, ""), "$1"))
}

// Parse reads a message as that of one commit. What it quotes asks for nothing.
func Parse(sha, message string) Commit {
	subject, body := split(message)
	return parse(sha, subject, body)
}

func split(message string) (subject, ownWords string) {
	subject, body, _ := strings.Cut(strings.ReplaceAll(message, "\r\n", "\n"), "\n")
	return subject, withoutQuotes(body)
}

func parse(sha, subject, body string) Commit {
	subject = strings.TrimSpace(subject)
	commit := Commit{SHA: sha, Subject: subject, Summary: subject}
	if found := subjectForm.FindStringSubmatch(subject); found != nil {
		commit.Type, commit.Scope, commit.Breaking, commit.Summary = strings.ToLower(found[1]), found[2], found[3] != "", found[4]
	}
	if found := breakingFooter.FindStringSubmatch(body); found != nil {
		commit.Breaking, commit.BreakingNote = true, strings.TrimSpace(nextFooter.Split(found[1], 2)[0])
	}
	if found := releaseAs.FindStringSubmatch(body); found != nil {
		commit.ReleaseAs = found[1]
	}
	return commit
}

var pullNumber = lazyregexp.New(`(?: \([#!]\d+\))+$`)

// Title returns a subject without the pull request's number that a forge adds to it.
func Title(subject string) string { return pullNumber.ReplaceAllString(subject, "") }

// Bump returns the step that the commit asks for.
func (c Commit) Bump() impact.Bump {
	switch {
	case c.Breaking:
		return impact.Major
	case c.Type == "feat":
		return impact.Minor
	case c.Type == "fix":
		return impact.Patch
	}
	return impact.NoBump
}

// Short returns the commit's id as people quote it.
func (c Commit) Short() string { return c.SHA[:min(len(c.SHA), 7)] }
