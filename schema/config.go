// Package schema reads and validates what users write: goldpin.yaml and workload files.
//
// The doc tags become the descriptions in the JSON Schemas beside this file.
package schema

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// ConfigFile is the default name of the config.
const ConfigFile = "goldpin.yaml"

// Config is a goldpin.yaml. Once loaded, its defaults are filled in and each path is a slash path from Dir,
// in a component's config too.
type Config struct {
	Place
	Targets    map[string]Target `yaml:"targets" doc:"What to render, by name."`
	Fetch      bool              `yaml:"fetch" doc:"Download the charts that the repository does not hold. Default: false."`
	Golden     Golden            `yaml:"golden" doc:"Where goldens are kept and what they leave out."`
	Version    []Pin             `yaml:"version" doc:"Further places that hold this repository's version."`
	Release    Release           `yaml:"release" doc:"How releases are made."`
	Components []string          `yaml:"components" doc:"Globs of folders with versions of their own. A leading ! leaves out a folder or a chart's values file."`
	Pins       []Pin             `yaml:"pins" doc:"How consumers pin this repository."`
	Downstream []Consumer        `yaml:"downstream" doc:"Who the consumers are."`
	FollowUps  FollowUps         `yaml:"followUps" doc:"How follow-up pull requests look, and when they are merged."`
	Impact     Impact            `yaml:"impact" doc:"How changes are judged."`

	// Dir is the absolute path of the root config's folder.
	Dir string
	// Name and Folder are a component's name and its path from Dir. Both are empty for the root.
	Name, Folder string
	// Chart is the name in a component's Chart.yaml, if it has one.
	Chart string

	components  []*Config
	charts      []string
	chartFile   []byte
	valuesGlobs [][]string
}

// Target is one thing to render. Exactly one of Workload, Helm, Kustomize, Flux, ArgoCD, Nomad, Files and Exec is set.
type Target struct {
	Place
	Workload     string        `yaml:"workload" doc:"A workload file."`
	Helm         string        `yaml:"helm" doc:"A chart's folder, or a packaged .tgz."`
	Kustomize    string        `yaml:"kustomize" doc:"A kustomization's folder."`
	Flux         string        `yaml:"flux" doc:"The folder that Flux was bootstrapped on."`
	ArgoCD       []string      `yaml:"argocd" doc:"Globs of files or folders with Argo CD's Applications and ApplicationSets."`
	Self         []string      `yaml:"self" only:"flux,argocd" doc:"Further sources that are this repository: URLs, or NAMESPACE/NAME."`
	Files        []string      `yaml:"files" doc:"Globs of YAML or JSON files. A leading ! leaves files out."`
	Exec         []string      `yaml:"exec" doc:"A program and its arguments. It prints YAML or JSON."`
	Nomad        string        `yaml:"nomad" doc:"A Nomad job, as HCL or as JSON."`
	VarFiles     []string      `yaml:"varFiles" only:"nomad" doc:"Files of variables for a job in HCL."`
	Values       []string      `yaml:"values" only:"helm" doc:"Values files; later ones win."`
	ValuesInline Tree          `yaml:"valuesInline" only:"helm" doc:"Values that win over the files."`
	EachValues   []string      `yaml:"eachValues" only:"helm" doc:"Globs of values files. The entry stands for one target with each, named NAME.FILE."`
	Release      string        `yaml:"release" only:"helm" doc:"The Helm release's name. Default: release-name."`
	Namespace    string        `yaml:"namespace" only:"helm" doc:"The Helm release's namespace. Default: default."`
	KubeVersion  string        `yaml:"kubeVersion" only:"helm,flux,argocd" doc:"The Kubernetes version that templates see."`
	APIVersions  []string      `yaml:"apiVersions" only:"helm,flux,argocd" doc:"Further API versions that templates see."`
	Timeout      time.Duration `yaml:"timeout" only:"exec" doc:"How long the program may run. Default: 2m."`

	// Name is the target's key in Config.Targets.
	Name string
	// Folder is where Exec and nomad run, as a slash path from Config.Dir. It is empty except in a component.
	Folder string

	each string // the file of EachValues that this target stands for
}

// TestValues returns the file under the chart's ci/ that the target was made for, by eachValues or by implication; or "".
func (t Target) TestValues() string {
	if path.Dir(t.each) != path.Join(t.Helm, "ci") {
		return ""
	}
	return t.each
}

// Tree is a mapping of free-form values, read as Kubernetes' tools read them.
type Tree = map[string]any

// Golden says where goldens are kept.
type Golden struct {
	Place
	Dir    string   `yaml:"dir" doc:"The folder of goldens. Default: golden."`
	Store  string   `yaml:"store" enum:"files,digests,none" doc:"With files, each object has a file. With digests, each target has one, with a digest for each object. With none, nothing is stored and plan is the only review. Default: files."`
	Ignore []Ignore `yaml:"ignore" doc:"Fields that goldens leave out."`
}

// StoreNone is the Golden.Store that keeps no files.
const StoreNone = "none"

// Ignore leaves a field out of the goldens. An empty filter matches everything.
type Ignore struct {
	Place
	Target    string `yaml:"target" doc:"Only in targets that match this glob."`
	Kind      string `yaml:"kind" doc:"Only in objects of this kind."`
	Namespace string `yaml:"namespace" doc:"Only in namespaces that match this glob."`
	Name      string `yaml:"name" doc:"Only in objects whose name matches this glob."`
	Path      string `yaml:"path" required:"true" doc:"The field, such as metadata.annotations[\"acme.io/built-at\"]."`
}

// Pin is a rule that finds a version in files. Exactly one of Key, Uses, Chart, Source, Image, Path and Match is set.
type Pin struct {
	Place
	Key        string   `yaml:"key" doc:"An input or variable in workflows and actions."`
	Of         string   `yaml:"of" only:"key" doc:"Only where the step or job uses this OWNER/REPO."`
	Uses       string   `yaml:"uses" doc:"The OWNER/REPO of an action or reusable workflow."`
	Chart      string   `yaml:"chart" doc:"A chart's name."`
	Repository string   `yaml:"repository" only:"chart" doc:"Only charts from this repository."`
	Source     string   `yaml:"source" doc:"The HOST/PATH of a git or OCI source."`
	Image      string   `yaml:"image" doc:"An image's name, with no tag."`
	Files      []string `yaml:"files" doc:"Globs of the files to look in. A leading ! leaves files out."`
	Path       string   `yaml:"path" doc:"A scalar in YAML or JSON, such as a.b[0].c."`
	Match      string   `yaml:"match" doc:"Literal text around {version}."`
}

// Release says how releases are made.
type Release struct {
	Place
	Tag          string       `yaml:"tag" doc:"The tag's pattern. Default: v{version}, or {name}-{version} for components."`
	Changelog    string       `yaml:"changelog" also:"boolean" doc:"The changelog's path, or false. Default: CHANGELOG.md."`
	Paths        []string     `yaml:"paths" doc:"Besides the targets' sources, the files, folders and globs that count as a change."`
	By           string       `yaml:"by" enum:"goldpin,external" doc:"With external, another tool tags; goldpin checks and follows up."`
	StopAfter    string       `yaml:"stopAfter" enum:"pr,tag,draft,release,follow-ups" doc:"The last step that goldpin takes. Default: follow-ups."`
	Publish      string       `yaml:"publish" doc:"The registry to push each released chart to, as oci://HOST/PATH."`
	Signoff      bool         `yaml:"signoff" doc:"Add a Signed-off-by line to goldpin's commits."`
	FloatingTags []string     `yaml:"floatingTags" enum:"major,minor" doc:"Short tags to move to each release: major is v1, minor is v1.2."`
	Prerelease   string       `yaml:"prerelease" doc:"Make prereleases with this label: rc gives 1.2.0-rc.1."`
	Branches     []string     `yaml:"branches" doc:"Globs of the branches, besides the default one, to release from."`
	Retract      []Retraction `yaml:"retract" doc:"Versions that nobody should use. Components do not inherit it."`
}

// Retraction takes a released version back.
type Retraction struct {
	Place
	Version string `yaml:"version" required:"true" doc:"The full version, such as 1.0.2."`
	Why     string `yaml:"why" required:"true" doc:"The reason, which its release and the pull requests quote."`
}

// The values of Release.By and Release.StopAfter.
const (
	ByGoldpin  = "goldpin"
	ByExternal = "external"

	StopAfterPR        = "pr"
	StopAfterTag       = "tag"
	StopAfterDraft     = "draft"
	StopAfterRelease   = "release"
	StopAfterFollowUps = "follow-ups"
)

// Consumer is one entry of downstream. Exactly one of Repo, Dir and Org is set.
type Consumer struct {
	Place
	Repo      string   `yaml:"repo" shorthand:"true" doc:"A repository, as OWNER/REPO."`
	Dir       string   `yaml:"dir" doc:"A local folder: no token, no network."`
	Org       string   `yaml:"org" doc:"Every repository of this organisation."`
	Topic     string   `yaml:"topic" only:"org" doc:"Only repositories with this topic."`
	Base      string   `yaml:"base" only:"repo,org" doc:"Overrides followUps.base."`
	Labels    []string `yaml:"labels" only:"repo,org" doc:"Overrides followUps.labels."`
	Reviewers []string `yaml:"reviewers" only:"repo,org" doc:"Overrides followUps.reviewers."`
	Draft     *bool    `yaml:"draft" only:"repo,org" doc:"Overrides followUps.draft."`

	Except []string `yaml:"except" only:"org" doc:"Repositories to leave out, as OWNER/REPO."`
	Env    string   `yaml:"env" doc:"The name of an environment, which gets a pull request of its own."`
	Files  []string `yaml:"files" only:"env" doc:"Globs of the environment's files. A leading ! leaves files out. Default: all."`
	Wave   int64    `yaml:"wave" doc:"A later wave waits until the earlier ones have the version. Default: 1."`

	Automerge     string         `yaml:"automerge" only:"repo,org" enum:"off,false,update,restart,create" also:"boolean" doc:"Overrides followUps.automerge."`
	TrustRelease  *bool          `yaml:"trustRelease" only:"repo,org" doc:"Overrides followUps.trustRelease."`
	MergeMethod   string         `yaml:"mergeMethod" only:"repo,org" enum:"squash,merge,rebase" doc:"Overrides followUps.mergeMethod."`
	RequireChecks *bool          `yaml:"requireChecks" only:"repo,org" doc:"Overrides followUps.requireChecks."`
	Settle        *time.Duration `yaml:"settle" only:"repo,org" doc:"Overrides followUps.settle."`
}

// FollowUps says how follow-up pull requests look, and when they are merged.
type FollowUps struct {
	Place
	Base      string   `yaml:"base" doc:"The branch to merge into. Default: the consumer's default branch."`
	Labels    []string `yaml:"labels" doc:"Labels for new pull requests."`
	Reviewers []string `yaml:"reviewers" doc:"Users, or teams as ORG/TEAM, to ask for a review."`
	Draft     bool     `yaml:"draft" doc:"Open pull requests as drafts."`
	Title     string   `yaml:"title" doc:"A template for the title."`
	Commit    string   `yaml:"commit" doc:"A template for the commit message."`

	Preview       bool           `yaml:"preview" doc:"Show each consumer's impact in the release pull request."`
	Automerge     string         `yaml:"automerge" enum:"off,false,update,restart,create" also:"boolean" doc:"The worst impact to merge unasked. Default: off."`
	TrustRelease  bool           `yaml:"trustRelease" doc:"Let a pin with nothing to render take the release's own impact."`
	MergeMethod   string         `yaml:"mergeMethod" enum:"squash,merge,rebase" doc:"Default: the first of squash, merge and rebase that the repository allows."`
	RequireChecks *bool          `yaml:"requireChecks" doc:"Merge only if a check has succeeded. A failure always stops a merge. Default: true."`
	Settle        *time.Duration `yaml:"settle" doc:"How old a pull request's head must be to be merged, since checks appear late. Default: 5m."`
	Soak          time.Duration  `yaml:"soak" doc:"The time between a wave's last merge and the next wave. Default: 0s."`
}

// Impact says how a repository's changes are judged.
type Impact struct {
	Place
	Rules  []ImpactRule `yaml:"rules" doc:"A changed field takes the first rule that matches it."`
	Accept []Accept     `yaml:"accept" doc:"Findings that count for neither the version nor the exit code."`
	Probe  *bool        `yaml:"probe" doc:"Render a changed chart with further values, to reach what no target does. Default: true."`
}

// Accept names findings that a repository lives with.
type Accept struct {
	Place
	Code    string `yaml:"code" required:"true" enum:"invalid,dangling,upgrade-fails,value-removed,values-refused,crd-tightened,workflow-input,every-upgrade,kube-version,permission-lost" doc:"The findings' code."`
	Subject string `yaml:"subject" doc:"Only those whose subject matches this glob, such as Deployment/*."`
	Why     string `yaml:"why" required:"true" doc:"Why they are accepted."`
}

// ImpactRule says what a change under one path of one kind does.
type ImpactRule struct {
	Place
	Kind   string `yaml:"kind" required:"true" doc:"The kind, as Kind or Kind.group."`
	Path   string `yaml:"path" required:"true" doc:"The field, and all beneath it."`
	Action string `yaml:"action" required:"true" enum:"none,update,restart,replace" doc:"What a change there does."`
	Why    string `yaml:"why" doc:"The reason that the plan shows."`
}

// Units returns what has a version of its own: the root, unless it only lists components, and each component.
func (c *Config) Units() []*Config {
	if c.onlyListsComponents() {
		return c.components
	}
	return append([]*Config{c}, c.components...)
}

func (c *Config) onlyListsComponents() bool {
	return len(c.Components) > 0 && len(c.Targets) == 0 && len(c.Version) == 0
}

// ReleasedCharts returns the folder of each chart whose version the root config or one of its components owns.
func (c *Config) ReleasedCharts() []string { return c.charts }

// ChartFile returns the Chart.yaml in the unit's own folder as it was when the config was loaded, or nil.
func (c *Config) ChartFile() []byte { return c.chartFile }

// ValuesGlobs returns the globs of each entry's eachValues, from Dir. Targets has a target for each file that they matched.
func (c *Config) ValuesGlobs() [][]string { return c.valuesGlobs }

func (c *Config) shareCharts() {
	var charts []string
	all := append([]*Config{c}, c.components...)
	for _, unit := range all {
		if unit.Chart != "" {
			charts = append(charts, unit.Folder)
		}
		for _, target := range unit.Targets {
			if target.Helm != "" {
				charts = append(charts, target.Helm)
			}
		}
	}
	slices.Sort(charts)
	charts = slices.Compact(charts)
	for _, unit := range all {
		unit.charts = charts
	}
}

// TargetNames returns the targets' names in order.
func (c *Config) TargetNames() []string { return slices.Sorted(maps.Keys(c.Targets)) }

// Label returns a target's name as reports show it: COMPONENT/TARGET in a component.
func (c *Config) Label(target string) string { return strings.TrimPrefix(c.Name+"/"+target, "/") }
