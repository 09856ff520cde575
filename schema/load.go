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
	"time"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	defaultGoldenDir = "golden"
	defaultChangelog = "CHANGELOG.md"
	defaultTimeout   = 2 * time.Minute
)

// Load reads and validates a config and the components it lists. Bad input is a diag.List with every error found,
// whose file names start from the config's folder. If the file is YAML at all, the error comes with what could be
// read of it, which is fit to look at and not to run.
func Load(file string) (*Config, error) {
	data, err := readConfig(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.New(diag.Position{File: filepath.Base(file)}, "no-config", "the config does not exist",
			"run `goldpin init` to write one, or point at it with -C or --config")
	} else if err != nil {
		return nil, err
	}
	return Parse(file, data)
}

func readConfig(file string) ([]byte, error) {
	if folder := boundary.Around(filepath.Dir(file)); folder.InRepository() {
		return folder.ReadFile(filepath.Base(file))
	}
	return manifest.ReadFile(file, filepath.Base(file)) //nolint:forbidigo // the user named it, and there is no repository to leave
}

// Parse is Load with the file's content given. The file need not exist, but the folders it names are read.
func Parse(file string, data []byte) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	config := &Config{Dir: dir, chartFile: chartfile.Read(dir).Data}
	problems, err := config.read(filepath.Base(file), data)
	if err != nil {
		return nil, err
	}
	inComponents, err := config.loadComponents()
	if err != nil {
		return nil, err
	}
	config.Release.Tag = cmp.Or(config.Release.Tag, "v"+versionHolder)
	config.Pins = slices.DeleteFunc(config.Pins, func(rule Pin) bool { return len(config.Components) > 0 && rule.forComponents() })
	config.name(filepath.Base(dir))
	problems = withFurther(problems, slices.Concat(inComponents, config.settle()))
	config.shareCharts()
	if len(problems) == 0 && config.Release.Publish != "" && len(config.charts) == 0 {
		problems.Add(config.Release.At("publish"), "misplaced-key", "there is no chart to publish", "add a helm target, or remove publish")
	}
	return config, problems.Err()
}

// read decodes a file over the config and validates the result. An error means that none of it could be read.
func (c *Config) read(file string, data []byte) (diag.List, error) {
	problems, err := decode(file, data, c)
	if err != nil {
		return nil, err
	}
	return withFurther(problems, c.validate()), nil
}

// withFurther adds a later check's problems, except those about a value that has one already: they follow from it.
func withFurther(problems, later diag.List) diag.List {
	reported := map[diag.Position]bool{}
	for _, problem := range problems {
		reported[problem.Position] = true
	}
	return append(problems, slices.DeleteFunc(later, func(problem diag.Diagnostic) bool { return reported[problem.Position] })...)
}

// name gives the root a tag of its own when the pattern is meant for components.
func (c *Config) name(folder string) {
	if len(c.Components) > 0 && strings.Contains(c.Release.Tag, nameHolder) {
		c.Release.Tag = "v" + versionHolder
	}
	// The checkout's folder is no stable name, so a lone chart lends its own.
	for _, name := range c.TargetNames() {
		if helm := c.Targets[name].Helm; helm != "" && strings.Contains(c.Release.Tag, nameHolder) {
			folder = cmp.Or(chartfile.Read(filepath.Join(c.Dir, helm)).Name, folder)
			break
		}
	}
	c.Release.Tag = strings.ReplaceAll(c.Release.Tag, nameHolder, folder)
}

// settle fills in defaults, makes every path start from Dir and expands eachValues.
func (c *Config) settle() diag.List {
	c.Golden.Dir = path.Clean(cmp.Or(c.Golden.Dir, defaultGoldenDir))
	c.Golden.Store = cmp.Or(c.Golden.Store, "files")
	c.Release.By = cmp.Or(c.Release.By, ByGoldpin)
	c.Release.StopAfter = cmp.Or(c.Release.StopAfter, StopAfterFollowUps)
	c.Release.Paths = c.globsFromDir(c.Release.Paths)
	if wanted, isBool := parseBool(c.Release.Changelog); isBool && !wanted {
		c.Release.Changelog = ""
	} else if isBool || c.Release.Changelog == "" {
		c.Release.Changelog = c.fromDir(defaultChangelog)
	} else {
		c.Release.Changelog = c.fromDir(c.Release.Changelog)
	}
	for i, rule := range c.Version {
		if c.Folder != "" && len(rule.Files) == 0 {
			rule.Files = []string{"**/*.{yaml,yml}"}
		}
		c.Version[i].Files = c.globsFromDir(rule.Files)
	}
	return append(c.settleTargets(), c.Release.checkPublish()...)
}

func (c *Config) settleTargets() diag.List {
	var v validator
	settled, folded := map[string]Target{}, map[string]string{}
	for _, name := range c.TargetNames() {
		for _, target := range c.expand(&v, name, c.Targets[name]) {
			if other, taken := folded[strings.ToLower(target.Name)]; taken {
				v.Add(target.start, "name", fmt.Sprintf("targets %q and %q would share a folder of goldens", other, target.Name), "rename one of them")
			}
			settled[target.Name], folded[strings.ToLower(target.Name)] = target, target.Name
		}
	}
	c.Targets = settled
	return v.List
}

var notInTargetName = lazyregexp.New(`[^\pL\pN\pM_.-]+`)

// expand returns the targets that one entry stands for.
func (c *Config) expand(v *validator, name string, target Target) []Target {
	target.Name, target.Folder = name, c.Folder
	target.Workload, target.Helm, target.Kustomize = c.fromDir(target.Workload), c.fromDir(target.Helm), c.fromDir(target.Kustomize)
	target.Files, target.ArgoCD, target.Flux = c.globsFromDir(target.Files), c.globsFromDir(target.ArgoCD), c.fromDir(target.Flux)
	target.Values = slices.Clone(target.Values)
	for i, file := range target.Values {
		target.Values[i] = c.fromDir(file)
	}
	target.Nomad, target.VarFiles = c.fromDir(target.Nomad), slices.Clone(target.VarFiles)
	for i, file := range target.VarFiles {
		target.VarFiles[i] = c.fromDir(file)
	}
	if len(target.Exec) > 0 {
		target.Timeout = cmp.Or(target.Timeout, defaultTimeout)
	}
	if len(target.EachValues) == 0 {
		return []Target{target}
	}
	patterns := c.globsFromDir(target.EachValues)
	c.valuesGlobs = append(c.valuesGlobs, patterns)
	files := glob.Files(c.Dir, patterns)
	if len(files) == 0 && usable(target.EachValues) {
		v.Add(target.At("eachValues"), "no-match", "eachValues matches no file", "mend the glob, which starts from this file's folder, or remove it")
	}
	targets := make([]Target, len(files))
	for i, file := range files {
		stem := strings.TrimSuffix(strings.TrimSuffix(path.Base(file), path.Ext(file)), "-values")
		targets[i] = target
		targets[i].Name = strings.TrimRight(name+"."+notInTargetName.ReplaceAllString(stem, "-"), ".-")
		targets[i].Values, targets[i].EachValues, targets[i].each = append(slices.Clip(target.Values), file), nil, file
	}
	return targets
}

func (c *Config) fromDir(name string) string {
	if name == "" {
		return ""
	}
	return path.Join(c.Folder, name)
}

func (c *Config) globsFromDir(patterns []string) []string {
	var moved []string
	for _, pattern := range patterns {
		rest, negated := strings.CutPrefix(pattern, "!")
		pattern = path.Join(glob.Escape(c.Folder), rest)
		if negated {
			pattern = "!" + pattern
		}
		moved = append(moved, pattern)
	}
	return moved
}
