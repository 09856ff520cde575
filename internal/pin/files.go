package pin

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Wants reports whether the rules need to read the file at a slash path.
func (r *Rules) Wants(name string) bool {
	return slices.ContainsFunc(r.list, func(rule *rule) bool {
		return rule.searches(name) || rule.needsLock(name) || rule.needsRepositories(name)
	})
}

func (r *rule) searches(name string) bool {
	if len(r.Files) == 0 {
		return r.reads(name)
	}
	// With only ! patterns, a rule that knows where to look keeps its usual files.
	selected := !r.namesFiles() && !r.own && r.names != nil || slices.ContainsFunc(r.Files, func(pattern string) bool {
		return !strings.HasPrefix(pattern, "!") && doublestar.MatchUnvalidated(path.Clean(pattern), name)
	})
	return selected && !r.excludes(name) && r.reads(name)
}

func (r *rule) namesFiles() bool {
	return slices.ContainsFunc(r.Files, func(pattern string) bool { return !strings.HasPrefix(pattern, "!") })
}

func (r *rule) excludes(name string) bool { return glob.Excluded(r.Files, name) }

// needsLock is true of a lock beside a file that the rule searches. One that is excluded is read, and never edited.
func (r *rule) needsLock(name string) bool {
	stem, isLock := strings.CutSuffix(name, ".lock")
	if !isLock {
		return false
	}
	beside := func(file string) bool { return r.searches(path.Join(path.Dir(name), file)) }
	movesDependencies := r.Chart != "" || r.match != nil || len(r.path) > 0 && r.path[0].MatchesKey("dependencies")
	switch base := path.Base(name); {
	case base == lockFile || base == requirementsLock && !r.own:
		return movesDependencies && (beside(chartFile) || !r.own && beside(requirementsFile))
	case r.own, r.Chart == "" && (r.names != nil || !isHelmfile(name)), otherToolsLock.MatchString(base):
		return false
	}
	return slices.ContainsFunc(helmfileEndings, func(ending string) bool { return r.searches(stem + ending) })
}

// needsRepositories is true of the files that may declare the HelmRepository which a narrowed rule's releases refer to.
func (r *rule) needsRepositories(name string) bool {
	return r.Repository != "" && isYAML(name) && repositoryPath.MatchString(name) && !isElsewhere(name)
}

var (
	repositoryPath = lazyregexp.New(`(?i)(?:^|[/_.-])(?:helm)?(?:repos?|repositor(?:y|ies)|sources?)[/_.-]`)
	// toolingJSON is the JSON that most repositories have and that is never a manifest.
	toolingJSON    = lazyregexp.New(`(?:^|/)(?:\.[^/.]|(?:package|composer|[tj]sconfig|renovate)(?:[.-][^/]*)?\.json$)|[.-](?:schema|lock)\.json$|dashboards?/`)
	otherToolsLock = lazyregexp.New(`^(?i:yarn|cargo|poetry|composer|gemfile|podfile|pipfile|flake|uv|pdm|mix|pubspec|bun|deno|mise|devbox|glide|gopkg|buf|pixi)\.lock$`)
)

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

var workflowFolders = []string{".github/workflows", ".gitea/workflows", ".forgejo/workflows"}

func isWorkflow(name string) bool {
	return isYAML(name) && slices.Contains(workflowFolders, path.Dir(name))
}

// IsWorkflowOrAction reports whether a slash path is one that the key and uses rules read.
func IsWorkflowOrAction(name string) bool {
	return isWorkflow(name) || path.Base(name) == "action.yml" || path.Base(name) == "action.yaml"
}

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func isKustomization(name string) bool { return slices.Contains(kustomizationNames, path.Base(name)) }

func isHelmfile(name string) bool { return strings.Contains(name, "helmfile") }

func isHCL(name string) bool { return path.Ext(name) == ".tf" || path.Ext(name) == ".tofu" }

func isTerraform(name string) bool { return isHCL(strings.TrimSuffix(name, ".json")) }

var (
	dockerfileName = lazyregexp.New(`^(?:docker|container)file(?:$|[._-])|[._-](?:docker|container)file$`)
	// aboutDockerfiles ends the name of a file such as dockerfile.md or dockerfile_test.go.
	aboutDockerfiles = lazyregexp.New(`\.(?:dockerignore|ya?ml|json|mdx?|rst|adoc|txt|html|go|py|rb|rs|[jt]s|sh|patch|diff|orig|bak)$`)
)

func isDockerfile(name string) bool {
	base := path.Base(name)
	lower := strings.ToLower(base)
	// Dockerfile.go builds the image for Go, while dockerfile.go is a program.
	language := base != lower && slices.Contains([]string{".go", ".py", ".rb", ".rs", ".js", ".ts"}, path.Ext(base))
	return strings.Contains(lower, "erfile") && dockerfileName.MatchString(lower) && (language || !aboutDockerfiles.MatchString(lower))
}

// isInstalled is true of what a tool has fetched into a repository.
func isInstalled(name string) bool {
	return slices.ContainsFunc([]string{"node_modules", ".git", ".terraform", "vendor"}, func(folder string) bool { return inFolder(name, folder) })
}

// isElsewhere is true of what is no part of a repository's deployment.
func isElsewhere(name string) bool {
	return IsWorkflowOrAction(name) || inFolder(name, "node_modules") || inFolder(name, ".git")
}

func inFolder(name, folder string) bool {
	return strings.HasPrefix(name, folder+"/") || strings.Contains(name, "/"+folder+"/")
}

func (r *rule) isManifest(name string) bool {
	named := r.namesFiles()
	switch {
	case !named && isElsewhere(name):
		return false
	case path.Ext(name) == ".json":
		return named || !toolingJSON.MatchString(name)
	case path.Ext(name) == ".gotmpl":
		return r.Chart != "" && isHelmfile(name)
	}
	return isYAML(name) || isKustomization(name)
}
