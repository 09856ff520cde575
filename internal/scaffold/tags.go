package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

const (
	defaultTag          = "v{version}"
	defaultComponentTag = "{name}-{version}"
)

var versionedTag = lazyregexp.New(`^(|.*?[^\d.])(\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]+)?)$`)

// tagPatterns are the values of release.tag that continue a repository's tags.
type tagPatterns struct {
	shared string            // for the root config; empty if the default will do
	own    map[string]string // by folder, for components that differ
}

// series is the tags that share a prefix.
type series struct {
	prefix   string
	versions []string
}

// inferTags takes tags, newest first.
func inferTags(tags []string, chosen *choice) tagPatterns {
	all := groupTags(tags)
	if len(chosen.components) == 0 {
		return tagPatterns{shared: unlessDefault(rootPattern(all, chosen.rootChart), defaultTag)}
	}
	own, votes := map[string]string{}, map[string]int{}
	for _, component := range chosen.components {
		if pattern := componentPattern(all, component, chosen.components); pattern != "" {
			own[component.dir] = pattern
			if strings.Contains(pattern, "{name}") {
				votes[pattern]++
			}
		}
	}
	common := defaultComponentTag
	for _, pattern := range slices.Sorted(maps.Keys(votes)) {
		if votes[pattern] > votes[common] {
			common = pattern
		}
	}
	maps.DeleteFunc(own, func(_, pattern string) bool { return pattern == common })
	patterns := tagPatterns{shared: unlessDefault(common, defaultComponentTag), own: own}
	// A pattern with no {name} is the root's alone.
	if patterns.shared == "" && len(chosen.targets) > 0 {
		unclaimed := slices.DeleteFunc(all, func(s series) bool {
			return slices.ContainsFunc(chosen.components, func(component chart) bool {
				return s.namedFor(component) != "" || own[component.dir] == s.prefix+"{version}"
			})
		})
		patterns.shared = unlessDefault(rootPattern(unclaimed, chosen.rootChart), defaultTag)
	}
	return patterns
}

func unlessDefault(pattern, usual string) string {
	if pattern == usual {
		return ""
	}
	return pattern
}

// groupTags keeps the order of the tags: the series with the newest tag comes first.
func groupTags(tags []string) (all []series) {
	index := map[string]int{}
	for _, tag := range tags {
		match := versionedTag.FindStringSubmatch(tag)
		if match == nil {
			continue
		}
		if _, known := index[match[1]]; !known {
			index[match[1]], all = len(all), append(all, series{prefix: match[1]})
		}
		s := &all[index[match[1]]]
		s.versions = append(s.versions, match[2])
	}
	return all
}

func (s series) has(c chart) bool {
	return slices.Contains(s.versions, strings.TrimPrefix(c.version, "v"))
}

// isNameless reports whether the prefix names nothing in particular, as "v" and "helm-chart-" do.
func (s series) isNameless() bool { return namelessPrefix.MatchString(s.prefix) }

// endsAt reports whether the chart's version is the series' highest.
func (s series) endsAt(c chart) bool {
	version, err := semver.NewVersion(c.version)
	return err == nil && s.has(c) && !slices.ContainsFunc(s.versions, func(text string) bool {
		other, err := semver.NewVersion(text)
		return err == nil && other.GreaterThan(version)
	})
}

// rootPattern prefers the series that holds the chart's version or is in its name, then one that is not just a stray tag,
// then the newest. A series in another name, which may be the repository's, is a chart's only if it ends at its version.
func rootPattern(all []series, root chart) string {
	isNamed := func(s series) bool { return s.isNamed(root.name) || s.isNamed(path.Base(root.dir)) }
	all = slices.DeleteFunc(slices.Clone(all), func(s series) bool {
		return root.name != "" && !s.isNameless() && !isNamed(s) && !s.endsAt(root)
	})
	if len(all) == 0 {
		return ""
	}
	rank := func(s series) int {
		const established = 3
		switch {
		case s.has(root) && isNamed(s):
			return established + 4
		case s.has(root) && s.isNameless():
			return established + 3
		case isNamed(s):
			return established + 2
		case s.has(root):
			return established + 1
		}
		return min(len(s.versions), established)
	}
	return slices.MaxFunc(all, func(a, b series) int { return cmp.Compare(rank(a), rank(b)) }).prefix + "{version}"
}

var (
	aroundName     = lazyregexp.New(`^([\w./-]*/|chart-|helm-|helm-chart-)?\{name\}(-chart|-helm-chart)?[-_/@]?v?$`)
	namelessPrefix = lazyregexp.New(`(?i)^((helm|charts?|releases?|rel|version)[-_/@]?)*v?$`)
	afterName      = lazyregexp.New(`[-_/@]?v?$`)
)

// patternWith returns the series' pattern, with {name} for a name, if its prefix is that name and little else.
func (s series) patternWith(name string) string {
	for at := len(s.prefix) - len(name); at >= 0 && name != ""; at-- {
		after, found := strings.CutPrefix(s.prefix[at:], name)
		if pattern := s.prefix[:at] + "{name}" + after; found && aroundName.MatchString(pattern) {
			return pattern + "{version}"
		}
	}
	return ""
}

func (s series) isNamed(name string) bool { return s.patternWith(name) != "" }

// namedFor returns the series' pattern if it is in the name of the component's folder, or else of its chart.
func (s series) namedFor(component chart) string {
	if pattern := s.patternWith(path.Base(component.dir)); pattern != "" || !s.isNamed(component.name) {
		return pattern
	}
	return s.prefix + "{version}"
}

// componentPattern finds a series in a component's name, best one that holds its version. Failing that, it takes a
// nameless one that holds its version and no sibling's.
func componentPattern(all []series, component chart, siblings []chart) string {
	siblings = slices.DeleteFunc(slices.Clone(siblings), func(other chart) bool { return other.dir == component.dir })
	// The tags web-chart-1.0.0 are those of a chart of that name, if there is one, and not of the chart or the folder web.
	isSiblings := func(s series) bool {
		name := afterName.ReplaceAllString(s.prefix, "")
		return name != component.name && slices.ContainsFunc(siblings, func(other chart) bool { return other.name == name })
	}
	named := slices.DeleteFunc(slices.Clone(all), func(s series) bool { return s.namedFor(component) == "" || isSiblings(s) })
	if len(named) > 0 {
		return named[max(slices.IndexFunc(named, func(s series) bool { return s.has(component) }), 0)].namedFor(component)
	}
	for _, s := range all {
		claimed := slices.ContainsFunc(siblings, func(other chart) bool {
			named := slices.ContainsFunc(all, func(s series) bool { return s.namedFor(other) != "" })
			return s.namedFor(other) != "" || s.has(other) && !named
		})
		if s.isNameless() && s.has(component) && !claimed {
			return s.prefix + "{version}"
		}
	}
	if slices.ContainsFunc(all, func(s series) bool { return s.namedFor(component) != "" }) {
		return component.name + "-{version}" // its folder's name would give it a sibling's tags
	}
	return ""
}
