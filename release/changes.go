package release

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// watcher tells which commits and files of a checkout concern one unit.
type watcher struct {
	repo    *git.Repo
	root    *schema.Config
	unit    *schema.Config
	sources render.Sources
	places  *render.Places
}

func newWatcher(ctx context.Context, repo *git.Repo, root, unit *schema.Config) (*watcher, error) {
	places, err := render.ReadPlaces(unit)
	return &watcher{repo: repo, root: root, unit: unit, sources: render.SourcesOf(ctx, unit), places: places}, err
}

// stated returns the first place that states the unit's version, or nil.
func stated(places *render.Places) *pin.Pin {
	if found := places.Stated(); len(found) > 0 {
		return &found[0]
	}
	return nil
}

func versionAt(place *pin.Pin) *semver.Version {
	if place == nil {
		return nil
	}
	return place.Version
}

func (w *watcher) isGolden(name string) bool {
	folder := glob.Escape(w.unit.Golden.Dir) + "/*/*.yaml"
	return glob.Covers([]string{folder}, name)
}

// releaseSubject matches the commit of a release PR, whoever opened it and however it was merged.
var releaseSubject = regexp.MustCompile(`^chore(\([^)]*\))?: release (?:(\S+) )?v?(\d+\.\d+\.\d+\S*)`)

// commits returns the unit's commits since base, newest first, without those that only release.
func (w *watcher) commits(ctx context.Context, base string) ([]conventional.Commit, error) {
	log, err := w.repo.Log(ctx, base, "HEAD")
	var commits []conventional.Commit
	for _, entry := range log {
		if commit := conventional.Parse(entry.SHA, entry.Message); w.concerns(entry, commit) && !releaseSubject.MatchString(commit.Subject) {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

func (w *watcher) concerns(entry git.Commit, commit conventional.Commit) bool {
	if len(entry.Files) == 0 {
		return w.unit.Name == "" || commit.Scope == w.unit.Name
	}
	own := []string{"."}
	for _, other := range w.root.Units() {
		if other.Folder != "" {
			own = append(own, "!"+glob.Escape(other.Folder), "!"+glob.Escape(other.Golden.Dir))
		}
	}
	return slices.ContainsFunc(entry.Files, func(file string) bool {
		name := w.repo.FromFolder(file)
		return w.sources.Covers(name) || w.isGolden(name) || w.unit.Name == "" && glob.Covers(own, name)
	})
}

// changedSource names a source that differs from base in more than the version, or returns "".
// With adopting, the goldens are new because goldpin is, and do not count.
func (w *watcher) changedSource(ctx context.Context, base string, adopting bool) (string, error) {
	files, err := w.repo.Changed(ctx, base)
	if err != nil {
		return "", err
	}
	golden, versioned := "", []string{}
	for _, file := range files {
		switch name := w.repo.FromFolder(file); {
		case w.isGolden(name):
			if !adopting {
				golden = name
			}
		case slices.Contains(render.Generated(w.unit), name) || !w.sources.Covers(name):
		case w.places.Files[name] != nil:
			versioned = append(versioned, file)
		default:
			return name, nil
		}
	}
	old, err := w.repo.Files(ctx, base, versioned...)
	for _, file := range versioned {
		if name := w.repo.FromFolder(file); !bytes.Equal(w.withoutVersion(name, old[file]), w.withoutVersion(name, w.places.Files[name])) {
			return name, err
		}
	}
	return golden, err
}

// withoutVersion also evens out line ends, which a checkout may have converted.
func (w *watcher) withoutVersion(name string, content []byte) []byte {
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	// With one file of several, other rules match nothing, which is no fault here.
	edited, _ := w.places.With(pin.Files{name: content}).Set(semver.MustParse(pin.StandIn))
	if stamped, ok := edited[name]; ok {
		return stamped
	}
	return content
}
