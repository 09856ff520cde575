package schema

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/goldpin/goldpin/internal/diag"
)

func TestDefaultsAndShortForms(t *testing.T) {
	got, err := Parse("goldpin.yaml", []byte("\ufeff"+strings.ReplaceAll(`---
targets:
  a: &chart {helm: ./charts/a/, values: prod.yaml, kubeVersion: 1.30}
  b: {<<: *chart, values: []}
  c: {exec: [run, 010, on]}
release: {changelog: no, signoff: yes}
golden:
downstream: [acme/app]`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	want := &Config{
		Dir: got.Dir,
		Targets: map[string]Target{
			"a": {Name: "a", Helm: "charts/a", Values: []string{"prod.yaml"}, KubeVersion: "1.30"},
			"b": {Name: "b", Helm: "charts/a", KubeVersion: "1.30"},
			"c": {Name: "c", Exec: []string{"run", "010", "on"}, Timeout: 2 * time.Minute},
		},
		Golden:     Golden{Dir: "golden", Store: "files"},
		Release:    Release{Tag: "v{version}", By: "goldpin", StopAfter: "follow-ups", Signoff: true},
		Downstream: []Consumer{{Repo: "acme/app"}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(Place{}), cmpopts.IgnoreUnexported(Config{}, Target{}), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestEachMistakeGetsOneDiagnosticWithARemedy(t *testing.T) {
	for config, want := range map[string]string{
		"- a":                                        "1:1: the file must hold a mapping",
		"pins: []\n---\npins: []":                    "3:1: the file holds a second document",
		"pins: []\npins: []":                         `2:1: "pins" is already set on line 1`,
		"release: {stopafter: tag}":                  `did you mean "stopAfter"?`,
		"release:\n  tag: {version}":                 "2:8: tag must be a single value",
		"release: {tag: v1}":                         "not a pattern for git tags",
		"targets: {a: charts/a}":                     "1:14: a must be a mapping",
		"targets: {a: }":                             "a must be a mapping",
		"targets: {a: {}}":                           "does not say what it is",
		"targets: {a: {files: []}}":                  "files is empty",
		"targets: {a: {files: [!b.yaml ]}}":          "a leading ! as a tag",
		"targets: {a: {files: ['[']}}":               "not a valid glob",
		"targets: {a: {helm: /srv/a}}":               "absolute path",
		"targets: {a: {files: a, values: b}}":        "only beside helm",
		"targets: {a: {exec: [a], timeout: 5}}":      "must be a duration",
		"targets: {nul: {helm: a}}":                  "cannot be the name of a folder",
		"targets: {a: {helm: a}, A: {helm: a}}":      "would share a folder",
		"targets: {a: {helm: a, eachValues: 'x/*'}}": "matches no file",
		"golden: {dir: .}":                           "a folder of their own",
		"golden: {ignore: [{path: 'a..b'}]}":         "cannot read the path",
		"pins: [{uses: acme/platform@v1}]":           "not a repository's name",
		"pins: [{image: 'ghcr.io/acme/a:1'}]":        "has a tag or digest",
		"version: [{path: version}]":                 "which files",
		"version: [{files: a, match: VERSION}]":      "does not hold {version}",
		"downstream: [{repo: acme/a, topic: t}]":     "only beside org",
		"components: [none/*]":                       "matches no folder",
	} {
		_, err := Parse("goldpin.yaml", []byte(config))
		var problems diag.List
		if !errors.As(err, &problems) || len(problems) != 1 || problems[0].Line == 0 || problems[0].Remedy == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", config, err, want)
		}
	}
}

func TestATagPatternMatchesExactly(t *testing.T) {
	release := Release{Tag: "prometheus-{version}"}
	if got := release.VersionOf(release.TagFor("1.2.3-rc.1")); got == nil || got.String() != "1.2.3-rc.1" {
		t.Errorf("got %v", got)
	}
	for _, tag := range []string{"prometheus-adapter-1.2.3", "prometheus-v1.2.3", "prometheus-1.2", "kube-prometheus-1.2.3", "prometheus-01.2.3"} {
		if got := release.VersionOf(tag); got != nil {
			t.Errorf("%s is read as %s", tag, got)
		}
	}
}
