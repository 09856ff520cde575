package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// maxPaths is how many paths a command is given. More could pass the system's limit, and git is slow to match them.
const maxPaths = 100

// Export writes into dir the files of a commit that are at or under the paths, and maybe others. "." is all of them.
// A link or a submodule that a path leads through is written too, a submodule at the commit that is recorded for it.
// missing names the submodules whose commit is not to be had; with fetch, their remotes are asked for it.
func Export(ctx context.Context, r *Repo, commit string, paths []string, dir string, fetch bool) (missing []string, err error) {
	entries, err := r.entriesFor(ctx, commit, paths)
	if err != nil {
		return nil, err
	}
	if err := r.Extract(ctx, slices.DeleteFunc(slices.Clone(entries), Entry.isSubmodule), dir); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.isSubmodule() {
			continue
		}
		lacking, err := r.exportSubmodule(ctx, commit, entry, dir, fetch)
		if err != nil {
			return nil, err
		}
		missing = append(missing, lacking...)
	}
	return missing, nil
}

func (r *Repo) entriesFor(ctx context.Context, commit string, paths []string) ([]Entry, error) {
	if slices.Contains(paths, ".") {
		return r.List(ctx, commit)
	}
	if len(paths) > maxPaths {
		return r.entriesAmongMany(ctx, commit, paths)
	}
	entries, err := r.List(ctx, commit, paths...)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	// Git lists nothing for a path that leads through a link or a submodule, so those are looked for by their own names.
	folders := foldersAbove(entries, func(entry Entry) string { return entry.Path })
	unlisted := slices.DeleteFunc(foldersAbove(paths, path.Clean), func(folder string) bool {
		_, listed := slices.BinarySearch(folders, folder)
		return listed
	})
	for some := range slices.Chunk(unlisted, maxPaths) {
		listed, err := r.listTree(ctx, append([]string{commit, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		entries = append(entries, slices.DeleteFunc(listed, func(entry Entry) bool { return !entry.IsLink() && !entry.isSubmodule() })...)
	}
	return entries, nil
}

// entriesAmongMany is entriesFor with one listing, of the outermost folders.
func (r *Repo) entriesAmongMany(ctx context.Context, commit string, paths []string) ([]Entry, error) {
	var outermost []string
	for _, name := range paths {
		first, _, _ := strings.Cut(name, "/")
		outermost = append(outermost, first)
	}
	if outermost = slices.Compact(slices.Sorted(slices.Values(outermost))); len(outermost) > maxPaths {
		outermost = nil
	}
	all, err := r.List(ctx, commit, outermost...)
	slices.SortFunc(all, byPath)
	entries := entriesAt(all, paths)
	for _, folder := range foldersAbove(paths, path.Clean) {
		if at, found := slices.BinarySearchFunc(all, Entry{Path: folder}, byPath); found && (all[at].IsLink() || all[at].isSubmodule()) {
			entries = append(entries, all[at])
		}
	}
	return entries, err
}

// foldersAbove returns, in order, every folder that one of the items lies in, at any depth.
func foldersAbove[T any](items []T, pathOf func(T) string) []string {
	folders := map[string]bool{}
	for _, item := range items {
		for folder := path.Dir(pathOf(item)); folder != "." && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

func (r *Repo) exportSubmodule(ctx context.Context, commit string, entry Entry, dir string, fetch bool) (missing []string, err error) {
	submodule := r.submoduleWith(ctx, commit, entry, fetch)
	if submodule == nil {
		return []string{entry.Path}, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(root.MkdirAll(entry.Path, 0o777), root.Close()); err != nil {
		return nil, err
	}
	missing, err = Export(ctx, submodule, entry.blob, []string{"."}, filepath.Join(dir, entry.Path), fetch)
	for i, nested := range missing {
		missing[i] = path.Join(entry.Path, nested)
	}
	return missing, err
}

// oneFetch makes the units that share a submodule take turns, since git refuses a second fetch into a shallow one.
var oneFetch sync.Mutex

// submoduleWith returns a repository that has the entry's commit, or nil. That of a submodule which has been removed or
// moved since stays in .git/modules, under the name that the commit gives it.
func (r *Repo) submoduleWith(ctx context.Context, commit string, entry Entry, fetch bool) *Repo {
	var candidates []*Repo
	if top := filepath.Join(r.Top, entry.Path); IsCheckout(top) {
		candidates = append(candidates, &Repo{Top: top, Prefix: ".", Credential: r.Credential, submodule: true})
	}
	if common, err := r.text(ctx, "rev-parse", "--git-common-dir"); err == nil {
		if !filepath.IsAbs(common) {
			common = filepath.Join(r.Top, common)
		}
		for _, listed := range r.submodules(ctx, "--blob", commit+":.gitmodules") {
			if listed.path == entry.Path {
				candidates = append(candidates, &Repo{Top: filepath.Join(common, "modules", listed.name), Prefix: ".", Credential: r.Credential, bare: true})
			}
		}
	}
	has := func(candidate *Repo) bool { return candidate.Resolve(ctx, entry.blob) != "" }
	fetched := func(candidate *Repo) bool {
		oneFetch.Lock()
		defer oneFetch.Unlock()
		return fetch && (has(candidate) || candidate.fetch(ctx, []string{"--no-tags"}, entry.blob) == nil && has(candidate))
	}
	for _, found := range []func(*Repo) bool{has, fetched} {
		if at := slices.IndexFunc(candidates, found); at >= 0 {
			return candidates[at]
		}
	}
	return nil
}

type submodule struct{ name, path string }

// submodules reads a .gitmodules file, which the options of `git config` name. Entries that lead out of their folder are left out.
func (r *Repo) submodules(ctx context.Context, file ...string) []submodule {
	// Git fails if there is no such file, or no entry in it.
	records, _ := r.remembered(ctx, slices.Concat([]string{"config", "-z"}, file, []string{"--get-regexp", `^submodule\..*\.path$`})...)
	var all []submodule
	for _, record := range records {
		key, folder, _ := strings.Cut(record, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if folder = path.Clean(folder); filepath.IsLocal(name) && filepath.IsLocal(folder) && folder != "." {
			all = append(all, submodule{name, folder})
		}
	}
	return all
}
