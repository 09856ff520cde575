//go:build unix

package helm_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

// cost is the total of several runs, with the largest resident set of any.
type cost struct {
	rendertest.Cost
	peakMiB float64
}

func (c *cost) run(b *testing.B, dir, stdin, program string, args ...string) {
	b.Helper()
	peak := float64(c.Run(b, dir, stdin, program, args...).SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		peak /= 1024
	}
	c.peakMiB = max(c.peakMiB, peak)
}

// BenchmarkCheckBesideHelm times `goldpin check` on two threads, and one `helm template` per target under
// `xargs -P2`. GOLDPIN_BENCH_CHARTS names a chart, or a folder of charts; the targets are those that init finds.
func BenchmarkCheckBesideHelm(b *testing.B) {
	goldpin, dir, names, helmArgs := adoptCharts(b)
	b.Setenv("GOMAXPROCS", "2")
	var ours, theirs cost
	for b.Loop() {
		ours.run(b, dir, "", goldpin, "check")
		theirs.run(b, dir, strings.Join(helmArgs, "\x00"), "xargs", "-0", "-n2", "-P2", "helm", "template", "--include-crds")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(names)), "targets")
	b.ReportMetric(ours.Wall.Seconds()/float64(b.N), "check-s")
	b.ReportMetric(theirs.Wall.Seconds()/float64(b.N), "helm-s")
	b.ReportMetric(float64(theirs.Wall)/float64(ours.Wall), "times-faster")
	b.ReportMetric(float64(theirs.CPU)/float64(ours.CPU), "times-less-cpu")
	b.ReportMetric(ours.peakMiB, "peak-MiB")
}

// BenchmarkCheckScaling reports how much longer `goldpin check` takes on ten times the targets, or objects.
func BenchmarkCheckScaling(b *testing.B) {
	for _, size := range []struct {
		name         string
		small, large [2]int
	}{
		{"targets", [2]int{200, 10}, [2]int{2000, 10}},
		{"objects", [2]int{1, 2000}, [2]int{1, 20000}},
	} {
		b.Run(size.name, func(b *testing.B) {
			goldpin := testtool.Binary(b)
			smallDir, largeDir := scalingProject(b, size.small[0], size.small[1]), scalingProject(b, size.large[0], size.large[1])
			var small, large cost
			for b.Loop() {
				small.run(b, smallDir, "", goldpin, "check")
				large.run(b, largeDir, "", goldpin, "check")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(small.Wall.Seconds()/float64(b.N), "small-s")
			b.ReportMetric(large.Wall.Seconds()/float64(b.N), "large-s")
			b.ReportMetric(float64(large.Wall)/float64(small.Wall), "times-longer")
			b.ReportMetric(float64(large.CPU)/float64(small.CPU), "times-more-cpu")
			b.ReportMetric(large.peakMiB, "peak-MiB")
		})
	}
}

// scalingProject has no two objects alike, so that nothing is saved by remembering one.
func scalingProject(b *testing.B, targets, objects int) string {
	b.Helper()
	dir := rendertest.Unpack(b, `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/templates/deployments.yaml --
{{- range until (int .Values.count) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  labels:
    helm.sh/chart: {{ $.Chart.Name }}-{{ $.Chart.Version }}
spec:
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:{{ . }}
{{- end }}
`)
	config := []string{"targets:"}
	for i := range targets {
		config = append(config, fmt.Sprintf("  t%d: {helm: app, release: t%[1]d, valuesInline: {count: %d}}", i, objects))
	}
	rendertest.Write(b, dir, schema.ConfigFile, strings.Join(config, "\n"))
	rendertest.Run(b, dir, testtool.Binary(b), "update")
	return dir
}

// adoptCharts runs init on a copy of GOLDPIN_BENCH_CHARTS, and returns each target's name and its two arguments for Helm.
func adoptCharts(b *testing.B) (goldpin, dir string, names, helmArgs []string) {
	b.Helper()
	charts := os.Getenv("GOLDPIN_BENCH_CHARTS")
	if charts == "" {
		b.Skip("set GOLDPIN_BENCH_CHARTS to the absolute path of a chart, or of a folder of charts")
	}
	testtool.Need(b, "helm", "xargs")
	goldpin, dir = testtool.Binary(b), b.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "charts"), os.DirFS(charts)); err != nil {
		b.Fatal(err)
	}
	rendertest.Run(b, dir, goldpin, "init")
	config, err := schema.Load(filepath.Join(dir, schema.ConfigFile))
	if err != nil {
		b.Fatal(err)
	}
	for _, unit := range config.Units() {
		for _, target := range unit.Targets {
			if target.Helm != "" {
				names = append(names, unit.Label(target.Name))
				helmArgs = append(helmArgs, target.Helm, "--values="+cmp.Or(strings.Join(target.Values, ","), os.DevNull))
			}
		}
	}
	return goldpin, dir, names, helmArgs
}

// BenchmarkPlanBesideHelm times `goldpin plan` on two threads after each chart's appVersion has changed, and
// `helm template` of both sides of each target under `xargs -P2`. It takes its charts as BenchmarkCheckBesideHelm does.
func BenchmarkPlanBesideHelm(b *testing.B) {
	goldpin, dir, _, helmArgs := adoptCharts(b)
	old := b.TempDir()
	if err := os.CopyFS(old, os.DirFS(dir)); err != nil {
		b.Fatal(err)
	}
	for _, command := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm Adopt"} {
		rendertest.Run(b, dir, "git", strings.Fields(command)...)
	}
	files, _ := fs.Glob(os.DirFS(dir), "charts/*/Chart.yaml")
	for _, file := range files {
		rendertest.Write(b, dir, file, regexp.MustCompile(`(?m)^appVersion: *"?v?`).ReplaceAllString(rendertest.Read(b, dir, file), "${0}9"))
	}
	b.Setenv("GOMAXPROCS", "2")
	b.Setenv("GITHUB_API_URL", "http://127.0.0.1:9")
	var ours, theirs cost
	for b.Loop() {
		ours.run(b, dir, "", goldpin, "plan", "--base", "HEAD")
		for _, side := range []string{old, dir} {
			theirs.run(b, side, strings.Join(helmArgs, "\x00"), "xargs", "-0", "-n2", "-P2", "helm", "template", "--include-crds")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Wall.Seconds()/float64(b.N), "plan-s")
	b.ReportMetric(theirs.Wall.Seconds()/float64(b.N), "helm-s")
	b.ReportMetric(float64(theirs.Wall)/float64(ours.Wall), "times-faster")
	b.ReportMetric(float64(theirs.CPU)/float64(ours.CPU), "times-less-cpu")
	b.ReportMetric(ours.peakMiB, "peak-MiB")
}
