package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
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
	ignores := map[string]struct{ before, after string }{
		"bare":    {"", "/.helmignore\n/goldpin.yaml\n"},
		"unix":    {"*.bak\n", "*.bak\n/goldpin.yaml\n"},
		"windows": {"\ufeff*.bak\r\n*.tmp", "\ufeff*.bak\r\n*.tmp\r\n/goldpin.yaml\r\n"},
		"covered": {"goldpin.*\n", "goldpin.*\n"},
	}
	p := newInitProject(t, "-- shared --\n*.bak\n"+initChart("linked", "acme-linked", false))
	if err := os.Symlink("../shared", p.dir+"/linked/.helmignore"); err != nil {
		t.Fatal(err)
	}
	for dir, ignore := range ignores {
		for name, text := range filesOf(initChart(dir, "acme-"+dir, false)) {
			rendertest.Write(t, p.dir, name, text)
		}
		if ignore.before != "" {
			rendertest.Write(t, p.dir, dir+"/.helmignore", ignore.before)
		}
	}
	rendertest.Run(t, p.dir, "git", "add", ".")
	rendertest.Run(t, p.dir, "git", "commit", "-qm", "second")
	for _, dir := range slices.AppendSeq([]string{"linked"}, maps.Keys(ignores)) {
		rendertest.Run(t, p.dir, "git", "tag", "acme-"+dir+"-1.2.0")
	}
	p.wantIn(p.goldpin(0, "init", "--dry-run"), "would add /goldpin.yaml to unix/.helmignore\n")
	p.wantIn(p.goldpin(0, "init"), "added /goldpin.yaml to unix/.helmignore\n", "skipped linked/.helmignore: it exists; add /goldpin.yaml to it")
	for dir, ignore := range ignores {
		wantSame(t, rendertest.Read(t, p.dir, dir+"/.helmignore"), ignore.after)
		chart, err := loader.Load(p.dir + "/" + dir)
		if err != nil || slices.ContainsFunc(chart.Files, func(file *common.File) bool { return file.Name != ".helmignore" }) {
			t.Errorf("the package of %s holds %v: %v", dir, chart, err)
		}
		p.wantIn(p.goldpin(0, "release", "--dry-run", "--component", dir), "no release is due")
	}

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
