package githubtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

const maxInlineContent = 1 << 20

func (s *Server) gitRoutes() {
	s.repoRoute("GET", "/git/blobs/{id}", (*call).getBlob)
	s.repoRoute("POST", "/git/blobs", withBody((*call).createBlob))
	s.repoRoute("GET", "/git/trees/{id...}", (*call).getTree)
	s.repoRoute("POST", "/git/trees", withBody((*call).createTree))
	s.repoRoute("GET", "/git/commits/{id}", (*call).getCommit)
	s.repoRoute("POST", "/git/commits", withBody((*call).createCommit))
	s.repoRoute("GET", "/git/tags/{id}", (*call).getTag)
	s.repoRoute("GET", "/contents/{path...}", (*call).getContents)
	s.repoRoute("GET", "/commits", (*call).listCommits)
	s.repoRoute("GET", "/compare/{range...}", (*call).compare)
}

func (c *call) getBlob() reply {
	if !c.repo.has("blob", c.PathValue("id")) {
		return notFound()
	}
	return ok(c.repo.blobJSON(c.PathValue("id")))
}

func (r *Repo) blobJSON(id string) object {
	data := r.objects[id].data
	var content strings.Builder
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(data))), 60) {
		content.WriteString(string(line) + "\n")
	}
	return object{"sha": id, "size": len(data), "encoding": "base64", "content": content.String()}
}

func (c *call) createBlob(body struct{ Content, Encoding string }) reply {
	if body.Encoding == "base64" {
		decoded, err := base64.StdEncoding.DecodeString(body.Content)
		if err != nil {
			return unprocessable("Invalid base64")
		}
		body.Content = string(decoded)
	}
	return created(object{"sha": c.repo.storeBlob(body.Content)})
}

func (c *call) getTree() reply {
	id := c.PathValue("id")
	if commit := c.repo.resolve(cmp.Or(c.repo.refs["refs/"+id], c.repo.refs[tags+id], id)); commit != "" {
		id = c.repo.objects[commit].commit.Tree
	}
	if !c.repo.has("tree", id) {
		return notFound()
	}
	entries := []object{}
	c.repo.walk(id, "", c.URL.Query().Has("recursive"), func(path string, e entry) {
		item := object{"path": path, "mode": e.mode, "type": e.kind(), "sha": e.id}
		if e.kind() == "blob" {
			item["size"] = len(c.repo.objects[e.id].data)
		}
		entries = append(entries, item)
	})
	limit := cmp.Or(c.server.options.TreeLimit, 100_000)
	return ok(object{"sha": id, "tree": entries[:min(limit, len(entries))], "truncated": len(entries) > limit})
}

type newTree struct {
	BaseTree string `json:"base_tree"`
	Tree     []struct {
		Path    string
		Mode    forge.Mode
		Content *string
		SHA     json.RawMessage
	}
}

func (c *call) createTree(body newTree) reply {
	files, changed := listing{}, listing{}
	if body.BaseTree != "" {
		if !c.repo.has("tree", body.BaseTree) {
			return unprocessable("base_tree is not a valid tree oid")
		}
		files = c.repo.filesIn(body.BaseTree)
	}
	if len(body.Tree) == 0 {
		return unprocessable("Invalid tree info")
	}
	for _, item := range body.Tree {
		file := entry{item.Mode, strings.Trim(string(item.SHA), `"`)}
		switch {
		case !item.Mode.IsFile() && item.Mode != forge.Symlink && item.Mode != forge.Submodule:
			return unprocessable("Must supply a valid tree.mode")
		case (item.Content == nil) == (item.SHA == nil):
			return unprocessable("Must supply either tree.sha or tree.content. Request will be rejected if both are present")
		case item.Content != nil:
			file.id = c.repo.storeBlob(*item.Content)
		case file.id == "null" && files[item.Path] == entry{}:
			return unprocessable("GitRPC::BadObjectState")
		case file.id != "null" && item.Mode != forge.Submodule && !c.repo.has("blob", file.id):
			return unprocessable("tree.sha " + file.id + " is not a valid blob")
		}
		files[item.Path], changed[item.Path] = file, file
		if file.id == "null" {
			delete(files, item.Path)
		}
	}
	if !c.mayWriteWorkflows(changed, c.repo.refNames(heads)) {
		return c.account.denied()
	}
	return created(object{"sha": c.repo.storeTree(files)})
}

func (c *call) getCommit() reply {
	if !c.repo.has("commit", c.PathValue("id")) {
		return notFound()
	}
	return ok(c.repo.commitJSON(c.PathValue("id")))
}

type newCommit struct {
	Message, Tree string
	Parents       []string
}

func (c *call) createCommit(body newCommit) reply {
	if !c.repo.has("tree", body.Tree) {
		return unprocessable("Tree SHA does not exist")
	}
	if slices.ContainsFunc(body.Parents, func(id string) bool { return !c.repo.has("commit", id) }) {
		return unprocessable("Parent SHA does not exist or is not a commit object")
	}
	return created(c.repo.commitJSON(c.repo.storeCommit(body.Tree, body.Message, body.Parents...)))
}

func shaJSON(id string) object { return object{"sha": id} }

func (r *Repo) commitJSON(id string) object {
	commit := r.objects[id].commit
	return object{"sha": id, "message": commit.Message, "committer": object{"date": commit.Time}, "tree": shaJSON(commit.Tree), "parents": each(commit.Parents, shaJSON)}
}

// listedCommitJSON is a commit as the endpoints outside git/ show it.
func (r *Repo) listedCommitJSON(id string) object {
	commit := r.objects[id].commit
	inner := object{"message": commit.Message, "committer": object{"date": commit.Time}, "tree": shaJSON(commit.Tree)}
	return object{"sha": id, "commit": inner, "parents": each(commit.Parents, shaJSON)}
}

// listCommits gives a file's history as git log does: from a commit that leaves it as a parent has it, only that parent is followed.
func (c *call) listCommits() reply {
	start, path := c.repo.resolve(c.URL.Query().Get("sha")), c.URL.Query().Get("path")
	if start == "" {
		return notFound()
	}
	followed := map[string]bool{start: true}
	return ok(page(c, newestFirst(c.repo.ancestry(start), func(id string) bool {
		if !followed[id] {
			return false
		}
		file, parents := c.repo.filesAt(id)[path], c.repo.objects[id].commit.Parents
		if i := slices.IndexFunc(parents, func(parent string) bool { return c.repo.filesAt(parent)[path] == file }); i >= 0 {
			followed[parents[i]] = true
			return false
		}
		for _, parent := range parents {
			followed[parent] = true
		}
		return len(parents) > 0 || file != entry{}
	}), c.repo.listedCommitJSON))
}

func (c *call) getTag() reply {
	id := c.PathValue("id")
	if !c.repo.has("tag", id) {
		return notFound()
	}
	return ok(object{"sha": id, "object": c.repo.pointerJSON(c.repo.objects[id].target)})
}

func (r *Repo) pointerJSON(id string) object { return object{"sha": id, "type": r.objects[id].kind} }

func (c *call) getContents() reply {
	commit := c.repo.resolve(cmp.Or(c.URL.Query().Get("ref"), c.repo.defaultBranch))
	file := c.repo.filesAt(commit)[c.PathValue("path")]
	if !file.mode.IsFile() {
		return notFound()
	}
	content := c.repo.blobJSON(file.id)
	content["type"], content["path"] = "file", c.PathValue("path")
	if len(c.repo.objects[file.id].data) > maxInlineContent {
		content["encoding"], content["content"] = "none", ""
	}
	return ok(content)
}

func (c *call) compare() reply {
	base, head, _ := strings.Cut(c.PathValue("range"), "...")
	mergeBase, ahead := c.repo.compare(c.repo.resolve(base), c.repo.resolve(head))
	if mergeBase == "" {
		return notFound()
	}
	return ok(object{
		"merge_base_commit": c.repo.listedCommitJSON(mergeBase),
		"total_commits":     len(ahead),
		"commits":           page(c, ahead, c.repo.listedCommitJSON),
	})
}
