package nomad

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestSourcesHoldWhatFunctionsRead(t *testing.T) {
	dir := rendertest.Unpack(t, `
-- jobs/a.nomad.hcl --
job "a" {
  # file("commented")
  one   = file("./conf/one[1].txt")
  two   = file(abspath("two.txt"))
  three = <<EOT
  ${file("templates/${var.name}.tpl")} file("only text")
  EOT
  four  = fileset("assets", "*.css")
  five  = file("/etc/hostname")
}
-- jobs/b.nomad --
job "b" { any = file(var.path) }
`)
	for entry, want := range map[string][]string{
		"{nomad: jobs/a.nomad.hcl, varFiles: [v.hcl]}": {"jobs/a.nomad.hcl", "v.hcl", `conf/one\[1\].txt`, "two.txt", "templates/**", "assets/**"},
		"{nomad: jobs/b.nomad}":                        {"jobs/b.nomad", "**"},
	} {
		if got := (Renderer{}).Sources(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestHowNomadIsRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its stand-in for nomad is a shell script")
	}
	dir := rendertest.Unpack(t, `
-- -a.nomad --
job "a" {}
-- v.hcl --
-- bin/nomad --
#!/bin/sh
echo '{"ID": "a", "TaskGroups": [{"Name": "b", "Tasks": [{"Name": "c"}]}], "Meta": {'
echo "\"arguments\": \"$*\", \"sees\": \"$NOMAD_TOKEN$NOMAD_VAR_a$VAULT_TOKEN$CONSUL_HTTP_TOKEN$GITHUB_TOKEN$OTHER\"}}"
`)
	for _, name := range []string{"NOMAD_TOKEN", "NOMAD_VAR_a", "VAULT_TOKEN", "CONSUL_HTTP_TOKEN", "GITHUB_TOKEN", "OTHER"} {
		t.Setenv(name, name)
	}
	tree, target := rendertest.Golden(dir), rendertest.Target(t, dir, "{nomad: -a.nomad, varFiles: [v.hcl]}")

	t.Setenv("PATH", dir)
	_, err := Renderer{}.Render(t.Context(), tree, target)
	rendertest.WantProblem(t, err, "-a.nomad:1:1", "[nomad-missing]", "install Nomad, or commit the job's JSON")

	t.Setenv("PATH", filepath.Join(dir, "bin"))
	output, err := Renderer{}.Render(t.Context(), tree, target)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"arguments": "job run -output -var-file=./v.hcl ./-a.nomad", "sees": "OTHER"}
	if got := manifest.Get(output.Objects[0].Tree, "Meta"); !manifest.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
