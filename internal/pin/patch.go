package pin

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// patch is one document of a Kustomize patch, strategic or JSON.
type patch struct {
	file string
	root value
	// holder is the string that an inline patch is written in, and inner that string as a text of its own.
	holder value
	inner  *text
	nodes  map[*yaml.Node]bool

	mayPin, mentionsProducer bool
	uses                     []patchUse
	// results holds each object that it changes, as it is afterwards.
	results []value
	// guess is the result on a HelmRelease that is not at hand, taken to install the chart of its own name.
	guess value
}

type patchUse struct {
	target selector
	on     *build
}

// patchEntry is a patch as one kustomization lists it.
type patchEntry struct {
	*patch
	target selector
	late   bool // kustomize applies it after renaming
}

// patchSource is where patches are written: a file, or a node in one.
type patchSource struct {
	file string
	node *yaml.Node
}

// entries returns a kustomization's patches, in the order in which they apply.
func (o *overlays) entries(settings value, file, dir string) (entries []patchEntry) {
	for _, field := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for _, item := range settings.get(field).items() {
			entries = append(entries, o.entriesOf(item, file, dir, field == "patchesJson6902")...)
		}
	}
	for _, listed := range settings.get("transformers").items() {
		name := path.Join(dir, listed.text())
		for _, transformer := range o.run.document(name).objects() {
			for _, item := range patchesOfTransformer(transformer) {
				entries = append(entries, o.entriesOf(item, name, dir, true)...)
			}
		}
	}
	return entries
}

func patchesOfTransformer(transformer value) []value {
	switch transformer.get("kind").text() {
	case "PatchTransformer", "PatchJson6902Transformer":
		return []value{transformer}
	case "PatchStrategicMergeTransformer":
		return append(transformer.get("paths").items(), transformer.get("patches"))
	}
	return nil
}

// entriesOf reads one item of a list of patches: a path, a patch, or a mapping that holds either and may give a target.
func (o *overlays) entriesOf(item value, file, dir string, late bool) (entries []patchEntry) {
	written, named := cmp.Or(item.get("patch"), item.get("jsonOp")), item.get("path").text()
	if item.is(yaml.ScalarNode) && !strings.ContainsAny(item.text(), "\n{") {
		named = item.text()
	} else if written.node == nil && item.get("target").node == nil {
		written = item
	}
	source := patchSource{file, written.node}
	if named != "" {
		source = patchSource{file: path.Join(dir, named)}
	} else if written.node == nil {
		return nil
	}
	for _, one := range o.read(source, written) {
		if target := item.get("target"); target.node != nil || one.root.get("kind").node != nil {
			entries = append(entries, patchEntry{one, selectorOf(target, one.root), late})
		}
	}
	return entries
}

// versionValue is a dotted number, or any number under a key that may hold a pin.
var versionValue = lazyregexp.New(`\d\.\d|(?:[tT]ag|\bversion|Revision|value|semver)\\?["']?: *\\?["']?[=~^]?v?\d+\\?["']?(?:$|[\s,}])`)

func (o *overlays) read(source patchSource, written value) []*patch {
	if patches, known := o.patches[source]; known {
		return patches
	}
	shared := patch{file: source.file}
	holds := o.run.document(source.file)
	var roots []*yaml.Node
	switch {
	case source.node == nil:
		roots, _ = holds.parseOnce() // one that cannot be parsed is reported if it names the producer
	case written.is(yaml.ScalarNode):
		shared.holder, shared.inner = written, &text{name: source.file, data: []byte(written.node.Value)}
		holds = &document{text: shared.inner}
		roots, _ = holds.parseOnce()
	default:
		roots = []*yaml.Node{written.node}
	}
	shared.mentionsProducer = o.run.rules.objectsMayBeIn(holds.text)
	shared.mayPin = shared.mentionsProducer || versionValue.Match(holds.data)
	var patches []*patch
	for i := 0; holds.err == nil && i < len(roots); i++ {
		one := shared
		one.root = valueOf(roots[i])
		patches = append(patches, &one)
	}
	o.patches[source], o.ordered = patches, append(o.ordered, patches...)
	return patches
}

// holds reports whether a node of a patched object was written in the patch.
func (p *patch) holds(node *yaml.Node) bool {
	if p.nodes == nil {
		p.nodes = map[*yaml.Node]bool{}
		p.root.walk(func(v value) bool {
			p.nodes[v.node] = true
			return true
		})
	}
	return p.nodes[node]
}

// searchPatch runs the rule at work on the objects that a patch changes, and keeps the pins that are written in the patch.
func (s *search) searchPatch(p *patch) {
	s.patch = p
	defer func() { s.patch = nil }()
	first, reached := len(s.sites), map[int]int{}
	for _, object := range p.results {
		from, seen := len(s.sites), map[int]bool{}
		s.rule.find(s, object)
		for _, found := range s.sites[from:] {
			if !seen[found.start] {
				seen[found.start] = true
				reached[found.start]++
			}
		}
	}
	for _, found := range s.sites[first:] {
		if reached[found.start] < len(p.results) {
			found.hold(SharedPatch)
		}
	}
	if p.guess.node != nil && len(s.sites) == first && s.rule.Chart != "" {
		s.rule.find(s, p.guess)
		for _, found := range s.sites[first:] {
			if found.reason == "" || found.reason == UnknownRepository {
				found.reason = UnknownBase
			}
		}
	}
}

// placeInString moves a site from an inline patch's own text to the string that holds it.
func (s *search) placeInString(found *site, p *patch) {
	leading := len(p.holder.node.Value) - len(strings.TrimLeft(p.holder.node.Value, " \t\r\n"))
	found.scalar, found.from = p.holder, max(found.start-leading, 0)
	found.plain, found.unquotable = false, found.plain
	var located bool
	if found.span, located = s.locateAcrossLines(p.holder, found.from, found.text); !located {
		found.hold(Uneditable)
	}
	if s.ignores(p.holder.keyLine, s.line(found.start)) {
		found.reason = Ignored
	}
}
