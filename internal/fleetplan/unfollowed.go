package fleetplan

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/sources"
)

// editsOfUnfollowedApps lists the edited files that no app reads, and that one which a chart makes may. It takes every
// chart to tell, so they are searched only if there is such a file.
func editsOfUnfollowedApps(ctx context.Context, request Request, pairs []*pair) (unseen []impact.Unseen, _ error) {
	if request.Edited == nil {
		return nil, nil
	}
	edited, err := request.Edited()
	if err != nil {
		return nil, err
	}
	unread := slices.DeleteFunc(slices.Clone(edited), func(file string) bool {
		return slices.ContainsFunc(pairs, func(p *pair) bool { return p.was.reads(file) || p.now.reads(file) })
	})
	for _, target := range request.Targets {
		if target.New.Checkout == nil {
			continue
		}
		files := thoseThatMayBeApplied(target.New.Checkout, unread)
		if len(files) == 0 {
			continue
		}
		reasons, err := whyUnfollowed(ctx, target.New, files)
		if err != nil {
			return nil, err
		}
		for _, file := range slices.Sorted(maps.Keys(reasons)) {
			if entry := (impact.Unseen{File: file, Why: masked(reasons[file])}); !slices.Contains(unseen, entry) {
				unseen = append(unseen, entry)
			}
		}
	}
	return unseen, nil
}

func (a *app) reads(file string) bool { return a != nil && a.Read[file] != fleet.Digest{} }

// whyUnfollowed returns a reason for each of the files that an app which is not followed reads, or may.
func whyUnfollowed(ctx context.Context, side Side, files []string) (map[string]string, error) {
	checkout, reasons := side.Checkout, map[string]string{}
	all, err := checkout.AppsWithThoseOfCharts(ctx)
	if err != nil {
		return nil, err
	}
	// makers has the name of each app that is followed, and for each other that of the one whose chart leads to it.
	makers := map[string]string{}
	for _, app := range side.Apps {
		makers[app.Key()] = app.Name
	}
	for _, found := range all {
		isFollowed := makers[found.Key()] != ""
		if !isFollowed {
			makers[found.Key()] = makers[found.Parent]
			examined, err := checkout.Examine(ctx, found)
			if err != nil {
				return nil, err
			}
			found = examined.App
		}
		var read []string
		if !isFollowed {
			read = readAmong(checkout, found, files)
		}
		lacksChart := isUnfetched(found) || slices.ContainsFunc(found.Charts, func(chart fleet.Chart) bool { return !checkout.Has(ctx, chart) })
		for _, file := range files {
			name := checkout.FromTop(file)
			switch maker := makers[found.Key()]; {
			case slices.Contains(read, file):
				reasons[file] = "the chart of " + maker + " leads to " + found.Name + ", which reads it and is not followed"
			case reasons[file] != "":
			case !isFollowed && mayHaveRead(found, file, name, checkout.Files().Kind(name)):
				reasons[file] = "the chart of " + maker + " leads to " + found.Name + ", which may have read it and is not followed"
			case found.HidesApps || lacksChart && namesFolderOf(found, name):
				reasons[file] = "an app in the chart of " + found.Name + " may apply it, and that chart is not rendered"
				if isUnfetched(found) {
					reasons[file] += "; " + fleet.SwitchOnFetch
				}
			}
		}
	}
	return reasons, nil
}

// readAmong returns those of the files that an app reads, under their own names or through a link. One that is a folder is
// a link or a submodule, and counts if the app reads through it.
func readAmong(checkout *fleet.Checkout, app fleet.App, files []string) []string {
	var read []fs.FileInfo
	var fromTop []string
	for name := range app.Read {
		if info, err := checkout.Tree().Stat(name); err == nil {
			read, fromTop = append(read, info), append(fromTop, checkout.FromTop(name))
		}
	}
	reached := sync.OnceValue(func() sources.Set {
		return sources.Follow(sources.Folder{Top: topOnDisk(checkout)}, glob.Literals(fromTop...))
	})
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		info, err := checkout.Tree().Stat(file)
		if err == nil && info.IsDir() {
			return !reached().Covers(checkout.FromTop(file))
		}
		return err != nil || !slices.ContainsFunc(read, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
	})
}

// mayHaveRead takes an edited file that an app does not read now, from the config's folder and from the top. An app that
// does not build may lack just that file, or what a link led to before it was pointed at another folder.
func mayHaveRead(app fleet.App, file, fromTop string, kind fleet.Kind) bool {
	if kind != fleet.Missing {
		return kind == fleet.Folder && len(app.Faults) > 0
	}
	isKustomization := app.Owner.ID().Kind == "Kustomization" && app.Known() // or else its source may be elsewhere
	return len(app.Faults) > 0 || namesFolderOf(app, fromTop) || readsChartOf(app, file) ||
		isKustomization && sources.Within(fleet.Within(".", manifest.Text(app.Owner.Tree, "spec", "path")), fromTop)
}

func isUnfetched(app fleet.App) bool {
	return slices.ContainsFunc(app.Gaps, func(gap fleet.Gap) bool { return gap.Fix == fleet.SwitchOnFetch })
}

func readsChartOf(app fleet.App, file string) bool {
	return slices.ContainsFunc(app.Charts, func(chart fleet.Chart) bool {
		return chart.Remote == nil && strings.HasPrefix(file, chart.Folder.Shown+"/")
	})
}

// writtenPath finds the relative path under a key such as path or appsDir, also in YAML within a text.
var writtenPath = lazyregexp.New(`(?i)(?:path|dir|directory|folder)["']?: *["']?([\w.][\w./-]*)`)

// namesFolderOf reports whether an app's definition or its values name a folder that holds a file.
func namesFolderOf(app fleet.App, name string) bool {
	return slices.ContainsFunc(append([]manifest.Object{app.Owner}, app.Inputs...), func(object manifest.Object) bool {
		return slices.ContainsFunc(writtenPath.FindAllStringSubmatch(string(manifest.AppendYAML(nil, object.Tree)), -1), func(match []string) bool {
			return strings.HasPrefix(name, fleet.Within(".", match[1])+"/")
		})
	})
}
