package pin

import "strings"

// blocks returns the bodies under a block's type and labels. In JSON, each level may be an object or a list of them.
func blocks(v value, labels ...string) []value {
	bodies := v.items()
	if len(bodies) == 0 {
		bodies = []value{v}
	}
	if len(labels) == 0 {
		return bodies
	}
	var found []value
	for _, body := range bodies {
		for _, child := range body.children() {
			if labels[0] == "*" || labels[0] == child.key {
				found = append(found, blocks(child, labels[1:]...)...)
			}
		}
	}
	return found
}

// terraformCharts finds the version of a helm_release.
func (s *search) terraformCharts(root value) {
	if !isTerraform(s.name) {
		return
	}
	for _, release := range blocks(root, "resource", "helm_release", "*") {
		chart, repository := release.get("chart"), release.get("repository")
		reference := parseChartReference(chart.text())
		if chart.isExpression() || reference.name != s.rule.Chart || reference.isLocal() {
			continue
		}
		from := strings.TrimSuffix(repository.text(), "/") + "/" + reference.folder
		switch {
		case strings.Contains(reference.folder, "://"):
			from = reference.folder
		case repository.node == nil && reference.folder != "" && release.get("version").node == nil:
			continue // a folder of the consumer's own
		// Without a scheme, the repository is one that helm repo add has named.
		case repository.isExpression() || !strings.Contains(repository.text(), "://") || strings.Contains(from, "${"):
			from = unknownRepository
		}
		s.referencedChart(chart, release.get("version"), from)
	}
}

// terraformModules finds the ref in a module's source.
func (s *search) terraformModules(root value) {
	if !isTerraform(s.name) {
		return
	}
	for _, module := range blocks(root, "module", "*") {
		s.remoteBase(module.get("source"), address(s.rule.Source))
	}
}
