package rest

import (
	"context"
	"errors"

	"github.com/goldpin/goldpin/internal/forge"
)

// ReadBack looks whether a failed write took effect after all, and if so returns its result.
type ReadBack[T any] func() (result T, landed bool, err error)

// Found turns the result of a lookup into that of a ReadBack.
func Found[T any](result T, err error) (T, bool, error) {
	if errors.Is(err, forge.ErrNotFound) {
		return result, false, nil
	}
	return result, err == nil, err
}

// PullCreated reads back forge.Pulls.CreatePull.
func PullCreated(ctx context.Context, f forge.Pulls, repo forge.Repo, pull forge.NewPull) ReadBack[forge.Pull] {
	return func() (forge.Pull, bool, error) {
		all, err := f.Pulls(ctx, repo, pull.Branch)
		for _, got := range all {
			if got.State == forge.Open && got.Base == pull.Base && got.Body == pull.Body {
				return got, true, nil
			}
		}
		return forge.Pull{}, false, err
	}
}

// CommentCreated reads back forge.Comments.CreateComment.
func CommentCreated(ctx context.Context, f forge.Comments, repo forge.Repo, number int, body string) ReadBack[forge.Comment] {
	return func() (forge.Comment, bool, error) {
		all, err := f.Comments(ctx, repo, number)
		for _, got := range all {
			if got.Body == body {
				return got, true, nil
			}
		}
		return forge.Comment{}, false, err
	}
}

// ReleaseCreated reads back forge.Releases.CreateRelease.
func ReleaseCreated(ctx context.Context, f forge.Releases, repo forge.Repo, release forge.NewRelease) ReadBack[forge.Release] {
	return func() (forge.Release, bool, error) {
		got, exists, err := Found(f.Release(ctx, repo, release.Tag))
		return got, exists && (release.Draft || !got.Draft), err
	}
}
