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
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// watcher tells which commits and files of a checkout concern one unit.
type watcher struct {
	repo    *git.Repo
	unit    *schema.Config
	sources render.Sources
	places  *render.Places
	// own holds the globs of all outside the components, for the root; for a component, none.
	own []string
}

func newWatcher(ctx context.Context, repo *git.Repo, root, unit *schema.Config) (*watcher, error) {
	places, err := render.ReadPlaces(unit)
	w := &watcher{repo: repo, unit: unit, sources: render.SourcesOf(ctx, unit), places: places}
	if unit.Name != "" {
		return w, err
	}
	w.own = []string{"."}
	for _, other := range root.Units() {
		if other.Folder != "" {
			w.own = append(w.own, glob.Excluding(other.Folder, other.Golden.Dir)...)
		}
	}
	return w, err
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

func parsed(entry git.Commit) conventional.Commit {
	if entry.Merge {
		return conventional.ParseMerge(entry.SHA, entry.Message)
	}
	return conventional.Parse(entry.SHA, entry.Message)
}

// onlyReleases tells the commit of a release PR from one that asks for a release, which often has the same subject.
func onlyReleases(commit conventional.Commit) bool {
	return releaseSubject.MatchString(commit.Subject) && commit.ReleaseAs == ""
}

// commits returns the unit's commits from base to head, newest first, without those that only release.
// A merge counts if its title asks for something and is not just that of one of its commits.
func (w *watcher) commits(ctx context.Context, base, head string) ([]conventional.Commit, error) {
	log, err := w.repo.Log(ctx, base, head)
	subjects := map[string]impact.Bump{}
	var commits []conventional.Commit
	for _, entry := range slices.Backward(log) {
		commit := parsed(entry)
		subject := pullNumber.ReplaceAllString(commit.Subject, "")
		saysMore := commit.Bump() > subjects[subject] || commit.ReleaseAs != ""
		if onlyReleases(commit) || entry.Merge && !saysMore || !w.concerns(entry, commit) {
			continue
		}
		if commits = append(commits, commit); !entry.Merge {
			subjects[subject] = commit.Bump()
		}
	}
	slices.Reverse(commits)
	return commits, err
}

var pullNumber = regexp.MustCompile(` \(#\d+\)$`)

func (w *watcher) concerns(entry git.Commit, commit conventional.Commit) bool {
	if len(entry.Files) == 0 {
		return w.unit.Name == "" || commit.Scope == w.unit.Name
	}
	return slices.ContainsFunc(entry.Files, func(file string) bool {
		name := w.repo.FromFolder(file)
		return w.sources.Covers(name) || w.isGolden(name) || glob.Covers(w.own, name)
	})
}

// changedSource names one of the files that is a source and differs from base in more than the version, or returns "".
// With adopting, the goldens are new because goldpin is, and do not count.
func (w *watcher) changedSource(ctx context.Context, base string, files []string, adopting bool) (string, error) {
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
