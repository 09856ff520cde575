package schema

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/atomicfile"
)

func TestARolloutsKeys(t *testing.T) {
	dir := t.TempDir()
	if err := atomicfile.WriteAll(dir, map[string][]byte{"charts/web/Chart.yaml": []byte("name: web\n")}); err != nil {
		t.Fatal(err)
	}
	const retract = "release: {retract: [{version: 1.0.2, why: x}]}\n"
	for config, want := range map[string]string{
		"downstream: [a/b, a/b]": "",
		"downstream: [{repo: a/b, env: x, base: one}, {repo: a/b, env: y, base: two}]": "",
		"followUps: {automerge: false}":                                                  "",
		"release: {retract: [{version: v1.0.2, why: x}]}":                                "",
		"followUps: {automerge: true}":                                                   `automerge cannot be "true"`,
		"followUps: {automerge: replace}":                                                `automerge cannot be "replace"`,
		"followUps: {soak: 1d}":                                                          "soak must be a duration",
		"downstream: [{repo: a/b, wave: 0}]":                                             "waves count from 1",
		"downstream: [{repo: a/b, env: x--into-y}]":                                      "cannot be the name of an environment",
		"downstream: [{repo: a/b, files: [x]}]":                                          "files has a meaning only beside env",
		"downstream: [{repo: a/b, env: x, files: []}]":                                   "files is empty",
		"downstream: [{dir: a, automerge: restart}]":                                     "only beside repo or org",
		"downstream: [{org: a, except: [sandbox]}]":                                      `"sandbox" is no repository of a`,
		"downstream: [a/b, {repo: A/b, env: x, files: [x]}]":                             "shares its files",
		"downstream: [{repo: a/b, env: x, files: [x]}, {repo: a/b, env: X, files: [y]}]": "has the environment X twice",
		"release: {retract: [{version: 1.0, why: x}]}":                                   "is not a full version",
		"release: {retract: [{version: 1.0.2}]}":                                         "why is missing",
		"components: [charts/*]\n" + retract:                                             "no versions of its own to retract",
	} {
		_, err := Parse(filepath.Join(dir, ConfigFile), []byte(config))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", config, err, want)
		}
	}
	config, err := Parse(filepath.Join(dir, ConfigFile), []byte("components: [charts/*]\ntargets: {a: {files: [a]}}\n"+retract))
	if err != nil || len(config.Release.Retract) != 1 || len(config.Units()[1].Release.Retract) != 0 {
		t.Errorf("a component inherits retract, or: %v", err)
	}
}
