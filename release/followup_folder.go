package release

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

func (s *site) readFolder(ctx context.Context) error {
	tree, err := s.folder.Tree(ctx, forge.Repo{}, forge.Commit{})
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(tree.Entries, func(entry forge.Entry) bool { return !s.wants(entry.Path) })
	for _, entry := range wanted {
		if entry.Size > manifest.MaxFileBytes {
			return manifest.TooLarge(s.within(entry.Path))
		}
	}
	contents, err := forge.ReadAll(ctx, s.folder, forge.Repo{}, wanted)
	s.files = pin.Files{}
	for i, entry := range wanted {
		s.files[entry.Path] = contents[i]
	}
	return err
}

func (s *site) within(file string) string { return path.Join(filepath.ToSlash(s.name), file) }

// badInput picks the problems that leave a folder as it is. A workflow in the folder that the user named is such input;
// other files that are not YAML may be templates, and are only reported.
func (r *followUpRun) badInput(at *site, problems diag.List) (refused diag.List) {
	for _, problem := range problems {
		unreadable := problem.Code == "syntax" || problem.Code == "encoding"
		if problem.Code == "limit" || r.Local != "" && unreadable && pin.IsWorkflowOrAction(problem.File) {
			problem.File = at.within(problem.File)
			refused = append(refused, problem)
		}
	}
	return refused
}

// bumpFolder edits in place. With no forge to ask, short refs move unchecked, and the pin editor says so.
func (r *followUpRun) bumpFolder(ctx context.Context, at *site, t task, c *Consumer) error {
	result := t.rules.Bump(at.files, t.goal())
	c.found(result)
	if refused := r.badInput(at, result.Problems); len(refused) > 0 {
		c.Problems = nil
		return refused
	}
	var change forge.Change
	for _, name := range slices.Sorted(maps.Keys(result.Edited)) {
		change.Files = append(change.Files, forge.File{Path: name, Content: result.Edited[name]})
		if r.DryRun {
			c.Diff += proposal.Diff(name, at.files[name], result.Edited[name])
		}
	}
	if r.DryRun && r.Local == "" && len(result.Edited) > 0 {
		request := r.describe(ctx, at, t, result)
		c.Title = request.Title
		c.Body, _ = request.Detail()
	}
	if !r.DryRun {
		if _, err := at.folder.CommitFiles(ctx, forge.Repo{}, change); err != nil {
			return err
		}
		c.applied = true
	}
	maps.Copy(at.files, result.Edited) // for the next component
	if c.Outcome = Edited; len(change.Files) == 0 {
		c.Outcome = proposal.UpToDate
	}
	c.markUnpinned()
	return nil
}
