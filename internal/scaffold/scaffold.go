// Package scaffold works out the config and the workflow that take an existing repository to goldpin.
package scaffold

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// Plan is the files that init adds, and what it leaves out.
type Plan struct {
	Files   []File
	Skipped []Skip
	// Config is the config as it will be, but for what new files give to components.
	Config *schema.Config
	// FullGoldens is what `store: files` would keep. It is zero if the config exists.
	FullGoldens Goldens
	// Incomplete names the targets that can have no goldens yet.
	Incomplete []string

	dir, top string
}

// File is a file as init writes it. Its name is a slash path from the config's folder.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// AddedLine is set if the file exists, and Text is that file with this line appended.
	AddedLine string `json:"-"`
}

// Skip is a file or folder that init found and did nothing with.
type Skip struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Progress starts a step that may take long, and returns what to tell of each part that is done.
type Progress func(what string) func(done, total int)

// Prepare looks through the config's folder, and tries each possible target. It writes nothing.
// forge is what the workflow passes as that input, if anything. With fetch, a new config has that key.
func Prepare(ctx context.Context, configFile, forge string, fetch bool, progress Progress) (*Plan, error) {
	repo, err := openRepository(ctx, filepath.Dir(configFile))
	if err != nil {
		return nil, err
	}
	repo.fetch = fetch
	plan := &Plan{dir: repo.Root, top: repo.DiskPath(repo.top)}
	configName := filepath.Base(configFile)
	found := discover(repo)
	if repo.exists(configName) {
		plan.skip(configName, "it exists, and init overwrites nothing")
		if plan.Config, err = schema.Load(configFile); err == nil && fetch && !plan.Config.Fetch {
			plan.Skipped[0].Reason += "; add `fetch: true` to it yourself"
		}
	} else if err = plan.addConfig(ctx, repo, found, configFile, progress); err == nil {
		plan.Config, err = schema.Parse(configFile, []byte(plan.Files[0].Text))
	}
	if err != nil {
		return nil, err
	}
	if err := plan.addWorkflow(ctx, repo, found, configName, forge); err != nil {
		return nil, err
	}
	slices.SortStableFunc(plan.Skipped, func(a, b Skip) int { return cmp.Compare(a.Name, b.Name) })
	return plan, nil
}

func (p *Plan) addConfig(ctx context.Context, repo *repository, found *findings, configFile string, progress Progress) error {
	name := filepath.Base(configFile)
	chosen, err := choose(ctx, repo, found, progress)
	if err != nil {
		return err
	}
	p.Skipped, p.Incomplete = append(p.Skipped, chosen.skipped...), chosen.incomplete
	if len(chosen.targets)+len(chosen.components) == 0 {
		if chosen.unfetched != nil {
			return chosen.unfetched
		}
		var problems diag.List
		for _, skipped := range p.Skipped {
			problems.Add(diag.Position{File: skipped.Name}, "nothing-found", skipped.Reason, "mend that, and run `goldpin init` again")
		}
		problems.Add(diag.Position{}, "nothing-found", "this folder has no chart, kustomization, workload file, manifest or Nomad job that renders",
			"run init where they are, with -C, or write "+name+" with an exec target")
		return problems.Err()
	}
	tags := inferTags(repo.tags(ctx), chosen)
	goldenDir, needsIgnore := goldenFolder(ctx, repo, chosen.argoReadsTop || found.fluxScans() && repo.exists(sourceIgnore))
	releaser := findReleaser(repo)
	if len(chosen.components) == 0 && render.OnlyFleets(slices.Values(chosen.targets)) {
		tags, releaser = tagPatterns{}, ""
	}
	if p.FullGoldens, err = measureGoldens(ctx, configFile, configText(chosen, goldenDir, Goldens{}, tags.shared, releaser), chosen, progress); err != nil {
		return err
	}
	p.Files = append(p.Files, File{Name: name, Text: configText(chosen, goldenDir, p.FullGoldens, tags.shared, releaser)})
	if needsIgnore {
		p.Files = append(p.Files, File{Name: ".helmignore", Text: "/" + goldenDir + "/\n/" + name + "\n/.git/\n/.github/\n" + otherWorkflowFolders(repo)})
	}
	if found.fluxScans() && repo.exists(sourceIgnore) {
		p.skip(sourceIgnore, "it exists; add /"+name+" to it, or Flux will take that file for a manifest")
	} else if found.fluxScans() {
		p.Files = append(p.Files, File{Name: sourceIgnore, Text: "# Flux must not apply these.\n/" + goldenDir + "/\n/" + name + "\n"})
	}
	if releaser == "" {
		p.Files[0].Text += badgeRules(repo, chosen.rootChart, ".")
	}
	p.adviseIfPackaged(repo, ".", name)
	p.addComponentConfigs(repo, chosen.components, tags, releaser == "")
	return nil
}

func (p *Plan) skip(name, reason string) { p.Skipped = append(p.Skipped, Skip{name, reason}) }

// Apply writes the files.
func (p *Plan) Apply() error {
	files := map[string][]byte{}
	var config []string
	for _, file := range p.Files {
		diskPath := filepath.Join(p.dir, file.Name)
		fromTop, err := filepath.Rel(p.top, diskPath)
		if err != nil {
			return err
		}
		if _, err := os.Lstat(diskPath); err != nil || file.AddedLine != "" {
			files[filepath.ToSlash(fromTop)] = []byte(file.Text)
		}
		if file.Name == p.Config.At("").File {
			config = append(config, filepath.ToSlash(fromTop))
		}
	}
	// The config comes last, since a later run that finds it takes the files that go with it for written.
	return atomicfile.WriteAll(p.top, files, config...)
}
