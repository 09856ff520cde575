package githubtest

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

const folderMode forge.Mode = "040000"

// gitObject is an object in git's own encoding, beside what was encoded.
type gitObject struct {
	kind    string
	data    string
	entries map[string]entry // of a tree
	commit  forge.Commit     // of a commit
	time    int64            // of a commit: later than its parents'
	target  string           // of a tag
}

type entry struct {
	mode forge.Mode
	id   string
}

func (e entry) kind() string {
	switch e.mode {
	case folderMode:
		return "tree"
	case forge.Submodule:
		return "commit"
	}
	return "blob"
}

// listing is a tree's files by their full paths.
type listing map[string]entry

func (o *gitObject) encode() []byte {
	return fmt.Appendf(nil, "%s %d\x00%s", o.kind, len(o.data), o.data)
}

func (r *Repo) store(o *gitObject) string {
	sum := sha1.Sum(o.encode())
	id := hex.EncodeToString(sum[:])
	o.commit.SHA = id
	r.objects[id] = o
	return id
}

func (r *Repo) has(kind, id string) bool { return r.objects[id] != nil && r.objects[id].kind == kind }

func (r *Repo) storeBlob(content string) string {
	return r.store(&gitObject{kind: "blob", data: content})
}

func (r *Repo) storeTree(files listing) string {
	entries, folders := map[string]entry{}, map[string]listing{}
	for path, file := range files {
		folder, rest, nested := strings.Cut(path, "/")
		if !nested {
			entries[path] = file
			continue
		}
		if folders[folder] == nil {
			folders[folder] = listing{}
		}
		folders[folder][rest] = file
	}
	for name, inside := range folders {
		entries[name] = entry{folderMode, r.storeTree(inside)}
	}
	var data strings.Builder
	for _, name := range inGitOrder(entries) {
		raw, _ := hex.DecodeString(entries[name].id) // ids are hex
		fmt.Fprintf(&data, "%s %s\x00%s", strings.TrimPrefix(string(entries[name].mode), "0"), name, raw)
	}
	return r.store(&gitObject{kind: "tree", data: data.String(), entries: entries})
}

// inGitOrder sorts a folder as though its name ended in a slash.
func inGitOrder(entries map[string]entry) []string {
	key := func(name string) string {
		if entries[name].mode == folderMode {
			return name + "/"
		}
		return name
	}
	return slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return strings.Compare(key(a), key(b)) })
}

// storeCommit keeps the clock's time out of the git object, so that ids are the same in every run.
func (r *Repo) storeCommit(tree, message string, parents ...string) string {
	time := epoch.Unix() + r.server.nextID()
	data := "tree " + tree + "\n"
	for _, parent := range parents {
		data += "parent " + parent + "\n"
	}
	message = strings.TrimRight(message, "\n")
	data += fmt.Sprintf("author %[1]s\ncommitter %[1]s\n\n%s\n", signature(time), message)
	return r.store(&gitObject{kind: "commit", data: data, time: time, commit: forge.Commit{Tree: tree, Message: message, Parents: parents, Time: r.server.now()}})
}

// signature is the same for people and for goldpin, as they may share a token.
func signature(time int64) string { return fmt.Sprintf("test <test@example.invalid> %d +0000", time) }

// walk visits a tree's entries in git's order, and those of its folders if recursive.
func (r *Repo) walk(tree, prefix string, recursive bool, visit func(string, entry)) {
	entries := r.objects[tree].entries
	for _, name := range inGitOrder(entries) {
		visit(prefix+name, entries[name])
		if recursive && entries[name].mode == folderMode {
			r.walk(entries[name].id, prefix+name+"/", true, visit)
		}
	}
}

func (r *Repo) filesIn(tree string) listing {
	files := listing{}
	r.walk(tree, "", true, func(path string, e entry) {
		if e.mode != folderMode {
			files[path] = e
		}
	})
	return files
}

// filesAt lists a commit's files. The empty id has none.
func (r *Repo) filesAt(commit string) listing {
	if commit == "" {
		return listing{}
	}
	return r.filesIn(r.objects[commit].commit.Tree)
}

// resolve finds the commit that a branch, tag or id names, or returns "".
func (r *Repo) resolve(name string) string {
	for _, id := range []string{r.refs[heads+name], r.refs[tags+name], name} {
		for r.has("tag", id) {
			id = r.objects[id].target
		}
		if r.has("commit", id) {
			return id
		}
	}
	return ""
}

// ancestry returns a commit and all before it, oldest first.
func (r *Repo) ancestry(commit string) []string {
	seen := map[string]bool{}
	for queue := []string{commit}; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; id != "" && !seen[id] {
			seen[id] = true
			queue = append(queue, r.objects[id].commit.Parents...)
		}
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b string) int { return int(r.objects[a].time - r.objects[b].time) })
}

// compare returns the newest common ancestor, and the commits that only head has, oldest first.
func (r *Repo) compare(base, head string) (mergeBase string, ahead []string) {
	shared := r.ancestry(base)
	for _, id := range r.ancestry(head) {
		if slices.Contains(shared, id) {
			mergeBase = id
		} else {
			ahead = append(ahead, id)
		}
	}
	return mergeBase, ahead
}
