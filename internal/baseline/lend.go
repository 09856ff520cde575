package baseline

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

const subchartsFolder = "charts"

// lendToCharts links fetched subcharts from the working tree into the unit's charts. It returns the gaps by chart.
func lendToCharts(request Request, in sources.Folder, unit *schema.Config) map[string][]gap {
	repo := request.Checkout
	foldersOf := func(unit *schema.Config, chart string) []string {
		folders := helm.ChartFolders(source.TreeOf(unit), chart)
		for i, folder := range folders {
			folders[i] = repo.FromTop(folder)
		}
		return folders
	}
	byFolder, byChart := map[string][]gap{}, map[string][]gap{}
	for _, name := range unit.TargetNames() {
		chart := unit.Targets[name].Helm
		if _, done := byChart[chart]; done || chart == "" {
			continue
		}
		byChart[chart] = nil
		for _, folder := range foldersOf(unit, chart) {
			if _, done := byFolder[folder]; !done {
				// The target's chart may have moved since.
				byFolder[folder] = lendSubcharts(repo.Top, in.Top, folder, []string{folder, repo.FromTop(request.Unit.Targets[name].Helm)}, unit.Fetch)
			}
			byChart[chart] = append(byChart[chart], byFolder[folder]...)
		}
	}
	if _, done := byChart[unit.Folder]; !done && unit.Chart != "" { // no target renders a library, but it is packaged
		for _, folder := range foldersOf(unit, unit.Folder) {
			lendSubcharts(repo.Top, in.Top, folder, []string{folder}, unit.Fetch)
		}
	}
	return byChart
}

// lendSubcharts gives the exported chart in a folder each dependency that it lacks and one of today's charts has fetched.
// Unless it is sure to be the very same archive, that is a gap. A render that fetches needs no loan of what it can fetch.
func lendSubcharts(today, top, folder string, lenders []string, fetches bool) (gaps []gap) {
	dir := filepath.Join(top, folder)
	dependencies, locked := chartfile.Read(dir).Dependencies, chartfile.ReadLock(dir)
	for _, declared := range dependencies {
		version := exactVersion(declared, locked)
		if fetches && declared.IsFetched() || findSubchart(top, folder, declared, version) != "" {
			continue
		}
		fetched, sameRepository := findLoan(today, lenders, declared, version)
		lent := fetched != "" && linkInto(top, path.Join(folder, subchartsFolder, path.Base(fetched)), filepath.Join(today, fetched)) == nil
		hasNamesake := slices.ContainsFunc(dependencies, func(d chartfile.Dependency) bool { return d.Name == declared.Name && d != declared })
		switch {
		case !lent && hasNamesake && declared.IsFetched(): // Helm looks for the name alone, and would render without this one
			gaps = append(gaps, gap{file: path.Join(folder, chartfile.Name), why: "needs " + declared.Name + " " + declared.Version + ", which is not fetched", level: known})
		case lent && !sameRepository:
			gaps = append(gaps, gap{file: fetched, why: "was fetched from another repository", level: possible})
		case lent && version == nil && declared.IsFetched():
			gaps = append(gaps, gap{file: fetched, why: "was fetched for a range, with no lock", level: possible})
		}
	}
	return gaps
}

// findLoan returns the archive or folder of a dependency in one of today's charts, or "". With no version, it must have been fetched for the same range.
func findLoan(today string, lenders []string, declared chartfile.Dependency, version *semver.Version) (fetched string, sameRepository bool) {
	for _, lender := range lenders {
		alike := slices.DeleteFunc(chartfile.Read(filepath.Join(today, lender)).Dependencies, func(d chartfile.Dependency) bool {
			return d.Name != declared.Name || version == nil && d.Version != declared.Version
		})
		if fetched = findSubchart(today, lender, declared, version); fetched != "" && len(alike) > 0 {
			return fetched, slices.ContainsFunc(alike, func(d chartfile.Dependency) bool { return d.Repository == declared.Repository })
		}
	}
	return "", false
}

// exactVersion returns the one version that a dependency stood for, if its lock or its own version says that; or nil.
func exactVersion(declared chartfile.Dependency, locked []chartfile.Dependency) *semver.Version {
	if version, err := semver.StrictNewVersion(strings.TrimLeft(declared.Version, "=v ")); err == nil {
		return version
	}
	for _, entry := range locked {
		if version, err := semver.NewVersion(entry.Version); err == nil && entry.Name == declared.Name && inRange(declared, entry.Version) {
			return version
		}
	}
	return nil
}

func inRange(declared chartfile.Dependency, version string) bool {
	return chartutil.IsCompatibleRange(cmp.Or(declared.Version, ">=0.0.0-0"), version)
}

// findSubchart returns the archive or folder in a chart that holds the dependency, at the version or, if that is nil,
// in its range; or "".
func findSubchart(top, chart string, dependency chartfile.Dependency, version *semver.Version) string {
	for _, name := range namesIn(top, path.Join(chart, subchartsFolder)) {
		written, named := dependency.VersionIn(path.Base(name))
		if !named {
			unpacked := chartfile.Read(filepath.Join(top, name))
			written, named = unpacked.Version, unpacked.Name == dependency.Name
		}
		found, err := semver.NewVersion(written)
		// Two builds of one version may differ, though they rank the same.
		if named && err == nil && (version == nil && inRange(dependency, written) || version != nil && found.String() == version.String()) {
			return name
		}
	}
	return ""
}

// linkInto makes name, under top, a link to target. It never writes outside top, whatever links the commit holds.
func linkInto(top, name, target string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	if err = root.MkdirAll(path.Dir(name), 0o777); err == nil {
		err = root.Symlink(target, name)
	}
	return errors.Join(err, root.Close())
}

// lockFile matches the files in which package managers record what they install.
var lockFile = lazyregexp.New(`(?i)[.-]lock(\.|$)|\.sum$|^requirements.*\.txt$`)

// packageFolder matches the folders that they install into.
var packageFolder = lazyregexp.New(`^(node_modules|vendor|\.?venv|cue\.mod|\.terraform)$`)

// lendInstalled links ignored folders, such as node_modules, and fetched subcharts into a snapshot, for a program to use.
func lendInstalled(repo *git.Repo, top string, ignored []string) (gaps []gap, err error) {
	for _, name := range ignored {
		info, statErr := os.Stat(filepath.Join(repo.Top, name))
		chart, isSubchart := path.Dir(name), path.Base(name) == subchartsFolder
		if path.Base(chart) == subchartsFolder {
			chart, isSubchart = path.Dir(chart), true
		}
		switch {
		case isSubchart && exists(top, chart, chartfile.Name):
			gaps = append(gaps, lendSubcharts(repo.Top, top, chart, []string{chart}, false)...)
		case statErr == nil && info.IsDir() && exists(top, path.Dir(name)) && !exists(top, name):
			installed := gap{file: name, why: "is as it was installed for today's files", level: possible}
			if lock := changedLock(repo.Top, top, path.Dir(name)); lock != "" && packageFolder.MatchString(path.Base(name)) {
				installed.why, installed.level = "was installed for another "+path.Base(lock), known
			}
			gaps, err = append(gaps, installed), errors.Join(err, linkInto(top, name, filepath.Join(repo.Top, name)))
		}
	}
	return gaps, err
}

// changedLock names a lock file of the snapshot's folder that is not the same today, or returns "".
func changedLock(today, top, folder string) string {
	for _, name := range namesIn(top, folder) {
		if lockFile.MatchString(path.Base(name)) && textOf(top, name) != textOf(today, name) {
			return name
		}
	}
	return ""
}
