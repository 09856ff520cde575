package installation

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
)

func TestMain(m *testing.M) {
	Serve()
	m.Run()
}

func requestFor(t *testing.T, template string, release pin.Release) Request {
	root := t.TempDir()
	for name, text := range map[string]string{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "templates/all.yaml": template} {
		if err := atomicfile.Write(root, name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return Request{Old: Chart{Root: root, Folder: ".", Version: "1.0.0"}, New: Chart{Root: root, Folder: ".", Version: "2.0.0"}, Release: release}
}

func TestParametersWinAndNothingMadeFromValuesComesBack(t *testing.T) {
	result, err := Compare(t.Context(), requestFor(t,
		`{{ if and (eq .Values.count 3) (eq .Values.text "3") (eq .Values.pair "a,b") (eq (len .Values.list) 2) (eq .Chart.Version "1.0.0") }}
{apiVersion: acme.io/v1, kind: {{ title .Values.word }}, metadata: {name: {{ .Values.word }} } }{{ end }}`,
		pin.Release{Values: []byte("{word: hunter2, count: 1}"), Parameters: []pin.Parameter{
			{Name: "count", Value: "3"}, {Name: "text", Value: "3", ForceString: true}, {Name: "pair", Value: "a,b"}, {Name: "list", Value: "{a,b}"},
		}}))
	if changes := result.Plan.Changes; err != nil || len(changes) != 1 || changes[0].Action != impact.Delete || changes[0].Kind != "custom resource" || changes[0].Name != "" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestOutputIsLimited(t *testing.T) {
	_, err := Compare(t.Context(), requestFor(t, `{{ if eq .Chart.Version "2.0.0" }}{{ range 10000 }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a{{ . }} } }{{ end }}{{ end }}`, pin.Release{}))
	if !errors.Is(err, ErrOutput) {
		t.Errorf("got %v", err)
	}
}

func TestTheChildHasNoEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a child's environment")
	}
	t.Setenv("GITHUB_TOKEN", "a token")
	request := requestFor(t, "{{ range 9000000000000000000 }}{{ end }}", pin.Release{})
	go func() { _, _ = Compare(t.Context(), request) }() // ends with the test
	for range 1000 {
		time.Sleep(10 * time.Millisecond)
		lists, _ := filepath.Glob("/proc/self/task/*/children")
		if len(lists) == 0 {
			t.Skip("this kernel does not list children")
		}
		for _, list := range lists {
			pid, _ := os.ReadFile(list)
			child := "/proc/" + string(bytes.TrimSpace(pid))
			if line, _ := os.ReadFile(child + "/cmdline"); !bytes.Contains(line, []byte(subcommand)) {
				continue
			}
			if environment, err := os.ReadFile(child + "/environ"); err != nil || len(environment) > 0 {
				t.Errorf("the child has %d bytes of environment: %v", len(environment), err)
			}
			return
		}
	}
	t.Error("no child was started")
}
