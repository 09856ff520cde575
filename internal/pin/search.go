package pin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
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
	// workflowImage is set where only an image rule finds a pin in one of GitHub's workflows.
	workflowImage bool
	options       []string
	releases      []*Release
	locked        *semver.Version
	verdict       verdict
}

// hold makes the site stay whatever the goal. The first reason counts.
func (s *site) hold(reason Reason) { s.reason = cmp.Or(s.reason, reason) }

// search is one file and what the rules have found in it.
type search struct {
	*text
	run   *run
	roots []*yaml.Node // nil unless a rule needed the file parsed
	rule  *rule        // the one at work
	patch *patch       // the one whose objects are being searched, if any
	sites []*site
}

// goldenMarker opens a golden file, which repeats the pins of its sources and is update's to write.
const goldenMarker = "# goldpin golden, format "

var (
	templateAction = lazyregexp.New(`(?:^|[^$])\{\{`)
	helmAction     = lazyregexp.New(`\{\{[^}\n]*(?:\.(?:Values|Release|Chart|Capabilities)\b|(?:include|define) ")`)
)

// search runs the rules on one file. It returns nil for a file that is none of their business.
func (r *run) search(name string) (*search, error) {
	patches := r.patches[name]
	if r.files[name] == nil && len(patches) == 0 {
		return nil, nil
	}
	rules := slices.DeleteFunc(slices.Clone(r.rules.list), func(rule *rule) bool { return !rule.searches(name) })
	if len(rules) == 0 {
		return nil, nil
	}
	file := r.documents[name]
	if file == nil {
		content, err := newText(name, r.files[name])
		if err != nil || hasPrefix(content.data, goldenMarker) {
			return nil, err
		}
		file = &document{text: content}
	}
	s := &search{text: file.text, run: r}
	rules = slices.DeleteFunc(rules, func(rule *rule) bool {
		return (len(patches) == 0 || !rule.findsInObjects()) && !rule.mentioned(file.lower())
	})
	if err := s.parseFor(rules, file); err != nil {
		return nil, err
	}
	for _, s.rule = range rules {
		s.applyRule(patches)
	}
	return s, nil
}

func (s *search) applyRule(patches []*patch) {
	if s.rule.match != nil {
		s.matches()
		return
	}
	if !s.rule.findsInObjects() {
		patches = nil
	}
	for _, root := range s.roots {
		// A strategic patch is judged with the object that it changes, which may name the chart's repository.
		merges := slices.ContainsFunc(patches, func(p *patch) bool { return p.root.node == root && root.Kind == yaml.MappingNode && len(p.results) > 0 })
		if !merges && (s.syntax == yamlOrJSON || s.rule.knowsSyntaxOf(s.name)) {
			s.rule.find(s, valueOf(root))
		}
	}
	for _, one := range patches {
		s.searchPatch(one)
	}
}

// parseFor parses the file if a rule needs that. Failing is an error only where a pin may be missed.
func (s *search) parseFor(rules []*rule, file *document) error {
	if !slices.ContainsFunc(rules, func(r *rule) bool { return r.match == nil }) {
		return nil
	}
	if slices.ContainsFunc(rules, func(r *rule) bool { return r.knowsSyntaxOf(s.name) }) {
		s.syntax = syntaxOf(s.name)
	}
	roots, err := file.parseOnce()
	if err == nil {
		s.roots = roots
		return nil
	}
	related := func(r *rule) bool { return r.match == nil && (r.names == nil || r.names.Match(s.data)) }
	if s.syntax == yamlOrJSON && s.isHelmTemplate() || s.syntax == hclSyntax && s.isNoJob() || !slices.ContainsFunc(rules, related) {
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
	if s.rule.own && found.version != nil && found.version.isExact() {
		found.reading = reading{text: v.text()[from:to], reason: k.whyNoVersion(v.text()[from:to])}
	}
	found.from = from + len(found.before)
	found.plain = v.node.Style == 0 && found.text == v.node.Value
	found.workflowImage = s.rule.Image != "" && strings.HasPrefix(s.name, ".github/workflows/")
	switch {
	case s.patch != nil && !s.patch.holds(v.node):
		return found // it is found in its own file
	case s.patch != nil && s.patch.inner != nil:
		s.place(found, s.patch.inner)
		s.placeInString(found, s.patch)
	default:
		s.place(found, s.text)
	}
	s.sites = append(s.sites, found)
	return found
}

// place finds a site's bytes in the text that its scalar was parsed from, and holds it if they may not change.
func (s *search) place(found *site, in *text) {
	v := found.scalar
	var located bool
	found.span, located = in.locate(v, found.from, found.from+len(found.text))
	switch {
	case s.isMarked(in, v.keyLine, v.useLine, v.node.Line, in.line(found.start)):
		found.reason = Ignored
	case v.is(yaml.MappingNode) && hasPrefix(in.data[found.start:], "{{"), v.isExpression() && in.syntax == hclSyntax:
		found.reason = Expression
	case !v.is(yaml.ScalarNode):
		found.reason = NotAVersion
	case !located:
		found.hold(Uneditable)
	}
}

func (s *search) isMarked(in *text, lines ...int) bool {
	if s.rule.own {
		return in.mentionsMarker(lines...)
	}
	return in.ignores(lines...)
}

// dismiss notes values that name a chart or an image like the producer's, and that the rule knows to be another.
func (s *search) dismiss(values ...value) {
	for _, v := range values {
		if v.node != nil && (s.patch == nil || s.patch.inner == nil && s.patch.holds(v.node)) {
			s.run.dismissed[fileLine{s.name, v.node.Line}] = true
		}
	}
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
			merged.workflowImage = merged.workflowImage && other.workflowImage
		}
		if !slices.Contains(rules, other.rule) {
			rules = append(rules, other.rule)
		}
	}
	merged.rule = slices.Min(rules)
	return merged, rules
}
