package diff

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// mostPermissions bounds a role's combinations of verb, group, resource and name, each of which is compared.
const mostPermissions = 200_000

const wildcard = "*"

// permission is one verb on one resource or URL.
type permission struct {
	verb, group, resource, name string
	named, isURL                bool
}

// Grants is what the rules of a Role or a ClusterRole allow.
type Grants struct {
	listed []permission
	has    map[permission]bool
}

// GrantsOf reads a role's rules. It reports false if they grant too much to compare.
func GrantsOf(role any) (Grants, bool) {
	grants, count := Grants{has: map[permission]bool{}}, 0.0
	for _, rule := range manifest.List(role, "rules") {
		size := func(key string) float64 { return float64(len(manifest.List(rule, key))) }
		if count += max(size("verbs"), 1) * (size("apiGroups")*size("resources")*max(size("resourceNames"), 1) + size("nonResourceURLs")); count > mostPermissions {
			return Grants{}, false
		}
		for _, p := range objectsOf(rule) {
			for _, verb := range manifest.List(rule, "verbs") {
				if p.verb = manifest.Text(verb); !grants.has[p] {
					grants.listed, grants.has[p] = append(grants.listed, p), true
				}
			}
		}
	}
	return grants, true
}

// objectsOf returns what a rule is about, with no verb.
func objectsOf(rule any) (objects []permission) {
	for _, group := range manifest.List(rule, "apiGroups") {
		for _, resource := range manifest.List(rule, "resources") {
			all := permission{group: manifest.Text(group), resource: manifest.Text(resource)}
			names := manifest.List(rule, "resourceNames")
			if len(names) == 0 {
				objects = append(objects, all)
			}
			for _, name := range names {
				objects = append(objects, permission{group: all.group, resource: all.resource, name: manifest.Text(name), named: true})
			}
		}
	}
	for _, url := range manifest.List(rule, "nonResourceURLs") {
		written := manifest.Text(url)
		if strings.HasSuffix(written, wildcard) {
			written = strings.TrimRight(written, wildcard) + wildcard
		}
		objects = append(objects, permission{resource: written, isURL: true})
	}
	return objects
}

// allow looks up each way of writing a rule that covers a permission. The server's own Covers tries every rule for every permission.
func (g Grants) allow(p permission) bool {
	if g.has[p] {
		return true
	}
	groups, resources := []string{p.group}, []string{p.resource}
	if p.isURL {
		for end := range len(p.resource) + 1 {
			resources = append(resources, p.resource[:end]+wildcard)
		}
	} else {
		groups, resources = append(groups, wildcard), append(resources, wildcard)
		if _, subresource, found := strings.Cut(p.resource, "/"); found {
			resources = append(resources, wildcard+"/"+subresource)
		}
	}
	for _, verb := range []string{p.verb, wildcard} {
		for _, group := range groups {
			for _, resource := range resources {
				anyName := permission{verb: verb, group: group, resource: resource, isURL: p.isURL}
				if g.has[anyName] || g.has[permission{verb, group, resource, p.name, p.named, p.isURL}] {
					return true
				}
			}
		}
	}
	return false
}

// Beyond says what g allows and other does not, with a phrase such as "get, list on deployments.apps" for each resource.
func (g Grants) Beyond(other Grants) []string {
	return g.phrases(func(p permission) bool { return !other.allow(p) })
}

func (g Grants) phrases(include func(permission) bool) (phrases []string) {
	var objects []permission
	verbs := map[permission][]string{}
	for _, p := range g.listed {
		if verb := p.verb; include(p) {
			if p.verb = ""; verbs[p] == nil {
				objects = append(objects, p)
			}
			verbs[p] = append(verbs[p], verb)
		}
	}
	for _, p := range objects {
		phrase := strings.Join(verbs[p], ", ") + " on " + strings.TrimSuffix(p.resource+"."+p.group, ".")
		if p.named {
			phrase += " named " + p.name
		}
		phrases = append(phrases, phrase)
	}
	return phrases
}

// IsRole reports whether an object is a Role or a ClusterRole.
func IsRole(id manifest.ID) bool {
	return id.Group == "rbac.authorization.k8s.io" && (id.Kind == "Role" || id.Kind == "ClusterRole")
}

// InRules reports whether a field of a role is its rules, or lies in them.
func InRules(path string) bool { return path == "rules" || strings.HasPrefix(path, "rules[") }

// Permissions says what a role loses and gains, as lines that each start with a Sign. It is empty where that would not
// be all that a reader needs to know of the rules.
func Permissions(oldRole, newRole any) string {
	old, oldFits := GrantsOf(oldRole)
	next, newFits := GrantsOf(newRole)
	if !oldFits || !newFits || !hasPlainRules(oldRole) || !hasPlainRules(newRole) {
		return ""
	}
	lost := Grants{has: map[permission]bool{}}
	for _, p := range old.listed {
		lost.has[p] = !next.allow(p)
	}
	var lines []string
	add := func(sign Sign, lead string, phrases []string) {
		for _, phrase := range phrases {
			lines = append(lines, string(sign)+lead+strings.ReplaceAll(phrase, "\n", `\n`))
		}
	}
	add(Removed, "", old.phrases(func(p permission) bool { return lost.has[p] }))
	// To lose a wildcard is not to lose all that it stood for.
	add(Kept, "keeps ", next.phrases(lost.allow))
	add(Added, "", next.Beyond(old))
	if len(lines) == 0 {
		return string(Kept) + "the same permissions, written another way"
	}
	return strings.Join(lines, "\n")
}

// PermissionLines returns the lines of what Permissions gave.
func PermissionLines(permissions string) (lines []Line) {
	for line := range strings.SplitSeq(permissions, "\n") {
		lines = append(lines, wrapped(Sign(line[0]), line[1:])...)
	}
	return lines
}

// hasPlainRules reports whether a role's rules are its own, and hold nothing but permissions.
func hasPlainRules(role any) bool {
	isTexts := func(value any) bool {
		items, isList := value.([]any)
		return value == nil || isList && !slices.ContainsFunc(items, func(item any) bool { _, isText := item.(string); return !isText })
	}
	isOdd := func(rule any) bool {
		for key, value := range manifest.Map(rule) {
			if !slices.Contains([]string{"verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"}, key) || !isTexts(value) {
				return true
			}
		}
		return len(objectsOf(rule)) == 0 || len(manifest.List(rule, "verbs")) == 0
	}
	rules, isList := manifest.Get(role, "rules").([]any)
	return manifest.Get(role, "aggregationRule") == nil && (isList || manifest.Get(role, "rules") == nil) && !slices.ContainsFunc(rules, isOdd)
}
