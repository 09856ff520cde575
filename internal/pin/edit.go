package pin

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

// splice replaces a span. Where that is part of a scalar, the scalar must afterwards read as want.
type splice struct {
	span
	text string
	node *yaml.Node
	want string
}

// spliceIn replaces v.text()[from:to], which is written at a span.
func spliceIn(v value, from, to int, at span, text string) splice {
	return splice{at, text, v.node, v.text()[:from] + text + v.text()[to:]}
}

// splices makes a site's edits. A scalar may hold several sites, so earlier is the last edit of the same one, if any.
func (s *site) splices(earlier splice) []splice {
	switch {
	case s.scalar.node == nil:
		return []splice{{span: s.span, text: s.verdict.text}}
	case s.commit != nil:
		return []splice{spliceIn(s.scalar, s.from, len(s.scalar.text()), *s.commit, s.verdict.commit), {span: s.span, text: s.verdict.text}}
	}
	edit := spliceIn(s.scalar, s.from, s.from+len(s.text), s.span, s.verdict.text)
	if earlier.node != nil {
		kept := len(s.scalar.text()) - s.from
		edit.want = earlier.want[:len(earlier.want)-kept] + edit.want[s.from:]
	}
	if s.verdict.quote {
		edit.text = `"` + edit.text + `"`
	}
	return []splice{edit}
}

// edit returns the file's data with the verdicts carried out, or nil if nothing moves.
func (s *search) edit(sites []*site) ([]byte, error) {
	var parsed, all []splice
	latest := map[*yaml.Node]splice{}
	for _, moved := range sites {
		if moved.verdict.text == "" {
			continue
		}
		if again := moved.kind.read(moved.before+moved.verdict.text+moved.after, s.run.tag); again.version == nil || again.text != moved.verdict.text {
			return nil, s.lostVersion(moved.start, moved.verdict.text)
		}
		edits := moved.splices(latest[moved.scalar.node])
		if all = append(all, edits...); moved.scalar.node != nil {
			parsed, latest[moved.scalar.node] = append(parsed, edits...), edits[0]
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	edited, err := s.spliceProven(s.roots, parsed)
	if err != nil || len(parsed) == len(all) {
		return edited, err
	}
	if edited, err = s.splice(all); err != nil {
		return nil, err
	}
	return edited, s.proveMatches(sites, all, edited)
}

func (t *text) lostVersion(at int, version string) error {
	return diag.New(t.position(at), "pin-edit", fmt.Sprintf("%s, once written here, would not be read back as that version", version),
		"end a match rule's text with what follows the version, or release under another prerelease label")
}

// splice sorts the edits and applies them.
func (t *text) splice(edits []splice) ([]byte, error) {
	slices.SortFunc(edits, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var edited bytes.Buffer
	edited.Grow(len(t.data))
	done := 0
	for _, edit := range edits {
		if edit.start < done {
			return nil, t.unsafeEdit(edit)
		}
		edited.Write(t.data[done:edit.start])
		edited.WriteString(edit.text)
		done = edit.end
	}
	edited.Write(t.data[done:])
	return edited.Bytes(), nil
}

// spliceProven applies edits, and parses the result to prove that they changed their scalars and nothing else.
func (t *text) spliceProven(roots []*yaml.Node, edits []splice) ([]byte, error) {
	edited, err := t.splice(edits)
	if err != nil || len(edits) == 0 {
		return edited, err
	}
	wants := map[*yaml.Node]string{}
	for _, edit := range edits {
		wants[edit.node] = edit.want
	}
	if after, err := t.with(edited).parse(); err != nil || !sameBut(roots, after, wants) {
		return nil, t.unsafeEdit(edits[0])
	}
	return edited, nil
}

func (t *text) unsafeEdit(edit splice) error {
	return diag.New(t.position(edit.start), "pin-edit", "changing the version here would change more than the version",
		"write the version as a scalar on one line, or mark the line with # goldpin: ignore")
}

func sameBut(before, after []*yaml.Node, wants map[*yaml.Node]string) bool {
	return slices.EqualFunc(before, after, func(old, now *yaml.Node) bool {
		if old.Kind != now.Kind || old.Anchor != now.Anchor {
			return false
		}
		if want, edited := wants[old]; edited {
			return strings.TrimSpace(now.Value) == want
		}
		return old.Value == now.Value && old.Tag == now.Tag && old.Style == now.Style && sameBut(old.Content, now.Content, wants)
	})
}

// proveMatches runs the match rules again, to prove that each finds just what was written. edits is sorted.
func (s *search) proveMatches(sites []*site, edits []splice, edited []byte) error {
	again := &search{text: s.with(edited), run: s.run}
	for _, again.rule = range s.run.rules.list {
		if again.rule.match != nil && again.rule.searches(s.name) {
			again.matches()
		}
	}
	found := map[span]bool{}
	for _, match := range again.sites {
		found[match.span] = true
	}
	shift := 0
	for _, moved := range sites {
		for ; len(edits) > 0 && edits[0].start < moved.start; edits = edits[1:] {
			shift += len(edits[0].text) - (edits[0].end - edits[0].start)
		}
		start, text := moved.start+shift, moved.verdict.text
		if text != "" && moved.scalar.node == nil && !found[span{start, start + len(text)}] {
			return s.lostVersion(moved.start, text)
		}
	}
	return nil
}
