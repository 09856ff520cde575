package helm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// blamedForLimit renders a small chart with text appended to one file, and returns the file that is past a limit.
func blamedForLimit(t *testing.T, file, text string) string {
	t.Helper()
	files := map[string]string{
		"c/Chart.yaml":            "apiVersion: v2\nname: c\nversion: 1.0.0\n",
		"c/charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
		"mine.yaml":               "",
	}
	files[file] += text
	tree := &source.Tree{Root: t.TempDir()}
	for name, content := range files {
		name = tree.DiskPath(name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	var renderer Renderer
	defer renderer.Close()
	_, err := renderer.Render(t.Context(), tree, schema.Target{Helm: "c", Values: []string{"mine.yaml"}})
	problems, _ := errors.AsType[diag.List](err)
	if len(problems) != 1 || problems[0].Code != "limit" {
		t.Fatalf("%s: got %v, want a limit", file, err)
	}
	return problems[0].File
}

func TestFilesThatHelmParsesAreHeldToTheLimits(t *testing.T) {
	aliases := "text: &text " + strings.Repeat("x", 1<<16) + "\nlist: [" + strings.Repeat("*text,", 2100) + "]\n"
	brackets := "deep: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)
	dashes := "deep:\n" + strings.Repeat("- ", 300) + "x"
	for _, file := range []string{"mine.yaml", "c/values.yaml", "c/Chart.yaml", "c/Chart.lock", "c/charts/sub/values.yaml"} {
		for _, text := range []string{aliases, brackets, dashes} {
			if blamed := blamedForLimit(t, file, text); blamed != file {
				t.Errorf("blamed %s, want %s", blamed, file)
			}
		}
	}
}

func TestTemplatesAreHeldToTheLimits(t *testing.T) {
	const template = "c/templates/many.yaml"
	if blamed := blamedForLimit(t, template, `{{ repeat 100001 "---\nkind: A\n" }}`); blamed != template {
		t.Errorf("blamed %s, want %s", blamed, template)
	}
	defer func(limit time.Duration) { timeLimit = limit }(timeLimit)
	timeLimit = 0
	blamedForLimit(t, template, `{{ range until 1000 }}{{ range until 1000 }}{{ end }}{{ end }}`)
}
