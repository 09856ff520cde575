package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const scaledDeployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, " +
	"template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}\n"

// scaledComponents holds a component's files for each kind of monorepo. NAME is its name.
var scaledComponents = map[string]map[string]string{
	"charts":   {"Chart.yaml": "{apiVersion: v2, name: NAME, version: 1.0.0}\n", "templates/web.yaml": scaledDeployment},
	"overlays": {"kustomization.yaml": "{resources: [../../base], namePrefix: NAME-}\n"},
}

// newScaledMonorepo tags each component at an early commit of its own. The later commits change each in turn.
func newScaledMonorepo(b *testing.B, goldpin string, files map[string]string, components, commits int) string {
	dir := rendertest.Unpack(b, "-- goldpin.yaml --\ncomponents: [apps/*]\n-- base/kustomization.yaml --\nresources: [web.yaml]\n-- base/web.yaml --\n"+scaledDeployment)
	for i := range components {
		for name, text := range files {
			rendertest.Write(b, dir, fmt.Sprintf("apps/c%d/%s", i, name), strings.ReplaceAll(text, "NAME", fmt.Sprint("c", i)))
		}
	}
	rendertest.Run(b, dir, goldpin, "update")
	rendertest.Run(b, dir, "git", "init", "-q", "-b", "main")
	rendertest.Run(b, dir, "git", "add", "-A")
	rendertest.Run(b, dir, "git", "commit", "-qm", "Start")
	var stream strings.Builder
	stream.WriteString("reset refs/heads/main\nfrom refs/heads/main^0\n")
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\ncommitter t <t@example.invalid> %d +0000\ndata <<E\nfix: change %[1]d\nE\n", i+1, time.Now().Unix()+int64(i))
		fmt.Fprintf(&stream, "M 644 inline apps/c%d/notes.txt\ndata <<E\n%d\nE\n\n", i%components, i)
		if i < components {
			fmt.Fprintf(&stream, "reset refs/tags/c%d-1.0.0\nfrom :%d\n\n", i, i+1)
		}
	}
	load := exec.Command("git", "-C", dir, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	if out, err := load.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	time.Sleep(time.Second) // git rereads files that are as new as its index
	rendertest.Run(b, dir, "git", "reset", "-q", "--hard")
	return dir
}

// BenchmarkMonorepoScale gives the CPU time, git's included, for 10 components with 500 commits and for 100 with 5,000.
func BenchmarkMonorepoScale(b *testing.B) {
	goldpin := testtool.Binary(b)
	for kind, files := range scaledComponents {
		small, large := newScaledMonorepo(b, goldpin, files, 10, 500), newScaledMonorepo(b, goldpin, files, 100, 5000)
		for _, args := range [][]string{{"plan"}, {"release", "--dry-run"}} {
			b.Run(kind+"/"+args[0], func(b *testing.B) {
				cpu := func(dir string, components int) time.Duration {
					command := exec.Command(goldpin, args...)
					command.Dir, command.Env = dir, append(command.Environ(), "GITHUB_API_URL=http://127.0.0.1:9", "GITHUB_REPOSITORY=acme/apps", "GITHUB_TOKEN=", "GH_TOKEN=")
					out, err := command.CombinedOutput()
					if planned := strings.Count(string(out), "1.0.0 -> 1.0.1"); err != nil || planned != components {
						b.Fatalf("%v, with %d components planned:\n%s", err, planned, out)
					}
					return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
				}
				var ofSmall, ofLarge time.Duration
				for b.Loop() {
					ofSmall, ofLarge = ofSmall+cpu(small, 10), ofLarge+cpu(large, 100)
				}
				b.ReportMetric(ofSmall.Seconds()*1000/float64(b.N), "small-cpu-ms")
				b.ReportMetric(ofLarge.Seconds()*1000/float64(b.N), "large-cpu-ms")
				b.ReportMetric(ofLarge.Seconds()/ofSmall.Seconds(), "ratio")
			})
		}
	}
}
