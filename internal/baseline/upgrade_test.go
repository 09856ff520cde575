package baseline

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

// upgradeCase is a pair of charts, with what `helm upgrade` did to one object. .ci/tools/measure-upgrade describes the header.
// A case with a `handled` line deletes something that is no loss, for the reason that it gives.
// A `shown-as` line gives the plan's verdict where that differs from the measured one, and does no harm.
type upgradeCase struct {
	header map[string]string
	dir    string
}

func upgradeCaseFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", "upgrade", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return files
}

func readUpgradeCase(t *testing.T, file string) upgradeCase {
	t.Helper()
	text := rendertest.Read(t, ".", file)
	c := upgradeCase{header: map[string]string{}, dir: rendertest.Unpack(t, "-- values.yaml --\n", text)}
	for line := range strings.Lines(string(txtar.Parse([]byte(text)).Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		c.header[key] = value
	}
	return c
}

// planBetween compares the charts in two folders of dir.
func planBetween(t *testing.T, dir, from, to string) impact.Plan {
	t.Helper()
	unit := func(chart string) *schema.Config {
		config, err := schema.Parse(filepath.Join(dir, chart, schema.ConfigFile), []byte("targets: {app: {helm: ., release: app, values: [../values.yaml]}}"))
		if err != nil {
			t.Fatal(err)
		}
		return config
	}
	now, err := Render(t.Context(), unit(to))
	if err != nil {
		t.Fatal(err)
	}
	comparison, err := compareTargets(t.Context(), &Snapshot{Unit: unit(from)}, now)
	if err != nil {
		t.Fatal(err)
	}
	return comparison.Impact
}

// verdict says what a plan has for the case's object, in the words of the measurement.
func (c upgradeCase) verdict(plan impact.Plan) string {
	if slices.ContainsFunc(plan.Findings, func(f impact.Finding) bool { return f.Code == impact.UpgradeFails }) ||
		slices.ContainsFunc(plan.Unseen, func(u impact.Unseen) bool { return strings.Contains(u.Why, "fails at every upgrade") }) {
		return "fails"
	}
	var verdicts []string
	for _, change := range plan.Changes {
		if named, _ := path.Match(c.header["object"], change.Kind+"/"+change.Name); !named || change.Action == impact.None {
			continue
		}
		verdict := change.Action.String()
		switch {
		case change.Action == impact.Delete && change.Handled != "" && c.header["handled"] == "":
			continue
		case change.Action == impact.Replace && (change.Handled != "" || slices.Contains([]string{"the name", "the hook"}, change.Fields[0].Subject)):
			verdict = "recreate"
		case change.Action == impact.Replace:
			verdict = "fails"
		}
		verdicts = append(verdicts, verdict)
	}
	switch {
	case len(verdicts) == 0:
		return "none"
	case slices.Equal(verdicts, []string{"delete", "create"}) || slices.Contains(verdicts, "recreate"):
		return "recreate"
	}
	return strings.Join(verdicts, " and ")
}

func (c upgradeCase) needsMajor() bool {
	want := c.header["want"]
	losesClaim := want == "recreate" && strings.HasPrefix(c.header["object"], "PersistentVolumeClaim/")
	return c.header["every-upgrade"] != "yes" && c.header["handled"] == "" && (want == "fails" || want == "delete" || losesClaim)
}

func (c upgradeCase) wantNothingFromEitherChartAlone(t *testing.T) {
	t.Helper()
	for _, chart := range []string{"old", "new"} {
		if same := planBetween(t, c.dir, chart, chart); same.Due() || same.Bump() != impact.NoBump || len(same.Findings)+len(impact.WithoutRecurring(same).Changes) > 0 {
			t.Errorf("%s compared with itself: %+v", chart, same)
		}
	}
}

func TestUpgradeCases(t *testing.T) {
	for _, file := range upgradeCaseFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c := readUpgradeCase(t, file)
			plan, want, every := planBetween(t, c.dir, "old", "new"), c.header["want"], c.header["every-upgrade"]
			defer func() {
				if t.Failed() {
					t.Logf("%+v", plan)
				}
			}()
			if got := c.verdict(plan); got != want && got != c.header["shown-as"] {
				t.Errorf("helm says %s, and the plan %s", want, got)
			}
			if c.needsMajor() != (plan.Bump() == impact.Major) {
				t.Errorf("the bump is %s", plan.Bump())
			}
			if found := slices.ContainsFunc(plan.Findings, func(f impact.Finding) bool { return f.Code == impact.EveryUpgrade }); found != (every == "introduced") {
				t.Errorf("every-upgrade is %q, and the finding is there: %t", every, found)
			}
			for _, f := range plan.Findings {
				if f.Source.File == "" || f.Fix == "" || strings.HasSuffix(f.Fix, ".") {
					t.Errorf("a finding lacks its source or its fix: %+v", f)
				}
			}
			c.wantNothingFromEitherChartAlone(t)
		})
	}
}

func TestUpgradeCasesMatchHelm(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "helm")
	measure := exec.Command(testtool.Script(t, "measure-upgrade"), upgradeCaseFiles(t)...)
	measure.Env = append(os.Environ(), "KUBECONFIG="+testtool.ControlPlane(t))
	if out, err := measure.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
