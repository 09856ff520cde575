package main

import (
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

const helmDocsBadges = "![Version: 1.2.0](https://img.shields.io/badge/Version-1.2.0-informational?style=flat-square) " +
	"![AppVersion: 1.2.0](https://img.shields.io/badge/AppVersion-1.2.0-informational?style=flat-square)\n"

func TestAfterInitAReleaseMovesTheBadgeInAChartsReadme(t *testing.T) {
	moved := "+" + strings.Replace(helmDocsBadges, "1.2.0", "2.0.0", 2)
	for name, test := range map[string]struct{ files, want string }{
		"one chart":   {"-- charts/web/README.md --\n" + helmDocsBadges, moved},
		"a component": {"-- charts/web/README.md --\n" + helmDocsBadges + initChart("charts/db", "db", false), moved},
		"by hand":     {"-- charts/web/Readme.md --\n<img src=\"/badge/chart_version-v1.2.0-blue.svg\">\n", "+<img src=\"/badge/chart_version-v2.0.0-blue.svg\">\n"},
		"of several":  {"-- charts/web/README.md --\n" + helmDocsBadges + "![Version: 7.0.0](a)\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newInitProject(t, initChart("charts/web", "web", false)+test.files, "web-1.2.0")
			p.adopt()
			args := []string{"release", "--dry-run", "--to", "2.0.0"}
			if name == "a component" {
				args = append(args, "--component", "web")
			}
			out := p.goldpin(0, args...)
			p.wantIn(out, test.want)
			wantSame(t, strings.Contains(out, "badge/"), test.want != "")
		})
	}
}

func TestInitKeepsAComponentsConfigOutOfItsPackage(t *testing.T) {
	files := "-- told/.helmignore --\n*.bak\n-- covered/.helmignore --\ngoldpin.*\n"
	var tags []string
	for _, dir := range []string{"bare", "told", "covered"} {
		files, tags = files+initChart(dir, "acme-"+dir, false), append(tags, "acme-"+dir+"-1.2.0")
	}
	p := newInitProject(t, files, tags...)
	out := p.adopt()
	p.wantIn(out, "skipped told/.helmignore: it exists; add /goldpin.yaml to it", "wrote bare/goldpin.yaml", "wrote covered/goldpin.yaml")
	wantSame(t, strings.Count(out, "skipped"), 1)
	chart, err := loader.Load(p.dir + "/bare")
	if err != nil || len(chart.Files) > 0 {
		t.Errorf("the package holds %v: %v", chart, err)
	}
	p.wantIn(p.goldpin(0, "release", "--dry-run"), "no release is due")

	top := newInitProject(t, initChart(".", "web", false)+"-- .helmignore --\n.git/\n")
	top.wantIn(top.adopt(), "skipped .helmignore: it exists; add /goldpin.yaml to it")
}

func TestInitWritesTheWorkflowWhereGiteaOrForgejoRunsIt(t *testing.T) {
	for folder, uses := range map[string]string{".github": "uses: seed", ".gitea": "uses: seed", ".forgejo": "uses: https://github.com/seed"} {
		t.Run(folder, func(t *testing.T) {
			p := newInitProject(t, initChart("chart", "web", false)+"-- "+folder+"/workflows/ci.yml --\n")
			p.goldpin(0, "init", "--forge", "gitea")
			workflow := rendertest.Read(t, p.dir, folder+"/workflows/goldpin.yml")
			p.wantIn(workflow, uses)
			wantSame(t, strings.Count(workflow, "        with:\n          forge: gitea\n"), 2)
		})
	}
	p := newInitProject(t, initChart("chart", "web", false)+"-- .gitea/workflows/ci.yml --\n")
	p.adopt()
	wantSame(t, slices.Contains(strings.Fields(rendertest.Read(t, p.dir, initWorkflow)), "forge:"), false)
}
