package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// In these shapes NAME stands for an object's name, VALUE for a quoted secret, and ENCODED for it in base64.
var (
	secretShapes = []string{
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {a: VALUE}, data: {b: ENCODED}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME}, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: VALUE}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME, annotations: {acme.io/copy: VALUE}}, immutable: true, data: VALUE}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringdata: {a: VALUE}, password: VALUE}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME, stringData: {a: VALUE}, labels: {data: {a: ENCODED}}}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: NAME}, spec: {data: [{a: ENCODED}]}, type: {a: VALUE}, stringData: [VALUE]}`,
		`{apiVersion: v1, Kind: secret, metadata: {name: NAME}, data: {a: ENCODED}}`,
		`{apiVersion: apps/v1, kind: Secret, metadata: {name: NAME}, stringData: {a: {b: VALUE}}}`,
	}
	// Each of these puts a Secret, given in YAML's flow style, in a document.
	wrappings = []func(secret string) string{
		func(secret string) string { return secret },
		func(secret string) string { return "\ufeff" + secret },
		func(secret string) string { return `{apiVersion: v1, kind: List, items: [` + secret + `]}` },
		func(secret string) string {
			return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: NAME}, spec: {values: {extra: [` + secret + `]}}}`
		},
		func(secret string) string {
			return `{apiVersion: acme.io/v1, kind: Object, metadata: {name: NAME}, spec: {manifest: ` + secret + `}}`
		},
		func(secret string) string {
			return `{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {a.yaml: ` + strconv.Quote(strings.Replace(secret, "kind: ", "kind:\n ", 1)) + `}}`
		},
	}
	// MARK is the part of a secret that no output may have.
	valueShapes = []string{"MARK", "a b MARK", `x"MARK\`, "postgres://app:MARK%zz@db", "first line\nMARK\nlast line\n", strings.Repeat("long ", 60) + "MARK", "é{{MARK}}"}

	failingActions = []string{
		`range .Values.v }}{{ end`, `urlParse (printf "%%%s" .Values.v)`, `mustToDate "2006" .Values.v`, `mustRegexFind (print "(" .Values.v) ""`,
		`semverCompare .Values.v "1.0.0"`, `eq .Values .Values`, `tpl (print .Values.v "{{") .`, `fail (toYaml .Values)`, `fail (b64enc .Values.v)`,
		`required (printf "%q" .Values.v) nil`, `include .Values.v .`, `.Values.v }}: {{ .Values.v`, `mustFromJson .Values.v`,
	}
)

// planter writes secrets of random shapes. Planters with one seed differ only in their mark.
type planter struct {
	*rand.Rand
	mark string
}

const markStem = "zq7planted"

func newPlanter(seed uint64, mark string) planter {
	return planter{rand.New(rand.NewPCG(seed, 0)), markStem + mark}
}

func (p planter) fill(shape string) string {
	value := strings.Replace(valueShapes[p.IntN(len(valueShapes))], "MARK", p.mark, 1)
	return strings.NewReplacer("VALUE", strconv.Quote(value), "ENCODED", base64.StdEncoding.EncodeToString([]byte(value))).Replace(shape)
}

// documents has each shape in each wrapping.
func (p planter) documents() string {
	var text strings.Builder
	for i, shape := range secretShapes {
		for j, wrap := range wrappings {
			text.WriteString("---\n" + strings.ReplaceAll(wrap(p.fill(shape)), "NAME", fmt.Sprintf("s%d-%d", i, j)) + "\n")
		}
	}
	return text.String()
}

// hasNoMark also looks for it in base64, at each of the three offsets.
func (w *world) hasNoMark(what, output string) {
	w.Helper()
	forms := []string{markStem}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(markStem[offset:]))[:8])
	}
	for line := range strings.Lines(output) {
		for _, form := range forms {
			if strings.Contains(line, form) {
				w.Errorf("%s shows a secret: %s", what, line)
			}
		}
	}
}

func plantedChart(p planter, selector string) githubtest.Files {
	return githubtest.Files{
		"chart/Chart.yaml":  "{apiVersion: v2, name: app, version: 1.0.0}",
		"chart/values.yaml": p.fill("v: VALUE\nusers: [{password: VALUE, admin: false}]\n"),
		"chart/templates/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: chart}, stringData: {v: {{ quote .Values.v }},
  u: {{ quote (first .Values.users).password }}}}
{{- range .Values.users }}{{ if .admin }}
---
{apiVersion: v1, kind: Service, metadata: {name: admin}, spec: {ports: [{port: 80}], selector: {app: ` + selector + `}}}
{{- end }}{{ end }}`,
	}
}

func TestNoCommandButRenderShowsASecretsValue(t *testing.T) {
	t.Parallel()
	for seed, store := range []string{"files", "digests"} {
		before, after := newPlanter(uint64(seed), "old"), newPlanter(uint64(seed), "new")
		files := plantedChart(before, "a")
		files["goldpin.yaml"] = "golden: {store: " + store + "}\ntargets: {plain: {files: [m.yaml]}, chart: {helm: chart}}\n"
		files["m.yaml"] = before.documents()
		w := newWorld(t, files)
		w.producer.Tag("v1.0.0", "main")

		changed := plantedChart(after, "b")
		// Besides each value, a name changes and a list's items move. The upgrade fails, and quotes what it has looked up.
		changed["m.yaml"] = strings.NewReplacer("s0-0", "s0-0-renamed", "extra: [", "extra: [{kind: ConfigMap}, ").Replace(after.documents())
		changed["chart/templates/check.yaml"] = `{{ with lookup "v1" "Secret" .Release.Namespace "chart" }}{{ fail (print "found " .data.v " " (b64dec .data.u)) }}{{ end }}`
		dir := w.checkout("main")
		rendertest.Write(t, dir, "old.yaml", files["m.yaml"])
		for name, text := range changed {
			rendertest.Write(t, dir, name, text)
		}
		for _, run := range []struct {
			exit int
			args string
			says []string
		}{
			{exitDone, "hash", []string{"plain"}},
			{exitFinding, "check", []string{"spec.manifest.stringData.a"}},
			{exitDone, "update --dry-run", []string{"spec.manifest.stringData.a"}},
			{exitDone, "diff " + filepath.Join(dir, "old.yaml") + " " + filepath.Join(dir, "m.yaml"), []string{"s0-0-renamed"}},
			{exitDone, "plan --base HEAD", []string{"found *** ***", "spec.selector.app"}},
		} {
			for _, format := range []string{"text", "json"} {
				out := w.runIn(dir, run.exit, append(strings.Fields(run.args), "--format", format)...)
				w.holds(out, run.says...)
				w.hasNoMark(run.args, out)
			}
		}
		done := w.action(dir, exitFinding, "push", pushTo("main"), "INPUT_COMMAND=check")
		w.holds(done.log, "::error ")
		w.hasNoMark("the action", fmt.Sprint(done))
		w.holds(w.runIn(dir, exitDone, "render"), after.mark)

		for name, text := range changed {
			files[name] = text
		}
		files = w.withGoldens(files)
		for name := range w.producer.Files("main") {
			if _, kept := files[name]; !kept {
				files[name] = githubtest.Deleted
			}
		}
		w.producer.Commit("main", "fix: rotate", files)
		w.hasNoMark("release", w.release()+w.openPull().Body)
		for name, text := range w.producer.Files(releaseBranch) {
			if _, isSource := changed[name]; !isSource {
				w.hasNoMark(name, text)
			}
		}
	}
}

func TestInitBumpAndStatusShowNoSecretsValue(t *testing.T) {
	planted := newPlanter(2, "old")
	files := plantedChart(planted, "a")
	files["m.yaml"], files["built/kustomization.yaml"] = planted.documents(), planted.fill("secretGenerator: [{name: db, literals: [VALUE]}]")
	files["broken/Chart.yaml"], files["broken/values.yaml"] = "{apiVersion: v2, name: broken, version: 1.0.0}", planted.fill("v: VALUE")
	files["broken/templates/a.yaml"] = "{{ fail .Values.v }}"
	p := newBumpProject(t, files)
	w := &world{T: t, env: p.env}
	out := p.goldpin(exitDone, "init") + p.stderr
	w.holds(out, "broken", "built")
	w.hasNoMark("init", out+p.read("goldpin.yaml"))

	p.write("goldpin.yaml", "pins: [{files: [s.yaml], path: stringData.v}, {files: [s.yaml], path: data.ref}]\ndownstream: [acme/shop]\n")
	p.producer.Tag("v1.1.0", "main")
	shop := p.server.AddRepo("acme/shop", githubtest.Files{"s.yaml": "kind: Secret\nstringData: {v: 1.0.0}\n---\nkind: ConfigMap\ndata: {ref: nightly}\n" +
		"---\nkind: Secret\nstringData:\n  v: " + planted.mark + "\n  w: nightly\n"})
	for _, args := range []string{"status", "status --format json", "bump --to 1.1.0 --dry-run", "bump --to 1.1.0 --format json"} {
		_, out := w.try(".", strings.Fields(args)...)
		w.holds(out, "1.0.0", "nightly", "(secret)")
		w.hasNoMark(args, out)
	}
	w.producer = shop
	w.holds(w.openPull().Body, "(secret)")
	w.hasNoMark("the pull request", w.openPull().Body)
}

func TestNoErrorShowsASecretsValue(t *testing.T) {
	t.Parallel()
	const (
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  a: "
		chart  = "-- goldpin.yaml --\ntargets: {app: {helm: ., values: [v.yaml]}}\n-- Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n"
		plain  = "-- goldpin.yaml --\ntargets: {app: {files: s.yaml}}\n-- s.yaml --\n" + secret
		built  = "-- goldpin.yaml --\ntargets: {app: {kustomize: .}}\n-- kustomization.yaml --\n"
	)
	mark := markStem + "bad"
	archives := []string{
		chart + "-- v.yaml --\nv: !!int VALUE", chart + "-- v.yaml --\n{}\n-- values.yaml --\nv: !!float VALUE",
		chart + "-- v.yaml --\n{}\n-- values.yaml --\na: b\n--- " + mark, chart + "-- v.yaml --\n? [VALUE]\n: a",
		chart + "-- v.yaml --\nv: VALUE\n-- values.schema.json --\n" + `{"properties": {"v": {"enum": ["a"], "format": "ipv4", "maxLength": 1}}}`,
		"-- goldpin.yaml --\ntargets: {app: {helm: ., valuesInline: VALUE}}",
		plain + "*" + mark, plain + "VALUE VALUE", plain + "!!binary VALUE", plain + "{{ " + mark + " }}", plain + "!" + mark + "! x",
		built + "resources: [s.yaml]\n-- s.yaml --\n" + secret + "!!int VALUE",
		built + "resources: [s.yaml, s.yaml]\n-- s.yaml --\n" + secret + "VALUE",
		built + "resources: [s.yaml]\n-- s.yaml --\n{apiVersion: v1, kind: Secret, stringdata: {a: VALUE}}",
		built + "secretGenerator: [{name: db, literals: [VALUE]}]",
		built + "secretGenerator: [{name: db, literals: [a=" + mark + ", a=" + mark + "]}]",
		built + "secretGenerator: [{name: db, literals: {a: VALUE}}]",
		built + "secretGenerator: [{name: db, envs: [a.env]}]\n-- a.env --\nA=" + mark + "\xff",
		built + "patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: VALUE}}'}]",
		built + "resources: [s.yaml]\npatches: [{target: {kind: Secret}, patch: '[{op: add, path: /no/where, value: VALUE}]'}]\n-- s.yaml --\n" + secret + "b",
		built + "resources: [s.yaml]\npatches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: VALUE}'}]\n-- s.yaml --\n" + secret + "b",
	}
	for _, action := range failingActions {
		for range 3 {
			archives = append(archives, chart+"-- v.yaml --\nv: VALUE\n-- templates/a.yaml --\n"+secret+"{{ "+action+" }}")
		}
	}
	w, p := &world{T: t, env: map[string]string{"GITHUB_API_URL": "http://127.0.0.1:9", "GITHUB_ACTIONS": "true"}}, newPlanter(1, "bad")
	for _, archive := range archives {
		archive = p.fill(archive)
		exit, out := w.try(rendertest.Unpack(t, archive), "check")
		if exit != exitBadInput {
			t.Errorf("%s\nexit %d: %s", archive, exit, out)
		}
		w.hasNoMark(archive+"\n", out)
	}
}
