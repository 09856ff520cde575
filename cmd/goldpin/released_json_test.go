package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

var recordJSON = flag.Bool("record", false, "write the samples that testdata/released lacks; those that it has never change")

// releasedProducer is what the samples in testdata/released were made from.
const releasedProducer = `
-- goldpin.yaml --
targets: {web: {helm: chart}}
pins: [{chart: web}, {uses: acme/platform}]
downstream: [acme/app, acme/gone]
-- chart/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- chart/templates/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: apps}
spec:
  selector: {matchLabels: {app: one}}
  template:
    metadata: {labels: {app: one}}
    spec: {containers: [{name: web, image: "web:1"}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {word: one}}
`

// prose names the JSON fields that are for people to read, and may be reworded.
var prose = []string{"why", "warnings", "problem", "remedy", "reason", "error", "body", "diff", "waiting", "skipped", "text"}

// departures lists where a JSON value lacks what the sample has. Further keys are no departure.
func departures(path string, sample, got any) (found []string) {
	switch sample := sample.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, value := range sample {
			if _, present := fields[key]; !present {
				found = append(found, path+"."+key+" is gone")
			} else {
				found = append(found, departures(path+"."+key, value, fields[key])...)
			}
		}
		return found
	case []any:
		items, isList := got.([]any)
		if !isList || len(items) != len(sample) {
			break
		}
		for i := range sample {
			found = append(found, departures(path, sample[i], items[i])...)
		}
		return found
	default:
		text, isText := got.(string)
		if sample == got || isText && text != "" && slices.Contains(prose, path[strings.LastIndex(path, ".")+1:]) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and was %v", path, got, sample)}
}

var commitID = regexp.MustCompile(`"[0-9a-f]{40}"`)

// printsAsReleased runs a command with --format json, and holds its output to the sample of that name.
func (w *world) printsAsReleased(name, dir string, wantExit int, args ...string) {
	w.Helper()
	var stdout, stderr bytes.Buffer
	args = append(args, "--format", "json", "--config", filepath.Join(dir, "goldpin.yaml"))
	if exit := newApp(func(name string) string { return w.env[name] }, &stdout, &stderr).run(w.Context(), args); exit != wantExit {
		w.Fatalf("%s: exit %d, want %d\n%s%s", name, exit, wantExit, &stdout, &stderr)
	}
	printed := commitID.ReplaceAllString(strings.NewReplacer(w.server.URL, "SERVER", filepath.ToSlash(dir), "DIR").Replace(stdout.String()), `"COMMIT"`)
	file := "testdata/released/" + name + ".json"
	if _, absent := os.Stat(file); absent != nil && *recordJSON {
		rendertest.Write(w, ".", file, printed)
	}
	var sample, got any
	w.must(json.Unmarshal([]byte(rendertest.Read(w, ".", file)), &sample))
	w.must(json.Unmarshal([]byte(printed), &got))
	for _, departure := range departures(name, sample, got) {
		w.Error(departure)
	}
}

func TestEachCommandsJSONHoldsWhatWasReleased(t *testing.T) {
	t.Parallel()
	const template = "chart/templates/web.yaml"
	w := newWorld(t, filesOf(releasedProducer))
	w.producer.Tag("v1.0.0", "main")
	w.server.AddRepo("acme/app", pinning("v1.0.0"))
	dir := w.checkout("main")
	w.printsAsReleased("render", dir, exitDone, "render")
	w.printsAsReleased("render-out", dir, exitDone, "render", "--out", filepath.Join(dir, "out"), "--dry-run")
	w.printsAsReleased("hash", dir, exitDone, "hash")

	before := rendertest.Read(t, dir, template)
	after := strings.NewReplacer(": one", ": two", "web:1", "web:2").Replace(before)
	rendertest.Write(t, dir, "old.yaml", before)
	rendertest.Write(t, dir, template, after)
	w.printsAsReleased("check", dir, exitFinding, "check")
	w.printsAsReleased("diff", dir, exitDone, "diff", filepath.Join(dir, "old.yaml"), filepath.Join(dir, template))
	w.printsAsReleased("plan", dir, exitDone, "plan")
	w.printsAsReleased("update", dir, exitDone, "update")

	w.producer.Commit("main", "Change the selector", w.withGoldens(filesOf(strings.Replace(releasedProducer, before, after, 1))))
	w.printsAsReleased("release-dry-run", w.checkout("main"), exitFailure, "release", "--dry-run")
	w.printsAsReleased("release-proposed", w.checkout("main"), exitDone, "release")
	w.merge()
	w.printsAsReleased("release-published", w.checkout("main"), exitFailure, "release")
	w.printsAsReleased("bump", w.checkout("main"), exitFailure, "bump")
	w.printsAsReleased("status", w.checkout("main"), exitFailure, "status")
}

func TestTheJSONOfInitAndOfComponentsHoldsWhatWasReleased(t *testing.T) {
	t.Parallel()
	w := &world{T: t, server: githubtest.New(t, githubtest.Options{})}
	w.env = map[string]string{"GITHUB_API_URL": w.server.URL}
	dir := rendertest.Unpack(t, strings.ReplaceAll(releasedProducer, "-- chart/", "-- charts/web/"), `
-- charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 2.0.0}
-- charts/db/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: db}}
-- charts/broken/Chart.yaml --
{apiVersion: v2, name: broken, version: 2.0.0}
`)
	w.must(os.Remove(filepath.Join(dir, "goldpin.yaml")))
	rendertest.Run(t, dir, "git", "init", "-q", "-b", "main")
	w.printsAsReleased("init", dir, exitDone, "init")
	rendertest.Run(t, dir, "git", "add", ".")
	rendertest.Run(t, dir, "git", "commit", "-qm", "Adopt goldpin")
	rendertest.Write(t, dir, "charts/db/templates/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {a: b}}\n")
	w.printsAsReleased("plan-components", dir, exitDone, "plan", "--base", "main")
}

func TestADepartureFromASampleIsFound(t *testing.T) {
	const sample = `{"bump": "major", "changes": [{"why": "old words"}], "due": true}`
	for printed, want := range map[string]int{
		`{"bump": "major", "changes": [{"why": "new words", "more": 1}], "due": true, "findings": []}`: 0,
		`{"bump": "minor", "changes": [{"why": "old words"}], "due": "true"}`:                          2,
		`{"bump": "major", "changes": [{"why": ["a list"]}]}`:                                          2,
		`{"bump": "major", "changes": null, "due": true}`:                                              1,
	} {
		var then, now any
		if json.Unmarshal([]byte(sample), &then) != nil || json.Unmarshal([]byte(printed), &now) != nil {
			t.Fatal("not JSON")
		}
		if got := departures("", then, now); len(got) != want {
			t.Errorf("%s: got %q", printed, got)
		}
	}
}
