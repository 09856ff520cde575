package followup

import (
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
)

// fewTasks is how many tasks read their own branch and pull requests for no more than an overview costs.
const fewTasks = 2

// contents is a destination with its files read.
type contents struct {
	destination
	former string         // the name in the config, if the repository was renamed
	base   *proposal.Base // nil for a folder
	paths  []string       // of all its files, sorted
	// files are those that the rules want. In a folder, one that they turn out not to need is nil.
	files pin.Files
	// scanned holds the files of a folder that are needed only for their possible pins.
	scanned pin.Files
	// overview is nil unless there are enough tasks for it to save requests.
	overview *proposal.Overview
}

// wants reports whether any of the destination's tasks looks in a file.
func (d *destination) wants(path string) bool {
	return !strings.Contains("/"+path, "/node_modules/") &&
		slices.ContainsFunc(d.tasks, func(t task) bool { return !t.prune && t.rules.Wants(path) })
}

// read returns what it has learnt of the destination even with an error.
func read(ctx context.Context, d *destination) (at *contents, err error) {
	at = &contents{destination: *d}
	if err := ctx.Err(); err != nil {
		return at, err
	}
	if d.folder != "" {
		return readFolder(ctx, d)
	}
	if listed := d.repository.Repo; !d.discovered {
		if at.repository, err = d.forge.Repository(ctx, listed); err != nil {
			return at, err
		}
		if !at.repository.Repo.Is(listed) {
			at.former, at.name = d.name, at.repository.Repo.String()
		}
	}
	if at.repository.Archived {
		return at, forge.ErrArchived
	}
	if at.base, err = proposal.ReadBase(ctx, d.forge, at.repository, d.branch, d.wants); err != nil {
		return at, err
	}
	at.files, at.paths = at.base.Files, at.base.Paths()
	if len(d.tasks) > fewTasks {
		at.overview, err = proposal.ReadOverview(ctx, d.forge, at.repository.Repo, proposal.FollowUp)
	}
	return at, err
}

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
