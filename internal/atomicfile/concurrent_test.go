//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/goldpin/goldpin/internal/boundary"
)

func TestWhatARunningWriteHasStagedStays(t *testing.T) {
	const staged = ".goldpin-ABCDEFGHIJKL.tmp"
	dir := t.TempDir()
	inner := filepath.Join(dir, "inner")
	release := claim(dir)
	if err := errors.Join(os.Mkdir(inner, 0o777), os.WriteFile(filepath.Join(inner, staged), []byte("theirs"), 0o666),
		Write(dir, "inner/a", []byte("1")), Write(inner, "b", []byte("2"))); err != nil {
		t.Fatal(err)
	}
	if got := contents(t, inner); got != staged+"=theirs a=1 b=2" {
		t.Errorf("beside a running write: %s", got)
	}
	release()
	if err := Write(inner, "b", []byte("3")); err != nil || contents(t, inner) != "a=1 b=3" {
		t.Errorf("after it was killed: %s, %v", contents(t, inner), err)
	}
}

func TestAFileThatWasSweptAwayIsStagedAgain(t *testing.T) {
	dir := t.TempDir()
	root, _, err := open(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(replace(root, "a", temporaryName("a"), []byte("new")), root.Close()); err != nil || contents(t, dir) != "a=new" {
		t.Error(contents(t, dir), err)
	}
}

func TestNoLinkLeadsAWriteIntoGit(t *testing.T) {
	dir := t.TempDir()
	hooks := filepath.Join(dir, ".git/hooks")
	if err := errors.Join(os.MkdirAll(hooks, 0o777), os.Symlink(".git/hooks", filepath.Join(dir, "golden"))); err != nil {
		t.Fatal(err)
	}
	if err := Write(dir, "golden/a", []byte("x")); !boundary.IsRefusal(err) || contents(t, hooks) != "" {
		t.Error(contents(t, hooks), err)
	}
}
