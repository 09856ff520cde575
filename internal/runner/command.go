package runner

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Level is how serious an annotation is.
type Level string

// The levels that the runner knows.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Notice  Level = "notice"
)

// Annotation is a message shown on the run's page and, if it has a file, in a pull request's diff.
type Annotation struct {
	Title, Message string
	File           string // absolute, or relative to the working directory
	Line, Col      int    // from 1; 0 if unknown
}

const (
	annotationLimit = 10   // of each level in a step
	messageLimit    = 4096 // bytes here, characters to the runner
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// Annotate shows all of a step's annotations of one level. If there are more
// than the runner keeps, the last one shown counts the rest.
func (r *Runner) Annotate(level Level, annotations ...Annotation) {
	for i, a := range annotations {
		if i == annotationLimit-1 && len(annotations) > annotationLimit {
			r.command(string(level), fmt.Sprintf("%d more are in the step's log.", len(annotations)-i))
			return
		}
		r.command(string(level)+r.properties(a), shorten(strings.ReplaceAll(a.Message, "##[", "## [")))
	}
}

func (r *Runner) properties(a Annotation) string {
	var set []string
	if a.File != "" {
		set = append(set, "file="+escapeProperty(r.inWorkspace(a.File)))
		if a.Line > 0 {
			set = append(set, "line="+strconv.Itoa(a.Line))
		}
		if a.Line > 0 && a.Col > 0 {
			set = append(set, "col="+strconv.Itoa(a.Col))
		}
	}
	if a.Title != "" {
		set = append(set, "title="+escapeProperty(a.Title))
	}
	if len(set) == 0 {
		return ""
	}
	return " " + strings.Join(set, ",")
}

// inWorkspace spells a path as GitHub does: from the top of the checkout.
func (r *Runner) inWorkspace(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if inside, err := filepath.Rel(r.getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
	}
	return filepath.ToSlash(path)
}

func shorten(message string) string {
	const more = "… (the step's log has the rest)"
	if len(message) <= messageLimit {
		return message
	}
	return strings.ToValidUTF8(message[:messageLimit-len(more)], "") + more
}

// Mask hides a secret, and each of its lines, in the rest of the job's log.
func (r *Runner) Mask(secret string) {
	for _, line := range lines(secret) {
		r.command("add-mask", line)
	}
}

func (r *Runner) command(head, message string) {
	r.writeLine("::" + head + "::" + escapeMessage(message))
}
