package release

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/artifacthub"
	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// releaseEdit is what a release pull request changes in the files.
type releaseEdit struct {
	checkout *git.Repo
	unit     *schema.Config
	plan     Plan
	places   *render.Places
	notes    string
	// changeLists are the rewrites of artifacthub.io/changes, by Chart.yaml.
	changeLists map[string]artifacthub.Rewrite
}

// restate gives the changelog's entry for a version that was never released the next version's name.
func (e releaseEdit) restate(changelog []byte, earlier *semver.Version) []byte {
	if e.plan.Current != nil && !earlier.GreaterThan(e.plan.Current) {
		return changelog
	}
	return notes.Retitled(changelog, earlier.String(), e.plan.Next.String())
}

// generated names, from the top of the checkout, the files that a release adds to or makes.
func (e releaseEdit) generated() []string {
	names := []string{e.checkout.FromTop(render.VersionFile(e.unit))}
	if e.unit.Release.Changelog != "" {
		names = append(names, e.checkout.FromTop(e.unit.Release.Changelog))
	}
	return names
}

// readLocal reads, by their paths from the top of the checkout, the files that apply looks at.
func (e releaseEdit) readLocal() (proposal.Files, error) {
	files := proposal.Files{}
	for name, content := range e.places.Files {
		files[e.checkout.FromTop(name)] = content
	}
	for _, name := range slices.AppendSeq(e.generated(), maps.Keys(files)) {
		info, err := os.Lstat(filepath.Join(e.checkout.Top, name))
		if !filepath.IsLocal(name) || err == nil && !info.Mode().IsRegular() {
			return nil, diag.New(diag.Position{File: e.checkout.FromFolder(name)}, "outside", "a release writes this, but it is not a regular file of the repository",
				"name the real file in the config")
		}
		if err == nil && files[name] == nil {
			files[name], err = boundary.Around(filepath.Join(e.checkout.Top, e.checkout.Prefix)).ReadFile(e.checkout.FromFolder(name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// apply writes the version and the changelog's entry into files, and returns those that change.
func (e releaseEdit) apply(files proposal.Files) (proposal.Files, error) {
	places := pin.Files{}
	for name := range e.places.Files {
		if content, ok := files[e.checkout.FromTop(name)]; ok {
			places[name] = content
		}
	}
	stamped, err := e.places.With(places).Set(e.plan.Next)
	edited := proposal.Files{}
	for name, content := range stamped {
		edited[e.checkout.FromTop(name)] = content
	}
	for name, rewrite := range e.changeLists {
		chartFile, isStamped := stamped[name]
		if !isStamped {
			chartFile = places[name]
		}
		if rewritten, ok := rewrite.Apply(chartFile); ok && !bytes.Equal(rewritten, places[name]) {
			edited[e.checkout.FromTop(name)] = rewritten
		}
	}
	generated, version := e.generated(), e.plan.Next.String()
	for _, name := range generated[1:] {
		if entered := notes.WithEntry(files[name], version, e.notes); !bytes.Equal(entered, files[name]) {
			edited[name] = entered
		}
	}
	// A pull request has to change something.
	_, kept := files[generated[0]]
	if kept || len(edited) == 0 && (e.plan.Stated == nil || e.plan.Stated.Equal(e.plan.Next)) {
		edited[generated[0]] = []byte(version + "\n")
	}
	return edited, err
}
