package source

import (
	"context"

	"github.com/goldpin/goldpin/schema"
)

// Renderer is all that goldpin knows about one kind of target. One serves all targets of its kind in a run, concurrently.
type Renderer interface {
	// Render returns the target's objects. Bad input is a diag.List.
	Render(ctx context.Context, tree *Tree, target schema.Target) (Output, error)
	// Sources returns globs, from the tree's root, of what the target reads or would read if it were there.
	// It reports no faults, which are for Render.
	Sources(ctx context.Context, tree *Tree, target schema.Target) []string
	// VersionPlace returns the file and the field in which the target states the repository's version, if it does.
	VersionPlace(target schema.Target) (file, field string)
	// Forget lets go of what was loaded for the target, once no other needs it, and Close of everything.
	Forget(tree *Tree, target schema.Target)
	Close()
}

// Stateless is embedded by a Renderer that keeps nothing between renders.
type Stateless struct{}

// Forget does nothing.
func (Stateless) Forget(*Tree, schema.Target) {}

// Close does nothing.
func (Stateless) Close() {}

// Unversioned is embedded by a Renderer whose targets state no version.
type Unversioned struct{}

// VersionPlace returns none.
func (Unversioned) VersionPlace(schema.Target) (file, field string) { return "", "" }
