package golden

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Update is what it takes to make the goldens current. Paths start from the config's folder.
type Update struct {
	// Result describes the goldens as they are before the update.
	Result
	Writes   map[string][]byte
	Removals []string

	dir, within string
}

// Prepare renders the targets and works out an Update. It writes nothing.
func Prepare(ctx context.Context, request Request) (Update, error) {
	update := Update{Writes: map[string][]byte{}, dir: request.Config.Dir, within: cmp.Or(request.Within, request.Config.Dir)}
	outcomes, err := request.each(ctx, render.Options{Newest: true}, func(job render.Job, output source.Output) (outcome, error) {
		prepared, err := prepareTarget(job, output)
		if err == nil && job.Config.Golden.Store != schema.StoreNone {
			prepared, err = prepared.withRecord(job.Config, folderOf(job), output.Resolved)
		}
		if err == nil && len(job.Target.Exec) > 0 {
			var unstable diag.List
			unstable, err = unstableFields(ctx, job, output.Objects)
			prepared.warnings = append(prepared.warnings, unstable...)
		}
		return prepared, cmp.Or(update.confine(job), err)
	})
	if err != nil {
		return Update{}, err
	}
	gone, err := request.orphans(true)
	if err != nil {
		return Update{}, err
	}
	outcomes = append(outcomes, gone...)
	update.Result = resultOf(outcomes)
	for _, o := range outcomes {
		maps.Copy(update.Writes, o.writes)
		update.Removals = append(update.Removals, o.removals...)
	}
	return update, nil
}

func prepareTarget(job render.Job, output source.Output) (outcome, error) {
	prepared, rendered, files, err := examine(job, output)
	if err != nil {
		return prepared, err
	}
	if storesDigests(job) {
		rendered = snapshot{rendered.digestFile()}
	}
	comment := header{configName(job.Config), output.Dependencies, storesDigests(job)}
	existing := make(map[string]stored, len(files))
	for _, file := range files {
		existing[file.name] = file
	}
	var problems diag.List
	prepared.writes = map[string][]byte{}
	for _, e := range rendered {
		file, exists := existing[e.name]
		delete(existing, e.name)
		if exists && !file.owned {
			subject := e.object.ID().String()
			if storesDigests(job) {
				subject = "target " + job.Label()
			}
			problems.Add(diag.Position{File: file.path}, "not-owned", "the golden of "+subject+" belongs here, but this file has no goldpin marker",
				"move the file away, or delete it if it is a damaged golden")
			continue
		}
		if exists && !bytes.Equal(file.body, e.body) {
			file.parse()
		}
		if !exists || file.damage != nil || file.unhidden != nil || !bytes.Equal(file.body, e.body) {
			prepared.writes[path.Join(folderOf(job), e.name)] = e.fileUnder(comment)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		if existing[name].owned {
			prepared.removals = append(prepared.removals, existing[name].path)
		}
	}
	return prepared, problems.Err()
}

// confine refuses a folder of goldens that a path or a link puts outside the folder goldpin was given.
func (u Update) confine(job render.Job) error {
	within, err := filepath.EvalSymlinks(u.within)
	if err != nil {
		return err
	}
	folder := filepath.Join(u.dir, folderOf(job))
	for {
		if _, err := os.Lstat(folder); err == nil || folder == filepath.Dir(folder) {
			break
		}
		folder = filepath.Dir(folder)
	}
	resolved, err := filepath.EvalSymlinks(folder)
	if inner, _ := filepath.Rel(within, resolved); err != nil || !filepath.IsLocal(inner) || !filepath.IsLocal(u.name(folderOf(job))) {
		return diag.New(cmp.Or(job.Config.Golden.At("dir"), job.Target.At("")), "outside", folderOf(job)+" lies outside the folder that goldpin was given",
			"keep golden.dir inside it, and replace any symbolic link on the way with a folder")
	}
	return nil
}

// name turns a path from the config's folder into one from the folder that confines writes.
func (u Update) name(file string) string {
	name, _ := filepath.Rel(u.within, filepath.Join(u.dir, file)) // both are absolute; an empty name is refused
	return filepath.ToSlash(name)
}

// Apply writes and removes the files. Each is left old or new, whatever happens.
func (u Update) Apply() error {
	writes := make(map[string][]byte, len(u.Writes))
	for file, content := range u.Writes {
		writes[u.name(file)] = content
	}
	if err := atomicfile.WriteAll(u.within, writes); err != nil || len(u.Removals) == 0 {
		return err
	}
	root, err := os.OpenRoot(u.within)
	if err != nil {
		return err
	}
	for _, file := range u.Removals {
		if err := root.Remove(u.name(file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, root.Close())
		}
		// Removing a folder fails, as it should, unless that was its last file.
		if folder := path.Dir(u.name(file)); root.Remove(folder) == nil {
			if info, err := root.Lstat(path.Dir(folder)); err == nil && info.IsDir() {
				_ = root.Remove(path.Dir(folder))
			}
		}
	}
	return root.Close()
}
