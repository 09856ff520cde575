package release

import (
	"context"
	"net/url"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
)

// KeepComment makes one comment on a pull request say markdown, and writes only if it does not yet.
// topic tells apart the comments of several steps.
func KeepComment(ctx context.Context, f forge.Comments, repo forge.Repo, pull int, topic, markdown string) (forge.Comment, error) {
	marker := "<!-- goldpin-plan v1 topic=" + url.QueryEscape(topic) + " -->"
	body := strings.TrimSpace(notes.Cut(marker+"\n"+markdown, notes.MaxBody, "The rest is in the workflow's step summary and log."))
	comments, err := f.Comments(ctx, repo, pull)
	if err != nil {
		return forge.Comment{}, err
	}
	for _, comment := range comments {
		// A reply that quotes the comment has the marker too, but not at its start.
		if !strings.HasPrefix(comment.Body, marker) {
			continue
		}
		if strings.TrimSpace(strings.ReplaceAll(comment.Body, "\r\n", "\n")) == body {
			return comment, nil
		}
		return f.EditComment(ctx, repo, comment.ID, body)
	}
	return f.CreateComment(ctx, repo, pull, body)
}
