package flux

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// artifact is the files that an ArtifactGenerator has copied. It is a fleet.Files.
type artifact struct {
	// files holds where each comes from: several places if they are merged.
	files   map[string][]copied
	folders map[string]map[string]bool // for each entry, whether it is a folder
	// places holds the folders that stand for a folder of a source.
	places map[string]fleet.Place
}

type copied struct {
	from fleet.Files
	name string
}

func newArtifact() *artifact {
	return &artifact{files: map[string][]copied{}, folders: map[string]map[string]bool{".": {}}, places: map[string]fleet.Place{}}
}

// copy follows one entry of `copy`. Only DIR/** drops the folder from the names; any other glob keeps their whole paths.
func (a *artifact) copy(from fleet.Files, pattern string, entry any) error {
	written := manifest.Text(entry, "to")
	to, isGlob := fleet.Within(".", strings.TrimPrefix(written, "@artifact/")), strings.ContainsAny(pattern, "*?[")
	pattern = fleet.Within(".", pattern)
	matches, base := matching(from, ".", strings.Split(pattern, "/")), pattern
	if isGlob {
		base, _ = doublestar.SplitPattern(pattern)
	}
	if matches == nil && manifest.Get(entry, "optional") != true {
		return diag.New(diag.Position{}, "artifact", "the ArtifactGenerator finds nothing at "+manifest.Text(entry, "from"), "mend that path")
	}
	for _, match := range matches {
		dropped, isFolder := path.Dir(match), from.Kind(match) == fleet.Folder
		names := []string{match}
		if isFolder {
			names = fleet.Walk(from, match)
		}
		if isGlob {
			if dropped = "."; pattern == base+"/**" {
				dropped = base
			}
		}
		for _, name := range names {
			destination := path.Join(to, strings.TrimPrefix(name, dropped+"/"))
			if !isGlob && !isFolder && !strings.HasSuffix(written, "/") && a.folders[to] == nil {
				destination = to
			}
			if !isExcluded(name, base, manifest.List(entry, "exclude")) {
				a.add(destination, copied{from, name}, manifest.Text(entry, "strategy") == "Merge")
			}
		}
	}
	return nil
}

// matching globs part by part, where ** is no more than *.
func matching(files fleet.Files, folder string, parts []string) (names []string) {
	switch {
	case len(parts) == 0 && files.Kind(folder) == fleet.Missing:
		return nil
	case len(parts) == 0:
		return []string{folder}
	case !strings.ContainsAny(parts[0], "*?["):
		return matching(files, path.Join(folder, parts[0]), parts[1:])
	}
	for _, entry := range files.List(folder) {
		if fits, _ := path.Match(parts[0], entry.Name); fits { // a bad pattern matches nothing
			names = append(names, matching(files, path.Join(folder, entry.Name), parts[1:])...)
		}
	}
	return names
}

func isExcluded(name, base string, patterns []any) bool {
	for ; name != "." && len(patterns) > 0; name = path.Dir(name) {
		if slices.ContainsFunc(patterns, func(written any) bool {
			pattern := manifest.Text(written)
			return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
				!strings.Contains(pattern, "/") && strings.HasPrefix(name+"/", base+"/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
		}) {
			return true
		}
	}
	return false
}

func (a *artifact) add(name string, file copied, merges bool) {
	if !merges {
		a.files[name] = nil
	}
	a.files[name] = append(a.files[name], file)
	for isFolder := false; name != "."; name, file.name, isFolder = path.Dir(name), path.Dir(file.name), true {
		folder := path.Dir(name)
		if a.folders[folder] == nil {
			a.folders[folder] = map[string]bool{}
		}
		a.folders[folder][path.Base(name)] = isFolder
		if _, placed := a.places[folder]; !placed {
			a.places[folder] = file.from.Place(path.Dir(file.name))
		}
	}
}

func (a *artifact) Kind(name string) fleet.Kind {
	switch {
	case a.files[name] != nil:
		return fleet.File
	case a.folders[name] != nil:
		return fleet.Folder
	}
	return fleet.Missing
}

func (a *artifact) List(folder string) (entries []fleet.Entry) {
	for _, name := range slices.Sorted(maps.Keys(a.folders[folder])) {
		entries = append(entries, fleet.Entry{Name: name, IsFolder: a.folders[folder][name]})
	}
	return entries
}

func (a *artifact) ReadFile(name string) ([]byte, error) {
	parts := a.files[name]
	if len(parts) == 0 {
		return nil, fs.ErrNotExist
	}
	var merged map[string]any
	for _, part := range parts {
		data, err := part.from.ReadFile(part.name)
		if err != nil || len(parts) == 1 {
			return data, err
		}
		values, err := fleet.ParseValues(part.from.Place(part.name).Shown, data)
		if err != nil {
			return nil, err
		}
		merged = fleet.MergeValues(merged, values)
	}
	return yaml.Marshal(merged)
}

func (a *artifact) Place(name string) fleet.Place {
	if parts := a.files[name]; parts != nil {
		last := parts[len(parts)-1]
		return last.from.Place(last.name)
	} else if place, found := a.places[name]; found {
		return place
	}
	return fleet.Place{Shown: name}
}

// isPlainCopy reports whether all in a folder is as it is in the folder that it stands for.
func (a *artifact) isPlainCopy(folder string) bool {
	return !slices.ContainsFunc(fleet.Walk(a, folder), func(name string) bool {
		return len(a.files[name]) > 1 || a.Place(name).Shown != path.Join(a.Place(folder).Shown, strings.TrimPrefix(name, folder+"/"))
	})
}
