package helm

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/source"
)

// resolve gives each dependency that c declares its subchart, as `helm dependency build` would.
func (l *loaded) resolve(c *chart.Chart, dependents []string) error {
	if err := l.addFetched(c); err != nil {
		return err
	}
	at := l.partOf(c).location
	for _, wanted := range c.Metadata.Dependencies {
		if dir, ok := localFolder(l.tree, at.name, wanted.Repository); ok && !at.archived {
			if err := l.addLocal(c, wanted, dir, append(slices.Clip(dependents), at.name)); err != nil {
				return err
			}
		}
	}
	for _, wanted := range c.Metadata.Dependencies {
		switch named := subchartsNamed(c, wanted.Name); {
		case len(named) == 0:
			l.partOf(c).missing[cmp.Or(wanted.Alias, wanted.Name)] = l.missingDependency(c, wanted)
		case at.archived || slices.ContainsFunc(named, satisfies(wanted)):
		case l.holdsStandIn(wanted.Version, named[0].Metadata.Version):
			wanted.Version = named[0].Metadata.Version // only one side holds the stand-in
		case wanted.Version != "":
			l.warnMismatch(c, wanted, named[0], "run `helm dependency update "+at.name+"`")
		}
	}
	if !at.archived {
		l.standInForReleased(c)
	}
	return nil
}

func (l *loaded) missingDependency(c *chart.Chart, wanted *chart.Dependency) diag.Diagnostic {
	at := l.partOf(c).location
	place, remedy := at.file("charts"), "run `helm dependency build "+at.name+"`"
	if dir, _ := localFolder(l.tree, at.name, wanted.Repository); at.archived {
		remedy = "package the chart again, with `helm package --dependency-update`"
	} else if dir != "" {
		place, remedy = dir, "mend its file:// path, or remove it"
	} else if isRemote(wanted) {
		remedy += ", or let goldpin fetch it, with `fetch: true` in its config"
	}
	return diag.Diagnostic{Position: l.declaration(c, wanted), Code: "missing-dependency", Problem: "the dependency " + wanted.Name + " is not in " + place, Remedy: remedy}
}

// warnOfMissing names what a subchart's folder lacks and the values leave switched on. Helm renders without it, and says nothing.
func (r *rendering) warnOfMissing() {
	for _, c := range withSubcharts(r.chart) {
		for _, enabled := range c.Metadata.Dependencies {
			if missing, ok := r.partOf(c).missing[enabled.Name]; ok && !r.partOf(c).archived {
				r.warnings = append(r.warnings, missing)
			}
		}
	}
}

// addLocal loads a file:// dependency from its folder. That replaces a copy in charts/, which may be stale,
// unless only the copy has the version that is wanted.
func (l *loaded) addLocal(c *chart.Chart, wanted *chart.Dependency, dir string, dependents []string) error {
	if slices.Contains(dependents, dir) {
		return diag.New(l.declaration(c, wanted), "chart", "the chart in "+dir+" depends on itself", "remove one of the file:// dependencies")
	}
	sub, err := l.open(dir, dependents)
	if err != nil {
		return err
	}
	if !satisfies(wanted)(sub) {
		if wanted.Version != "" && !l.holdsStandIn(wanted.Version, sub.Metadata.Version) {
			if slices.ContainsFunc(c.Dependencies(), satisfies(wanted)) {
				return nil
			}
			l.warnMismatch(c, wanted, sub, "change the dependency's version")
		}
		wanted.Version = sub.Metadata.Version // or its alias and condition would be lost
	}
	c.SetDependencies(append(slices.DeleteFunc(c.Dependencies(), func(other *chart.Chart) bool {
		return other.Name() == sub.Name() && !neededByAnother(c, wanted, other, sub)
	}), sub)...)
	return nil
}

// neededByAnother reports whether a dependency besides wanted can use old but not its replacement.
func neededByAnother(c *chart.Chart, wanted *chart.Dependency, old, replacement *chart.Chart) bool {
	return slices.ContainsFunc(c.Metadata.Dependencies, func(other *chart.Dependency) bool {
		return other != wanted && satisfies(other)(old) && !satisfies(other)(replacement)
	})
}

func (l *loaded) holdsStandIn(wanted, found string) bool {
	return l.tree.StandIn && (strings.Contains(wanted, l.tree.Version) || strings.Contains(found, l.tree.Version))
}

// standInForReleased gives the stand-in to subcharts whose version a release PR of this repository writes.
func (l *loaded) standInForReleased(c *chart.Chart) {
	for _, sub := range c.Dependencies() {
		if !l.tree.StandIn || !slices.Contains(l.tree.Released, l.partOf(sub).name) {
			continue
		}
		for _, wanted := range c.Metadata.Dependencies {
			if satisfies(wanted)(sub) {
				wanted.Version = l.tree.Version
			}
		}
		sub.Metadata.Version = l.tree.Version
	}
}

func (l *loaded) warnMismatch(c *chart.Chart, wanted *chart.Dependency, found *chart.Chart, remedy string) {
	l.warnings.Add(l.declaration(c, wanted), "dependency-version",
		fmt.Sprintf("%s %s is wanted, but %s has %s", wanted.Name, wanted.Version, l.partOf(found).name, found.Metadata.Version), remedy)
}

func (l *loaded) declaration(c *chart.Chart, wanted *chart.Dependency) diag.Position {
	for _, file := range c.Raw {
		if file.Name != "Chart.yaml" && file.Name != "requirements.yaml" {
			continue
		}
		index := fmt.Sprint(slices.Index(c.Metadata.Dependencies, wanted))
		if at, depth := locate(l.partOf(c).file(file.Name), file.Data, []string{"dependencies", index}); depth > 0 {
			return at
		}
	}
	return diag.Position{File: l.partOf(c).file("Chart.yaml")}
}

func subchartsNamed(c *chart.Chart, name string) []*chart.Chart {
	return slices.DeleteFunc(slices.Clone(c.Dependencies()), func(sub *chart.Chart) bool { return sub.Name() != name })
}

func satisfies(wanted *chart.Dependency) func(*chart.Chart) bool {
	return func(sub *chart.Chart) bool {
		return sub.Name() == wanted.Name && chartutil.IsCompatibleRange(wanted.Version, sub.Metadata.Version)
	}
}

// localFolder returns the folder of a file:// dependency of the chart in dir, if it holds a chart.
func localFolder(tree *source.Tree, dir, repository string) (string, bool) {
	folder, isLocal := strings.CutPrefix(repository, "file://")
	if !isLocal {
		return "", false
	}
	if !filepath.IsAbs(folder) {
		folder = tree.DiskPath(path.Join(dir, folder))
	}
	_, err := os.Stat(filepath.Join(folder, "Chart.yaml"))
	return tree.Name(folder), err == nil
}

// resolvedVersions gives the version of each enabled subchart, by its path of names or aliases.
func resolvedVersions(root *chart.Chart) map[string]string {
	versions := map[string]string{}
	for _, sub := range withSubcharts(root)[1:] {
		versions[strings.TrimPrefix(sub.ChartPath(), root.Name()+".")] = sub.Metadata.Version
	}
	return versions
}
