package golden

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/secret"
)

// entry is one object as a golden holds it, rendered or stored.
type entry struct {
	object manifest.Object
	name   string // of its golden file
	body   []byte
	// sum is the digest of a rendered object's canonical form. That is its body, unless hidesMore.
	sum       [sha256.Size]byte
	hidesMore bool
}

// snapshot is a target's entries, in the order of their names.
type snapshot []entry

func takeSnapshot(job render.Job, objects []manifest.Object) snapshot {
	entries := make(snapshot, len(objects))
	uses := make(map[string]int, len(objects))
	ignored := ignoredIn(job.Label(), job.Config.Golden.Ignore)
	var text []byte // one buffer grows to the largest body, and each is copied out at its size
	for i, object := range objects {
		object = canonical(object, ignored)
		text = manifest.AppendYAML(text[:0], object.Tree)
		sum := sha256.Sum256(text)
		hidden, inClear := secret.ForGolden(object)
		if inClear != "" {
			text = manifest.AppendYAML(text[:0], hidden.Tree)
		}
		entries[i] = entry{object: hidden, name: stem(object), body: bytes.Clone(text), sum: sum, hidesMore: inClear != ""}
		uses[entries[i].name]++
	}
	// Documents that nothing else tells apart go by their content: a number would depend on their neighbours.
	copies := map[string]int{}
	for i, e := range entries {
		if uses[e.name] > 1 {
			e.name += twinMark + fmt.Sprintf("%x", e.sum[:shortSum])
			if copies[e.name]++; copies[e.name] > 1 {
				e.name += fmt.Sprint("-", copies[e.name])
			}
		}
		entries[i].name = e.name + ".yaml"
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	return entries
}

// hash covers the entries' contents, and neither their names nor their order.
func (s snapshot) hash() string {
	digests := make([][]byte, len(s))
	for i := range s {
		digests[i] = s[i].sum[:]
	}
	slices.SortFunc(digests, bytes.Compare)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.Join(digests, nil)))
}

const (
	twinMark    = "+"
	longestStem = 110
	shortSum    = 5
)

var unsafeInName = lazyregexp.New(`[^a-z0-9.-]+`)

// stem names an object's file from the object alone, as KIND-GROUP_NAMESPACE_NAME, and _CLUSTER in another one. Where that loses anything,
// to letter case or to a character that some disk refuses, a digest of the true identity follows.
func stem(object manifest.Object) string {
	id := object.ID()
	kind := strings.TrimSuffix(strings.ToLower(cmp.Or(id.Kind, "document"))+"-"+id.Group, "-")
	parts := slices.DeleteFunc([]string{kind, id.Namespace, id.Name, title(object), object.Origin.Cluster}, func(part string) bool { return part == "" })
	exact := strings.Join(parts, "\x00")
	for i, part := range parts {
		parts[i] = strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(part), "-"), ".-")
	}
	// A dot in the kind could leave a Windows device name before it.
	if first, rest, dotted := strings.Cut(parts[0], "."); dotted && len(first) <= len("com1") {
		parts[0] = first + "-" + rest
	}
	name := strings.Join(parts, "_")
	if strings.Join(parts, "\x00") != exact || len(name) > longestStem {
		name = name[:min(len(name), longestStem)] + "_" + shortDigest([]byte(exact))
	}
	return name
}

// title tells apart the documents of one file that are not Kubernetes objects.
func title(object manifest.Object) string {
	if manifest.Text(object.Tree, "metadata", "name") != "" {
		return ""
	}
	return cmp.Or(manifest.Text(object.Tree, "name"), manifest.Text(object.Tree, "uid"), manifest.Text(object.Tree, "id"))
}

func shortDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:shortSum])
}
