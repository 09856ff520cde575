package pin

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

var fuzzedRules = []struct{ rule, file string }{
	{"{key: schema-version}, {uses: acme/platform}", ".github/workflows/ci.yml"},
	{"{chart: platform}", chartFile},
	{"{chart: platform, repository: ghcr.io/acme/charts}", "helmfile.yaml"},
	{"{chart: platform}, {source: github.com/acme/platform}, {image: ghcr.io/acme/app}", "kustomization.yaml"},
	{`{files: [a.yaml], path: "*.*"}, {files: [a.yaml], path: "envs.*.tag"}`, "a.yaml"},
	{`{files: [a.yaml], match: "tag: {version}"}`, "a.yaml"},
	{`{files: [a.txt], match: "app:{version}"}`, "a.txt"},
	{"{chart: platform}", requirementsFile},
	{"{chart: platform}, {source: github.com/acme/fleet}", "main.tf"},
	{"{chart: platform}, {source: github.com/acme/fleet}", "main.tf.json"},
	{"{image: ghcr.io/acme/app}, {source: github.com/acme/platform}", "Dockerfile"},
	{"{image: ghcr.io/acme/app}", ".github/workflows/ci.yml"},
	{"{image: acme/portal}, {source: git.example.com/acme/lib}", "values.yaml"},
	{"{chart: platform}", "helmfile.lock"},
	{"{chart: platform}, {image: ghcr.io/acme/app}", "prod/patch.yaml"},
	{"{chart: platform}, {image: ghcr.io/acme/app}", "prod/kustomization.yaml"},
	{"{chart: cert-store}, {image: ghcr.io/acme/app}, {uses: acme/platform}", "run.sh"},
}

// besideFuzzed holds the files that lead to a fuzzed one, or that it leads to.
var besideFuzzed = map[string]Files{
	"helmfile.lock": {"helmfile.yaml": []byte("releases: [{chart: acme/platform, version: 1.4.2}]")},
	"prod/patch.yaml": {
		"prod/kustomization.yaml": []byte("resources: [../base]\npatches: [{path: patch.yaml, target: {name: edge}}]"),
		"base/kustomization.yaml": []byte("resources: [edge.yaml]"), "base/edge.yaml": []byte(edgeRelease),
	},
	"prod/kustomization.yaml": {"base/kustomization.yaml": []byte("resources: [edge.yaml]"), "base/edge.yaml": []byte(edgeRelease)},
}

const edgeRelease = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: edge}, spec: {chart: {spec: {chart: platform}}}}`

// versionWord covers each version and commit, with the quotes that one may gain and the escapes that it may lose.
var versionWord = regexp.MustCompile(`(?:\\\r?\n?[ \t]*|[\w.+%~^="-])*(?:\d|\b[a-fA-F]{40})(?:\\\r?\n?[ \t]*|[\w.+%"-])*`)

func withoutVersions(data []byte) string {
	return string(versionWord.ReplaceAll(manifest.Decode(data), []byte("V")))
}

// anyBytesCheck returns what must hold of any file at all: no panic, a true report, an edit of versions alone that settles,
// and a steady stand-in.
func anyBytesCheck(t testing.TB) func(*testing.T, []byte) {
	var compiled []*Rules
	for _, fuzzed := range fuzzedRules {
		compiled = append(compiled, compile(t, fuzzed.rule))
	}
	goal := Goal{Version: semver.MustParse("2.10.0"), SHA: strings.Repeat("a", fullSHA)}
	return func(t *testing.T, data []byte) {
		for i, rules := range compiled {
			files := overlay(Files{fuzzedRules[i].file: data}, besideFuzzed[fuzzedRules[i].file])
			first := rules.Bump(files, goal)
			for _, possible := range scannerOf(rules).Scan(files, first, goal, anyRelease) {
				compile(t, possible.Rule)
			}
			for name, edited := range first.Edited {
				if withoutVersions(edited) != withoutVersions(files[name]) {
					t.Fatalf("%s changes more than versions: %q to %q", fuzzedRules[i].rule, files[name], edited)
				}
			}
			for _, pin := range first.Pins {
				if pin.Moved() == (pin.Reason != "") || pin.Moved() && len(first.Edited) == 0 || pin.Line < 1 || pin.Col < 1 {
					t.Fatalf("%s misreports %+v", fuzzedRules[i].rule, pin)
				}
			}
			if len(first.Edited) == 0 {
				continue
			}
			if again := rules.Bump(overlay(files, first.Edited), goal); len(again.Edited)+len(again.Problems) > 0 {
				t.Fatalf("%s does not settle on %q: %+v", fuzzedRules[i].rule, data, again)
			}
			checkStandIn(t, asOwn(t, rules), files, semver.MustParse("3.0.0-rc.1+b2"), "")
		}
	}
}

func caseInputs(t testing.TB) [][]byte {
	var inputs [][]byte
	for _, c := range loadCases(t) {
		for _, name := range slices.Sorted(maps.Keys(c.in)) {
			inputs = append(inputs, c.in[name])
		}
	}
	return inputs
}

func FuzzEdit(f *testing.F) {
	for _, data := range caseInputs(f) {
		f.Add(data)
	}
	f.Fuzz(anyBytesCheck(f))
}

// Random bytes seldom parse, so this puts YAML's own punctuation next to the digits of real cases.
func TestDamagedFiles(t *testing.T) {
	check, inputs, random := anyBytesCheck(t), caseInputs(t), rand.New(rand.NewPCG(5, 6))
	damage := []string{"'", `"`, "''", `\`, "\\\n", "\n", "\r", "\n    ", " ", "\t", " # ", "&a ", "*a", "! ", "!!str ", "|\n          ", "? ",
		"\u0085", "\u00a0", "\ufeff", "é", "-", "+", ".", "_", "@", "v", "^", "0", "-rc", ".tgz", "-alpine", "{", "}", ",", ": "}
	for range testtool.Rounds(1000) {
		data := pick(random, inputs...)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(data) + 1)
			if digit := bytes.IndexAny(data[at:], "0123456789"); digit >= 0 {
				at += digit
			}
			data = slices.Concat(data[:at], []byte(pick(random, damage...)), data[min(at+random.IntN(2), len(data)):])
		}
		check(t, data)
	}
}
