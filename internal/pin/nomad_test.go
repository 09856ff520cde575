package pin

import (
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/schema"
)

func TestUnderVersionAJobIsReadOnlyWhereFilesNamesIt(t *testing.T) {
	job := func(version string) string {
		return "job \"a\" {\n  task \"b\" {\n    config { image = \"ghcr.io/acme/shop:" + version + "\" }\n  }\n}\n"
	}
	for want, files := range map[string][]string{job("2.0.0"): {"jobs/*.hcl"}, "": nil} {
		rules, err := CompileOwn([]schema.Pin{{Image: "ghcr.io/acme/shop", Files: files}})
		if err != nil {
			t.Fatal(err)
		}
		result := rules.Set(Files{"jobs/a.nomad.hcl": []byte(job("1.4.2"))}, semver.MustParse("2.0.0"), "")
		if got := string(result.Edited["jobs/a.nomad.hcl"]); got != want || len(result.Problems) > 0 {
			t.Errorf("with files %v: got %q and %v, want %q", files, got, result.Problems, want)
		}
	}
}
