package golden

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/schema"
)

// orphans finds the goldens of targets and components that are gone. With unstored, so are all those of a unit
// that no longer stores any.
func (r Request) orphans(unstored bool) ([]outcome, error) {
	if len(r.Targets) > 0 {
		return nil, nil
	}
	live := map[string]bool{}
	for _, unit := range r.Config.Units() {
		for name := range unit.Targets {
			// Folded, because on some disks a target renamed in case alone keeps its folder's old spelling.
			live[strings.ToLower(path.Join(unit.Golden.Dir, name))] = !unstored || unit.Golden.Store != schema.StoreNone
		}
	}
	folders, err := r.targetFolders()
	if err != nil {
		return nil, err
	}
	var gone []outcome
	for _, folder := range folders {
		if live[strings.ToLower(folder)] {
			continue
		}
		files, err := readFolder(r.Config, folder)
		if err != nil {
			return nil, err
		}
		orphan := outcome{target: Target{Name: strings.TrimPrefix(folder, r.Config.Golden.Dir+"/")}}
		for _, file := range files {
			if file.owned && (file.config == configName(r.Config) || len(r.Config.Components) > 0 && file.config == schema.ConfigFile) {
				orphan.target.Differences = append(orphan.target.Differences, obsolete(file)...)
				orphan.removals = append(orphan.removals, file.path)
			}
		}
		if len(orphan.removals) > 0 {
			if orphan, err = orphan.withRecord(r.Config, folder, nil); err != nil {
				return nil, err
			}
			gone = append(gone, orphan)
		}
	}
	return gone, nil
}

// targetFolders lists the folders on disk in which this run's units, now or once, could keep a target's goldens.
func (r Request) targetFolders() ([]string, error) {
	var parents []string
	for _, unit := range r.units() {
		parents = append(parents, unit.Golden.Dir)
	}
	if len(r.Config.Components) > 0 && (r.Gone || len(r.units()) == len(r.Config.Units())) {
		components, err := r.subfolders(r.Config.Golden.Dir)
		if err != nil {
			return nil, err
		}
		components = slices.DeleteFunc(components, func(folder string) bool {
			return slices.ContainsFunc(r.Config.Units(), func(unit *schema.Config) bool { return unit.Golden.Dir == folder })
		})
		parents = append(append(parents, r.Config.Golden.Dir), components...)
	}
	slices.Sort(parents)
	return r.subfolders(slices.Compact(parents)...)
}

func (r Request) subfolders(parents ...string) ([]string, error) {
	var folders []string
	for _, parent := range parents {
		listing, err := listFolder(boundary.Around(r.Config.Dir).Naming(parent), parent)
		if err != nil {
			return nil, err
		}
		for _, item := range listing {
			if item.IsDir() {
				folders = append(folders, path.Join(parent, item.Name()))
			}
		}
	}
	return folders, nil
}
