package pin

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// helmfileRelease is a release of a remote chart, or a dependency that one declares.
type helmfileRelease struct {
	chart, version   value
	name, repository string
}

// helmfile finds the chart rule's pins in one document of a helmfile.
func (s *search) helmfile(document value) {
	if s.rule.own {
		s.plainHelmfileReleases(document)
		return
	}
	for _, release := range helmfileReleases(document, s.roots) {
		if release.name == s.rule.Chart {
			s.referencedChart(release.chart, release.version, release.repository)
		}
	}
}

func (s *search) plainHelmfileReleases(document value) {
	for _, release := range document.get("releases").items() {
		chart := release.get("chart")
		folder, name := path.Split(chart.text())
		if name == s.rule.Chart && folder != "" && folder[0] != '.' && folder[0] != '/' {
			s.chartFrom(chart, release.get("version"), helmfileRepository(folder, s.roots))
		}
	}
}

func helmfileReleases(document value, roots []*yaml.Node) (releases []helmfileRelease) {
	templates := document.get("templates")
	for _, item := range document.get("releases").items() {
		for _, release := range append([]value{item}, inherited(item, "dependencies", templates).items()...) {
			chart := inherited(release, "chart", templates)
			if reference := parseChartReference(chart.text()); reference.folder != "" && !reference.isLocal() {
				releases = append(releases, helmfileRelease{chart, inherited(release, "version", templates), reference.name, helmfileRepository(reference.folder, roots)})
			}
		}
	}
	return releases
}

// inherited returns a release's field, or that of the nearest template that it inherits from.
func inherited(release value, field string, templates value) value {
	seen := map[*yaml.Node]bool{}
	for queue := []value{release}; len(queue) > 0; queue = queue[1:] {
		if found := queue[0].get(field); found.node != nil {
			return found
		}
		for _, parent := range slices.Backward(queue[0].get("inherit").items()) {
			template := templates.get(parent.get("template").text())
			if !seen[template.node] && !slices.ContainsFunc(parent.get("except").items(), func(v value) bool { return v.text() == field }) {
				seen[template.node], queue = true, append(queue, template)
			}
		}
	}
	return value{}
}

// helmfileRepository resolves the URL, ALIAS/ or ALIAS/FOLDER/ before a chart's name.
func helmfileRepository(prefix string, roots []*yaml.Node) string {
	if strings.Contains(prefix, "://") {
		return prefix
	}
	alias, folder, _ := strings.Cut(prefix, "/")
	for _, root := range roots {
		for _, repository := range valueOf(root).get("repositories").items() {
			if repository.get("name").text() == alias {
				return strings.TrimSuffix(repository.get("url").text(), "/") + "/" + folder
			}
		}
	}
	return unknownRepository
}
