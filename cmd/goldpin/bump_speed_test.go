//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// applicationFiles is one application of a fleet. All run in a namespace with the chart's name, and use the owner's images.
var applicationFiles = map[string]string{
	"base/kustomization.yaml": "resources: [release.yaml, deployment.yaml]\n",
	"base/release.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: NAME\n  namespace: platform\n" +
		"spec:\n  chart:\n    spec:\n      chart: CHART\n      version: 1.0.0\n      sourceRef: {kind: HelmRepository, name: acme}\n  values:\n" +
		strings.Repeat("    # A setting that is left at its default.\n", 20) + "    replicas: 2\n",
	"base/deployment.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: NAME\n  namespace: platform\nspec:\n  template:\n    spec:\n" +
		"      containers:\n        - name: app\n          image: ghcr.io/acme/CHART:1.0.0\n          env:\n" +
		strings.Repeat("            - {name: SETTING, value: something}\n", 40),
	"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: version.yaml}]\n",
	"prod/version.yaml":       "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: NAME}\nspec: {chart: {spec: {version: 1.0.0}}}\n",
	"main.tf":                 "module \"net\" {\n  source = \"github.com/acme/CHART//net?ref=v1.0.0\"\n}\n" + strings.Repeat("output \"name\" { value = var.name }\n", 40),
	"Dockerfile":              "FROM ghcr.io/acme/CHART:1.0.0\n" + strings.Repeat("RUN make install\n", 20),
	"Makefile":                "CHART_VERSION := 1.0.0\n" + strings.Repeat("build:\n\tgo build ./...\n", 40),
	"main.go":                 "package main\n" + strings.Repeat("\nfunc step() error { return run(\"something\", 1, 2, 3) }\n", 200),
	"README.md":               strings.Repeat("This runs on the platform.\n", 100),
}

// BenchmarkBumpLocal bumps a git checkout of 20,000 files, in which one application in fifty pins the producer in five places
// and has a possible pin. Beside it, `grep -r` reads the same files for the producer's name.
func BenchmarkBumpLocal(b *testing.B) {
	const applications, pinning = 2000, 40
	goldpin, dir := testtool.Binary(b), b.TempDir()
	b.Setenv("GITHUB_API_URL", "http://127.0.0.1:9")
	rendertest.Write(b, dir, "goldpin.yaml", "pins: [{chart: platform}, {image: ghcr.io/acme/platform}, {source: github.com/acme/platform}, {uses: acme/platform}]")
	for i := range applications {
		name := fmt.Sprint("app", i)
		chart := name
		if i%(applications/pinning) == 0 {
			chart = "platform"
		}
		for file, text := range applicationFiles {
			rendertest.Write(b, dir, fmt.Sprintf("fleet/team%d/%s/%s", i%50, name, file), strings.NewReplacer("NAME", name, "CHART", chart).Replace(text))
		}
	}
	rendertest.Run(b, dir, "git", "init", "-q", "fleet")
	rendertest.Run(b, dir, "git", "-C", "fleet", "add", "-A")
	run := func(args ...string) (string, *os.ProcessState) {
		command := exec.CommandContext(b.Context(), args[0], args[1:]...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		if err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return string(out), command.ProcessState
	}
	var cpu, grepCPU time.Duration
	var peakKiB int64
	for minor := 1; b.Loop(); minor++ {
		out, state := run(goldpin, "bump", "--local", "fleet", "--to", fmt.Sprintf("1.%d.0", minor))
		if moved, possible := strings.Count(out, " -> "), strings.Count(out, "possible pin"); moved != 5*pinning || possible != pinning {
			b.Fatalf("%d pins moved, and %d are possible:\n%s", moved, possible, out)
		}
		cpu += state.UserTime() + state.SystemTime()
		peakKiB = max(peakKiB, state.SysUsage().(*syscall.Rusage).Maxrss)
		_, state = run("grep", "-rli", "--exclude-dir=.git", "platform", "fleet")
		grepCPU += state.UserTime() + state.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
	b.ReportMetric(grepCPU.Seconds()/float64(b.N), "grep-cpu-s")
}
