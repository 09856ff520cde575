package plan

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// Files tells which files of a checkout belong to one unit.
type Files struct {
	// Places holds the unit's version.
	Places *render.Places

	checkout         *git.Repo
	unit             *schema.Config
	units            []*schema.Config
	targets          render.Sources
	sources, goldens sources.Set
	// The root also answers for all in its folder that no component does. For a component these two are empty.
	folder, components sources.Set
}

// ReadFiles looks at the working tree.
func ReadFiles(ctx context.Context, checkout *git.Repo, root, unit *schema.Config) (Files, error) {
	in, targets := sources.FolderOf(checkout), render.ReadSources(ctx, unit)
	places, err := render.ReadPlaces(unit)
	f := Files{
		Places: places, checkout: checkout, unit: unit, units: root.Units(), targets: targets,
		sources: sources.Shipped(in, unit, targets), goldens: sources.Goldens(in, unit),
	}
	if unit.Name != "" {
		return f, err
	}
	var ofComponents []string
	for _, component := range f.units {
		if component.Folder != "" {
			ofComponents = append(ofComponents, component.Folder, component.Golden.Dir)
		}
	}
	f.folder, f.components = sources.Matching(in, []string{"."}), sources.Matching(in, glob.Literals(ofComponents...))
	return f, err
}

// changedSince names a source or golden that differs from a commit in more than the version, or returns "".
// With newGoldens, the goldens are there only because goldpin is, and do not count.
func (f Files) changedSince(ctx context.Context, checkout *git.Repo, commit string, trackedOnly, newGoldens bool) (string, error) {
	list := sources.Changed
	if trackedOnly {
		list = git.ModifiedAt
	}
	changed, err := list(ctx, checkout, commit, slices.Concat(f.sources.Roots(), f.goldens.Roots())...)
	if err != nil {
		return "", err
	}
	golden, versioned, switched := "", []string{}, f.switchedStore(changed)
	for _, file := range changed {
		switch name := checkout.FromFolder(file); {
		case f.goldens.Covers(file):
			if !newGoldens && !switched[path.Dir(file)] {
				golden = name
			}
		case slices.Contains(render.Generated(f.unit), name) || !f.sources.Covers(file) || f.onlyHidesConfig(ctx, commit, file):
		case f.Places.Files[name] != nil:
			versioned = append(versioned, file)
		default:
			return name, nil
		}
	}
	if slices.ContainsFunc(changed, f.isUnpackagedTestValues) {
		golden = "" // they follow those values, and any source that changed is named by itself
	}
	old, err := checkout.Files(ctx, commit, versioned...)
	for _, file := range versioned {
		if name := checkout.FromFolder(file); !bytes.Equal(f.withoutVersion(name, old[file]), f.withoutVersion(name, f.Places.Files[name])) {
			return name, err
		}
	}
	return golden, err
}

// edited returns all files that differ from a commit, from the config's folder.
func edited(ctx context.Context, checkout *git.Repo, commit string) ([]string, error) {
	files, err := sources.Changed(ctx, checkout, commit)
	for i, file := range files {
		files[i] = checkout.FromFolder(file)
	}
	return files, err
}

// switchedStore tells the folders of goldens in which files of both stores have changed. The one's have then made way
// for the other's, which changes nothing that is deployed.
func (f Files) switchedStore(changed []string) map[string]bool {
	hasDigests, switched := map[string]bool{}, map[string]bool{}
	for _, file := range changed {
		if path.Base(file) == digests.FileName && f.goldens.Covers(file) {
			hasDigests[path.Dir(file)] = true
		}
	}
	for _, file := range changed {
		if path.Base(file) != digests.FileName && hasDigests[path.Dir(file)] {
			switched[path.Dir(file)] = true
		}
	}
	return switched
}

// withoutVersion also evens out line ends, which a checkout may have converted.
func (f Files) withoutVersion(name string, content []byte) []byte {
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	// With one file of several, other rules match nothing, which is no fault here.
	edited, _ := f.Places.With(pin.Files{name: content}).Set(semver.MustParse(pin.StandIn))
	if stamped, ok := edited[name]; ok {
		return stamped
	}
	return content
}
