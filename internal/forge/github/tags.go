package github

import (
	"context"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Tags implements forge.Tags.
func (c *Client) Tags(ctx context.Context, repo forge.Repo, prefix string) ([]forge.Tag, error) {
	refs, err := c.matchingRefs(ctx, repo, "tags/"+prefix)
	if err != nil {
		return nil, err
	}
	tags := make([]forge.Tag, len(refs))
	for i, ref := range refs {
		if tags[i], err = c.peel(ctx, repo, ref); err != nil {
			return nil, err
		}
	}
	return tags, nil
}

// TagNames implements forge.Tags.
func (c *Client) TagNames(ctx context.Context, repo forge.Repo, prefix string) ([]string, error) {
	refs, err := c.matchingRefs(ctx, repo, "tags/"+prefix)
	return rest.Convert(refs, tagName), err
}

// Tag implements forge.Tags.
func (c *Client) Tag(ctx context.Context, repo forge.Repo, name string) (forge.Tag, error) {
	ref, err := c.ref(ctx, repo, "tags/"+name)
	if err != nil {
		return forge.Tag{}, err
	}
	return c.peel(ctx, repo, ref)
}

// CreateTag implements forge.Tags.
func (c *Client) CreateTag(ctx context.Context, repo forge.Repo, tag forge.Tag) (forge.Tag, error) {
	return c.writeTag(ctx, repo, "create", createRef, tag)
}

// MoveTag implements forge.Tags.
func (c *Client) MoveTag(ctx context.Context, repo forge.Repo, tag forge.Tag) (forge.Tag, error) {
	return c.writeTag(ctx, repo, "move", forceRef, tag)
}

func (c *Client) writeTag(ctx context.Context, repo forge.Repo, verb string, how refWrite, tag forge.Tag) (forge.Tag, error) {
	op := rest.Operation{Repo: repo, What: verb + " tag " + tag.Name, Needs: needsContents, Tags: true}
	if err := c.writeRef(ctx, op, how, "tags/"+tag.Name, tag.Commit); err != nil {
		return forge.Tag{}, err
	}
	return tag, nil
}

// Refs implements forge.Refs.
func (c *Client) Refs(ctx context.Context, repo forge.Repo, prefix string) ([]forge.Ref, error) {
	refs, err := c.matchingRefs(ctx, repo, prefix)
	return rest.Convert(refs, func(ref *gh.Reference) forge.Ref {
		return forge.Ref{Name: strings.TrimPrefix(ref.GetRef(), "refs/"), Object: ref.GetObject().GetSHA(), Annotated: ref.GetObject().GetType() == "tag"}
	}), err
}

func (c *Client) matchingRefs(ctx context.Context, repo forge.Repo, prefix string) ([]*gh.Reference, error) {
	return list(ctx, c, rest.Reading(repo, "the refs under "+prefix), func(ctx context.Context, page gh.ListOptions) ([]*gh.Reference, *gh.Response, error) {
		page.PerPage = 0 // GitHub documents no paging here
		return c.api.Git.ListMatchingRefs(ctx, repo.Owner, repo.Name, &gh.ReferenceListOptions{Ref: prefix, ListOptions: page})
	})
}

// peel follows tag objects to the commit: a SHA pin to the tag object itself would not resolve.
func (c *Client) peel(ctx context.Context, repo forge.Repo, ref *gh.Reference) (forge.Tag, error) {
	object := ref.GetObject()
	for object.GetType() == "tag" {
		got, err := call(ctx, c, rest.Reading(repo, "tag "+tagName(ref)), func(ctx context.Context) (*gh.Tag, *gh.Response, error) {
			return c.api.Git.GetTag(ctx, repo.Owner, repo.Name, object.GetSHA())
		})
		if err != nil {
			return forge.Tag{}, err
		}
		object = got.GetObject()
	}
	return forge.Tag{Name: tagName(ref), Commit: object.GetSHA()}, nil
}

func tagName(ref *gh.Reference) string { return strings.TrimPrefix(ref.GetRef(), "refs/tags/") }
