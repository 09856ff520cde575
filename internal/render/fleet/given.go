package fleet

import (
	"context"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// OpenFiles is Open for a repository that is not on disk. It has no history, and renders no chart.
func OpenFiles(files Files, isOwn func(address string) bool) *Checkout {
	return &Checkout{
		given: files, isOwn: isOwn, working: newRepositoryFiles(&source.Tree{}, ".", ""),
		repo: func() *git.Repo { return nil }, pinned: map[string]*repositoryFiles{}, isTag: map[string]bool{}, isBranch: map[string]bool{},
	}
}

// Finish does what the deployer does to the objects of a chart that has been rendered elsewhere.
func Finish(ctx context.Context, chart Chart, objects []manifest.Object) ([]manifest.Object, error) {
	return chart.finish(ctx, objects, diag.Position{})
}
