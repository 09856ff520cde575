package schema

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

var (
	targetName      = lazyregexp.New(`^[\pL\pN_]([\pL\pN\pM_.-]{0,98}[\pL\pN\pM_])?$`)
	deviceName      = lazyregexp.New(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
	repositoryName  = lazyregexp.New(`^[\w][\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	ownerName       = lazyregexp.New(`^[\w][\w.-]*$`)
	prereleaseLabel = lazyregexp.New(`^[A-Za-z][A-Za-z0-9-]*$`)
	notInRef        = lazyregexp.New(`[\x00-\x20\x7f~^:?*\[\\{}]|\.\.|//|^[-/.]|[/.]$|\.lock$`)
)

// validator checks what the types and tags cannot.
type validator struct{ diag.List }

func (c *Config) validate() diag.List {
	var v validator
	for name, target := range c.Targets {
		v.target(name, target)
	}
	for _, rule := range c.Golden.Ignore {
		v.path(rule.Place, rule.Path)
		v.glob(rule.At("target"), rule.Target)
		v.glob(rule.At("namespace"), rule.Namespace)
		v.glob(rule.At("name"), rule.Name)
	}
	for _, rule := range slices.Concat(c.Version, c.Pins) {
		v.pin(rule)
	}
	for _, consumer := range c.Downstream {
		v.consumer(consumer)
	}
	for _, rule := range c.Impact.Rules {
		v.path(rule.Place, rule.Path)
	}
	for _, entry := range c.Impact.Accept {
		v.glob(entry.At("subject"), entry.Subject)
		v.notEmpty(entry.Place, map[string]int{"why": len(strings.TrimSpace(entry.Why))})
	}
	if c.Golden.has("dir") {
		v.relative(c.Golden.At("dir"), c.Golden.Dir)
		if slices.Contains([]string{".", ".."}, path.Base(path.Clean(c.Golden.Dir))) {
			v.Add(c.Golden.At("dir"), "path", "goldens need a folder of their own", "name one, such as golden")
		}
	}
	v.globs(c.Place, "components", c.Components)
	v.release(c.Release)
	v.environments(c.Downstream, c.FollowUps.Base)
	v.retractions(c)
	return v.List
}

// oneOf reports unless exactly one of the keys is set, and to something.
func (v *validator) oneOf(place Place, what string, keys ...string) {
	if place.values == nil {
		return // not a mapping, which the decoder has reported
	}
	set := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !place.has(key) })
	switch {
	case len(set) == 0:
		v.Add(place.start, "missing-key", what+" does not say what it is", "add one of: "+strings.Join(keys, ", "))
	case len(set) > 1:
		v.Add(place.At(set[1]), "misplaced-key", fmt.Sprintf("%s has both %s and %s", what, set[0], set[1]), "make it two entries")
	}
}

func (v *validator) notEmpty(place Place, lengths map[string]int) {
	for key, length := range lengths {
		if place.has(key) && length == 0 && !v.reported(place.At(key)) {
			v.Add(place.At(key), "value", key+" is empty", "give it a value")
		}
	}
}

func (v *validator) reported(at diag.Position) bool {
	return slices.ContainsFunc(v.List, func(d diag.Diagnostic) bool { return d.Position == at })
}

func (v *validator) target(name string, target Target) {
	v.folderName(target.start, "target", name)
	v.oneOf(target.Place, fmt.Sprintf("target %q", name), "workload", "helm", "kustomize", "files", "exec", "flux", "argocd", "nomad")
	v.notEmpty(target.Place, map[string]int{
		"workload": len(target.Workload), "helm": len(target.Helm), "kustomize": len(target.Kustomize),
		"files": len(target.Files), "exec": len(target.Exec), "flux": len(target.Flux), "argocd": len(target.ArgoCD), "nomad": len(target.Nomad),
	})
	v.relative(target.At("workload"), target.Workload)
	v.relative(target.At("helm"), target.Helm)
	v.relative(target.At("kustomize"), target.Kustomize)
	v.relative(target.At("flux"), target.Flux)
	v.globs(target.Place, "argocd", target.ArgoCD)
	for i, file := range target.Values {
		v.relative(target.AtItem("values", i), file)
	}
	v.relative(target.At("nomad"), target.Nomad)
	for i, file := range target.VarFiles {
		v.relative(target.AtItem("varFiles", i), file)
	}
	v.globs(target.Place, "files", target.Files)
	v.globs(target.Place, "eachValues", target.EachValues)
}

// folderName checks a name that becomes a folder of goldens on every operating system.
func (v *validator) folderName(at diag.Position, what, name string) {
	if !targetName.MatchString(name) || deviceName.MatchString(name) {
		v.Add(at, "name", fmt.Sprintf("%s %q cannot be the name of a folder on every system", what, name),
			"use up to 100 letters, digits, _, - and inner dots, and no Windows device name")
	}
}

func (v *validator) relative(at diag.Position, name string) {
	if path.IsAbs(name) || filepath.IsAbs(name) {
		v.Add(at, "path", fmt.Sprintf("%q is an absolute path, which holds on one machine only", name), "write it relative to this file")
	}
}

func (v *validator) glob(at diag.Position, pattern string) {
	if !doublestar.ValidatePattern(pattern) {
		v.Add(at, "glob", fmt.Sprintf("%q is not a valid glob", pattern), `close each [ and {, or escape it with \`)
	}
}

func (v *validator) globs(place Place, key string, patterns []string) {
	if !place.has(key) {
		return // inherited, and checked where they are written
	}
	for i, pattern := range patterns {
		v.glob(place.AtItem(key, i), pattern)
		v.relative(place.AtItem(key, i), strings.TrimPrefix(pattern, "!"))
	}
}

// usable reports whether the globs have no fault that would explain why they match nothing.
func usable(patterns []string) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool { return !doublestar.ValidatePattern(pattern) || path.IsAbs(pattern) })
}

func (v *validator) path(place Place, text string) {
	if _, err := manifest.ParsePath(text); err != nil && place.has("path") {
		v.Add(place.At("path"), "path", err.Error(), `write it like spec.ports[0].name or metadata.labels["acme.io/team"]`)
	}
}

func (v *validator) repository(place Place, key, name string) {
	if place.has(key) && !repositoryName.MatchString(strings.ReplaceAll(name, nameHolder, "x")) {
		v.Add(place.At(key), "value", fmt.Sprintf("%q is not a repository's name", name), "write it as OWNER/REPO, with no host, path or @ref")
	}
}

func (v *validator) pin(rule Pin) {
	v.oneOf(rule.Place, "the rule", "key", "uses", "chart", "source", "image", "path", "match")
	v.notEmpty(rule.Place, map[string]int{"key": len(rule.Key), "chart": len(rule.Chart), "source": len(rule.Source), "image": len(rule.Image)})
	v.repository(rule.Place, "uses", rule.Uses)
	v.repository(rule.Place, "of", rule.Of)
	v.path(rule.Place, rule.Path)
	v.globs(rule.Place, "files", rule.Files)
	if (rule.has("path") || rule.has("match")) && len(rule.Files) == 0 {
		v.Add(rule.start, "missing-key", "the rule does not say which files to look in", "add files: [GLOB]")
	}
	if rule.has("match") && !strings.Contains(rule.Match, versionHolder) {
		v.Add(rule.At("match"), "value", "match does not hold {version}", `write {version} where the version stands: 'VERSION = "{version}"'`)
	}
	if strings.ContainsAny(path.Base(rule.Image), ":@") {
		v.Add(rule.At("image"), "value", fmt.Sprintf("%q has a tag or digest", rule.Image), "give the image's name alone")
	}
}

func (v *validator) consumer(consumer Consumer) {
	v.oneOf(consumer.Place, "the consumer", "repo", "dir", "org")
	v.notEmpty(consumer.Place, map[string]int{"dir": len(consumer.Dir), "topic": len(consumer.Topic)})
	v.repository(consumer.Place, "repo", consumer.Repo)
	if consumer.has("org") && !ownerName.MatchString(consumer.Org) {
		v.Add(consumer.At("org"), "value", fmt.Sprintf("%q is not an organisation's name", consumer.Org), "give the name alone, as in its URL")
	}
	v.rollout(consumer)
}

func (v *validator) release(release Release) {
	sample := strings.NewReplacer(versionHolder, "1.0.0", nameHolder, "x").Replace(release.Tag)
	if release.has("tag") && (strings.Count(release.Tag, versionHolder) != 1 || notInRef.MatchString(sample)) {
		v.Add(release.At("tag"), "value", fmt.Sprintf("%q is not a pattern for git tags", release.Tag),
			`use {version} once, and {name} for a component: "v{version}" or "{name}-{version}"`)
	}
	if release.has("prerelease") && !prereleaseLabel.MatchString(release.Prerelease) {
		v.Add(release.At("prerelease"), "value", fmt.Sprintf("%q is not a prerelease label", release.Prerelease), "use a word such as rc or beta")
	}
	if release.has("changelog") {
		v.relative(release.At("changelog"), release.Changelog)
	}
	v.globs(release.Place, "paths", release.Paths)
	v.globs(release.Place, "branches", release.Branches)
}
