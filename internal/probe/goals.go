package probe

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// goal is a place in one version's templates that a change concerns, and that some render should come to.
type goal struct {
	// path is the file that changed.
	path  string
	place templates.Place
	// branch is set if it is a condition that changed, and fails if the place is one where the chart refuses to go on.
	branch *templates.Branch
	fails  bool
	// needsPlan is set if two installs may be the same although the upgrade does something.
	needsPlan bool
}

func isArchive(path string) bool { return strings.HasSuffix(path, ".tgz") }

// goalsOf lists the places that changed templates, defaults and files lead to, each once.
func goalsOf(c, other *chart, changes templates.Changes) []goal {
	statements := c.scan.Statements
	if c.scan.Partial {
		statements = slices.Concat(statements, c.set.Unscanned(c.scan, changes))
	}
	c.changes = changes.In(statements)
	failing, tellsUpgrade := map[templates.Place]bool{}, map[string]bool{}
	for _, statement := range statements {
		failing[statement.Place] = failing[statement.Place] || statement.Fails
		tellsUpgrade[statement.File()] = tellsUpgrade[statement.File()] || statement.TellsUpgrade
	}
	defaults, data := changedDefaults(c.defaults, other.defaults, ""), changedData(c, other)
	goals := c.changedCRDs(data)
	listed := map[templates.Place]bool{}
	for _, statement := range statements {
		changed := c.changes.Changed[statement]
		g := goal{path: statement.Path, place: statement.Place, needsPlan: tellsUpgrade[statement.File()]}
		if !changed {
			g.path = cmp.Or(c.changedInput(statement, defaults, data), c.changedSwitch(statement, other))
		} else if g.branch = statement.Branch; g.branch != nil {
			g.place = g.branch.Then
		}
		// Somebody else's chart is only switched on. Its own branches are for its makers to judge.
		if entrance := g.place.Entrance(isArchive); isArchive(statement.Path) {
			g.place, g.branch = entrance, nil
		}
		if g.fails = failing[g.place]; g.path == "" || statement.InNotes && !g.fails || listed[g.place] && g.branch == nil || g.fails && !changed {
			continue
		}
		g.fails = g.fails && !g.place.Guard().Has(templates.Upgrade) // a failing upgrade is the plan's to find
		listed[g.place], goals = true, append(goals, g)
	}
	return goals
}

// changedCRDs returns a goal for each subchart with a change in its crds/, which the probes' own renders leave out.
func (c *chart) changedCRDs(changedData []string) (goals []goal) {
	for _, instance := range c.instances[1:] {
		if at := slices.IndexFunc(changedData, func(name string) bool { return strings.HasPrefix(name, instance.Folder+"crds/") && c.paths[name] != "" }); at >= 0 {
			goals = append(goals, goal{path: c.paths[changedData[at]], place: instance.Place(), needsPlan: true})
		}
	}
	return goals
}

// changedInput names a file that is no template, has changed, and is read by the statement; or returns "".
func (c *chart) changedInput(statement *templates.Statement, defaults []templates.Key, data []string) string {
	for _, use := range statement.Uses {
		if slices.ContainsFunc(defaults, func(key templates.Key) bool {
			return use.Key.Within(key) || use.As != templates.Named && key.Within(use.Key)
		}) {
			return c.pathOf(valuesFile)
		}
	}
	for _, name := range data {
		if glob.Covers(statement.Files, name) {
			return c.paths[name] // the other version has one that this lacks
		}
	}
	return ""
}

// changedSwitch names Chart.yaml if the statement is a subchart's, and the other version has none under that name and condition.
func (c *chart) changedSwitch(statement *templates.Statement, other *chart) string {
	enabled := statement.Entrance(func(string) bool { return true }).Guard()
	if enabled.Test == templates.All && len(enabled.Of) == 0 ||
		slices.ContainsFunc(other.instances, func(instance *templates.Chart) bool { return reflect.DeepEqual(instance.Enabled, enabled) }) {
		return ""
	}
	return c.pathOf(chartfile.Name)
}

// changedDefaults returns the keys whose defaults differ.
func changedDefaults(a, b any, at templates.Key) (keys []templates.Key) {
	first, second := manifest.Map(a), manifest.Map(b)
	if first == nil || second == nil {
		if !reflect.DeepEqual(a, b) && (templates.Truthy(a) || templates.Truthy(b)) {
			return []templates.Key{at}
		}
		return nil
	}
	names := maps.Clone(first)
	maps.Copy(names, second)
	for _, name := range manifest.Keys(names) {
		keys = append(keys, changedDefaults(first[name], second[name], at.Child(name))...)
	}
	return keys
}
