package pin

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keys finds the key rule's pins in a workflow or an action.
func (s *search) keys(root value) {
	if s.rule.Of != "" {
		for _, caller := range callers(root) {
			if usesRepository(caller.get("uses").text(), s.rule.Of) {
				s.key(caller.get("with"))
			}
		}
		return
	}
	root.walk(func(v value) bool {
		if v.key == "with" || v.key == "env" {
			s.key(v)
		}
		return true
	})
	for _, owner := range []value{root, root.get("on", "workflow_call"), root.get("on", "workflow_dispatch")} {
		s.inputDefault(owner.get("inputs", s.rule.Key))
	}
}

func (s *search) key(settings value) {
	if setting := settings.get(s.rule.Key); setting.is(yaml.ScalarNode) {
		s.add(setting, plainValue)
	}
}

func (s *search) inputDefault(input value) {
	if fallback := input.get("default"); fallback.node != nil {
		found := s.add(fallback, plainValue)
		for _, option := range input.get("options").items() {
			found.options = append(found.options, option.text())
		}
	}
}

// callers returns all that may have a uses: the jobs and steps of a workflow, or the steps of an action.
func callers(root value) []value {
	found := root.get("runs", "steps").items()
	for _, job := range root.get("jobs").children() {
		found = append(append(found, job), job.get("steps").items()...)
	}
	return found
}

func usesRepository(uses, repository string) bool {
	target, _, _ := strings.Cut(uses, "@")
	return strings.HasPrefix(strings.ToLower(target)+"/", strings.ToLower(repository)+"/")
}

// fullSHA is the length of a commit in uses. GitHub takes anything shorter for a branch or a tag.
const fullSHA = 40

// uses finds the uses rule's pins.
func (s *search) uses(root value) {
	for _, caller := range callers(root) {
		uses := caller.get("uses")
		at := strings.IndexByte(uses.text(), '@')
		if at < 0 || !usesRepository(uses.text(), s.rule.Uses) {
			continue
		}
		if found := s.addPart(uses, at+1, len(uses.text()), gitRef); found.reason == BareCommit && len(found.text) >= fullSHA {
			s.readVersionComment(found)
		}
	}
}

// versionComment is the rest of a commit pin's line. Its groups are a label, as pinning tools write them, a ref and what follows.
var versionComment = regexp.MustCompile(`^[^#@]*[ \t]#[ \t]*` +
	`((?i:(?:renovate:[ \t]*)?(?:tag|ref|version|pin)[ \t]*[=:][ \t]*|[\w:./-]*@|\()?)([^\s,;)]+)(.*)`)

// readVersionComment moves a commit pin's site to the version in the comment on its line, if there is one.
func (s *search) readVersionComment(found *site) {
	start, end := s.lineAround(found.end)
	comment := versionComment.FindSubmatchIndex(s.data[found.end:end])
	if comment == nil || bytes.Count(s.data[start:found.start], []byte("@")) > 1 {
		return
	}
	group := func(n int) string { return string(s.data[found.end+comment[2*n] : found.end+comment[2*n+1]]) }
	named := gitRef.read(strings.TrimRight(group(2), ".:"), s.run.tag)
	// A bare number that starts a sentence, as in "# 2 reviews", is no version.
	if named.version == nil || named.version.parts == 1 && named.version.v == "" && group(1) == "" && strings.TrimSpace(group(3)) != "" {
		return
	}
	commit, at := found.span, found.end+comment[4]+len(named.before)
	found.commit, found.reading, found.span = &commit, named, span{at, at + len(named.text)}
}
