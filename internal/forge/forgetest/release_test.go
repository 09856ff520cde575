package forgetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const workloadFile = "deploy/job.yaml"

func workload(version, more string) string {
	return "schemaVersion: " + version + "\ncontext: {namespace: mail}\nworkloads:\n  - name: provisioner\n    kind: job\n    image: example.test/provisioner:1.4.0\n" + more
}

// withGoldens adds to a producer's files the goldens that they render.
func (w *world) withGoldens(content files) files {
	p := w.producerWith(content["goldpin.yaml"])
	must(os.Mkdir(filepath.Join(p.dir, "deploy"), 0o777))
	must(os.WriteFile(filepath.Join(p.dir, workloadFile), []byte(content[workloadFile]), 0o666))
	p.run("update")
	for _, path := range got(filepath.Glob(filepath.Join(p.dir, "golden", "*", "*"))) {
		content[filepath.ToSlash(got(filepath.Rel(p.dir, path)))] = string(got(os.ReadFile(path)))
	}
	return content
}

// checkOut makes the clone that a workflow starts with: one commit and no tags.
func (w *world) checkOut(repo person) producer {
	p := producer{w, w.TempDir()}
	got(git(p.dir, "clone", "-q", "--depth", "1", "--no-tags", repo.Mirror(), "."))
	return p
}

func TestFromAChangeToTheFollowUps(t *testing.T) {
	testtool.Slow(t)
	onEach(t, func(w *world) {
		ctx, app := w.Context(), w.newConsumer("app", "")
		config := "targets: {job: {workload: " + workloadFile + "}}\nrelease: {floatingTags: [major]}\n" + pinsConfig(app.repo.String())
		platform, maintainer := w.add("platform", w.withGoldens(files{"goldpin.yaml": config, workloadFile: workload("1.0.0", "")}))
		maintainer.AnnotatedTag("v1.0.0", "main")
		branch := "goldpin/release/" + platform.String()

		for i, method := range githubtest.MergeMethods {
			number, version, ttl := i+1, fmt.Sprint("1.0.", i+1), fmt.Sprintf("    ttlSecondsAfterFinished: %d\n", 7200+i)
			maintainer.Commit("main", fmt.Sprint("fix: keep the job longer, take ", number),
				w.withGoldens(files{"goldpin.yaml": config, workloadFile: workload(fmt.Sprint("1.0.", i), ttl)}))
			w.checkOut(maintainer).run("release")
			pull := got(w.client.Pulls(ctx, platform, branch))[0]
			w.equal([]any{pull.Number, pull.State, maintainer.Files(branch)[workloadFile]}, []any{number, forge.Open, workload(version, ttl)})
			w.equal(maintainer.Head("v"+version), "")

			merged := maintainer.MergePull(number, method)
			maintainer.Commit("main", "docs: go on", files{"README.md": version})
			w.checkOut(maintainer).run("release")
			w.equal([]string{maintainer.Head("v" + version), maintainer.Head("v1")}, []string{merged, merged})
			published := got(w.client.Release(ctx, platform, "v"+version))
			w.equal(published.Draft, false)
			w.contains(published.Body, fmt.Sprint("take ", number))
			w.equal([]any{app.pull().Number, app.Files(app.branch)[pinned]}, []any{1, pins(version)})
		}
	})
}

func TestAReleasePullRequestFollowsItsBase(t *testing.T) {
	testtool.Slow(t)
	onEach(t, func(w *world) {
		const changelog, ttl = "CHANGELOG.md", "    ttlSecondsAfterFinished: 7200\n"
		config := "targets: {job: {workload: " + workloadFile + "}}\n"
		platform, maintainer := w.add("platform", w.withGoldens(files{"goldpin.yaml": config, workloadFile: workload("1.0.0", ""), changelog: "# Changelog\n\n## 1.0.0\n"}))
		maintainer.AnnotatedTag("v1.0.0", "main")
		maintainer.Commit("main", "fix: keep the job longer", w.withGoldens(files{"goldpin.yaml": config, workloadFile: workload("1.0.0", ttl)}))
		w.checkOut(maintainer).run("release")

		branch := "goldpin/release/" + platform.String()
		maintainer.Commit(branch, "Thank someone", files{changelog: maintainer.Files(branch)[changelog] + "\nWith thanks.\n"})
		maintainer.Commit("main", "feat: say more", files{workloadFile: "# The job.\n" + workload("1.0.0", ttl), changelog: "# Changelog\n\n## 1.0.0 (first)\n"})
		w.checkOut(maintainer).run("release")

		merged := maintainer.Files(maintainer.MergePull(1, githubtest.Squash))
		w.equal(merged[workloadFile], "# The job.\n"+workload("1.1.0", ttl))
		w.contains(merged[changelog], "1.1.0", "say more", "keep the job longer", "## 1.0.0 (first)", "With thanks.")
		w.checkOut(maintainer).run("release")
		w.equal(got(w.client.TagNames(w.Context(), platform, "v")), []string{"v1.0.0", "v1.1.0"})
	})
}
