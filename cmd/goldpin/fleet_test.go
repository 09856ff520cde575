package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func commitAll(t testing.TB, dir string) {
	for _, line := range []string{"init -q", "add -A", "commit -qm all"} {
		rendertest.Run(t, dir, "git", strings.Fields(line)...)
	}
}

func TestTheFleetPagesExample(t *testing.T) { runFleetExample(t, "examples/fleet", "docs/fleets.md") }

func runFleetExample(t *testing.T, example, page string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testtool.Root(), example))); err != nil {
		t.Fatal(err)
	}
	commitAll(t, dir)
	edit, plan, _ := strings.Cut(codeBlocks(manual(t)[page], "console")[0], "\n$ goldpin ")
	words := strings.Fields(edit) // $ sed -i s/OLD/NEW/ FILE
	parts := strings.Split(words[3], "/")
	rendertest.Write(t, dir, words[4], strings.Replace(rendertest.Read(t, dir, words[4]), parts[1], parts[2], 1))
	line, want, _ := strings.Cut(plan, "\n")
	wantSame(t, runInCheckout(t, "-C "+dir+" "+line), want)
}

func TestAPlanAsksOnlyForTheChartsThatChange(t *testing.T) {
	var asked atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { asked.Add(1); http.NotFound(w, r) }))
	defer server.Close()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := rendertest.Unpack(t, `
-- goldpin.yaml --
{fetch: true, targets: {prod: {flux: cluster}}}
-- cluster/release.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: a}, spec: {url: "`+server.URL+`"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: a}, spec: {chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}}}
`)
	commitAll(t, dir)
	rendertest.Write(t, dir, "cluster/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: page, namespace: a}}")
	t.Chdir(dir)
	plan := func() (int, string) {
		var out bytes.Buffer
		env := map[string]string{"GITHUB_API_URL": "http://127.0.0.1:9"}
		return newApp(func(name string) string { return env[name] }, &out, &out).run(t.Context(), []string{"plan", "--base", "HEAD"}), out.String()
	}
	if exit, out := plan(); exit != 0 || !strings.Contains(out, "Plan: 1 to create.") || asked.Load() > 0 {
		t.Errorf("exit %d, %d requests, and:\n%s", exit, asked.Load(), out)
	}
	// A failed fetch is exit 3, and hides no other app's change.
	rendertest.Write(t, dir, "cluster/release.yaml", strings.Replace(rendertest.Read(t, dir, "cluster/release.yaml"), "1.0.0", "2.0.0", 1))
	if exit, out := plan(); exit != 3 || !strings.Contains(out, "+ ConfigMap a/page") || !strings.Contains(out, "HelmRelease a/web: cannot fetch") {
		t.Errorf("exit %d, and:\n%s", exit, out)
	}
}
