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

// readFolder looks at each file once, and keeps only those that may name the producer.
func readFolder(ctx context.Context, d *destination) (*contents, error) {
	at := &contents{destination: *d, snapshot: snapshot{files: pin.Files{}, scanned: pin.Files{}}}
	tree, err := d.folder.Tree(ctx, forge.Repo{}, forge.Commit{})
	if err != nil {
		return at, err
	}
	var toRead []forge.Entry
	for _, entry := range tree.Entries {
		at.paths = append(at.paths, entry.Path)
		switch wanted := d.wants(entry.Path); {
		case wanted && entry.Size > manifest.MaxFileBytes:
			return at, manifest.TooLarge(d.pathOf(entry.Path))
		case wanted:
			at.files[entry.Path], toRead = nil, append(toRead, entry)
		case entry.Size <= pin.MaxScanBytes && slices.ContainsFunc(d.tasks, func(t task) bool { return t.scanner.Reads(entry.Path) }):
			toRead = append(toRead, entry)
		}
	}
	return at, d.folder.ReadEach(ctx, toRead, func(entry forge.Entry, content []byte, err error) error {
		_, wanted := at.files[entry.Path]
		switch {
		case err != nil && wanted:
			return err
		case err != nil: // a private file that no rule reads must not stop a bump
		case wanted && slices.ContainsFunc(d.tasks, func(t task) bool { return t.rules.Needs(entry.Path, content) }):
			at.files[entry.Path] = slices.Clone(content)
		case slices.ContainsFunc(d.tasks, func(t task) bool { return t.scanner.Needs(entry.Path, content, t.goal()) }):
			at.scanned[entry.Path] = slices.Clone(content)
		}
		return nil
	})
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

// bumpFolder edits in place.
func (b *bumper) bumpFolder(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	m, c, err := b.chooseMove(ctx, at, t, nil, c)
	if err != nil {
		return c, err
	}
	if refused := b.badInput(at, m.Problems); len(refused) > 0 {
		c.Problems = nil
		return c, refused
	}
	if m.held {
		return b.wait(ctx, at, m, c), nil
	}
	t, result := m.task, m.Result
	c.PossiblePins = b.possiblePins(ctx, at, t, result)
	if len(result.Edited) > 0 {
		c = c.withVerdict(b.judge(ctx, at, m))
	}
	var change forge.Change
	for _, name := range slices.Sorted(maps.Keys(result.Edited)) {
		change.Files = append(change.Files, forge.File{Path: name, Content: result.Edited[name]})
		if b.dryRun {
			before := at.files[name]
			if before == nil { // a patch, which the rules came upon through its overlay
				if before, err = at.readFile(ctx, name); err != nil {
					return c, err
				}
			}
			c.Diff += proposal.Diff(name, before, result.Edited[name])
		}
	}
	if b.dryRun && !b.brief && b.audience.Local == "" && len(result.Edited) > 0 {
		request := b.describe(ctx, at, m, c.PossiblePins)
		c.Title = request.Title
		c.Body, _ = request.Detail()
	}
	if !b.dryRun {
		if _, err := at.folder.CommitFiles(ctx, forge.Repo{}, change); err != nil {
			return c, err
		}
		c.applied, c.progress = true, progress{}
	} else if len(change.Files) > 0 {
		c = b.foresee(c, m)
	}
	maps.Copy(at.files, result.Edited) // for the next component
	if c.Outcome = Edited; len(change.Files) == 0 {
		c.Outcome = proposal.UpToDate
	}
	return c.orNoPins(), nil
}
