package chartfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestAChartIsReadAsPeopleSaveIt(t *testing.T) {
	const text = "---\nname: app\nversion: 1.5\ndata: other\ndependencies:\n- ~\n- name: db\n  version: 2\n  repository: file://../db\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	want := chartfile.Chart{Exists: true, Name: "app", Version: "1.5", Dependencies: []chartfile.Dependency{{Name: "db", Version: "2", Repository: "file://../db"}}}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), utf16} {
		dir := t.TempDir()
		rendertest.Write(t, dir, chartfile.Name, saved)
		if diff := cmp.Diff(want, chartfile.Read(dir), cmpopts.IgnoreFields(want, "Data")); diff != "" {
			t.Errorf("%q: %s", saved, diff)
		}
	}
}

func TestTheFilesOfAPIVersion1(t *testing.T) {
	dir := rendertest.Unpack(t, `-- Chart.yaml --
name: app
-- requirements.yaml --
dependencies: [{name: db, version: 1.x}]
-- requirements.lock --
dependencies: [{name: db, version: 1.2.0}]
`)
	if declared, locked := chartfile.Read(dir).Dependencies, chartfile.ReadLock(dir); declared[0].Version != "1.x" || locked[0].Version != "1.2.0" {
		t.Error(declared, locked)
	}
}

func TestAnArchiveIsNotThatOfALongerName(t *testing.T) {
	for archive, want := range map[string]bool{"db-1.2.0.tgz": true, "db-v1.2.0-rc.1.tgz": true, "db-proxy-1.2.0.tgz": false, "db-1.2.0": false, "db-.tgz": false} {
		if _, got := (chartfile.Dependency{Name: "db"}).VersionIn(archive); got != want {
			t.Errorf("%s: got %v", archive, got)
		}
	}
}
