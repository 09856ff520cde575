package githubtest

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/goldpin/goldpin/internal/forge"
)

func (s *Server) issueRoutes() {
	s.repoRoute("POST", "/issues/{number}/labels", withPull(withBody((*call).addLabels)))
	s.repoRoute("POST", "/issues/{number}/comments", withPull(withBody((*call).createComment)))
	s.repoRoute("PATCH", "/issues/comments/{part}", withBody((*call).editComment))
	// issues/comments/ID and issues/NUMBER/comments overlap, so one route takes both.
	s.repoRoute("GET", "/issues/{number}/{part}", (*call).getIssuePart)
}

func labelJSON(name string) object { return object{"name": name} }

func commentJSON(comment *forge.Comment) object {
	return object{"id": comment.ID, "html_url": comment.URL, "body": comment.Body}
}

func (c *call) getIssuePart() reply {
	switch p, part := c.pull(), c.PathValue("part"); {
	case c.PathValue("number") == "comments" && c.comment() != nil:
		return ok(commentJSON(c.comment()))
	case p != nil && part == "comments":
		return ok(page(c, p.comments, commentJSON))
	case p != nil && part == "events":
		return ok(page(c, p.events, func(event object) object { return event }))
	}
	return notFound()
}

func (c *call) addLabels(body struct{ Labels []string }) reply {
	if c.account.NoIssues && !(forge.Triage{Labels: body.Labels}).Without(forge.Triage{Labels: c.repo.labels}).Empty() {
		return failure(http.StatusForbidden, "You do not have permission to create labels on this repository.")
	}
	p := c.pull()
	for _, label := range body.Labels {
		c.repo.labels = addOnce(c.repo.labels, label)
		p.Triage.Labels = addOnce(p.Triage.Labels, label)
		p.events = append(p.events, object{"event": "labeled", "label": labelJSON(label)})
	}
	return ok(each(p.Triage.Labels, labelJSON))
}

func (c *call) comment() *forge.Comment {
	for _, p := range c.repo.pulls {
		for _, comment := range p.comments {
			if strconv.FormatInt(comment.ID, 10) == c.PathValue("part") {
				return comment
			}
		}
	}
	return nil
}

func (c *call) createComment(body struct{ Body string }) reply {
	if tooLong(body.Body, forge.MaxBody) {
		return bodyTooLong()
	}
	return created(commentJSON(c.pull().addComment(c.server.nextID(), body.Body)))
}

func (p *pull) addComment(id int64, body string) *forge.Comment {
	comment := &forge.Comment{ID: id, URL: fmt.Sprintf("%s#issuecomment-%d", p.URL, id), Body: body}
	p.comments = append(p.comments, comment)
	return comment
}

func (c *call) editComment(body struct{ Body string }) reply {
	comment := c.comment()
	if comment == nil {
		return notFound()
	}
	if tooLong(body.Body, forge.MaxBody) {
		return bodyTooLong()
	}
	comment.Body = body.Body
	return ok(commentJSON(comment))
}
