package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// App is what applies an object in a fleet, and the file to edit.
type App struct{ Name, Cluster, File string }

func withApp(apps []App, app App) []App {
	if app.Name == "" || slices.Contains(apps, app) {
		return apps
	}
	return append(apps, app)
}

// withApps gives each item the apps of the changes that it stands for.
func withApps(items []Item, changes []impact.Change) []Item {
	byKind := map[string][]impact.Change{}
	for _, change := range changes {
		if change.App != "" {
			byKind[change.Kind] = append(byKind[change.Kind], change)
		}
	}
	for i, item := range items {
		holders := item.Holders
		if len(holders) == 0 {
			holders = []Holders{{Objects: []manifest.ID{item.ID()}, Targets: item.Targets}}
		}
		for _, held := range holders {
			for _, id := range held.Objects {
				for _, change := range byKind[id.Kind] {
					isNamed := change.ID() == id || slices.Contains(item.OtherNames, qualifiedName(change.ID()))
					if isNamed && slices.Contains(held.Targets, change.Target) && (len(item.Holders) > 0 || change.Action == item.Action) {
						items[i].Apps = withApp(items[i].Apps, App{change.App, change.Cluster, change.File})
					}
				}
			}
		}
	}
	return items
}

// From gives ", from HelmRelease web/shop (apps/shop.yaml)" for a few apps, and counts more. It is "" for none.
func From(apps []App, quote func(string) string) string {
	var names []string
	files := map[string][]string{}
	for _, app := range apps {
		name := quote(Printable(app.Name))
		if app.Cluster != "" {
			name += " for cluster " + quote(Printable(app.Cluster))
		}
		if files[name] == nil {
			names = append(names, name)
		}
		files[name] = append(files[name], Printable(app.File))
	}
	if names == nil {
		return ""
	}
	var clauses []string
	for _, name := range names[:min(len(names), mostTargetsNamed)] {
		clauses = append(clauses, name+" ("+someOf(files[name], quote)+")")
	}
	if more := len(names) - len(clauses); more > 0 {
		clauses[len(clauses)-1] += fmt.Sprintf(" and %d more", more)
	}
	return ", from " + strings.Join(clauses, ", ")
}
