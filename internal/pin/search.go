package pin

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
)

// site is a place where a rule found a pin. Its span is the version's bytes.
type site struct {
	span
	reading
	rule int
	kind kind
	// scalar holds the version at scalar.text()[from:]. It is absent for match.
	scalar value
	from   int
	// commit is set for a SHA with a version comment. The site is then in the comment, and the commit in the scalar.
	commit *span
	// plain is set where the version is a whole scalar with no quotes or tag; unquotable, where match finds the like.
	plain, unquotable bool
	options           []string
	releases          []*Release
	locked            *semver.Version
	verdict           verdict
}

// hold makes the site stay whatever the goal. The first reason counts.
func (s *site) hold(reason Reason) { s.reason = cmp.Or(s.reason, reason) }

// search is one file and what the rules have found in it.
type search struct {
	*text
	run   *run
	roots []*yaml.Node // nil unless a rule needed the file parsed
	rule  *rule        // the one at work
	sites []*site
}

// goldenMarker opens a golden file, which repeats the pins of its sources and is update's to write.
const goldenMarker = "# goldpin golden, format "

var (
	templateAction = regexp.MustCompile(`(?:^|[^$])\{\{`)
	helmAction     = regexp.MustCompile(`\{\{[^}\n]*(?:\.(?:Values|Release|Chart|Capabilities)\b|(?:include|define) ")`)
)

// search runs the rules on one file. It returns nil for a file that is none of their business.
func (r *run) search(name string) (*search, error) {
	rules := slices.DeleteFunc(slices.Clone(r.rules.list), func(rule *rule) bool { return !rule.searches(name) })
	if len(rules) == 0 {
		return nil, nil
	}
	file, err := newText(name, r.files[name])
	if err != nil {
		return nil, err
	}
	if hasPrefix(file.data, goldenMarker) {
		return nil, nil
	}
	s := &search{text: file, run: r}
	lower := bytes.ToLower(file.data)
	rules = slices.DeleteFunc(rules, func(rule *rule) bool { return !bytes.Contains(lower, []byte(rule.word)) })
	if err := s.parseFor(rules); err != nil {
		return nil, err
	}
	for _, s.rule = range rules {
		if s.rule.match != nil {
			s.matches()
			continue
		}
		for _, root := range s.roots {
			s.rule.find(s, valueOf(root))
		}
	}
	return s, nil
}

// parseFor parses the file if a rule needs that. Failing is an error only where a pin may be missed.
func (s *search) parseFor(rules []*rule) error {
	if !slices.ContainsFunc(rules, func(r *rule) bool { return r.find != nil }) {
		return nil
	}
	roots, err := s.parse()
	if err == nil {
		s.roots = roots
		return nil
	}
	related := func(r *rule) bool { return r.find != nil && (r.names == nil || r.names.Match(s.data)) }
	if s.isHelmTemplate() || !slices.ContainsFunc(rules, related) {
		return nil
	}
	return err
}

func (s *search) isHelmTemplate() bool {
	return inFolder(s.name, "templates") && templateAction.Match(s.data) || !isHelmfile(s.name) && helmAction.Match(s.data)
}

// add records a pin that is a whole scalar.
func (s *search) add(v value, k kind) *site { return s.addPart(v, 0, len(v.text()), k) }

// addField records the pin under a key, or at the field that names the producer if there is no such key.
func (s *search) addField(field, name value, k kind) *site {
	if field.node == nil {
		return s.addPart(name, 0, 0, k)
	}
	return s.add(field, k)
}

// addPart records the pin in v.text()[from:to].
func (s *search) addPart(v value, from, to int, k kind) *site {
	found := &site{rule: s.rule.index, kind: k, scalar: v, reading: k.read(v.text()[from:to], s.run.tag)}
	found.from = from + len(found.before)
	found.plain = v.node.Style == 0 && found.text == v.node.Value
	var located bool
	found.span, located = s.locate(v, found.from, found.from+len(found.text))
	switch {
	case s.ignores(v.keyLine, v.useLine, v.node.Line, s.line(found.start)):
		found.reason = Ignored
	case v.is(yaml.MappingNode) && hasPrefix(s.data[found.start:], "{{"):
		found.reason = Expression
	case !v.is(yaml.ScalarNode):
		found.reason = NotAVersion
	case !located:
		found.hold(Uneditable)
	}
	s.sites = append(s.sites, found)
	return found
}

// distinctSites returns one site for each place, in order, and counts each rule's editable places in matches.
// A place that is reached in several ways stays if any of them must.
func (s *search) distinctSites(matches []int) []*site {
	slices.SortStableFunc(s.sites, func(a, b *site) int { return cmp.Compare(a.start, b.start) })
	var distinct []*site
	for rest := s.sites; len(rest) > 0; {
		count := 1
		for end := rest[0].end; count < len(rest) && (rest[count].start < end || rest[count].start == rest[0].start); count++ {
			end = max(end, rest[count].end)
		}
		merged, rules := mergeSites(rest[:count])
		if merged.reason == "" {
			for _, rule := range rules {
				matches[rule]++
			}
		}
		distinct, rest = append(distinct, merged), rest[count:]
	}
	return distinct
}

func mergeSites(same []*site) (merged *site, rules []int) {
	// A rule that reads no version here, as path does in name:1.2.3, yields to one that does.
	if slices.ContainsFunc(same, func(s *site) bool { return s.version != nil }) {
		same = slices.DeleteFunc(slices.Clone(same), func(s *site) bool { return s.version == nil })
	}
	merged = same[max(0, slices.IndexFunc(same, func(s *site) bool { return s.scalar.node != nil }))]
	for _, other := range same {
		if other.scalar.node != nil || merged.scalar.node == nil {
			merged.hold(other.reason)
		}
		if merged.options == nil {
			merged.options = other.options
		}
		if other != merged {
			merged.releases = append(merged.releases, other.releases...)
		}
		if !slices.Contains(rules, other.rule) {
			rules = append(rules, other.rule)
		}
	}
	merged.rule = slices.Min(rules)
	return merged, rules
}
