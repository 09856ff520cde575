package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

const (
	heads = "refs/heads/"
	tags  = "refs/tags/"
)

func (s *Server) refRoutes() {
	s.repoRoute("GET", "/branches/{name...}", (*call).getBranch)
	s.repoRoute("GET", "/git/ref/{ref...}", (*call).getRef)
	s.repoRoute("GET", "/git/matching-refs/{ref...}", (*call).matchingRefs)
	s.repoRoute("POST", "/git/refs", withBody((*call).createRef))
	s.repoRoute("PATCH", "/git/refs/{ref...}", withBody((*call).updateRef))
	s.repoRoute("DELETE", "/git/refs/{ref...}", (*call).deleteRef)
}

func (c *call) ref() string { return "refs/" + c.PathValue("ref") }

func (r *Repo) refJSON(ref string) object {
	return object{"ref": ref, "object": r.pointerJSON(r.refs[ref])}
}

// refNames lists the refs that start with prefix, without it.
func (r *Repo) refNames(prefix string) []string {
	var names []string
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		if name, matches := strings.CutPrefix(ref, prefix); matches {
			names = append(names, name)
		}
	}
	return names
}

func (c *call) getBranch() reply {
	name := c.PathValue("name")
	if branch, isProtection := strings.CutSuffix(name, "/protection"); isProtection && c.repo.refs[heads+branch] != "" {
		return c.getProtection(branch)
	}
	if c.repo.refs[heads+name] == "" {
		return failure(http.StatusNotFound, "Branch not found")
	}
	return ok(object{"name": name, "commit": c.repo.listedCommitJSON(c.repo.refs[heads+name])})
}

func (c *call) getRef() reply {
	if c.repo.refs[c.ref()] == "" {
		return notFound()
	}
	return ok(c.repo.refJSON(c.ref()))
}

func (c *call) matchingRefs() reply {
	return ok(each(c.repo.refNames(c.ref()), func(rest string) object { return c.repo.refJSON(c.ref() + rest) }))
}

func (c *call) createRef(body struct{ Ref, SHA string }) reply {
	if c.repo.refs[body.Ref] != "" {
		return unprocessable("Reference already exists")
	}
	for ref := range c.repo.refs { // git keeps refs as files, so none can be another's folder
		if strings.HasPrefix(ref, body.Ref+"/") || strings.HasPrefix(body.Ref, ref+"/") {
			return unprocessable("Reference update failed")
		}
	}
	if strings.Count(body.Ref, "/") < 2 || strings.ContainsAny(body.Ref, " ~^:?*[\\") || strings.Contains(body.Ref, "..") ||
		strings.Contains(body.Ref, "/.") || strings.HasSuffix(body.Ref, ".lock") || strings.HasSuffix(body.Ref, ".") {
		return unprocessable(body.Ref + " is not a valid ref name.")
	}
	if refusal, forbidden := c.repo.breach(NoCreation, body.Ref); forbidden {
		return refusal
	}
	return c.pointRef(body.Ref, body.SHA, created)
}

type refUpdate struct {
	SHA   string
	Force bool
}

func (c *call) updateRef(body refUpdate) reply {
	old := c.repo.refs[c.ref()]
	if old == "" {
		return unprocessable("Reference does not exist")
	}
	if !body.Force && !slices.Contains(c.repo.ancestry(c.repo.resolve(body.SHA)), old) {
		return unprocessable("Update is not a fast forward")
	}
	if refusal, forbidden := c.repo.breach(NoUpdate, c.ref()); forbidden {
		return refusal
	}
	if strings.HasPrefix(c.ref(), tags) && !c.mayMoveTag(old, body.SHA) {
		return c.account.denied()
	}
	return c.pointRef(c.ref(), body.SHA, ok)
}

func (c *call) pointRef(ref, id string, success func(any) reply) reply {
	if c.repo.objects[id] == nil {
		return unprocessable("Object does not exist")
	}
	if !c.mayWriteWorkflows(c.repo.filesAt(c.repo.resolve(id)), c.repo.refNames(heads)) {
		return c.account.denied()
	}
	c.repo.setRef(ref, id)
	return success(c.repo.refJSON(ref))
}

func (c *call) deleteRef() reply {
	if c.repo.refs[c.ref()] == "" {
		return unprocessable("Reference does not exist")
	}
	if refusal, forbidden := c.repo.breach(NoDeletion, c.ref()); forbidden {
		return refusal
	}
	c.repo.setRef(c.ref(), "")
	return reply{status: http.StatusNoContent}
}

// setRef moves a ref, or deletes it if id is empty. An open pull request follows its branch,
// and closes if that is deleted or reset to the base.
func (r *Repo) setRef(ref, id string) {
	r.refs[ref] = id
	if id == "" {
		delete(r.refs, ref)
	}
	for _, pull := range r.pulls {
		if pull.State != forge.Open || heads+pull.Branch != ref {
			continue
		}
		if _, ahead := r.compare(r.refs[heads+pull.Base], id); len(ahead) == 0 {
			pull.State = forge.Closed
		} else {
			pull.Head = id
		}
	}
	r.syncMirror(ref)
}
