package scaffold

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

const action = "goldpin/goldpin"

//go:embed workflow.yml.tmpl
var workflowText string

type workflow struct {
	Action, Branch, Folder, Config        string
	Forge                                 string
	Releases, Components, Siblings, Cache bool
	Nomad, OnlyReviews                    bool
	Schedules, Downstream                 bool
	Fetch                                 []string // commands that fetch the dependencies a checkout lacks
}

// addWorkflow puts the workflow at the top of the work tree, the only place where it runs.
func (p *Plan) addWorkflow(ctx context.Context, repo *repository, found *findings, configName, forge string) error {
	home, uses := workflowHome(repo, forge), action
	if home == forgejoFolder {
		uses = "https://github.com/" + action // Forgejo looks for a bare name on a server of its own
	}
	name := path.Join(repo.top, home, "workflows/goldpin.yml")
	for _, existing := range workflows(repo) {
		if text, _ := repo.ReadFile(existing); bytes.Contains(text, []byte(action+"@")) {
			p.skip(name, existing+" already runs goldpin")
			return nil
		}
	}
	if repo.exists(name) {
		p.skip(name, "it exists, and init overwrites nothing")
		return nil
	}
	folder, err := filepath.Rel(p.top, p.dir)
	if err != nil {
		return err
	}
	w := workflow{
		Action: uses, Forge: forge, Branch: repo.defaultBranch(ctx), Folder: filepath.ToSlash(folder), Config: configName,
		Releases: p.Config.Release.By != schema.ByExternal, Fetch: fetchCommands(repo, found.charts, p.Config),
		Cache: p.Config.Fetch, Components: len(p.Config.Components) > 0, Siblings: hasSiblingDependency(found.charts, p.Config),
		Nomad: needsNomad(p.Config), OnlyReviews: ReleasesNothing(p.Config),
		Schedules: slices.ContainsFunc(p.Config.Units(), followup.NeedsSchedule), Downstream: slices.ContainsFunc(p.Config.Units(), hasConsumersOnForge),
	}
	var text strings.Builder
	// The workflow has ${{ }} of its own.
	layout := template.Must(template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"quote": quote}).Parse(workflowText))
	if err := layout.Execute(&text, w); err != nil {
		return err
	}
	p.Files = append(p.Files, File{Name: name, Text: text.String()})
	return nil
}

func hasConsumersOnForge(unit *schema.Config) bool {
	return slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool { return entry.Dir == "" })
}

const forgejoFolder, giteaFolder = ".forgejo", ".gitea"

// workflowHome is the folder whose workflows run. Gitea and Forgejo read only the first that exists, so a new one would
// switch off the workflows in .github.
func workflowHome(repo *repository, forge string) string {
	for _, folder := range []string{forgejoFolder, giteaFolder} {
		if forge != "" && repo.exists(path.Join(repo.top, folder, "workflows")) {
			return folder
		}
	}
	return ".github"
}

// otherWorkflowFolders returns the lines of a .helmignore for those of Gitea and Forgejo.
func otherWorkflowFolders(repo *repository) (lines string) {
	for _, folder := range []string{forgejoFolder, giteaFolder} {
		if repo.exists(folder) {
			lines += "/" + folder + "/\n"
		}
	}
	return lines
}

func hasSiblingDependency(charts []chart, config *schema.Config) bool {
	for _, c := range charts {
		for _, dependency := range c.dependencies {
			isWanted := func(unit *schema.Config) bool {
				return unit.Chart != "" && unit.Chart == dependency.Name
			}
			if slices.Contains(config.ReleasedCharts(), c.dir) && slices.ContainsFunc(config.Units(), isWanted) {
				return true
			}
		}
	}
	return false
}

func fetchCommands(repo *repository, charts []chart, config *schema.Config) []string {
	if config.Fetch {
		return nil
	}
	var repositories, builds []string
	for _, c := range charts {
		remote := unfetchedRepositories(repo, c)
		if len(remote) == 0 || !slices.Contains(config.ReleasedCharts(), c.dir) {
			continue
		}
		builds = append(builds, "helm dependency build "+shellQuote(c.dir))
		// Helm wants to be told of each classic repository that a lock file names.
		repositories = append(repositories, slices.DeleteFunc(remote, func(url string) bool { return !strings.HasPrefix(url, "http") })...)
	}
	slices.Sort(repositories)
	var commands []string
	for i, url := range slices.Compact(repositories) {
		commands = append(commands, fmt.Sprintf("helm repo add dependency-%d %s", i+1, shellQuote(url)))
	}
	return append(commands, builds...)
}

// unfetchedRepositories lists where a chart's dependencies come from, if a fresh checkout would lack them.
func unfetchedRepositories(repo *repository, c chart) (urls []string) {
	missing := false
	for _, dependency := range c.dependencies {
		if !dependency.IsFetched() {
			continue
		}
		urls = append(urls, dependency.Repository)
		vendored := []string{glob.Escape(path.Join(c.dir, "charts", dependency.Name)) + "{,-*.tgz}"}
		missing = missing || !slices.ContainsFunc(repo.files, func(file string) bool { return glob.Covers(vendored, file) })
	}
	if !missing {
		return nil
	}
	return urls
}

var shellWord = lazyregexp.New(`^[\w.][\w./:@-]*$`)

// shellQuote also keeps a word on its line, and keeps Actions from reading ${{ in it.
func shellQuote(word string) string {
	if shellWord.MatchString(word) {
		return word
	}
	return "'" + strings.NewReplacer("'", `'\''`, "$", "$''", "\n", "", "\r", "").Replace(word) + "'"
}
