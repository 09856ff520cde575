package glob

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAllFilesReportsAFolderThatCannotBeListed(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"locked", "left-out"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Remove(filepath.Join(dir, name)) }) // TempDir reports what is left
	}
	if _, err := os.ReadDir(filepath.Join(dir, "locked")); err == nil {
		t.Skip("this user may list any folder")
	}
	var denied []string
	AllFiles(dir, []string{"**/*.yaml", "!left-out"}, func(folder string) { denied = append(denied, folder) })
	if !slices.Equal(slices.Compact(denied), []string{"locked"}) {
		t.Errorf("denied %q, want locked alone", denied)
	}
}
