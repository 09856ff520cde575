package pin

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Repository is all of a consumer. The rules consult it for what their files refer to, such as the base of an overlay.
type Repository struct {
	// Paths lists every file, sorted.
	Paths []string
	// Read returns a file's content, or nil if it cannot.
	Read func(path string) []byte
}

// In returns the same rules for the files of one repository. They still edit only files that they are given.
// There, a file that Needs has turned down may be given as nil, and is read if a patch leads to it.
func (r *Rules) In(repository Repository) *Rules {
	within := *r
	within.repository = repository
	return &within
}

// smallFileBytes is the size of a file, such as a patch, that costs less to keep than to read again.
const smallFileBytes = 256

// Needs reports whether a wanted file has to be at hand from the start. It lets a large folder be read with little memory.
func (r *Rules) Needs(name string, content []byte) bool {
	file, err := newText(name, content)
	if err != nil || len(content) <= smallFileBytes {
		return true
	}
	return slices.ContainsFunc(r.list, func(rule *rule) bool {
		return rule.needsLock(name) || rule.searches(name) && rule.mentioned(file.lower()) ||
			rule.findsInObjects() && (mayHoldPatches(file) || mayLinkFluxObjects(file.data))
	})
}

// document is a file that is parsed at most once in a run, so that its nodes can be told apart by their address.
type document struct {
	*text
	roots  []*yaml.Node
	err    error
	parsed bool
}

func (d *document) parseOnce() ([]*yaml.Node, error) {
	if !d.parsed {
		d.roots, d.err = d.parse()
		d.parsed = true
	}
	return d.roots, d.err
}

// objects is empty for a file that cannot be parsed, which is reported where it may hold a pin.
func (d *document) objects() (objects []value) {
	if roots, err := d.parseOnce(); err == nil {
		for _, root := range roots {
			objects = append(objects, valueOf(root).objects()...)
		}
	}
	return objects
}

// paths lists every file that is known to exist, sorted.
func (r *run) paths() []string {
	if r.rules.repository.Paths == nil {
		return r.names
	}
	return r.rules.repository.Paths
}

func (r *run) exists(name string) bool {
	_, given := r.files[name]
	_, listed := slices.BinarySearch(r.rules.repository.Paths, name)
	return given || listed
}

func (r *run) content(name string) []byte {
	if content := r.files[name]; content != nil || r.rules.repository.Read == nil || !r.exists(name) {
		return content
	}
	return r.rules.repository.Read(name)
}

// document returns a file that others refer to. One that is absent, golden or not text is empty.
func (r *run) document(name string) *document {
	if r.documents[name] == nil {
		file, err := newText(name, r.content(name))
		if err != nil || hasPrefix(file.data, goldenMarker) {
			return &document{text: &text{name: name}}
		}
		r.documents[name] = &document{text: file}
	}
	return r.documents[name]
}

// given yields the text of a file that the rules want and have at hand, without keeping it.
func (r *run) given(name string) (file *text, ok bool) {
	if len(r.files[name]) == 0 {
		return nil, false
	}
	file, err := newText(name, r.files[name])
	return file, err == nil && !bytes.HasPrefix(file.data, []byte(goldenMarker))
}
