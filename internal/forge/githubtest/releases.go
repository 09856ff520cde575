package githubtest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/goldpin/goldpin/internal/forge"
)

type release struct {
	forge.Release
	target      string
	targetNamed bool // by the request, so that it does not follow the default branch
	unlisted    bool // see Repo.Lag
}

func (s *Server) releaseRoutes() {
	s.repoRoute("GET", "/releases", (*call).listReleases)
	s.repoRoute("POST", "/releases", withBody((*call).createRelease))
	s.repoRoute("GET", "/releases/tags/{tag...}", func(c *call) reply { return oneRelease(c.repo.published(c.PathValue("tag"))) })
	s.repoRoute("GET", "/releases/latest", func(c *call) reply { return oneRelease(c.repo.published(c.repo.latest)) })
	s.repoRoute("GET", "/releases/{id}", func(c *call) reply { return oneRelease(c.release()) })
	s.repoRoute("PATCH", "/releases/{id}", withBody((*call).editRelease))
}

func releaseJSON(r *release) object {
	return object{"id": r.ID, "html_url": r.URL, "tag_name": r.Tag, "name": r.Name, "body": r.Body, "draft": r.Draft, "prerelease": r.Prerelease}
}

func oneRelease(r *release) reply {
	if r == nil {
		return notFound()
	}
	return ok(releaseJSON(r))
}

func (r *Repo) published(tag string) *release {
	for _, candidate := range r.releases {
		if candidate.Tag == tag && !candidate.Draft {
			return candidate
		}
	}
	return nil
}

// visibleReleases is newest first, with drafts only for those who can push.
func (c *call) visibleReleases() []*release {
	var visible []*release
	for _, r := range slices.Backward(c.repo.releases) {
		if !r.Draft || c.account.mayWrite(c.repo) {
			visible = append(visible, r)
		}
	}
	return visible
}

func (c *call) release() *release {
	for _, r := range c.visibleReleases() {
		if strconv.FormatInt(r.ID, 10) == c.PathValue("id") {
			return r
		}
	}
	return nil
}

func (c *call) listReleases() reply {
	if size, number := c.paging(); (number-1)*size >= listedReleases {
		return tooManyReleases()
	}
	return ok(page(c, slices.DeleteFunc(c.visibleReleases(), func(r *release) bool { return r.unlisted }), releaseJSON))
}

type releaseBody struct {
	Tag        string `json:"tag_name"`
	Target     string `json:"target_commitish"`
	MakeLatest string `json:"make_latest"`
	Name       string
	Body       *string
	Draft      *bool
	Prerelease bool
}

func tagTaken() reply { return invalid(object{"code": "already_exists", "field": "tag_name"}) }

func (c *call) createRelease(body releaseBody) reply {
	text := *cmp.Or(body.Body, new(""))
	target, draft := c.repo.resolve(cmp.Or(body.Target, c.repo.defaultBranch)), body.Draft != nil && *body.Draft
	switch {
	case target == "":
		return invalid(object{"code": "invalid", "field": "target_commitish"})
	case !c.mayWriteWorkflows(c.repo.filesAt(target), []string{c.repo.defaultBranch}):
		return c.account.denied()
	case !draft && c.repo.published(body.Tag) != nil:
		return tagTaken()
	case tooLong(text, forge.MaxReleaseBody):
		return bodyTooLong()
	}
	added := c.repo.addRelease(forge.NewRelease{
		Tag: body.Tag, Name: body.Name, Body: text, Commit: target,
		Draft: draft, Prerelease: body.Prerelease, Latest: body.MakeLatest != "false",
	})
	added.targetNamed, added.unlisted = body.Target != "", draft && c.repo.lagging
	return created(releaseJSON(added))
}

func (r *Repo) addRelease(from forge.NewRelease) *release {
	added := &release{target: from.Commit, Release: forge.Release{
		ID: r.server.nextID(), URL: r.webURL() + "/releases/tag/" + from.Tag,
		Tag: from.Tag, Name: from.Name, Body: from.Body, Draft: true, Prerelease: from.Prerelease,
	}}
	r.releases = append(r.releases, added)
	if !from.Draft {
		r.publish(added, from.Latest)
	}
	return added
}

// publish makes the tag only if it is missing: otherwise the target is ignored.
func (r *Repo) publish(draft *release, latest bool) {
	draft.Draft = false
	if r.refs[tags+draft.Tag] == "" {
		r.setRef(tags+draft.Tag, draft.target)
	}
	if latest && !draft.Prerelease {
		r.latest = draft.Tag
	}
}

func (c *call) editRelease(body releaseBody) reply {
	r := c.release()
	switch {
	case r == nil:
		return notFound()
	case r.Draft && r.targetNamed && !c.mayWriteWorkflows(c.repo.filesAt(r.target), []string{c.repo.defaultBranch}):
		return c.account.denied()
	case body.Body != nil && tooLong(*body.Body, forge.MaxReleaseBody):
		return bodyTooLong()
	case r.Draft && body.Draft != nil && !*body.Draft:
		if c.repo.published(r.Tag) != nil {
			return tagTaken()
		}
		c.repo.publish(r, body.MakeLatest != "false")
	case body.MakeLatest == "true" && (r.Draft || r.Prerelease):
		return invalidBecause("Latest release cannot be draft or prerelease.")
	case body.MakeLatest == "true":
		c.repo.latest = r.Tag
	}
	r.Body = *cmp.Or(body.Body, &r.Body)
	return oneRelease(r)
}
