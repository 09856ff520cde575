package pin

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// adviser chooses the rule for each possible pin of a file. It runs each rule before it offers it.
type adviser struct {
	*scan
	document *document
	trials   map[string]trial // by the rule's text
}

// trial is what a rule finds in the file.
type trial struct {
	sites     []*site
	dismissed map[fileLine]bool
}

func newAdviser(file *scan) *adviser {
	return &adviser{file, &document{text: file.text}, map[string]trial{}}
}

// ruleFor prefers a rule that knows the format, and then one that finds nothing else. It returns "" if the version proves to be another's.
func (a *adviser) ruleFor(one candidate) string {
	widened := one.subject.rule
	widened.Key, widened.Of, widened.Uses = "", "", widened.Uses+widened.Of
	if a.try(widened).dismissed[fileLine{a.name, one.line}] {
		return ""
	}
	if a.try(widened).finds(one) {
		return a.describe(widened)
	}
	rules := slices.Concat(a.pathRules(one), a.matchRules(one))
	rules = append(slices.DeleteFunc(slices.Clone(rules), func(rule schema.Pin) bool { return !one.subject.isSpelledOutIn(rule) }), rules...)
	best := rules[len(rules)-1]
	for _, rule := range rules {
		if result := a.try(rule); result.finds(one) {
			if best = rule; !a.findsOthers(result, one) {
				break
			}
		}
	}
	return a.describe(best)
}

// isSpelledOutIn is true of a rule that is unlikely to find something else in another consumer's file of the same name.
func (s subject) isSpelledOutIn(rule schema.Pin) bool {
	return rule.Path != "" || strings.Contains(strings.ToLower(rule.Match), s.longestWord)
}

func (t trial) finds(one candidate) bool {
	return slices.ContainsFunc(t.sites, func(s *site) bool {
		return s.overlaps(one.span) && s.version != nil && s.version.least.Equal(one.version) && s.reason != UnknownRepository
	})
}

// findsOthers reports whether a rule would also move a version that is not the subject's.
func (a *adviser) findsOthers(result trial, one candidate) bool {
	return slices.ContainsFunc(result.sites[:min(len(result.sites), 2*maxPossible)], func(found *site) bool {
		if found.reason != "" || found.overlaps(one.span) {
			return false
		}
		again := candidate{span: found.span, line: a.line(found.start), version: found.version.least}
		return (found.start < one.end || !a.repeats(one, again)) && !a.belongsTo(one.subject, found.span)
	})
}

func (a *adviser) try(rule schema.Pin) trial {
	text := a.describe(rule)
	if known, tried := a.trials[text]; tried {
		return known
	}
	rule.Files = []string{glob.Escape(a.name)}
	var result trial
	if rules, err := Compile([]schema.Pin{rule}); err == nil {
		pass := rules.newRun(Files{a.name: a.original}, a.goal.Tag)
		pass.documents[a.name] = a.document
		if found, _ := pass.search(a.name); found != nil { // a file that cannot be parsed takes a match rule
			result = trial{found.sites, pass.dismissed}
		}
	}
	a.trials[text] = result
	return result
}

// describe writes a rule for this file as one line of YAML, which knows Go's escapes.
func (a *adviser) describe(rule schema.Pin) string {
	text := "{files: [" + strconv.Quote(glob.Escape(a.name)) + "]"
	for _, key := range [][2]string{
		{"uses", rule.Uses}, {"chart", rule.Chart}, {"repository", rule.Repository}, {"source", rule.Source}, {"image", rule.Image},
		{"path", rule.Path}, {"match", rule.Match},
	} {
		if key[1] != "" {
			text += ", " + key[0] + ": " + strconv.Quote(key[1])
		}
	}
	return text + "}"
}

// pathRules has a rule for each scalar on the version's line that is just the version.
func (a *adviser) pathRules(one candidate) (rules []schema.Pin) {
	if !isYAML(a.name) && path.Ext(a.name) != ".json" {
		return nil
	}
	written := string(a.data[one.start:one.end])
	var visit func(v value, at manifest.Path)
	visit = func(v value, at manifest.Path) {
		if v.node.Line == one.line && len(at) > 0 && strings.HasSuffix(v.text(), written) && len(rules) < maxPossible {
			rules = append(rules, schema.Pin{Path: at.String()})
		}
		for i, child := range v.children() {
			if child.useLine <= one.line {
				visit(child, append(slices.Clip(at), stepTo(v, i, child)))
			}
		}
	}
	if roots, err := a.document.parseOnce(); err == nil {
		for _, root := range roots {
			visit(valueOf(root), nil)
		}
	}
	return rules
}

// stepTo chooses a list's item by its name where it has one, since that outlasts a change of order.
func stepTo(parent value, index int, child value) manifest.Segment {
	if parent.is(yaml.MappingNode) {
		return manifest.Segment{Key: child.key}
	}
	for _, key := range []string{"chart", "name", "repo", "repository", "image"} {
		if name := child.get(key).text(); name != "" {
			return manifest.Segment{Kind: manifest.ByField, Key: key, Value: name}
		}
	}
	return manifest.Segment{Kind: manifest.ByIndex, Index: index}
}

// matchRules quotes ever more of what leads to the version.
func (a *adviser) matchRules(one candidate) (rules []schema.Pin) {
	statement := a.continuedLines(one.start)
	tail := string(a.data[one.end:max(one.end, statement.end)])
	if end := strings.IndexAny(tail, wordEnds+"?&"); end >= 0 {
		tail = tail[:end]
	}
	// What follows is needed only if the version repeats in it, or would be read on into it.
	number := strings.TrimLeft(string(a.data[one.start:one.end]), "^~vV")
	if !strings.Contains(tail, number) && !strings.HasPrefix(withoutVariant(tail), "-") {
		tail = ""
	}
	ending := versionHolder + strings.NewReplacer("v"+number, versionHolder, number, versionHolder).Replace(tail)
	if quote := a.data[max(one.start-1, 0)]; tail == "" && (quote == '"' || quote == '\'') && hasPrefix(a.data[one.end:], string(quote)) {
		ending += string(quote)
	}
	for _, start := range a.quotableStarts(one, statement) {
		before := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(a.data[start:one.start]))
		rules = append(rules, schema.Pin{Match: before + ending})
	}
	return rules
}

// quotableStarts lists where a match may begin, nearest first. It stops at the consumer's own settings, which may be private.
func (a *adviser) quotableStarts(one candidate, statement span) []int {
	start := a.leadOf(one.start, statement.start).start
	if name := bytes.LastIndex(a.lower()[statement.start:start], []byte(one.subject.longestWord)); name >= 0 {
		name += statement.start
		if len(bytes.Fields(a.data[name:start])) <= 1 {
			start = name - len(lastWord(a.data[statement.start:name]))
		}
	}
	if credentials := bytes.IndexByte(a.data[start:one.start], '@'); credentials >= 0 && bytes.Contains(a.data[start:start+credentials], []byte("://")) &&
		bytes.Contains(a.data[start+credentials:one.start], []byte("/")) {
		start += credentials + len("@")
	}
	starts := []int{start}
	for line := one.line; line > max(0, one.line-maxFlatLines); line-- {
		text := a.lineText(line)
		indent, _ := indentOf(text)
		setting, from := parseField(text), a.starts[line-1]+indent
		quotable := setting.value == "" && setting.key != "" || setting.saysAny("chart", "image", "name") && stemOf(setting.key) == "" ||
			one.subject.isIdentifiedBy(setting.value)
		if line == one.line {
			quotable = len(bytes.Fields(a.data[min(from, start):start])) <= 1 && !bytes.ContainsAny(a.data[min(from, start):start], "=:")
		} else if setting.saysAny("repository", "repo") && !strings.Contains(setting.value, "@") {
			quotable = true
		}
		if !quotable {
			break
		}
		if from < start {
			starts = append(starts, from)
		}
	}
	return starts
}
