package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t *testing.T, paths ...string) string {
	dir := t.TempDir()
	for _, path := range paths {
		must(t, atomicfile.Write(dir, path, []byte("old\n")))
	}
	return dir
}

func wantListed(t *testing.T, dir string, want ...string) {
	t.Helper()
	tree, err := Folder(dir).Tree(t.Context(), forge.Repo{}, forge.Commit{})
	must(t, err)
	var got []string
	for _, entry := range tree.Entries {
		got = append(got, entry.Path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestTreeSkipsWhatGitWould(t *testing.T) {
	dir := folderWith(t, "a b.yaml", "out/x.yaml", "out/deep/y.yaml", "sub/local.yaml", "sub/kept.yaml", "tracked/z.yaml", "web/node_modules/p/action.yml", "module/.git", "module/m.yaml")
	wantListed(t, dir, "a b.yaml", "out/deep/y.yaml", "out/x.yaml", "sub/kept.yaml", "sub/local.yaml", "tracked/z.yaml")

	must(t, atomicfile.Write(dir, ".gitignore", []byte("out/\nlocal.yaml\ntracked/\n")))
	must(t, exec.Command("git", "-C", dir, "init", "-q").Run())
	must(t, exec.Command("git", "-C", dir, "add", "-f", "tracked").Run())
	wantListed(t, dir, ".gitignore", "a b.yaml", "sub/kept.yaml", "tracked/z.yaml")
	wantListed(t, filepath.Join(dir, "sub"), "kept.yaml")
	wantListed(t, filepath.Join(dir, "out"), "deep/y.yaml", "x.yaml")
	wantListed(t, filepath.Join(dir, "out", "deep"), "y.yaml")
}

func TestSymlinksLeadNowhereAndModesStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and modes")
	}
	dir, outside := folderWith(t, "run.sh"), folderWith(t, "x.yaml")
	must(t, os.Chmod(filepath.Join(dir, "run.sh"), 0o750))
	must(t, os.Symlink(outside, filepath.Join(dir, "link")))
	must(t, os.Symlink(filepath.Join(outside, "x.yaml"), filepath.Join(dir, "x.yaml")))
	wantListed(t, dir, "run.sh")

	write := func(path string) error {
		_, err := Folder(dir).CommitFiles(t.Context(), forge.Repo{}, forge.Change{Files: []forge.File{{Path: path, Content: []byte("new\n")}}})
		return err
	}
	for _, path := range []string{"link/x.yaml", "x.yaml"} {
		if _, err := Folder(dir).Blob(t.Context(), forge.Repo{}, forge.Entry{Path: path}); err == nil || write(path) == nil {
			t.Errorf("%s was followed", path)
		}
	}
	must(t, write("run.sh"))
	info, err := os.Stat(filepath.Join(dir, "run.sh"))
	must(t, err)
	content, err := Folder(dir).Blob(t.Context(), forge.Repo{}, forge.Entry{Path: "run.sh"})
	if err != nil || string(content) != "new\n" || info.Mode().Perm() != 0o750 {
		t.Errorf("got %q, %v, %v", content, info.Mode(), err)
	}
}
