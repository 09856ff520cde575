package shiptest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/testtool"
)

func TestReleasesCoverSixPlatforms(t *testing.T) {
	config := readYAML[struct{ Builds []struct{ Targets []string } }](t, inRoot(".goreleaser.yaml"))
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			if !slices.Contains(config.Builds[0].Targets, system+"_"+arch) {
				t.Errorf("no release is built for %s/%s", system, arch)
			}
		}
	}
}

// A file missing from the list could change without the action noticing.
func TestTheSourceListHoldsEveryFileOfTheBinary(t *testing.T) {
	testtool.Need(t, "bash")
	root := shell{dir: testtool.Root()}
	listed := root.run(t, "bash", "action/source.sh")
	const own = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	files := strings.Fields(root.run(t, "go", "list", "-deps", "-f", own, "./cmd/goldpin"))
	if len(files) == 0 {
		t.Fatal("go list found no files")
	}
	for _, file := range files {
		if file = strings.TrimPrefix(file, module+"/"); !strings.Contains(listed, "  "+file+"\n") {
			t.Errorf("action/source.sh leaves out %s", file)
		}
	}
}

// releaseForHost runs GoReleaser for this machine's platform alone, and returns what the workflow uploads.
func releaseForHost(t *testing.T, checkout string) assets {
	t.Helper()
	config := readYAML[map[string]any](t, inRoot(".goreleaser.yaml"))
	config["builds"].([]any)[0].(map[string]any)["targets"] = []string{runtime.GOOS + "_" + runtime.GOARCH}
	text, err := yaml.Marshal(config)
	check(t, err)
	path := filepath.Join(t.TempDir(), "goreleaser.yaml")
	write(t, path, string(text))
	shell{checkout, offlineGo(t)}.run(t, "goreleaser", "release", "--config", path, "--skip=publish,announce")

	release := assets{}
	for _, pattern := range []string{"dist/*.tar.gz", "dist/checksums.txt", ".release/source.txt"} {
		contains(t, read(t, inRoot(".github/workflows/release.yml")), " "+pattern)
		files, err := filepath.Glob(filepath.Join(checkout, pattern))
		check(t, err)
		for _, file := range files {
			release[filepath.Base(file)] = read(t, file)
		}
	}
	return release
}

func TestARelease(t *testing.T) {
	const version = "0.9.8"
	testtool.Slow(t)
	testtool.Need(t, "goreleaser")
	checkout := copyCheckout(t)
	j := newJob(t, checkout)
	script := filepath.Join(checkout, "action/install.sh")
	write(t, script, releaseLine.ReplaceAllString(read(t, script), "release="+version))
	commit(t, checkout, "goldpin/goldpin", "v"+version)
	release := releaseForHost(t, checkout)

	t.Run("its archive works outside the checkout", func(t *testing.T) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "archive"), release["goldpin_"+version+"_"+hostArchive])
		unpacked := shell{dir: dir}
		contains(t, unpacked.run(t, "tar", "-xvzf", "archive"), "LICENSE", "NOTICE", "completions/_goldpin", "completions/goldpin.fish", "completions/goldpin.ps1")
		contains(t, unpacked.run(t, "bash", "-c", "source completions/goldpin.bash && complete -p goldpin"), "-F __start_goldpin")
		contains(t, unpacked.run(t, "go", "version", "-m", "goldpin"), "CGO_ENABLED=0")
		doesTheMainJob(t, filepath.Join(dir, "goldpin"), version)
	})
	t.Run("the action installs it", func(t *testing.T) {
		// GitHub hands the runner an archive of the ref.
		j.action = t.TempDir()
		shell{dir: checkout}.run(t, "bash", "-c", `git archive HEAD | tar -x -C "$0"`, j.action)
		binary, log, err := j.install(t, serve(t, version, release))
		if err != nil || strings.Contains(log, "::warning") {
			t.Fatalf("%v\n%s", err, log)
		}
		hasVersion(t, shell{}.run(t, binary, "--version"), version)
	})
}

func TestGoInstallFromGit(t *testing.T) {
	// A module cache of its own would recompile every dependency, and a laptop's is not ours to write to.
	testtool.NeedEnv(t, "CI")
	checkout, bin, modules := copyCheckout(t), t.TempDir(), goEnv(t, "GOMODCACHE")
	version := fmt.Sprintf("0.0.1-test.%d", time.Now().UnixNano())
	commit(t, checkout, "goldpin/goldpin", "v"+version)
	t.Cleanup(func() { forgetModule(t, modules, version) })

	shell{bin, append(offlineGo(t),
		"GOBIN="+bin, "GOPROXY=file://"+modules+"/cache/download", "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	)}.run(t, "go", "install", module+"/cmd/goldpin@v"+version)
	doesTheMainJob(t, filepath.Join(bin, "goldpin"), version)
}

// forgetModule takes a made-up version of goldpin, and the clone that holds its tag, out of the module cache.
func forgetModule(t *testing.T, modules, version string) {
	t.Helper()
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(filepath.Join(modules, pattern))
		check(t, err)
		return paths
	}
	paths := slices.Concat(glob(module+"@v"+version), glob("cache/download/"+module+"/@v/v"+version+".*"), glob("cache/download/"+module+"/@v/list"))
	for _, info := range glob("cache/vcs/*.info") {
		if strings.HasSuffix(read(t, info), "https://"+module) {
			paths = append(paths, glob("cache/vcs/"+strings.TrimSuffix(filepath.Base(info), ".info")+"*")...)
		}
	}
	for _, path := range paths {
		shell{}.run(t, "chmod", "-R", "u+w", path)
		check(t, os.RemoveAll(path))
	}
}

func TestThePreCommitHooksFindAndMendAMissingGolden(t *testing.T) {
	type hook struct{ ID, Entry string }
	hooks, producer := readYAML[[]hook](t, inRoot(".pre-commit-hooks.yaml")), shell{copyStory(t), noForge(t)}
	for _, step := range []struct {
		id     string
		passes bool
	}{{"goldpin-check", false}, {"goldpin-update", true}, {"goldpin-check", true}} {
		entry := strings.Fields(hooks[slices.IndexFunc(hooks, func(h hook) bool { return h.ID == step.id })].Entry)
		if out, err := producer.try(filepath.Join(filepath.Dir(testtool.Binary(t)), entry[0]), entry[1:]...); (err == nil) != step.passes {
			t.Fatalf("%s: %v\n%s", step.id, err, out)
		}
	}
}
