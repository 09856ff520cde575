package pin

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// layouts holds, for each format, ways to write a pin at VERSION. DECOY is the same version where it is no pin.
// A | in a layout's text separates what a file has once from what may repeat.
var layouts = map[string][]string{
	"main.tf": {
		"|resource \"helm_release\" \"a\" {\n  # é DECOY\n  version = \"VERSION\"\n  chart   = \"platform\"\n  other   = \"DECOY\"\n}\n",
		"|resource helm_release b {\n\tchart = \"oci://h.example/platform\"\n\t/* 👩‍💻 */ version=\"= VERSION\" // DECOY\n}\n",
		"|module \"a\" { source = \"git::https://github.com/acme/fleet.git//DECOY?ref=vVERSION&depth=1\" }\n",
		"|locals {\n  a = <<EOT\nmodule \"a\" { source = \"github.com/acme/fleet?ref=vDECOY\" }\nEOT\n}\n",
	},
	"Dockerfile": {
		"|FROM ghcr.io/acme/app:VERSION AS DECOY\n",
		"|  from --platform=DECOY \\\n# DECOY é\n\n\tghcr.io/acme/app:VERSION\n",
		"|COPY --from='ghcr.io/acme/app:VERSION' /DECOY /\n",
		"|RUN <<EOT\nFROM ghcr.io/acme/app:DECOY\nEOT\n",
	},
	".github/workflows/ci.yml": {
		"jobs:\n  a:\n    steps:\n|      - uses: 'docker://ghcr.io/acme/app:VERSION' # DECOY\n",
		"jobs:\n  a:\n    steps:\n|      - {name: é DECOY, run: 'docker run ghcr.io/acme/app:DECOY'}\n",
	},
	"values.yaml": {
		"list:\n|  - image: {name: ghcr.io/acme/app, version: \"VERSION\"} # DECOY\n",
		"list:\n|  - version: VERSION\n    repository: ghcr.io/acme/app\n",
		"list:\n|  - https://github.com/acme/fleet/releases/download/vVERSION/crds.yaml\n",
		"list:\n|  - {name: ghcr.io/acme/app-db, version: DECOY}\n",
	},
	requirementsFile: {"dependencies:\n|  - {name: platform, version: =VERSION}\n", "dependencies:\n|  - {name: other, version: DECOY}\n"},
	"helmfile.yaml":  {"releases:\n|  - {name: DECOY, chart: 'oci://h.example/platform:VERSION'}\n"},
	"prod/kustomization.yaml": {
		"resources: [../base]\npatches:\n|  - target: {name: edge}\n    patch: |-\n      # é DECOY\n\n      - op: add\n        path: /spec/chart/spec/version\n        value: VERSION\n",
		"resources: [../base]\npatches:\n|  - patch: '{kind: HelmRelease, metadata: {name: ''edge''}, spec: {chart: {spec: {version: ''VERSION''}}}}'\n",
		"resources: [../base]\npatches:\n|  - patch: \"kind: HelmRelease\\nmetadata: {name: edge}\\nspec: {a: \\\"DECOY\\\",\n      chart: {spec: {version: VERSION}}}\"\n",
		"resources: [../base]\npatches:\n|  - patch: >\n      {kind: HelmRelease, metadata: {name: other},\n      spec: {chart: {spec: {version: DECOY}}}}\n",
	},
}

// Each file is written twice, before and after, so the right bytes are known without a parser.
func TestEachFormatChangesOnlyTheVersionsBytesAndOnlyOnce(t *testing.T) {
	rules := compile(t, "{chart: platform}, {source: github.com/acme/fleet}, {image: ghcr.io/acme/app}")
	for name, choices := range layouts {
		random := rand.New(rand.NewPCG(7, 8))
		for range 150 {
			goal, before, after := pick(random, "0.9.0", "1.10.0", "2.0.0", "2026.1.1", "2.0.0-rc.10"), "", ""
			for i := range 1 + random.IntN(4) {
				head, item, _ := strings.Cut(pick(random, choices...), "|")
				if i == 0 {
					before, after = head, head
				}
				old := goalOf(pick(random, "0.1.0", "1.9.10", "1.10.0", "2.0.0-rc.2", "10.0.0")).Version
				now, to := old, goalOf(goal).Version
				if to.GreaterThan(old) && (to.Prerelease() == "" || old.Prerelease() != "") {
					now = to
				}
				item = strings.ReplaceAll(item, "DECOY", old.String())
				before, after = before+strings.Replace(item, "VERSION", old.String(), 1), after+strings.Replace(item, "VERSION", now.String(), 1)
			}
			start, lineEnd, cut := pick(random, "", "\ufeff", "# 🚀\n\n"), pick(random, "\n", "\r\n"), pick(random, "", "\n")
			save := func(text string) Files {
				return overlay(Files{name: []byte(strings.ReplaceAll(start+strings.TrimSuffix(text, cut), "\n", lineEnd))}, besideFuzzed[name])
			}
			result := rules.Bump(save(before), goalOf(goal))
			if diff := diffFiles(save(after), overlay(save(before), result.Edited)); diff != "" || len(result.Problems) > 0 {
				t.Fatalf("%s to %s: %v\n%s\n%s", name, goal, result.Problems, before, diff)
			}
			if again := rules.Bump(save(after), goalOf(goal)); len(again.Edited) > 0 {
				t.Fatalf("%s: a second run edits %+v", name, again.Pins)
			}
		}
	}
}
