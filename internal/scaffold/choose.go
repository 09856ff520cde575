package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// choice is what goes into the config: only things that were seen to render, a fleet at least in part.
type choice struct {
	targets    []schema.Target
	rootChart  chart    // the chart among the targets, if any
	components []chart  // charts with versions of their own
	globs      []string // the config's `components`
	skipped    []Skip
	// unfetched is a failed fetch: the first that may pass, or else the last.
	unfetched *chartfetch.Error
	// argoReadsTop is set if Argo CD would take a new folder beside the config for an app, or for a part of one.
	argoReadsTop bool
	// incomplete names the fleets with an app that does not render, and ofIncomplete is the size of their other apps' goldens.
	incomplete   []string
	ofIncomplete Goldens

	repo *repository
}

func choose(ctx context.Context, repo *repository, found *findings, progress Progress) (*choice, error) {
	c := &choice{repo: repo, skipped: found.skipped}
	found = c.addFleets(ctx, found)
	c.addCharts(ctx, found.charts, progress("charts tried"))
	c.addKustomizations(ctx, found, progress("kustomizations tried"))
	for _, file := range found.workloads {
		c.addIfItRenders(ctx, file, schema.Target{Name: strings.TrimSuffix(path.Base(file), path.Ext(file)), Workload: file})
	}
	c.addManifests(ctx, found)
	c.addJobs(ctx, found.jobs)
	if c.isOffline() {
		return nil, c.unfetched
	}
	return c, ctx.Err()
}

// isOffline tells that a repository gave no answer. A config written now would leave out a chart for no lasting reason.
func (c *choice) isOffline() bool { return c.unfetched != nil && c.unfetched.MayPass }

// try renders a target and returns the files that it read. If it fails, what is skipped for that reason.
func (c *choice) try(ctx context.Context, what string, target schema.Target) (sources []string, ok bool) {
	if c.isOffline() {
		c.skip(what, "it was not tried")
		return nil, false
	}
	target.Name = what
	read, err := render.Each(ctx, []render.Job{{Config: c.configOf(target), Target: target}}, render.Options{StandIn: pin.StandIn},
		func(_ render.Job, output source.Output) ([]string, error) { return output.Sources, nil })
	if err == nil {
		return read[0], true
	}
	c.skipFor(what, err)
	return nil, false
}

func (c *choice) skipFor(what string, err error) {
	reason := err.Error()
	if failure, ok := errors.AsType[*chartfetch.Error](err); ok {
		c.unfetched, reason = failure, failure.Problem+"; "+failure.Remedy
	} else if problems, ok := errors.AsType[diag.List](err); ok {
		reason = inOneLine(problems[0])
	}
	c.skip(what, "it does not render: "+reason)
}

func inOneLine(problem diag.Diagnostic) string {
	line := strings.TrimPrefix(fmt.Sprintf("%s: %s; %s", problem.Position, problem.Problem, problem.Remedy), ": ")
	return strings.Replace(line, "`fetch: true` in its config", "`goldpin init --fetch`, which writes `fetch: true`", 1)
}

func (c *choice) configOf(target schema.Target) *schema.Config {
	return &schema.Config{Dir: c.repo.Root, Fetch: c.repo.fetch, Targets: map[string]schema.Target{target.Name: target}}
}

func (c *choice) skip(name, reason string) { c.skipped = append(c.skipped, Skip{name, reason}) }

func (c *choice) addIfItRenders(ctx context.Context, what string, target schema.Target) {
	if _, ok := c.try(ctx, what, target); ok {
		c.add(target)
	}
}

var (
	notInName  = lazyregexp.New(`[^\pL\pN_]+`)
	deviceName = lazyregexp.New(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// add gives the target a name that is valid, and that no other target or component has.
func (c *choice) add(target schema.Target) {
	wanted := cmp.Or(shortened(target.Name), "root")
	target.Name = wanted
	for n := 2; c.taken(target.Name) || deviceName.MatchString(target.Name); n++ {
		target.Name = fmt.Sprintf("%s-%d", wanted, n)
	}
	c.targets = append(c.targets, target)
}

// shortened makes a name of a path. A long one loses its first folders, then its first words, and only then letters.
func shortened(name string) string {
	const longest = 60
	spell := func(name string) []rune { return []rune(strings.Trim(notInName.ReplaceAllString(name, "-"), "-")) }
	for _, separator := range []string{"/", "-"} {
		for _, rest, found := strings.Cut(name, separator); found && len(spell(name)) > longest; _, rest, found = strings.Cut(name, separator) {
			name = rest
		}
		name = string(spell(name))
	}
	letters := spell(name)
	return string(letters[max(len(letters)-longest, 0):])
}

func (c *choice) taken(name string) bool {
	return slices.ContainsFunc(c.targets, func(target schema.Target) bool { return strings.EqualFold(target.Name, name) }) ||
		slices.ContainsFunc(c.components, func(other chart) bool { return strings.EqualFold(path.Base(other.dir), name) })
}

// addKustomizations leaves out the bases of other kustomizations, unless Flux applies them as they are.
func (c *choice) addKustomizations(ctx context.Context, found *findings, progress func(done, total int)) {
	usedBy := map[string]string{}
	var rendering []string
	alreadySkipped := len(c.skipped)
	for i, file := range found.kustomizations {
		dir := path.Dir(file)
		if manifest.Text(c.repo.first(file), "kind") == "Component" {
			c.skip(dir, "it is a Kustomize component, which renders only as part of another kustomization")
		} else if sources, ok := c.try(ctx, dir, schema.Target{Kustomize: dir}); ok {
			rendering = append(rendering, dir)
			for _, read := range slices.DeleteFunc(sources, func(read string) bool { return read == file }) {
				usedBy[read] = cmp.Or(usedBy[read], dir)
			}
		}
		progress(i+1, len(found.kustomizations))
	}
	for _, file := range found.kustomizations {
		dir := path.Dir(file)
		renders := slices.Contains(rendering, dir)
		if renders && (usedBy[file] == "" || slices.Contains(found.fluxPaths, dir)) {
			c.add(schema.Target{Name: dir, Kustomize: dir})
		} else if usedBy[file] != "" {
			kept := slices.DeleteFunc(c.skipped[alreadySkipped:], func(skip Skip) bool { return skip.Name == dir })
			c.skipped = c.skipped[:alreadySkipped+len(kept)]
			c.skip(dir, "it is checked as part of "+usedBy[file])
		}
	}
}

// addManifests makes a target of each folder of plain manifests. Beside a chart or a kustomization, and with
// no Flux to apply them, they are more likely examples.
func (c *choice) addManifests(ctx context.Context, found *findings) {
	folders := map[string][]string{}
	for _, file := range found.manifests {
		folders[path.Dir(file)] = append(folders[path.Dir(file)], file)
	}
	alone := len(found.charts)+len(found.kustomizations)+len(found.workloads) == 0
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		applied := slices.ContainsFunc(found.fluxPaths, func(applied string) bool { return within(applied, dir) })
		if alone || applied || (found.usesFlux && len(found.charts) == 0) {
			c.addIfItRenders(ctx, dir, schema.Target{Name: dir, Files: c.manifestGlobs(dir, folders[dir])})
		} else {
			c.skip(dir, "it holds plain manifests, which may be examples; add a `files` target if they are deployed")
		}
	}
}

// manifestGlobs also covers manifests that are added to the folder later.
func (c *choice) manifestGlobs(dir string, manifests []string) []string {
	var globs []string
	if dir == "." { // the top folder gathers the settings of every other tool
		for _, file := range manifests {
			globs = append(globs, glob.Escape(file))
		}
		return globs
	}
	globs = []string{glob.Escape(dir) + "/*.{yaml,yml}"}
	for _, file := range glob.Files(c.repo.Root, globs) {
		if !slices.Contains(manifests, file) {
			globs = append(globs, "!"+glob.Escape(file))
			c.skip(file, "it is not a file of Kubernetes objects, or git ignores it")
		}
	}
	return globs
}
