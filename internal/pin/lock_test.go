package pin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

func chartAndLock(version, locked string) Files {
	return Files{
		chartFile: []byte("dependencies: [{name: platform, version: " + version + ", repository: 'https://charts.example'}]\n"),
		lockFile:  []byte("dependencies:\n- name: " + locked + "\n  repository: https://charts.example\n  version: 1.4.7\ndigest: sha256:00\n"),
	}
}

func TestLockStaysWithARangeThatAdmitsTheGoal(t *testing.T) {
	result := compile(t, "{chart: platform}").Bump(chartAndLock("^1.2.0", "platform"), goalOf("1.5.0"))
	if len(result.Edited) > 0 || len(result.Warnings) != 1 || result.Pins[0].Version.String() != "1.4.7" || result.Pins[0].Reason != HeldByLock {
		t.Errorf("want no edit, a warning and the locked version: %+v", result)
	}
}

func TestLockThatIsOutOfStepIsNotBlessed(t *testing.T) {
	result := compile(t, "{chart: platform}").Bump(chartAndLock("1.4.7", "other"), goalOf("1.5.0"))
	if result.Edited[chartFile] == nil || result.Edited[lockFile] != nil || len(result.Warnings) != 1 {
		t.Errorf("want Chart.yaml alone and a warning: %+v", result)
	}
}

func TestChartStaysWithALockThatCannotBeParsed(t *testing.T) {
	result := compile(t, "{chart: platform}").Bump(chartAndLock("1.4.7", "["), goalOf("1.5.0"))
	if len(result.Edited) > 0 || len(result.Problems) != 1 || result.Problems[0].File != lockFile || result.Pins[0].Moved() {
		t.Errorf("want no edit and a problem: %+v", result)
	}
}

func TestALockThatCannotMoveIsNamedWithItsCommand(t *testing.T) {
	helmfile := func(version, lock string) Files {
		return Files{
			"helmfile.yaml": []byte("releases: [{chart: acme/platform, version: " + version + "}]\n"),
			"helmfile.lock": []byte("dependencies: [" + lock + "]\n"),
		}
	}
	const entry = "{name: platform, version: 1.4.2}"
	for name, c := range map[string]struct {
		rule          string
		files         Files
		lock, command string
	}{
		"excluded":             {`{chart: platform, files: ["!*.lock"]}`, chartAndLock("1.4.7", "platform"), lockFile, "helm dependency update"},
		"excluded helmfile's":  {`{chart: platform, files: ["!*.lock"]}`, helmfile("1.4.2", entry), "helmfile.lock", "helmfile deps"},
		"left behind before":   {"{chart: platform}", helmfile("1.5.0", entry), "helmfile.lock", "helmfile deps"},
		"holding a range back": {"{chart: platform}", helmfile("^1.4.0", entry), "helmfile.lock", "helmfile deps"},
		"with no such entry":   {"{chart: platform}", helmfile("1.4.2", ""), "helmfile.lock", "helmfile deps"},
		"that is not YAML":     {"{chart: platform}", helmfile("1.4.2", "["), "helmfile.lock", "helmfile deps"},
		"shared with a release that stays": {"{chart: platform}",
			helmfile("1.4.2},\n {chart: acme/platform, version: 1.4.2 # goldpin: ignore\n ", entry), "helmfile.lock", "helmfile deps"},
		"of a template": {`{files: [helmfile.yaml], match: "version: {version}"}`, helmfile("1.4.2, {{ if }} [", entry), "helmfile.lock", "helmfile deps"},
	} {
		result := compile(t, c.rule).Bump(c.files, goalOf("1.5.0"))
		if result.Edited[c.lock] != nil || len(result.Warnings) != 1 || result.Warnings[0].File != c.lock || !strings.Contains(result.Warnings[0].Remedy, c.command) {
			t.Errorf("a lock %s: edited %q, warnings %v", name, result.Edited[c.lock], result.Warnings)
		}
	}
}

func TestACommittedArchiveIsNamed(t *testing.T) {
	rules := compile(t, "{chart: platform}").In(Repository{Paths: []string{"charts/platform-1.4.7.tgz", "charts/platform-crds-1.4.7.tgz"}})
	result := rules.Bump(chartAndLock("1.4.7", "platform"), goalOf("1.5.0"))
	if len(result.Warnings) != 1 || result.Warnings[0].File != "charts/platform-1.4.7.tgz" {
		t.Errorf("warnings: %v", result.Warnings)
	}
}

// helmHome runs the real helm in a folder of its own, beside a chart repository on loopback.
type helmHome struct {
	t        *testing.T
	dir, url string
}

func newHelmHome(t *testing.T) helmHome {
	testtool.Need(t, "helm")
	dir := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "repo"))))
	t.Cleanup(server.Close)
	return helmHome{t, dir, server.URL}
}

func (h helmHome) try(args ...string) (string, error) {
	command := exec.CommandContext(h.t.Context(), "helm", args...)
	command.Dir = h.dir
	command.Env = append(os.Environ(), "HELM_CACHE_HOME="+h.dir, "HELM_CONFIG_HOME="+h.dir, "HELM_DATA_HOME="+h.dir)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (h helmHome) run(args ...string) {
	h.t.Helper()
	if output, err := h.try(args...); err != nil {
		h.t.Fatalf("helm %v: %v\n%s", args, err, output)
	}
}

func (h helmHome) write(name, content string) {
	h.t.Helper()
	name = filepath.Join(h.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		h.t.Fatal(err)
	}
}

func (h helmHome) read(name string) []byte {
	h.t.Helper()
	data, err := os.ReadFile(filepath.Join(h.dir, name))
	if err != nil {
		h.t.Fatal(err)
	}
	return data
}

func (h helmHome) publish(name, version string) {
	h.write(name+"/Chart.yaml", fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", name, version))
	h.run("package", name, "--destination", "repo")
	h.run("repo", "index", "repo", "--url", h.url)
}

func TestHelmAcceptsTheMovedLock(t *testing.T) {
	helm := newHelmHome(t)
	helm.publish("metrics", "3.1.0")
	helm.publish("platform", "1.9.2")
	helm.publish("base", "1.9.2")
	helm.run("repo", "add", "acme", helm.url)
	helm.write("shop/Chart.yaml", `apiVersion: v2
name: shop
version: 0.1.0
dependencies:
  - {name: metrics, version: 3.x, repository: "@acme", enabled: true}
  - name: platform
    version: 1.9.2
    repository: `+helm.url+`
    condition: a.enabled,b.enabled
    tags: [café, "<web>"]
    import-values: [data, {parent: p, child: c}]
  - {name: platform, alias: short, version: 1.9, repository: "alias:acme"}
  - {name: base, version: ~1.9.0, repository: "file://../base"}
`)
	helm.run("dependency", "update", "shop")
	helm.publish("platform", "1.10.1")
	helm.publish("base", "1.10.1")
	files := Files{"shop/Chart.yaml": helm.read("shop/Chart.yaml"), "shop/Chart.lock": helm.read("shop/Chart.lock")}

	result := compile(t, "{chart: platform}, {chart: base}").Bump(files, goalOf("1.10.1"))
	if len(result.Edited) != 2 || len(result.Problems)+len(result.Warnings) > 0 {
		t.Fatalf("%+v", result)
	}
	helm.write("shop/Chart.yaml", string(result.Edited["shop/Chart.yaml"]))
	if output, err := helm.try("dependency", "build", "shop"); err == nil || !strings.Contains(output, "out of sync") {
		t.Fatalf("helm must refuse the old lock: %s", output)
	}
	helm.write("shop/Chart.lock", string(result.Edited["shop/Chart.lock"]))
	helm.run("dependency", "build", "shop")
	helm.read("shop/charts/platform-1.10.1.tgz")

	// Helm rewrites a lock only when it would resolve it differently.
	helm.run("dependency", "update", "shop")
	if got := string(helm.read("shop/Chart.lock")); got != string(result.Edited["shop/Chart.lock"]) {
		t.Errorf("helm writes\n%s\nnot\n%s", got, result.Edited["shop/Chart.lock"])
	}
}

func TestHelmAcceptsTheMovedLockOfAnOldChart(t *testing.T) {
	helm := newHelmHome(t)
	helm.publish("platform", "1.4.2")
	helm.publish("platform", "1.5.0")
	helm.run("repo", "add", "acme", helm.url)
	helm.write("shop/Chart.yaml", "{apiVersion: v1, name: shop, version: 0.1.0}")
	helm.write("shop/requirements.yaml", "dependencies: [{name: platform, version: =1.4.2, repository: '"+helm.url+"'}]")
	helm.run("dependency", "update", "shop")
	files := Files{"shop/requirements.yaml": helm.read("shop/requirements.yaml"), "shop/requirements.lock": helm.read("shop/requirements.lock")}

	result := compile(t, "{chart: platform}").Bump(files, goalOf("1.5.0"))
	if len(result.Edited) != 2 || len(result.Problems)+len(result.Warnings) > 0 {
		t.Fatalf("%+v", result)
	}
	for name, content := range result.Edited {
		helm.write(name, string(content))
	}
	helm.run("dependency", "build", "shop")
	helm.read("shop/charts/platform-1.5.0.tgz")
}

func TestAPinIsNotUpToDateBesideALockThatWasLeftBehind(t *testing.T) {
	const entries = "dependencies: [{name: platform, version: 1.4.2, repository: 'https://charts.example'}]\n"
	for lock, files := range map[string]Files{
		"Chart.lock":        {"Chart.yaml": []byte("dependencies: [{name: platform, version: 1.5.0}]\n")},
		"requirements.lock": {"requirements.yaml": []byte("dependencies: [{name: platform, version: ~1.5.0}]\n")},
		"helmfile.lock":     {"helmfile.yaml": []byte("releases: [{chart: acme/platform, version: 1.5.0}]\n")},
	} {
		files[lock] = []byte(entries)
		got := compile(t, "{chart: platform}").Bump(files, goalOf("1.5.0"))
		if len(got.Pins) != 1 || got.Pins[0].Reason != StaleLock || got.Pins[0].Version.String() != "1.4.2" || len(got.Edited) > 0 {
			t.Errorf("%s: got %+v, want one pin that stays at 1.4.2", lock, got.Pins)
		}
		if len(got.Warnings) != 1 || got.Warnings[0].File != lock {
			t.Errorf("%s: got %v, want one warning that names it", lock, got.Warnings)
		}
	}
}
