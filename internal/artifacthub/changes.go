// Package artifacthub rewrites the annotation in which a Chart.yaml tells Artifact Hub what its version changes.
package artifacthub

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/conventional"
)

// Key is the annotation's name.
const Key = "artifacthub.io/changes"

// HasChanges reports whether a Chart.yaml has the annotation.
func HasChanges(chartFile []byte) bool {
	return bytes.Contains(chartFile, []byte(Key)) && read(chartFile).key != nil
}

// Rewrite replaces the list of the last release with that of the next.
type Rewrite struct {
	released annotation
	// items are YAML, of two lines each.
	items []string
}

// NewRewrite takes the Chart.yaml of the last release, and the commits since, newest first. With none, the list holds the reason for the release.
func NewRewrite(released []byte, commits []conventional.Commit, reason string) Rewrite {
	rewrite := Rewrite{released: read(released)}
	if len(commits) == 0 {
		commits = []conventional.Commit{{Summary: reason}}
	}
	for _, commit := range slices.Backward(commits) {
		kind, description := "changed", commit.Summary
		switch commit.Type {
		case "feat":
			kind = "added"
		case "fix":
			kind = "fixed"
		}
		if commit.Breaking {
			description = "Breaking: " + description
		}
		if item := "- kind: " + kind + "\n  description: " + strconv.Quote(strings.ToValidUTF8(description, "\ufffd")) + "\n"; !slices.Contains(rewrite.items, item) {
			rewrite.items = append(rewrite.items, item)
		}
	}
	return rewrite
}

// IsDue reports whether a Chart.yaml has the last release's list.
func (r Rewrite) IsDue(chartFile []byte) bool {
	now := read(chartFile)
	return now.key != nil && r.released.key != nil && strings.TrimSpace(now.text) == strings.TrimSpace(r.released.text)
}

// isEarlierWork reports whether a list is what this would have written before the later commits.
func (r Rewrite) isEarlierWork(text string) bool {
	for _, item := range r.items {
		text = strings.TrimPrefix(text, item)
	}
	return text == ""
}

// Apply changes only the annotation's lines. ok is false if somebody has written another list, or if more would have to change.
func (r Rewrite) Apply(chartFile []byte) (edited []byte, ok bool) {
	old := read(chartFile)
	if old.key == nil || !r.IsDue(chartFile) && (old.text == "" || !r.isEarlierWork(old.text)) {
		return nil, false
	}
	lines := slices.Collect(strings.Lines(string(chartFile)))
	if old.key.Line > len(lines) {
		return nil, false
	}
	indent, newline := strings.Repeat(" ", old.key.Column-1), "\n"
	if bytes.Contains(chartFile, []byte("\r\n")) {
		newline = "\r\n"
	}
	start, end := old.key.Line-1, old.key.Line
	for i := end; i < len(lines) && (strings.HasPrefix(lines[i], indent+" ") || strings.TrimSpace(lines[i]) == ""); i++ {
		if strings.TrimSpace(lines[i]) != "" {
			end = i + 1
		}
	}
	text, block := strings.Join(r.items, ""), []string{strings.TrimRight(indent+Key+": | "+old.comment, " ") + newline}
	for line := range strings.Lines(text) {
		block = append(block, indent+"  "+strings.TrimSuffix(line, "\n")+newline)
	}
	edited = []byte(strings.Join(slices.Replace(lines, start, end, block...), ""))
	after := read(edited)
	return edited, after.text == text && reflect.DeepEqual(old.rest, after.rest)
}

// annotation is the list in one Chart.yaml. Its key is nil if there is none.
type annotation struct {
	key           *yaml.Node
	text, comment string
	// rest is all else that the file says.
	rest map[string]any
}

func read(chartFile []byte) (found annotation) {
	var chart struct{ Annotations yaml.Node }
	if yaml.Unmarshal(chartFile, &chart) != nil || yaml.Unmarshal(chartFile, &found.rest) != nil || chart.Annotations.Kind != yaml.MappingNode {
		return annotation{}
	}
	for pair := range slices.Chunk(chart.Annotations.Content, 2) {
		if key, value := pair[0], pair[1]; key.Value == Key && value.Decode(&found.text) == nil {
			found.key, found.comment = key, value.LineComment
		}
	}
	if annotations, ok := found.rest["annotations"].(map[string]any); ok {
		delete(annotations, Key)
	}
	return found
}
