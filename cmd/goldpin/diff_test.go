package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const diffFiles = `
-- old side/job.yaml --
apiVersion: batch/v1
kind: Job
metadata: {name: provisioner, namespace: mail}
spec: {template: {spec: {containers: [{name: app, image: "app:1"}]}}}
-- old side/values.json --
{"replicas": 1}
-- new side/moved/job.yml --
apiVersion: batch/v1
kind: Job
metadata: {name: provisioner, namespace: mail}
spec: {ttlSecondsAfterFinished: 3600, template: {spec: {containers: [{name: app, image: "app:1"}]}}}
-- new side/values.json --
{"replicas": 1}
-- broken/a.yaml --
a: [
-- twice/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
-- twice/b.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
-- empty.yaml --
-- helm.yaml --
---
# Source: app/charts/db/crds/one.yaml
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: one}}
---
# Source: app/templates/crds/two.yaml
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: two}}
-- ruled/goldpin.yaml --
impact:
  rules: [{kind: Job.batch, path: spec.ttlSecondsAfterFinished, action: replace, why: our operator says so}]
`

func runDiff(t *testing.T, dir string, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	t.Chdir(dir)
	var out, errs bytes.Buffer
	exit = newApp(func(string) string { return "" }, &out, &errs).run(t.Context(), append([]string{"diff"}, args...))
	return exit, out.String(), errs.String()
}

func TestDiffJSON(t *testing.T) {
	dir := rendertest.Unpack(t, diffFiles)
	for next, want := range map[string]string{
		"old side": `{"bump": "none", "changes": [], "findings": [], "unseen": []}`,
		"new side": `{"bump": "patch", "changes": [{"target": "", "group": "batch", "kind": "Job", "namespace": "mail", "name": "provisioner",
			"action": "update", "fields": [{"path": "spec.ttlSecondsAfterFinished", "old": null, "new": 3600, "action": "update"}], "warnings": []}],
			"findings": [], "unseen": []}`,
	} {
		exit, stdout, stderr := runDiff(t, dir, "old side", next, "--format", "json")
		var got, wanted any
		if json.Unmarshal([]byte(stdout), &got) != nil || json.Unmarshal([]byte(want), &wanted) != nil || exit != exitDone || stderr != "" {
			t.Fatalf("exit %d\n%s%s", exit, stdout, stderr)
		}
		if diff := cmp.Diff(wanted, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDiffExitCodes(t *testing.T) {
	dir := rendertest.Unpack(t, diffFiles)
	for _, test := range []struct {
		args []string
		exit int
		says string
	}{
		{[]string{"old side", "new side", "--fail-on", "restart"}, exitDone, "Plan: 1 to update."},
		{[]string{"old side", "new side", "--fail-on", "update"}, exitFinding, "--fail-on update fails, because spec.ttlSecondsAfterFinished of Job/provisioner"},
		{[]string{"old side", "new side", "--fail-on", "explode"}, exitBadInput, "not an action"},
		{[]string{"old side/job.yaml", "empty.yaml", "--fail-on", "replace"}, exitFinding, "empty.yaml holds no manifests"},
		{[]string{"old side", "new side", "--format", "markdown"}, exitDone, "```diff\n+ spec.ttlSecondsAfterFinished: 3600\n```"},
		{[]string{"-C", "ruled", "../old side", "../new side", "--fail-on", "replace"}, exitFinding, "our operator says so"},
		{[]string{"old side", "new side", "--config", "absent.yaml"}, exitBadInput, "no-config"},
		{[]string{"absent", "broken"}, exitBadInput, "absent cannot be opened"},
		{[]string{"absent", "broken"}, exitBadInput, "broken/a.yaml:"},
		{[]string{"old side", "twice"}, exitBadInput, "twice/b.yaml:1:1: ConfigMap a is defined twice"},
		{[]string{"empty.yaml", "helm.yaml"}, exitDone, "before an upgrade.\n\n+ CustomResourceDefinition two (create)\n"},
		{[]string{"-", "-"}, exitBadInput, "cannot both"},
		{[]string{"old side"}, exitBadInput, "2 arg"},
	} {
		if exit, stdout, stderr := runDiff(t, dir, test.args...); exit != test.exit || !strings.Contains(stdout+stderr, test.says) {
			t.Errorf("%q: want exit %d and %q, got %d\n%s%s", test.args, test.exit, test.says, exit, stdout, stderr)
		}
	}
}

func TestDiffReadsAPipe(t *testing.T) {
	dir := rendertest.Unpack(t, diffFiles)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := writer.WriteString(rendertest.Read(t, dir, "new side/moved/job.yml")); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	t.Cleanup(func() { os.Stdin = stdin })
	os.Stdin = reader
	if _, stdout, stderr := runDiff(t, dir, "old side/job.yaml", "-"); !strings.Contains(stdout, "Plan: 1 to update.") {
		t.Error(stdout, stderr)
	}
}

func TestDiffOfTheManual(t *testing.T) {
	exit, stdout, stderr := runDiff(t, testtool.Root(), "examples/impact/old.yaml", "examples/impact/new.yaml")
	if manual := rendertest.Read(t, testtool.Root(), "docs/impact.md"); exit != exitDone || !strings.Contains(manual, "new.yaml\n"+stdout+"```") {
		t.Errorf("exit %d, or docs/impact.md does not show:\n%s%s", exit, stdout, stderr)
	}
}
