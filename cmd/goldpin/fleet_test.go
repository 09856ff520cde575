package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func commitAll(t testing.TB, dir string) {
	for _, line := range []string{"init -q", "add -A", "commit -qm all"} {
		rendertest.Run(t, dir, "git", strings.Fields(line)...)
	}
}

func TestTheFleetPagesExample(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testtool.Root(), "examples/fleet"))); err != nil {
		t.Fatal(err)
	}
	commitAll(t, dir)
	edit, plan, _ := strings.Cut(codeBlocks(manual(t)["docs/fleets.md"], "console")[0], "\n$ goldpin ")
	words := strings.Fields(edit) // $ sed -i s/OLD/NEW/ FILE
	parts := strings.Split(words[3], "/")
	rendertest.Write(t, dir, words[4], strings.Replace(rendertest.Read(t, dir, words[4]), parts[1], parts[2], 1))
	line, want, _ := strings.Cut(plan, "\n")
	wantSame(t, runInCheckout(t, "-C "+dir+" "+line), want)
}
