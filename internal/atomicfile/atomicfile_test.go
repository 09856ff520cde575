//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func contents(t *testing.T, dir string) string {
	t.Helper()
	listing, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, item := range listing {
		data, _ := os.ReadFile(filepath.Join(dir, item.Name()))
		all = append(all, item.Name()+"="+string(data))
	}
	return strings.Join(all, " ")
}

func TestAFullDiskChangesNoFile(t *testing.T) {
	dir := t.TempDir()
	var limit syscall.Rlimit
	if err := errors.Join(WriteAll(dir, map[string][]byte{"a": []byte("old"), "b": []byte("old")}), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit)); err != nil {
		t.Fatal(err)
	}
	signal.Ignore(syscall.SIGXFSZ)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	failure := WriteAll(dir, map[string][]byte{"a": []byte("new"), "b": make([]byte, 2<<20)})
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if got := contents(t, dir); failure == nil || got != "a=old b=old" {
		t.Errorf("got %v and %.100q", failure, got)
	}
}

func TestAFileIsReplacedWholeAndKeepsItsMode(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "run.sh")
	// A second name shows whether the old content was written over, which a kill could cut short.
	killed := os.WriteFile(filepath.Join(dir, ".goldpin-ABCDEFGHIJKL.tmp"), []byte("cut sh"), 0o600)
	if err := errors.Join(killed, os.WriteFile(file, []byte("old"), 0o700), os.Link(file, filepath.Join(dir, "twin")), Write(dir, "run.sh", []byte("new"))); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o700 || contents(t, dir) != "run.sh=new twin=old" {
		t.Error(info.Mode(), err, contents(t, dir))
	}
}

func TestNothingIsWrittenOutside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(dir, "folder")), os.Symlink(filepath.Join(outside, "a"), filepath.Join(dir, "file"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"folder/a", "file", "../" + filepath.Base(outside) + "/a"} {
		if err := Write(dir, name, []byte("x")); err == nil || contents(t, outside) != "" {
			t.Errorf("%s: got %v and %q", name, err, contents(t, outside))
		}
	}
}
