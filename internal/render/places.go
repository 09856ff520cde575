package render

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Places are the files that hold a repository's own version. A release writes its version through them, and a
// golden its stand-in, which is why a release cannot change a hash.
type Places struct {
	Files pin.Files

	config   *schema.Config
	rules    []schema.Pin
	compiled *pin.Rules
}

// VersionRules returns the rules under `version:`, then the implied ones: each workload file's schemaVersion
// and each root chart's version.
func VersionRules(config *schema.Config) []schema.Pin {
	rules := slices.Clone(config.Version)
	implied := map[string]bool{}
	imply := func(at schema.Place, file, field string) {
		if !implied[file] {
			rules = append(rules, schema.Pin{Place: at, Files: []string{glob.Escape(file)}, Path: field})
		}
		implied[file] = true
	}
	if config.Chart != "" {
		imply(config.Place, path.Join(config.Folder, "Chart.yaml"), "version")
	}
	for _, name := range config.TargetNames() {
		target := config.Targets[name]
		if file, field := kindOf(target).new().VersionPlace(target); file != "" {
			imply(target.Place, file, field)
		}
	}
	return rules
}

// ReadPlaces reads the files of VersionRules from disk.
func ReadPlaces(config *schema.Config) (*Places, error) {
	return readPlaces(config, VersionRules(config))
}

func readPlaces(config *schema.Config, rules []schema.Pin) (*Places, error) {
	compiled, err := pin.CompileOwn(rules)
	if err != nil {
		return nil, err
	}
	places := &Places{Files: pin.Files{}, config: config, rules: rules, compiled: compiled}
	tree := source.TreeOf(config)
	for _, rule := range rules {
		for _, name := range candidates(config, rule) {
			if _, read := places.Files[name]; read || !compiled.Wants(name) {
				continue
			}
			if data, err := tree.ReadFile(name); err == nil {
				places.Files[name] = data
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return places, nil
}

func candidates(config *schema.Config, rule schema.Pin) []string {
	patterns := slices.Clone(rule.Files)
	if len(patterns) == 0 {
		patterns = []string{"**", "!**/node_modules", "!**/vendor"}
	}
	return glob.Files(config.Dir, append(patterns, glob.Excluding(Generated(config)...)...))
}

// With returns the same places over other contents of their files.
func (p *Places) With(files pin.Files) *Places {
	other := *p
	other.Files = files
	return &other
}

// Stated returns the places that state a full version, implied ones first.
func (p *Places) Stated() []pin.Pin {
	pins := slices.DeleteFunc(p.compiled.Find(p.Files, p.config.Release.Tag).Pins, func(found pin.Pin) bool {
		return found.Version == nil || found.Floats || found.Reason != ""
	})
	rank := func(found pin.Pin) int { return (found.Rule + len(p.rules) - len(p.config.Version)) % len(p.rules) }
	slices.SortStableFunc(pins, func(a, b pin.Pin) int { return rank(a) - rank(b) })
	return pins
}

// First returns the first place that states a full version. Its Version is nil if there is none.
func (p *Places) First() pin.Pin {
	if found := p.Stated(); len(found) > 0 {
		return found[0]
	}
	return pin.Pin{}
}

// Set returns the files that change when version is written to every place. A rule that matches nothing is an error.
func (p *Places) Set(version *semver.Version) (pin.Files, error) { return p.set(version, len(p.rules)) }

// set reports only what is wrong with the first strict rules.
func (p *Places) set(version *semver.Version, strict int) (pin.Files, error) {
	if len(p.rules) == 0 {
		return nil, nil
	}
	result := p.compiled.Set(p.Files, version, p.config.Release.Tag)
	var problems diag.List
	for i, rule := range p.rules[:strict] {
		unreadable := slices.DeleteFunc(slices.Clone(result.Problems), func(problem diag.Diagnostic) bool {
			return len(rule.Files) > 0 && !glob.Covers(rule.Files, problem.File)
		})
		problems = append(problems, unreadable...)
		if result.Matches[i] == 0 && len(unreadable) == 0 {
			problems = append(problems, noMatch(rule, i, result.Pins))
		}
	}
	return result.Edited, problems.Err()
}

func noMatch(rule schema.Pin, index int, found []pin.Pin) diag.Diagnostic {
	problem := diag.Diagnostic{
		Position: rule.At(""), Code: "no-match", Problem: "this rule finds the repository's version nowhere",
		Remedy: "check its files, which start from the config's folder, and its path or text; or remove it",
	}
	if at := slices.IndexFunc(found, func(left pin.Pin) bool { return left.Rule == index }); at >= 0 {
		problem.Problem += ": " + found[at].String() + " cannot take it, as " + string(found[at].Reason)
	}
	return problem
}
