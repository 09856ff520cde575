package gitea

import (
	"context"
	"errors"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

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
		if ref.Object.Type == "commit" {
			tags[i] = forge.Tag{Name: tagName(ref), Commit: ref.Object.SHA}
		} else if tags[i], err = c.Tag(ctx, repo, tagName(ref)); err != nil {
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

// Refs implements forge.Refs.
func (c *Client) Refs(ctx context.Context, repo forge.Repo, prefix string) ([]forge.Ref, error) {
	refs, err := c.matchingRefs(ctx, repo, prefix)
	return rest.Convert(refs, func(ref *sdk.Reference) forge.Ref {
		return forge.Ref{Name: strings.TrimPrefix(ref.Ref, "refs/"), Object: ref.Object.SHA, Annotated: ref.Object.Type != "commit"}
	}), err
}

func (c *Client) matchingRefs(ctx context.Context, repo forge.Repo, prefix string) ([]*sdk.Reference, error) {
	refs, err := read(ctx, c, rest.Reading(repo, "the refs under "+prefix), func(api *sdk.Client) ([]*sdk.Reference, *sdk.Response, error) {
		return api.GetRepoRefs(repo.Owner, repo.Name, prefix)
	})
	if errors.Is(err, forge.ErrNotFound) { // no such refs, or no such repository
		_, err = c.Repository(ctx, repo)
	}
	// Gitea drops a slash at the end of the prefix.
	return slices.DeleteFunc(refs, func(ref *sdk.Reference) bool { return ref.Object == nil || !strings.HasPrefix(ref.Ref, "refs/"+prefix) }), err
}

func tagName(ref *sdk.Reference) string { return strings.TrimPrefix(ref.Ref, "refs/tags/") }

// Tag implements forge.Tags.
func (c *Client) Tag(ctx context.Context, repo forge.Repo, name string) (forge.Tag, error) {
	got, err := read(ctx, c, rest.Reading(repo, "tag "+name), func(api *sdk.Client) (*sdk.Tag, *sdk.Response, error) {
		return api.GetTag(repo.Owner, repo.Name, name)
	})
	return toTag(got), err
}

// CreateTag implements forge.Tags.
func (c *Client) CreateTag(ctx context.Context, repo forge.Repo, tag forge.Tag) (forge.Tag, error) {
	op := rest.Operation{Repo: repo, What: "create tag " + tag.Name, Needs: needsRepository}
	return write(ctx, c, op, func(api *sdk.Client) (forge.Tag, *sdk.Response, error) {
		got, response, err := api.CreateTag(repo.Owner, repo.Name, sdk.CreateTagOption{TagName: tag.Name, Target: tag.Commit})
		return toTag(got), response, err
	}, func() (forge.Tag, bool, error) {
		got, _, err := rest.Found(c.Tag(ctx, repo, tag.Name))
		return got, got == tag, err
	})
}

// MoveTag implements forge.Tags. Gitea cannot move a tag, so it is missing for a moment.
func (c *Client) MoveTag(ctx context.Context, repo forge.Repo, tag forge.Tag) (forge.Tag, error) {
	if _, err := c.Commit(ctx, repo, tag.Commit); err != nil {
		return forge.Tag{}, err
	}
	op := rest.Operation{Repo: repo, What: "move tag " + tag.Name, Needs: needsRepository}
	_, err := write(ctx, c, op, func(api *sdk.Client) (nothing, *sdk.Response, error) {
		response, err := api.DeleteTag(repo.Owner, repo.Name, tag.Name)
		return nothing{}, response, err
	}, func() (nothing, bool, error) {
		_, exists, err := rest.Found(c.Tag(ctx, repo, tag.Name))
		return nothing{}, !exists, err
	})
	if errors.Is(err, forge.ErrExists) {
		err = failure(forge.ErrInvalid, repo, "delete that release, and keep the tag", "cannot move tag %s: it has a release", tag.Name)
	}
	if err != nil {
		return forge.Tag{}, err
	}
	return c.CreateTag(ctx, repo, tag)
}

func toTag(got *sdk.Tag) forge.Tag {
	if got == nil || got.Commit == nil {
		return forge.Tag{}
	}
	return forge.Tag{Name: got.Name, Commit: got.Commit.SHA}
}
