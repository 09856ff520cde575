package pin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Rules is a list of pin rules, ready to run. It is safe for concurrent use.
type Rules struct{ list []*rule }

type rule struct {
	schema.Pin
	index int
	// reads tells from its path whether a file of this rule's globs can hold a pin.
	reads func(name string) bool
	// word is in every file that holds a pin, in lower case. Other files are not parsed.
	word string
	// names finds the producer in a file that cannot be parsed. It is nil where the rule itself names the files.
	names *regexp.Regexp
	// find searches one document. It is nil for match, which searches text.
	find  func(*search, value)
	path  manifest.Path
	match *regexp.Regexp
}

// Compile prepares rules that schema has validated. The error is a diag.List.
func Compile(pins []schema.Pin) (*Rules, error) {
	var rules Rules
	var problems diag.List
	for i, pin := range pins {
		r := &rule{Pin: pin, index: i, reads: func(string) bool { return true }}
		var err error
		switch {
		case pin.Key != "":
			r.lookFor(pin.Key, IsWorkflowOrAction, (*search).keys)
		case pin.Uses != "":
			r.lookFor(pin.Uses, IsWorkflowOrAction, (*search).uses)
		case pin.Chart != "":
			r.lookFor(pin.Chart, r.isManifest, (*search).charts)
		case pin.Source != "":
			r.lookFor(withoutHost(address(pin.Source)), r.isManifest, (*search).sources)
		case pin.Image != "":
			r.lookFor(withoutHost(imageName(pin.Image)), r.isManifest, (*search).images)
		case pin.Match != "":
			r.match, err = compileMatch(pin.Match)
		default:
			r.path, err = manifest.ParsePath(pin.Path)
			r.find = (*search).paths
		}
		if err != nil {
			problems.Add(pin.At(""), "value", err.Error(), "write the rule as docs/pins.md shows")
		}
		rules.list = append(rules.list, r)
	}
	return &rules, problems.Err()
}

func (r *rule) lookFor(name string, reads func(string) bool, find func(*search, value)) {
	r.reads, r.find = reads, find
	r.word = strings.ToLower(path.Base(name))
	r.names = regexp.MustCompile(`(?i)(?:^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `(?:$|[^\w-])`)
}

// Wants reports whether the rules need to read the file at a slash path.
func (r *Rules) Wants(name string) bool {
	return slices.ContainsFunc(r.list, func(rule *rule) bool {
		return rule.searches(name) || rule.needsLock(name) || rule.needsRepositories(name)
	})
}

func (r *rule) searches(name string) bool {
	selected := len(r.Files) == 0 || slices.ContainsFunc(r.Files, func(glob string) bool {
		return doublestar.MatchUnvalidated(path.Clean(glob), name)
	})
	return selected && r.reads(name)
}

func (r *rule) needsLock(name string) bool {
	movesDependencies := r.Chart != "" || r.match != nil || len(r.path) > 0 && r.path[0].MatchesKey("dependencies")
	return movesDependencies && path.Base(name) == lockFile && r.searches(path.Join(path.Dir(name), chartFile))
}

// needsRepositories is true of the files that may declare the HelmRepository which a narrowed rule's releases refer to.
func (r *rule) needsRepositories(name string) bool {
	return r.Repository != "" && isYAML(name) && repositoryPath.MatchString(name) && !isElsewhere(name)
}

var (
	repositoryPath = regexp.MustCompile(`(?i)(?:^|[/_.-])(?:helm)?(?:repos?|repositor(?:y|ies)|sources?)[/_.-]`)
	// toolingJSON is the JSON that most repositories have and that is never a manifest.
	toolingJSON = regexp.MustCompile(`(?:^|/)(?:\.[^/.]|(?:package|composer|[tj]sconfig|renovate)(?:[.-][^/]*)?\.json$)|[.-](?:schema|lock)\.json$|dashboards?/`)
)

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

var workflowFolders = []string{".github/workflows", ".gitea/workflows", ".forgejo/workflows"}

func isWorkflow(name string) bool {
	return slices.Contains(workflowFolders, path.Dir(name)) && isYAML(name)
}

// IsWorkflowOrAction reports whether a slash path is one that the key and uses rules read.
func IsWorkflowOrAction(name string) bool {
	return isWorkflow(name) || path.Base(name) == "action.yml" || path.Base(name) == "action.yaml"
}

func isKustomization(name string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, path.Base(name))
}

func isHelmfile(name string) bool { return strings.Contains(name, "helmfile") }

// isElsewhere is true of what is no part of a repository's deployment.
func isElsewhere(name string) bool {
	return IsWorkflowOrAction(name) || inFolder(name, "node_modules") || inFolder(name, ".git")
}

func inFolder(name, folder string) bool { return strings.Contains("/"+name, "/"+folder+"/") }

func (r *rule) isManifest(name string) bool {
	named := len(r.Files) > 0
	switch {
	case isElsewhere(name) && !named:
		return false
	case path.Ext(name) == ".json":
		return named || !toolingJSON.MatchString(name)
	case path.Ext(name) == ".gotmpl":
		return r.Chart != "" && isHelmfile(name)
	}
	return isYAML(name) || isKustomization(name)
}
