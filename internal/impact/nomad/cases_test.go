package nomad

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// measuredCase is a file of testdata/cases. The top of .ci/tools/measure-nomad describes it.
type measuredCase struct {
	name, file, header string
	files              map[string]string
	old, next          manifest.Object
}

func parse(t testing.TB, json string) manifest.Object {
	t.Helper()
	job, err := nomadjob.Parse("job.json", []byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func caseNamed(t testing.TB, name string) measuredCase {
	t.Helper()
	c := measuredCase{name: name, file: filepath.Join("testdata", "cases", name+".txtar"), files: map[string]string{}}
	archive, err := txtar.ParseFile(c.file)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		c.files[file.Name] = string(file.Data)
	}
	c.header, c.old, c.next = string(archive.Comment), parse(t, c.files["old.json"]), parse(t, c.files["new.json"])
	return c
}

func measuredCases(t testing.TB) (cases []measuredCase) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", "cases", "*.txtar"))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		cases = append(cases, caseNamed(t, strings.TrimSuffix(filepath.Base(file), ".txtar")))
	}
	return cases
}

func compare(old, next manifest.Object) impact.Plan {
	return Platform{}.Compare([]impact.Input{{Old: []manifest.Object{old}, New: []manifest.Object{next}}}, nil)
}

var wanted = regexp.MustCompile(`(?m)^want ?(\S*): (\w+)$`)

func TestMeasuredCases(t *testing.T) {
	for _, c := range measuredCases(t) {
		plan := compare(c.old, c.next)
		got := map[string]impact.Action{"": plan.Worst()}
		for _, change := range plan.Changes {
			_, group, _ := strings.Cut(change.Name, "/")
			got[group] = change.Action
			lacksReason := slices.ContainsFunc(change.Fields, func(field impact.Field) bool { return field.Why == "" })
			if change.NotChecked || lacksReason || change.Action != impact.None && change.Action != impact.Create && change.Action != impact.Delete && len(change.Fields) == 0 {
				t.Errorf("%s: %+v is not checked, or has no reason", c.name, change)
			}
		}
		wants := wanted.FindAllStringSubmatch(c.header, -1)
		if len(wants) == 0 {
			t.Errorf("%s is not measured", c.name)
		}
		for _, want := range wants {
			group, action := want[1], want[2]
			if strings.Contains(c.header, "plan "+group+": nothing\n") {
				action = wants[0][2] // with no allocation to count, the group changes as its job does
			}
			if got[group].String() != action {
				t.Errorf("%s: got %s, and Nomad says %q", c.name, got[group], want[0])
			}
		}
		if same := manifest.Equal(c.old.Tree, c.next.Tree); same != (len(plan.Changes) == 0) {
			t.Errorf("%s: the goldens are the same: %t, and the plan has %d changes", c.name, same, len(plan.Changes))
		}
	}
}

func TestEveryRuleWinsAMeasuredCase(t *testing.T) {
	wins := map[int]bool{}
	for _, c := range measuredCases(t) {
		was, now := job{Object: c.old}, job{Object: c.next}
		for _, changed := range differences(nil, c.old.Tree, c.next.Tree) {
			for _, name := range now.groups() {
				if g := groupOf(was, now, name); g.was.group != nil && (changed.group() == "" || changed.group() == name) {
					wins[g.firstMatch(changed)] = true
				}
			}
		}
	}
	for i, row := range rules {
		if wins[i] == row.unmeasured {
			t.Errorf("row %d, for %s: wins a case: %t, is unmeasured: %t", i, row.under, wins[i], row.unmeasured)
		}
	}
}

func TestCasesMatchANomadServer(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "nomad", "python3")
	if !testtool.InLoopbackOnly(t) {
		return
	}
	dir, server := t.TempDir(), testtool.Script(t, "nomad-server")
	rendertest.Run(t, dir, server, "up", dir)
	defer rendertest.Run(t, dir, server, "down", dir)
	measure := exec.Command(testtool.Script(t, "measure-nomad"))
	for _, c := range measuredCases(t) {
		measure.Args = append(measure.Args, c.file)
	}
	measure.Env = append(os.Environ(), "NOMAD_ADDR="+strings.TrimSpace(rendertest.Read(t, dir, "address")))
	if out, err := measure.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
