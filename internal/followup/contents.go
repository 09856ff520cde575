package followup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
)

// fewTasks is how many tasks read their own branch and pull requests for no more than an overview costs.
const fewTasks = 2

// contents is a destination with what has been read of it. Its files are read when a task first needs them.
type contents struct {
	destination
	former string // the name in the config, if the repository was renamed
	// hadFiles tells that some task has needed the files.
	hadFiles bool
	snapshot
}

// snapshot is what a merge makes stale.
type snapshot struct {
	base  *proposal.Base // nil for a folder
	paths []string       // of all its files, sorted
	// files are those that the rules want. In a folder, one that they turn out not to need is nil.
	files pin.Files
	// scanned holds the files of a folder that are needed only for their possible pins.
	scanned  pin.Files
	filesErr error
	// overview is nil unless there are enough tasks for it to save requests.
	overview *proposal.Overview
	// listing is the base's files by their ids alone.
	listing *forge.Tree
}

// wants reports whether any of the destination's tasks looks in a file.
func (d *destination) wants(path string) bool {
	return !strings.Contains("/"+path, "/node_modules/") &&
		slices.ContainsFunc(d.tasks, func(t task) bool { return !t.prune && t.rules.Wants(path) })
}

// open returns what it has learnt of the destination even with an error.
func open(ctx context.Context, d *destination) (at *contents, err error) {
	at = &contents{destination: *d}
	if err := ctx.Err(); err != nil {
		return at, err
	}
	if d.folder != "" {
		return readFolder(ctx, d)
	}
	if !d.isRead() {
		if at.repository, err = d.forge.Repository(ctx, d.repository.Repo); err != nil {
			return at, err
		}
	}
	if name := at.repository.Repo.String(); !strings.EqualFold(name, d.name) {
		at.former, at.name = d.name, name
	}
	if at.repository.Archived {
		return at, forge.ErrArchived
	}
	return at, nil
}

// readFiles reads a repository's base, once.
func (at *contents) readFiles(ctx context.Context) error {
	if at.folder != "" || at.base != nil || at.filesErr != nil {
		return at.filesErr
	}
	if at.base, at.filesErr = proposal.ReadBase(ctx, at.forge, at.repository, at.branch, at.wants); at.filesErr != nil {
		return at.filesErr
	}
	at.files, at.paths, at.hadFiles = at.base.Files, at.base.Paths(), true
	at.filesErr = at.readOverview(ctx)
	return at.filesErr
}

func (at *contents) readOverview(ctx context.Context) (err error) {
	if len(at.tasks) > fewTasks && at.overview == nil {
		at.overview, err = proposal.ReadOverview(ctx, at.forge, at.repository.Repo, proposal.FollowUp)
	}
	return err
}

func (at *contents) readPast(ctx context.Context, id proposal.ID) (proposal.Past, error) {
	if err := at.readOverview(ctx); err != nil {
		return nil, err
	}
	return proposal.ReadPast(ctx, at.forge, at.repository.Repo, id, at.overview)
}

// baseBranch is the branch that follow-ups merge into.
func (at *contents) baseBranch() string { return cmp.Or(at.branch, at.repository.DefaultBranch) }

// bump runs rules on the files. It also reads the others that those lead to, such as the base of an overlay.
func (at *contents) bump(ctx context.Context, rules *pin.Rules, goal pin.Goal) (_ pin.Result, firstErr error) {
	result := rules.In(pin.Repository{Paths: at.paths, Read: func(path string) (content []byte) {
		if firstErr == nil {
			content, firstErr = at.readFile(ctx, path)
		}
		return content
	}}).Bump(at.files, goal)
	return result, firstErr
}

func (at *contents) readFile(ctx context.Context, path string) ([]byte, error) {
	if at.folder != "" {
		return at.folder.Blob(ctx, forge.Repo{}, forge.Entry{Path: path})
	}
	return at.base.ReadFile(ctx, at.forge, path)
}
