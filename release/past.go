package release

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// past is a unit as it was at a commit, in a temporary folder. Close it.
type past struct {
	// unit is nil if the commit did not have it.
	unit *schema.Config
	// borrowed is set if the commit has no config that this goldpin can read, so that today's is laid over it.
	borrowed bool
	// partial is set if only the folders that today's charts read were taken out.
	partial bool
	// lent is set if it has subcharts or libraries of the working tree.
	lent bool
	top  string
}

func (p *past) Close() {
	_ = os.RemoveAll(p.top) // a temporary folder that stays harms nothing
}

// openPast takes a commit out of the repository. Unless whole, it takes only what a component's charts need.
func openPast(ctx context.Context, repo *git.Repo, root, unit *schema.Config, commit string, whole bool) (*past, error) {
	var paths []string
	if !whole {
		paths = chartPaths(repo, root, unit)
	}
	entries, err := repo.List(ctx, commit, paths...)
	if err != nil {
		return nil, err
	}
	if paths != nil && slices.ContainsFunc(entries, git.Entry.IsLink) {
		return openPast(ctx, repo, root, unit, commit, true)
	}
	top, err := os.MkdirTemp("", "goldpin-base-")
	if err != nil {
		return nil, err
	}
	p := &past{top: top, partial: paths != nil}
	if err = repo.Extract(ctx, entries, top); err == nil {
		err = p.load(repo, root, unit.Name)
	}
	if err == nil && p.partial && p.unit == nil && p.has(repo.FromTop(unit.Folder)) { // the config needs files that were left out
		p.Close()
		return openPast(ctx, repo, root, unit, commit, true)
	}
	if err == nil && p.unit != nil {
		err = p.linkIgnored(ctx, repo, paths)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// chartPaths returns, from the top of the checkout, all that a component of charts reads; for any other unit, nil.
func chartPaths(repo *git.Repo, root, unit *schema.Config) []string {
	names := []string{root.At("").File, unit.Folder, unit.Golden.Dir}
	charts := map[string]bool{}
	for _, target := range unit.Targets {
		if target.Helm == "" {
			return nil
		}
		if !charts[target.Helm] {
			charts[target.Helm] = true
			names = append(names, helm.Sources(&source.Tree{Root: unit.Dir}, target)...)
		}
		names = append(names, target.Values...)
	}
	for i, name := range names {
		if names[i] = repo.FromTop(name); unit.Folder == "" || !filepath.IsLocal(names[i]) {
			return nil
		}
	}
	return names
}

func (p *past) load(repo *git.Repo, root *schema.Config, name string) error {
	configName := root.At("").File
	file := filepath.Join(p.top, repo.FromTop(configName))
	var problems diag.List
	config, err := schema.Load(file)
	if errors.As(err, &problems) {
		p.borrowed = true
		var today []byte
		if today, err = manifest.ReadFile(filepath.Join(root.Dir, configName), configName); err == nil {
			config, err = schema.Parse(file, today)
		}
	}
	if err != nil {
		return problems.Collect(err) // not even today's config fits, so the commit has nothing of the unit
	}
	if at := slices.IndexFunc(config.Units(), func(unit *schema.Config) bool { return unit.Name == name }); at >= 0 {
		p.unit = config.Units()[at]
	}
	return nil
}

// linkIgnored lends the commit what git ignores and a render needs: fetched subcharts, and a program's libraries.
// Ignored manifests are not lent: the base would then equal the working tree, and hide a change.
func (p *past) linkIgnored(ctx context.Context, repo *git.Repo, paths []string) error {
	var runsProgram, hasChart bool
	for _, target := range p.unit.Targets {
		runsProgram, hasChart = runsProgram || len(target.Exec) > 0, hasChart || target.Helm != ""
	}
	if !runsProgram && !hasChart {
		return nil
	}
	ignored, err := repo.Ignored(ctx, paths...)
	for _, name := range ignored {
		info, statErr := os.Stat(filepath.Join(repo.Top, name))
		chart, isSubchart := p.chartHolding(name)
		if isSubchart && p.sameLock(repo, chart) || !isSubchart && runsProgram && statErr == nil && info.IsDir() && p.has(path.Dir(name)) {
			p.lent, err = true, errors.Join(err, repo.Link(name, p.top))
		}
	}
	return err
}

func (p *past) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.top, name))
	return err == nil
}

// chartHolding returns the chart whose charts/ folder is, or holds, the name.
func (p *past) chartHolding(name string) (string, bool) {
	for _, folder := range []string{name, path.Dir(name)} {
		if chart := path.Dir(folder); path.Base(folder) == "charts" && p.has(path.Join(chart, "Chart.yaml")) {
			return chart, true
		}
	}
	return "", false
}

// sameLock reports whether the subcharts fetched for the working tree are those that the commit locked, if it did.
func (p *past) sameLock(repo *git.Repo, chart string) bool {
	locked := func(top string) []byte {
		data, _ := os.ReadFile(filepath.Join(top, chart, "Chart.lock")) // absent is a state like any other
		if documents, _ := manifest.Parse("", data); len(documents) > 0 {
			return manifest.AppendYAML(nil, manifest.Get(documents[0].Tree, "dependencies"))
		}
		return nil
	}
	then := locked(p.top)
	return then == nil || bytes.Equal(then, locked(repo.Top))
}

// lacks reports whether the commit has none of a target's sources, which makes the target new.
func (p *past) lacks(ctx context.Context, target schema.Target) bool {
	alone := schema.Config{Dir: p.unit.Dir, Targets: map[string]schema.Target{target.Name: target}}
	return !render.SourcesOf(ctx, &alone).Exist(p.unit.Dir)
}

// scrub keeps the temporary folder's name out of a message.
func (p *past) scrub(text string) string {
	return strings.ReplaceAll(text, p.top+string(filepath.Separator), "")
}
