package apitest

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"

	// These are read from the build cache. Importing them has go test run this again when they change.
	_ "github.com/goldpin/goldpin/golden"
	_ "github.com/goldpin/goldpin/release"
	_ "github.com/goldpin/goldpin/schema"
)

var record = flag.Bool("record", false, "add what is exported now to testdata/released.txt, as a release does")

func goCommand(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	testtool.Need(t, "go")
	var stderr strings.Builder
	command := exec.Command("go", args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func publicPackages(t *testing.T) (packages []*types.Package) {
	paths := []string{module + "golden", module + "release", module + "schema"}
	listing := goCommand(t, testtool.Root(), nil, append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	compiled := map[string]string{}
	for line := range strings.Lines(listing) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, path := range paths {
		pkg, err := reader.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

// broken returns the released facts that no longer hold.
func broken(released []string, packages ...*types.Package) []string {
	now := describe(packages, func(name string) bool { return slices.Contains(released, name+" type "+name) })
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool {
		_, holds := slices.BinarySearch(now, line)
		return holds
	})
}

func everyName(string) bool { return true }

func TestWhatWasReleasedIsStillExported(t *testing.T) {
	t.Parallel()
	packages := publicPackages(t)
	released := strings.FieldsFunc(rendertest.Read(t, "testdata", "released.txt"), func(r rune) bool { return r == '\n' })
	for _, line := range broken(released, packages...) {
		t.Errorf("gone or changed: %s", line)
	}
	if *record && !t.Failed() {
		rendertest.Write(t, "testdata", "released.txt", strings.Join(describe(packages, everyName), "\n")+"\n")
	}
}

func TestAnAdditionPassesAndABreakDoesNot(t *testing.T) {
	const released = `package p
type Request struct{ Repo *repo }
type repo struct{ Top string }
func (repo) Tags(prefix string) []string { return nil }
func Run(Request) {}
const Left = "left"`
	check := func(source string) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check(module+"p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	facts := describe([]*types.Package{check(released)}, everyName)
	for _, test := range []struct {
		old, replacement string
		want             []string
	}{
		{"Top string", "Top, Prefix string", nil},
		{"prefix string", "start string", nil},
		{"type Request struct", "type Checkout = repo\ntype Request = moved\ntype moved struct", nil},
		{"func Run(Request) {}", "", []string{"p.Run func(p.Request)"}},
		{"Run(Request)", "Run(*Request)", []string{"p.Run func(p.Request)"}},
		{"Top string", "top string", []string{"p.repo.Top field string"}},
		{"func (repo)", "func (*repo)", []string{"p.repo.Tags method func(string) ([]string)"}},
		{"Repo *repo", "Repo *repo; Names []string", []string{"p.Request is comparable"}},
		{`"left"`, `"later"`, []string{`p.Left const untyped string = "left"`}},
	} {
		got := broken(facts, check(strings.Replace(released, test.old, test.replacement, 1)))
		if !slices.Equal(got, test.want) {
			t.Errorf("%q to %q: (-want +got)\n%s", test.old, test.replacement, cmp.Diff(test.want, got))
		}
	}
}
