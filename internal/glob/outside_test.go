package glob

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAFolderOutsideTheRepositoryIsNotListed(t *testing.T) {
	repo, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(repo, ".git"), 0o777), os.Mkdir(filepath.Join(outside, "private"), 0o777),
		os.WriteFile(filepath.Join(outside, "private.yaml"), nil, 0o666), os.Symlink(outside, filepath.Join(repo, "link"))); err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(Files(repo, []string{"link/**/*.yaml"}), Folders(repo, []string{"link/*"}), Files(repo, []string{"**/*.yaml"}))
	if want := []string{"link/*.yaml", "link"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
