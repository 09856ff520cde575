package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	defaultTag          = "v{version}"
	defaultComponentTag = "{name}-{version}"
)

var versionedTag = regexp.MustCompile(`^(|.*?[^\d.])(\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]+)?)$`)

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

// rootPattern prefers the series that holds the chart's version, then one that is not just a stray tag, then the newest.
func rootPattern(all []series, root chart) string {
	if len(all) == 0 {
		return ""
	}
	rank := func(s series) int {
		const established = 3
		if s.has(root) {
			return established + 1
		}
		return min(len(s.versions), established)
	}
	return slices.MaxFunc(all, func(a, b series) int { return cmp.Compare(rank(a), rank(b)) }).prefix + "{version}"
}

var aroundName = regexp.MustCompile(`^([\w./-]*/|chart-|helm-|helm-chart-)?\{name\}(-chart|-helm-chart)?[-_/@]?v?$`)

// namedFor returns the series' pattern if its prefix is the component's name and little else.
func (s series) namedFor(component chart) string {
	name := path.Base(component.dir)
	before, after, found := strings.Cut(s.prefix, name)
	if pattern := before + "{name}" + after; found && aroundName.MatchString(pattern) {
		return pattern + "{version}"
	}
	return ""
}

// componentPattern finds the series in a component's name, or else the one that holds its version and no sibling's.
func componentPattern(all []series, component chart, siblings []chart) string {
	for _, s := range all {
		if pattern := s.namedFor(component); pattern != "" {
			return pattern
		}
	}
	for _, s := range all {
		claimed := slices.ContainsFunc(siblings, func(other chart) bool {
			named := slices.ContainsFunc(all, func(s series) bool { return s.namedFor(other) != "" })
			return other.dir != component.dir && (s.namedFor(other) != "" || (s.has(other) && !named))
		})
		if s.has(component) && !claimed {
			return s.prefix + "{version}"
		}
	}
	return ""
}
