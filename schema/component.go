package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
)

// loadComponents runs before the root is settled, so that components inherit what its author wrote and no defaults.
func (c *Config) loadComponents() (diag.List, error) {
	if len(c.Components) == 0 {
		return nil, nil
	}
	var v validator
	if len(c.Targets)+len(c.Version) == 0 && c.Release.Tag != "" && !strings.Contains(c.Release.Tag, nameHolder) {
		v.Add(c.Release.At("tag"), "value", "every component would have the same tags", `put {name} in the pattern: "{name}-{version}"`)
	}
	folders, files := map[string]string{}, boundary.Around(c.Dir)
	for _, folder := range glob.Folders(c.Dir, c.Components) {
		name := path.Base(folder)
		if strings.HasPrefix(name, ".") || folder == path.Clean(cmp.Or(c.Golden.Dir, defaultGoldenDir)) {
			continue
		}
		v.folderName(c.At("components"), "component", name)
		if other, taken := folders[strings.ToLower(name)]; taken {
			v.Add(c.At("components"), "name", fmt.Sprintf("%s and %s would be components of the same name", other, folder), `leave one out with "!`+folder+`"`)
		}
		folders[strings.ToLower(name)] = folder
		component, problems, err := c.loadComponent(files.Naming(folder), folder)
		if err != nil {
			return nil, err
		}
		c.components, v.List = append(c.components, component), append(v.List, problems...)
	}
	if len(folders) == 0 && usable(c.Components) {
		v.Add(c.At("components"), "no-match", "components matches no folder", "mend the glob, which starts from this file's folder")
	}
	return v.List, nil
}

// loadComponent returns a component even if its own config has faults.
func (c *Config) loadComponent(files boundary.Folder, folder string) (*Config, diag.List, error) {
	chart := chartfile.Read(filepath.Join(c.Dir, folder))
	component := c.inheritedBy(folder, chart)
	file := path.Join(folder, ConfigFile)
	var problems diag.List
	data, err := files.ReadFile(file)
	if err == nil {
		problems, err = component.override(file, data)
	}
	if err := problems.Collect(err); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if component.Targets == nil {
		component.Targets = c.impliedTargets(folder, chart)
	}
	fill := strings.NewReplacer(nameHolder, component.Name).Replace
	component.Release.Tag = fill(component.Release.Tag)
	for i := range component.Pins {
		for _, text := range component.Pins[i].texts() {
			*text = fill(*text)
		}
	}
	return component, withFurther(problems, component.settle()), nil
}

func (c *Config) inheritedBy(folder string, chart chartfile.Chart) *Config {
	component := &Config{
		Place: Place{start: c.At("components")}, Dir: c.Dir, Name: path.Base(folder), Folder: folder, Chart: chart.Name, chartFile: chart.Data,
		Fetch: c.Fetch, Golden: c.Golden, Release: c.Release, Downstream: c.Downstream, FollowUps: c.FollowUps, Impact: c.Impact,
	}
	// Goldens stay out of the component's folder, where Helm would package them.
	component.Golden.Dir = path.Join(cmp.Or(c.Golden.Dir, defaultGoldenDir), component.Name)
	component.Release.Paths, component.Release.Retract = nil, nil
	if !strings.Contains(c.Release.Tag, nameHolder) {
		component.Release.Tag = nameHolder + "-" + versionHolder
	}
	for _, rule := range c.Pins {
		if rule.forComponents() {
			rule.Files = slices.Clone(rule.Files)
			component.Pins = append(component.Pins, rule)
		}
	}
	if len(component.Pins) == 0 && chart.Name != "" {
		component.Pins = []Pin{{Place: component.Place, Chart: chart.Name}}
	}
	return component
}

// override reads a component's own config over what it inherits.
func (c *Config) override(file string, data []byte) (diag.List, error) {
	c.Golden.Place, c.Release.Place = Place{}, Place{}
	problems, err := c.read(file, data)
	if err != nil {
		return nil, err
	}
	if c.has("components") {
		problems.Add(c.At("components"), "misplaced-key", "a component cannot have components", "list them in the root config")
	}
	if c.Golden.has("dir") {
		c.Golden.Dir = c.fromDir(c.Golden.Dir)
	}
	if c.has("downstream") {
		for i, consumer := range c.Downstream {
			if !filepath.IsAbs(consumer.Dir) {
				c.Downstream[i].Dir = c.fromDir(consumer.Dir)
			}
		}
	}
	return problems, nil
}

// impliedTargets are a chart with its defaults and with each of chart-testing's values files, or else a kustomization.
func (c *Config) impliedTargets(folder string, chart chartfile.Chart) map[string]Target {
	place := Place{start: c.At("components")}
	targets := map[string]Target{}
	within := glob.Escape(folder)
	switch {
	case chart.IsLibrary():
	case chart.Exists:
		if !glob.Excluded(c.Components, path.Join(folder, "values.yaml")) {
			targets["default"] = Target{Place: place, Helm: "."}
		}
		var each []string
		for _, file := range glob.Files(c.Dir, []string{within + "/ci/*-values.yaml"}) {
			if !glob.Excluded(c.Components, file) {
				each = append(each, glob.Escape(strings.TrimPrefix(file, folder+"/")))
			}
		}
		if len(each) > 0 {
			targets["ci"] = Target{Place: place, Helm: ".", EachValues: each}
		}
	case len(glob.Files(c.Dir, []string{within + "/{kustomization.yaml,kustomization.yml,Kustomization}"})) > 0:
		targets["default"] = Target{Place: place, Kustomize: "."}
	}
	return targets
}

func (p *Pin) texts() []*string {
	texts := []*string{&p.Key, &p.Of, &p.Uses, &p.Chart, &p.Repository, &p.Source, &p.Image, &p.Path, &p.Match}
	for i := range p.Files {
		texts = append(texts, &p.Files[i])
	}
	return texts
}

func (p *Pin) forComponents() bool {
	return slices.ContainsFunc(p.texts(), func(text *string) bool { return strings.Contains(*text, nameHolder) })
}
