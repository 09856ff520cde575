package workflowapi

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompare(t *testing.T) {
	const workflow, action = ".github/workflows/deploy.yml", "setup/action.yml"
	call := func(body string) string { return "on:\n  workflow_call: " + body + "\n" }
	for _, test := range []struct {
		name, file, old, now string
		want                 []string
	}{
		{"renamed input", workflow, call("{inputs: {env: {}}}"), call("{inputs: {cluster: {required: true}}}"), []string{"it no longer has the input env", "it now requires the input cluster"}},
		{"optional input", workflow, "on: workflow_call", call("{inputs: {env: {required: false}}}"), nil},
		{"case alone", workflow, call("{secrets: {token: {required: true}}}"), call("{secrets: {TOKEN: {required: true}}}"), nil},
		{"secret and output", workflow, call("{secrets: {token: }, outputs: {url: {}}}"), "'on': [push, workflow_call]", []string{"it no longer has the secret token", "it no longer has the output url"}},
		{"required despite a default", workflow, call("{inputs: {env: {}}}"), call("{inputs: {env: {required: true, default: a}}}"), []string{"it now requires the input env"}},
		{"narrower type", workflow, call("{inputs: {wait: {type: string}}}"), call("{inputs: {wait: {type: boolean}}}"), []string{"its input wait is now a boolean, and was a string"}},
		{"wider type", workflow, call("{inputs: {wait: {type: boolean}}}"), call("{inputs: {wait: {type: string}}}"), nil},
		{"trigger dropped", workflow, call(""), "on: push", []string{"it can no longer be called"}},
		{"never callable", workflow, "on: {workflow_dispatch: {inputs: {env: {}}}}", "on: push", nil},
		{"as Windows saves it", workflow, call("{inputs: {env: {}}}"), "\ufeffon:\r\n  workflow_call:\r\n    inputs:\r\n      env: {}", nil},
		{"action with a default", action, "name: a", "inputs: {token: {required: true, default: ''}}", nil},
		{"action loses its default", action, "inputs: {token: {required: true, default: a}}", "inputs: {token: {required: 'true'}}", []string{"it now requires the input token"}},
	} {
		var got []string
		plan := Compare(Files{test.file: []byte(test.old)}, Files{test.file: []byte(test.now)})
		for _, finding := range plan.Findings {
			got = append(got, finding.Why)
		}
		if diff := cmp.Diff(test.want, got); diff != "" || len(plan.Unseen) > 0 {
			t.Error(test.name, diff, plan.Unseen)
		}
	}
}
