package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// BenchmarkPlanChanged times `plan --changed` after a change to one chart of a monorepo, beside `plan` in a repository
// of that chart alone. GOLDPIN_BENCH_MONOREPO names a git checkout with charts/*, which is cloned with its history and
// tags; GOLDPIN_BENCH_CHART lists the charts to try, with commas.
func BenchmarkPlanChanged(b *testing.B) {
	source := os.Getenv("GOLDPIN_BENCH_MONOREPO")
	if source == "" {
		b.Skip("set GOLDPIN_BENCH_MONOREPO to the absolute path of a git checkout with charts under charts/")
	}
	goldpin, monorepo := testtool.Binary(b), b.TempDir()
	b.Setenv("GITHUB_API_URL", "http://127.0.0.1:9")
	adopt := func(dir string) {
		rendertest.Run(b, dir, goldpin, "init")
		rendertest.Run(b, dir, "git", "add", "-A")
		rendertest.Run(b, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Adopt goldpin")
	}
	rendertest.Run(b, monorepo, "git", "clone", "-q", source, ".")
	adopt(monorepo)
	for chart := range strings.SplitSeq(cmp.Or(os.Getenv("GOLDPIN_BENCH_CHART"), "alertmanager"), ",") {
		b.Run(chart, func(b *testing.B) {
			alone, folder := b.TempDir(), filepath.Join("charts", chart)
			if err := os.CopyFS(filepath.Join(alone, folder), os.DirFS(filepath.Join(monorepo, folder))); err != nil {
				b.Fatal(err)
			}
			rendertest.Run(b, alone, "git", "init", "-q")
			adopt(alone)
			for _, dir := range []string{alone, monorepo} {
				rendertest.Write(b, dir, filepath.Join(folder, "templates/added.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: added}}\n")
				time.Sleep(time.Second) // git rereads files that are as new as its index
				rendertest.Run(b, dir, "git", "status", "--short")
				defer rendertest.Run(b, dir, "git", "clean", "-fq")
			}
			plan := func(dir string, flags ...string) time.Duration {
				start := time.Now()
				if out := rendertest.Run(b, dir, goldpin, append([]string{"plan", "--base", "HEAD"}, flags...)...); !strings.Contains(string(out), "ConfigMap added") {
					b.Fatalf("the plan lacks the change:\n%s", out)
				}
				return time.Since(start)
			}
			var changed, single time.Duration
			for b.Loop() {
				changed += plan(monorepo, "--changed")
				single += plan(alone)
			}
			b.ReportMetric(changed.Seconds()*1000/float64(b.N), "changed-ms")
			b.ReportMetric(single.Seconds()*1000/float64(b.N), "alone-ms")
			b.ReportMetric(changed.Seconds()/single.Seconds(), "ratio")
		})
	}
}
