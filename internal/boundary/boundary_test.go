package boundary

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/diag"
)

// lay makes files, each holding its own name, and links, written NAME>TARGET with $ for the new folder.
func lay(t *testing.T, entries string) string {
	t.Helper()
	t.Setenv("GITHUB_WORKSPACE", "")
	dir := withoutLinks(t.TempDir())
	for entry := range strings.FieldsSeq(entries) {
		name, target, isLink := strings.Cut(entry, ">")
		file := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(file), 0o777)
		if isLink {
			err = errors.Join(err, os.Symlink(strings.Replace(target, "$", dir, 1), file))
		} else {
			err = errors.Join(err, os.WriteFile(file, []byte(name), 0o666))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func outcome(data []byte, err error) string {
	if problems, ok := errors.AsType[diag.List](err); ok {
		return problems[0].Code + " " + problems[0].File
	} else if errors.Is(err, fs.ErrNotExist) {
		return "missing"
	} else if err != nil {
		return err.Error()
	}
	return string(data)
}

func expect(t *testing.T, read func(string) ([]byte, error), wanted map[string]string) {
	t.Helper()
	for name, want := range wanted {
		if got := outcome(read(name)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

const layout = `decoy repo-twin/a other/.git/config other/chart/a other/common/a other/chart/out>../../decoy plain/chart/a
	repo/.git/config repo/top repo/shared/a repo/shared/deep/b repo/shared/out>../../decoy repo/app/own
	repo/app/up>../top repo/app/absolute>$/repo/top repo/app/back>../../repo/top repo/app/deep>../shared/deep repo/app/beside>deep/../a
	repo/app/out>../../decoy repo/app/far>$/decoy repo/app/twin>../../repo-twin repo/app/chain>../shared/out repo/app/gone>../../none
	repo/app/token>../.git/config repo/app/git>../.git repo/app/shout>../.GIT/config repo/app/above>../.. repo/app/round>round
	repo/app/dangling>none entrance>repo`

func TestWhatIsRead(t *testing.T) {
	dir := lay(t, layout)
	for _, app := range []string{"repo/app", "entrance/app"} {
		wanted := map[string]string{
			"own": "repo/app/own", "../top": "repo/top", "up": "repo/top", "absolute": "repo/top", "back": "repo/top",
			"deep/b": "repo/shared/deep/b", "beside": "repo/shared/a",
			"none": "missing", "dangling": "missing", "own/x": "missing", "round": "unreadable round", "deep": "not-a-file deep",
			"out": "outside out", "far": "outside far", "twin/a": "outside twin", "chain": "outside ../shared/out", "gone": "outside gone",
			"token": "outside token", "git/config": "outside git", "shout": "outside shout", "above/repo/top": "outside above",
			"../../decoy": "outside ../../decoy", "../.git/config": "outside ../.git/config",
		}
		expect(t, Around(filepath.Join(dir, app)).ReadFile, wanted)
	}
}

func TestListingsAndDescriptionsStayInside(t *testing.T) {
	app := Around(filepath.Join(lay(t, layout), "repo/app"))
	_, listErr := app.ReadDir("twin")
	_, statErr := app.Stat("out")
	if inside, err := app.ReadDir("deep"); !IsRefusal(listErr) || !IsRefusal(statErr) || err != nil || len(inside) != 1 {
		t.Error(listErr, statErr, inside, err)
	}
}

func TestANamedPathOpensItselfAlone(t *testing.T) {
	repo := Around(filepath.Join(lay(t, layout), "repo"))
	named := repo.Naming("../other/chart", "../plain/chart", "app/out")
	expect(t, named.ReadFile, map[string]string{
		"../other/chart/a": "other/chart/a", "../other/common/a": "outside ../other/common/a",
		"../other/chart/out": "outside ../other/chart/out", "app/out": "outside app/out",
	})
	expect(t, named.StartingAt("../other/chart").ReadFile, map[string]string{
		"../other/common/a": "other/common/a", "../other/.git/config": "outside ../other/.git/config", "../decoy": "outside ../decoy",
	})
	expect(t, named.StartingAt("../plain/chart").ReadFile, map[string]string{"../decoy": "decoy"})
	expect(t, repo.StartingAt("../plain/chart").ReadFile, map[string]string{"../decoy": "outside ../decoy"})
	expect(t, repo.Naming("..").ReadFile, map[string]string{"../decoy": "decoy", ".git/config": "outside .git/config"})
	expect(t, repo.Naming(".git/config").ReadFile, map[string]string{".git/config": "repo/.git/config"})
}

func TestPathsFromTheCommandLine(t *testing.T) {
	dir := lay(t, layout+" free>decoy")
	t.Chdir(filepath.Join(dir, "entrance"))
	expect(t, ReadNamed, map[string]string{
		"../decoy": "decoy", "../free": "decoy", "app/up": "repo/top", ".git/config": "repo/.git/config",
		"app/out": "outside app/out", filepath.Join(dir, "repo/app/twin/a"): "outside app/twin", "app/deep/../out": "outside shared/out",
	})
}

func TestWithNoRepository(t *testing.T) {
	dir := lay(t, "decoy work/a work/app/up>../a work/app/out>../../decoy")
	app := filepath.Join(dir, "work/app")
	expect(t, Around(app).ReadFile, map[string]string{"up": "outside up", "../a": "work/a"})
	t.Chdir(filepath.Join(dir, "work"))
	expect(t, Around(app).ReadFile, map[string]string{"up": "work/a", "out": "outside out", "../../decoy": "decoy"})
	t.Setenv("GITHUB_WORKSPACE", filepath.Join(dir, "work"))
	expect(t, Around(app).ReadFile, map[string]string{"up": "work/a", "../../decoy": "outside ../../decoy"})
}

func TestASubmoduleIsPartOfItsRepositoryAndAWorkTreeIsNot(t *testing.T) {
	dir := lay(t, "repo/.git/config repo/top repo/module/up>../top repo/tree/up>../top")
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "repo/module/.git"), []byte("gitdir: ../.git/modules/module\n"), 0o666),
		os.WriteFile(filepath.Join(dir, "repo/tree/.git"), []byte("gitdir: /modules/repo/.git/worktrees/tree\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	expect(t, Around(filepath.Join(dir, "repo/module")).ReadFile, map[string]string{"up": "repo/top", ".git": "outside .git"})
	expect(t, Around(filepath.Join(dir, "repo/tree")).ReadFile, map[string]string{"up": "outside up"})
}

func TestAnExportMayBorrowFromItsCheckoutAlone(t *testing.T) {
	dir := lay(t, layout+" export/lent>$/repo/shared export/token>$/repo/.git/config export/out>../decoy")
	if err := MarkExport(filepath.Join(dir, "export"), filepath.Join(dir, "repo")); err != nil {
		t.Fatal(err)
	}
	expect(t, Around(filepath.Join(dir, "export")).ReadFile, map[string]string{
		"lent/a": "repo/shared/a", "lent/out": "outside lent/out", "token": "outside token", "out": "outside out",
	})
}
