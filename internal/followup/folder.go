package followup

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
)

func readFolder(ctx context.Context, d *destination) (pin.Files, error) {
	tree, err := d.folder.Tree(ctx, forge.Repo{}, forge.Commit{})
	if err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(tree.Entries, func(entry forge.Entry) bool { return !d.wants(entry.Path) })
	for _, entry := range wanted {
		if entry.Size > manifest.MaxFileBytes {
			return nil, manifest.TooLarge(d.pathOf(entry.Path))
		}
	}
	texts, err := forge.ReadAll(ctx, d.folder, forge.Repo{}, wanted)
	if err != nil {
		return nil, err
	}
	files := pin.Files{}
	for i, entry := range wanted {
		files[entry.Path] = texts[i]
	}
	return files, nil
}

// pathOf names a file of a folder as the user named the folder.
func (d *destination) pathOf(file string) string { return path.Join(filepath.ToSlash(d.name), file) }

// badInput picks the problems that leave a folder as it is. A workflow in the folder that the user named is such input;
// other files that are not YAML may be templates, and are only reported.
func (b *bumper) badInput(at *contents, problems diag.List) (refused diag.List) {
	for _, problem := range problems {
		unreadable := problem.Code == "syntax" || problem.Code == "encoding"
		if problem.Code == "limit" || b.audience.Local != "" && unreadable && pin.IsWorkflowOrAction(problem.File) {
			problem.File = at.pathOf(problem.File)
			refused = append(refused, problem)
		}
	}
	return refused
}

// bumpFolder edits in place. With no forge to ask, short refs move unchecked, and the pin editor says so.
func (b *bumper) bumpFolder(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	result := t.rules.Bump(at.files, t.goal())
	c = c.withPins(result)
	if refused := b.badInput(at, result.Problems); len(refused) > 0 {
		c.Problems = nil
		return c, refused
	}
	var change forge.Change
	for _, name := range slices.Sorted(maps.Keys(result.Edited)) {
		change.Files = append(change.Files, forge.File{Path: name, Content: result.Edited[name]})
		if b.dryRun {
			c.Diff += proposal.Diff(name, at.files[name], result.Edited[name])
		}
	}
	if b.dryRun && b.audience.Local == "" && len(result.Edited) > 0 {
		request := b.describe(ctx, at, t, result)
		c.Title = request.Title
		c.Body, _ = request.Detail()
	}
	if !b.dryRun {
		if _, err := at.folder.CommitFiles(ctx, forge.Repo{}, change); err != nil {
			return c, err
		}
		c.applied = true
	}
	maps.Copy(at.files, result.Edited) // for the next component
	if c.Outcome = Edited; len(change.Files) == 0 {
		c.Outcome = proposal.UpToDate
	}
	return c.orNoPins(), nil
}
