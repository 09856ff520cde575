//go:build linux

package kubernetes

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// application is four objects, of which each changes with the release.
const application = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels: {app.kubernetes.io/name: NAME, app.kubernetes.io/version: "RELEASE"}
spec:
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/name: NAME}
  template:
    metadata:
      labels: {app.kubernetes.io/name: NAME}
    spec:
      serviceAccountName: NAME
      containers:
        - name: app
          image: example.com/NAME:RELEASE
          ports: [{name: http, containerPort: 8080}]
          env: [{name: NAME, value: "on"}]
          envFrom: [{configMapRef: {name: NAME}}]
          readinessProbe: {httpGet: {path: /ready, port: http}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
  labels: {app.kubernetes.io/name: NAME, app.kubernetes.io/version: "RELEASE"}
spec:
  selector: {app.kubernetes.io/name: NAME}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data: {MODE: fast, BANNER: NAME RELEASE}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
  labels: {app.kubernetes.io/name: NAME, app.kubernetes.io/version: "RELEASE"}
`

func writeRelease(b *testing.B, objects int, release string) string {
	b.Helper()
	var text bytes.Buffer
	for i := range objects / 4 {
		text.WriteString(strings.NewReplacer("NAME", fmt.Sprint("app", i), "RELEASE", release).Replace(application))
	}
	file := filepath.Join(b.TempDir(), release+".yaml")
	if err := os.WriteFile(file, text.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	return file
}

// BenchmarkDiffBesideKubectl times both programs on 500 changed objects, kubectl against a local control plane.
func BenchmarkDiffBesideKubectl(b *testing.B) {
	goldpin, old, next := testtool.Binary(b), writeRelease(b, 500, "1.0"), writeRelease(b, 500, "1.1")
	kubectl := []string{"--kubeconfig", testtool.ControlPlane(b), "--cache-dir", b.TempDir(), "--server-side", "-f"}
	new(rendertest.Cost).Run(b, "", "", "kubectl", append(append([]string{"apply"}, kubectl...), old)...)
	own, peer := rendertest.Cost{Status: 1}, rendertest.Cost{Status: 1}
	for b.Loop() {
		peer.Run(b, "", "", "kubectl", append(append([]string{"diff"}, kubectl...), next)...)
		own.Run(b, "", "", goldpin, "diff", "--fail-on", "update", old, next)
	}
	b.ReportMetric(own.Wall.Seconds()/float64(b.N), "goldpin-s")
	b.ReportMetric(peer.Wall.Seconds()/float64(b.N), "kubectl-s")
	b.ReportMetric(float64(peer.Wall)/float64(own.Wall), "times-faster")
}

// BenchmarkDiffScaling reports the time for each object, and the peak memory, when every object changes.
func BenchmarkDiffScaling(b *testing.B) {
	for _, objects := range []int{500, 5_000, 50_000} {
		b.Run(fmt.Sprint(objects), func(b *testing.B) {
			goldpin, old, next := testtool.Binary(b), writeRelease(b, objects, "1.0"), writeRelease(b, objects, "1.1")
			cost := rendertest.Cost{Status: 1}
			var peakKiB int64
			for b.Loop() {
				state := cost.Run(b, "", "", goldpin, "diff", "--fail-on", "update", old, next)
				peakKiB = max(peakKiB, state.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*objects), "µs/object")
			b.ReportMetric(float64(cost.CPU.Microseconds())/float64(b.N*objects), "cpu-µs/object")
			b.ReportMetric(float64(peakKiB)/1024, "peak-MiB")
		})
	}
}

// BenchmarkLargeDifferences reports the CPU time of diff and of check for each line or item of one object, on inputs
// that are hard for a diff. It must not grow with their number.
func BenchmarkLargeDifferences(b *testing.B) {
	const (
		text     = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    "
		policy   = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: a}\nspec:\n  ingress:\n"
		role     = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\nrules:\n"
		resource = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nitems:\n"
	)
	scrambled := func(i, side int) uint32 { return rand.New(rand.NewPCG(uint64(i), uint64(side))).Uint32() }
	for _, input := range []struct {
		name, head string
		item       func(i, side int) string
	}{
		{"all-lines", text, func(i, side int) string { return fmt.Sprint(i, side, "\n    ") }},
		{"few-distinct-lines", text, func(i, side int) string { return fmt.Sprint(scrambled(i, side)%5, "\n    ") }},
		{"one-line", text, func(i, side int) string { return fmt.Sprintf(`{"id":%d,"on":%d},`, i, scrambled(i, side)%2) }},
		{"shifted-items", policy, func(i, side int) string { return fmt.Sprintf("  - ports: [{port: p%d}]\n", i+side) }},
		{"shifted-and-edited-items", resource, func(i, side int) string { return fmt.Sprintf("- {id: %d, v: %d}\n", i+side, side) }},
		{"shuffled-items", resource, func(i, side int) string { return fmt.Sprintf("- {id: %d}\n", scrambled(i, side)%5000) }},
		{"all-permissions", role, func(i, side int) string {
			return fmt.Sprintf("- {apiGroups: [''], resources: [r%d-%d], verbs: [get]}\n", i, side)
		}},
	} {
		for _, count := range []int{5_000, 50_000} {
			b.Run(fmt.Sprint(input.name, "/", count), func(b *testing.B) {
				goldpin, dir := testtool.Binary(b), b.TempDir()
				write := func(name, content string) string {
					if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
						b.Fatal(err)
					}
					return filepath.Join(dir, name)
				}
				var sides [2]strings.Builder
				for side := range sides {
					sides[side].WriteString(input.head)
					for i := range count {
						sides[side].WriteString(input.item(i, side))
					}
				}
				write("goldpin.yaml", "targets: {app: {files: app.yaml}}")
				write("app.yaml", sides[0].String())
				new(rendertest.Cost).Run(b, dir, "", goldpin, "update")
				old, next := write("old.yaml", sides[0].String()), write("app.yaml", sides[1].String())
				inDiff, inCheck := rendertest.Cost{Status: 1}, rendertest.Cost{Status: 1}
				for b.Loop() {
					inDiff.Run(b, "", "", goldpin, "diff", "--fail-on", "update", old, next)
					inCheck.Run(b, dir, "", goldpin, "check")
				}
				b.ReportMetric(float64(inDiff.CPU.Microseconds())/float64(b.N*count), "diff-cpu-µs/item")
				b.ReportMetric(float64(inCheck.CPU.Microseconds())/float64(b.N*count), "check-cpu-µs/item")
			})
		}
	}
}
