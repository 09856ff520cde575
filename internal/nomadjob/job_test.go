package nomadjob

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

var record = flag.Bool("record", false, "write the stored form of a new job in testdata/format1")

func stored(t *testing.T, json string) string {
	t.Helper()
	job, err := Parse("job.json", []byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return string(manifest.AppendYAML(nil, job.Tree))
}

// Users' hashes depend on these bytes. If a newer library changes them, mend fillDefaults and not the files.
func TestDefaultsAreFrozen(t *testing.T) {
	const dir = "testdata/format1"
	files, _ := filepath.Glob(dir + "/*.json")
	if len(files) < 4 {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		got, frozen := stored(t, rendertest.Read(t, ".", file)), strings.TrimSuffix(file, ".json")+".yaml"
		if existing, _ := filepath.Glob(frozen); *record && existing == nil {
			rendertest.Write(t, ".", frozen, got)
		}
		if difference := cmp.Diff(rendertest.Read(t, ".", frozen), got); difference != "" {
			t.Errorf("%s:\n%s", frozen, difference)
		}
	}
}

const groups = `"TaskGroups": [{"Name": "web", "Tasks": [{"Name": "app"}]}]`

func TestWhatIsNoPartOfAJob(t *testing.T) {
	want := stored(t, `{"ID": "shop", `+groups+`}`)
	for what, json := range map[string]string{
		"the wrapper":             `{"Job": {"ID": "shop", ` + groups + `}, "SecretID": "s3cret"}`,
		"tokens":                  `{"ID": "shop", "VaultToken": "s3cret", "consultoken": "s3cret", "NomadTokenID": "s3cret", ` + groups + `}`,
		"what the server writes":  `{"ID": "shop", "Version": 7, "Status": "running", "SubmitTime": 1, "Stable": true, ` + groups + `}`,
		"a newer Nomad's fields":  `{"ID": "shop", "A": null, "B": "", "C": 0, "D": false, "E": [], ` + groups + `}`,
		"the case of keys":        `{"job": {"id": "shop", ` + strings.ToLower(groups) + `}}`,
		"empty for unset":         `{"ID": "shop", "Name": "", "Namespace": "", "Priority": 0, "Datacenters": [], "Meta": {}, ` + groups + `}`,
		"a byte order mark, CRLF": "\ufeff{\r\n\"ID\": \"shop\",\r\n" + groups + "}\r\n",
	} {
		if difference := cmp.Diff(want, stored(t, json)); difference != "" {
			t.Errorf("%s:\n%s", what, difference)
		}
	}
}

func TestWrongJobs(t *testing.T) {
	for json, want := range map[string]string{
		`{"ID": "a"}`:                                               "does not hold one Nomad job",
		`{` + groups + `}`:                                          "it has no ID",
		`{"ID": "a", "TaskGroups": null}`:                           "the job has no group",
		`{"ID": "a", "TaskGroups": [null]}`:                         "TaskGroups[0] is null",
		`{"ID": "a", "Spreads": [null], ` + groups + `}`:            "Spreads[0] is null",
		`{"ID": "a", "TaskGroups": [{"Name": "b"}]}`:                `group "b" has no task`,
		`{"ID": "a", "TaskGroups": [{}]}`:                           "a group with no name",
		`{"ID": "a", "TaskGroups": [{"Name": "b"}, {"Name": "b"}]}`: `the group "b" twice`,
		`{"ID": "a", "TaskGroups": [{"Count": "2"}]}`:               "TaskGroups.Count holds a JSON string, where Nomad wants int",
	} {
		_, err := Parse("job.json", []byte(json))
		rendertest.WantProblem(t, err, "job.json:1:1", want, "[nomad-job]")
	}
}
