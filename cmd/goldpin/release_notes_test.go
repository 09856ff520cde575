package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const listedChart = `
-- goldpin.yaml --
components: [chart, umbrella]
-- chart/Chart.yaml --
apiVersion: v2
name: app
version: 1.0.0
annotations:
  artifacthub.io/changes: |
    - First version
-- chart/CHANGELOG.md --
## Unreleased

- Back up first.

## 1.0.0
-- chart/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {level: info}}
-- umbrella/Chart.yaml --
{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: app, version: "*", repository: "file://../chart"}]}
`

func newListedChart(t *testing.T, more githubtest.Files) *world {
	files := filesOf(listedChart)
	for name, text := range more {
		files[name] = text
	}
	w := newWorld(t, files)
	w.producer.Tag("chart-1.0.0", "main")
	w.edit("main", "fix: log less", chartTemplate, "info", "warn")
	return w
}

func TestAReleaseTakesInUnreleasedNotesAndRewritesTheListForArtifactHub(t *testing.T) {
	t.Parallel()
	w := newListedChart(t, nil)
	w.release("--component", "chart")
	w.edit(w.openPull().Branch, "Describe it", "chart/Chart.yaml", "name: app\n", "name: app\ndescription: An app\n")
	w.edit("main", "feat: log least", chartTemplate, "warn", "error")
	w.release("--component", "chart")
	w.rests("--component", "chart")
	w.merge()
	wantSame(t, w.producer.Files("main")["chart/Chart.yaml"], `apiVersion: v2
name: app
description: An app
version: 1.1.0
annotations:
  artifacthub.io/changes: |
    - kind: fixed
      description: "log less"
    - kind: added
      description: "log least"
`)
	w.holds(w.producer.Files("main")["chart/CHANGELOG.md"], "## Unreleased\n\n## 1.1.0\n\n- Back up first.\n\n### Upgrade notes")
	w.holds(w.release("--component", "chart"), "no release is due")
	w.holds(w.producer.Releases()[0].Body, "- Back up first.")
}

func TestAListForArtifactHubStaysIfAPersonWroteItOrAHashWouldMove(t *testing.T) {
	const reads = `{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {a: {{ toJson %.Chart.Annotations | quote }}}}`
	for moved, files := range map[string]githubtest.Files{
		"":                 nil,
		"chart/default":    {"chart/templates/b.yaml": strings.Replace(reads, "%", "", 1)},
		"umbrella/default": {"umbrella/templates/b.yaml": strings.Replace(reads, "%", ".Subcharts.app", 1)},
	} {
		t.Run(moved, func(t *testing.T) {
			t.Parallel()
			w := newListedChart(t, files)
			if moved == "" {
				w.edit("main", "List it", "chart/Chart.yaml", "First version", "By hand")
			}
			before := w.producer.Files("main")["chart/Chart.yaml"]
			out := w.release("--component", "chart")
			wantSame(t, strings.Contains(out, "still describes chart-1.0.0, and to rewrite it would change the hash of "+moved), moved != "")
			wantSame(t, w.producer.Files(w.openPull().Branch)["chart/Chart.yaml"], strings.Replace(before, "1.0.0", "1.0.1", 1))
		})
	}
}

func TestARevertThatCameTooLateForTheNotesIsToldOf(t *testing.T) {
	t.Parallel()
	w := newListedChart(t, nil)
	w.edit("main", "feat: try", chartTemplate, "warn", "debug")
	w.edit("main", `Revert "feat: try"`, chartTemplate, "debug", "warn")
	w.release("--component", "chart")
	w.edit("main", `Revert "fix: log less"`, chartTemplate, "warn", "info")
	w.merge()
	w.holds(w.release("--component", "chart"), "[late-commits]")
	body := w.producer.Releases()[0].Body
	w.holds(body, `- Revert "fix: log less"`)
	wantSame(t, strings.Contains(body, "try"), false)
}
