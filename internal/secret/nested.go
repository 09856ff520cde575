package secret

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// nestedSecrets tells which paths lead into a Secret that lies within some version of another object.
// A list's items move, so a path stands for all of them.
type nestedSecrets struct {
	versions []any
	asked    int
	found    *secretPaths // nil until the whole object has been searched
}

// secretPaths is keyed by anyItem of a path.
type secretPaths struct {
	// starts gives the depth of the Secret that a path lies in, if the path leads to something hidden.
	starts map[string]int
	// itemDepths gives the depth of a SecretList's items, for the path of the list or of an item. An item may have no kind.
	itemDepths map[string]int
}

// around returns the start and the itemDepth that a hider would have on reaching a path.
func (n *nestedSecrets) around(path manifest.Path) (start, itemDepth int) {
	const mostFollowed = 16 // past so many paths, one search is quicker than following each
	if n.found == nil {
		if n.asked++; n.asked <= mostFollowed && !slices.ContainsFunc(n.versions, func(tree any) bool { return mayEnterSecret(tree, path) }) {
			return outsideSecret, 0
		}
		n.found = findSecretPaths(n.versions)
	}
	key := anyItem(path)
	if start, isInside := n.found.starts[key]; isInside {
		return start, 0
	}
	return outsideSecret, n.found.itemDepths[key]
}

func mayEnterSecret(tree any, path manifest.Path) bool {
	if len(path) == 0 {
		return false
	}
	switch tree := tree.(type) {
	case map[string]any:
		return isSecretList(tree) || isSecret(tree, false) || mayEnterSecret(tree[path[0].Key], path[1:])
	case []any:
		return slices.ContainsFunc(tree, func(item any) bool { return mayEnterSecret(item, path[1:]) })
	case string:
		return true // it may hold manifests
	}
	return false
}

func findSecretPaths(versions []any) *secretPaths {
	found := &secretPaths{starts: map[string]int{}, itemDepths: map[string]int{}}
	h := hider{place: place{start: outsideSecret}, least: derived}
	h.standIn = func(at place, _ string, value any) any {
		if at.start <= 0 {
			return value
		}
		for end := len(at.path); end > at.start; end-- {
			found.starts[anyItem(at.path[:end])] = at.start
		}
		if at.start == h.itemDepth {
			found.itemDepths[anyItem(at.path[:at.start-1])], found.itemDepths[anyItem(at.path[:at.start])] = at.start, at.start
		}
		return value
	}
	for _, tree := range versions {
		h.hide(tree)
	}
	return found
}

// anyItem spells a path so that it is the same for each item of a list.
func anyItem(path manifest.Path) string {
	var text strings.Builder
	for _, segment := range path {
		if text.WriteByte(0); segment.Kind == manifest.ByKey {
			text.WriteString("." + segment.Key)
		}
	}
	return text.String()
}
