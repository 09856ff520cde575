package pin

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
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

const (
	// otherDirective is what linters and scanners read in a comment. A version may follow one with no second #.
	otherDirective = `(?:[\w-]+(?:: ?|[ -])(?:ignore|skip|disable|allow|exclude)(?:\[[^\]]*\]|[-=:][\w=:-]+(?: rule:\S+)*)|[\w-]+: ?(?:ignore|skip|disable|allow|exclude)|` +
		`(?:nosemgrep|nosem|noqa|nolint)(?:: ?[\w./,-]+)?|NOSONAR|(?:checkov|trivy|poutine|gitleaks|ratchet):[\w=:-]+|` +
		`pragma: allowlist secret|renovate:(?: [\w-]+=\S+)+?)[ \t,;]+`
	// versionLabel is what pinning tools write before the version.
	versionLabel = `(?i:(?:renovate:[ \t]*)?(?:tag|ref|version|pin)[ \t]*[=:][ \t]*|[\w:./-]*@|\()?`
)

var (
	firstComment = lazyregexp.New(`^[^#@]*[ \t]#`)
	// Their groups are a label, a ref and what follows.
	versionComment = lazyregexp.New(`^[ \t]*(` + versionLabel + `)([^\s,;)]+)(.*)`)
	afterDirective = lazyregexp.New(`^[ \t]*(?:` + otherDirective + `)+(` + versionLabel + `)([^\s,;)=]+)((?:[\s,;)].*)?)$`)
)

// readVersionComment moves a commit pin's site to the version in a comment on its line, if there is one.
func (s *search) readVersionComment(found *site) {
	start, end := s.lineAround(found.end)
	first := found.end + len(firstComment.Find(s.data[found.end:end]))
	if first == found.end || bytes.Count(s.data[start:found.start], []byte("@")) > 1 {
		return
	}
	if s.takeVersion(found, versionComment, span{first, end}, true) || s.rule.own {
		return
	}
	for _, comment := range bytes.Split(handWritten(s.data[first:end]), []byte("#")) {
		at := span{first, first + len(comment)}
		if s.takeVersion(found, versionComment, at, false) || s.takeVersion(found, afterDirective, at, false) {
			return
		}
		first = at.end + len("#")
	}
}

func (s *search) takeVersion(found *site, form *lazyregexp.Regexp, comment span, isFirst bool) bool {
	groups := form.FindSubmatchIndex(s.data[comment.start:comment.end])
	if groups == nil {
		return false
	}
	group := func(n int) string { return string(s.data[comment.start+groups[2*n] : comment.start+groups[2*n+1]]) }
	named := gitRef.read(strings.TrimRight(group(2), ".:"), s.run.tag)
	if named.version == nil {
		return false
	}
	// A bare number is no version where it starts a sentence, as in "# 2 reviews", or may be an issue's, as in "# see #2".
	if named.version.parts == 1 && named.version.v == "" && group(1) == "" && (!isFirst || strings.TrimSpace(group(3)) != "") {
		return false
	}
	commit, at := found.span, comment.start+groups[4]+len(named.before)
	found.commit, found.reading, found.span = &commit, named, span{at, at + len(named.text)}
	return true
}
