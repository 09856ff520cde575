package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const jobsInHCL = `
-- jobs/shop.nomad.hcl --
variable "user" {}
job "shop" {
  meta {
    run = uuidv4()
  }
  group "web" {
    task "app" {
      driver = "docker"
      user   = var.user
      config {
        image   = "example.com/shop:1.0.0"
        volumes = ["${abspath("data")}:/data"]
      }
      template {
        data        = file("conf/${var.user}.conf")
        destination = "local/app.conf"
      }
    }
  }
}
-- jobs/shop.vars.hcl --
user = "shop"
-- conf/shop.conf --
fast
`

func TestJobsInHCL(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "nomad", "git")
	if !testtool.InLoopbackOnly(t) {
		return
	}
	_, fromJSON, _ := runDiff(t, testtool.Root(), "examples/nomad/old.json", "examples/nomad/new.json")
	_, fromHCL, stderr := runDiff(t, testtool.Root(), "examples/nomad/old.nomad.hcl", "examples/nomad/new.nomad.hcl")
	wantSame(t, fromHCL+stderr, fromJSON)

	dir := rendertest.Unpack(t, jobsInHCL)
	piped := filepath.Join(t.TempDir(), "63") // a pipe's name has no ending
	rendertest.Write(t, "", piped, rendertest.Read(t, testtool.Root(), "examples/nomad/new.nomad.hcl"))
	_, fromHCL, stderr = runDiff(t, testtool.Root(), "examples/nomad/old.json", piped)
	wantSame(t, fromHCL+stderr, fromJSON)

	t.Chdir(dir)
	t.Setenv("NOMAD_NAMESPACE", "from-the-environment")
	run := func(wantExit int, line string, parts ...string) {
		t.Helper()
		var out bytes.Buffer
		env := map[string]string{"GITHUB_API_URL": "http://127.0.0.1:9"}
		exit := newApp(func(name string) string { return env[name] }, &out, &out).run(t.Context(), strings.Fields(line))
		for _, part := range append(parts, "") {
			if exit != wantExit || !strings.Contains(out.String(), part) {
				t.Fatalf("goldpin %s: exit %d, want %d and %q in:\n%s", line, exit, wantExit, part, &out)
			}
		}
	}
	edit := func(name, old, next string) {
		rendertest.Write(t, dir, name, strings.ReplaceAll(rendertest.Read(t, dir, name), old, next))
	}
	const job = "jobs/shop.nomad.hcl"
	run(0, "init --dry-run", "shop: {nomad: jobs/shop.nomad.hcl, varFiles: [jobs/shop.vars.hcl]}", "hashicorp/setup-nomad")
	run(0, "init")
	edit("goldpin.yaml", "targets:", "version: [{image: example.com/shop, files: [jobs/*]}]\ntargets:")
	run(0, "update")
	run(0, "render", "example.com/shop:1.0.0", filepath.ToSlash(dir)+"/data:/data", "Namespace: default")
	for _, arguments := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.invalid commit -qm first", "tag v1.0.0"} {
		rendertest.Run(t, dir, "git", strings.Fields(arguments)...)
	}
	run(0, "plan", "none is due", "Every upgrade restarts TaskGroup shop/web")

	edit("conf/shop.conf", "fast", "safe")
	run(0, "plan", "1.0.1", "TaskGroup shop/web (restart)", "EmbeddedTmpl")
	edit("conf/shop.conf", "safe\n", "fast\r\n")
	edit(job, "1.0.0", "1.2.0")
	rendertest.Write(t, dir, job, "\ufeff"+strings.ReplaceAll(rendertest.Read(t, dir, job), "\n", "\r\n"))
	run(0, "check")

	edit(job, "driver =", "drivr =")
	run(2, "check", job+":8:7: nomad says: Unsupported argument", "[nomad-job]")
	edit("jobs/shop.vars.hcl", `"shop"`, "= 1")
	run(2, "check", "jobs/shop.vars.hcl:1:8: nomad says: Invalid expression")
}
