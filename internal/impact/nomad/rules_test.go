package nomad

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// eachField visits the fields of a job's types by their keys, and goes beneath those for which visit returns true.
func eachField(kind reflect.Type, keys string, visit func(keys string) bool) {
	for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice {
		kind = kind.Elem()
	}
	if kind.Kind() != reflect.Struct {
		return
	}
	for field := range kind.Fields() {
		if name := strings.TrimPrefix(keys+"."+field.Name, "."); visit(name) {
			eachField(field.Type, name, visit)
		}
	}
}

func TestEachFieldOfAJobHasARuleOrIsKnownToHaveNone(t *testing.T) {
	const (
		identifying = "ID Namespace group.Name task.Name "
		neverStored = "Reschedule Migrate NomadTokenID DispatchIdempotencyToken Status StatusDescription Stable Version VersionTag " +
			"SubmitTime CreateIndex ModifyIndex JobModifyIndex "
		notChecked = "Region Multiregion Stop ParentID Dispatched Payload ConsulNamespace VaultNamespace " +
			"task.Kind task.ScalingPolicies task.Schedule task.Resources.DiskMB"
	)
	var exempt, without []string
	for path := range strings.FieldsSeq(identifying + neverStored + notChecked) {
		exempt = append(exempt, inFull(path))
	}
	exists := map[string]bool{}
	eachField(reflect.TypeFor[api.Job](), "", func(keys string) bool { exists[keys] = true; return true })
	// These are judged by their parts.
	containers := []string{"TaskGroups", "TaskGroups.Tasks", "TaskGroups.Tasks.Resources"}
	eachField(reflect.TypeFor[api.Job](), "", func(keys string) bool {
		if slices.Contains(containers, keys) {
			return true
		}
		if !slices.ContainsFunc(rules, func(row rule) bool { return row.when == nil && row.covers(keys) }) {
			without = append(without, keys)
		}
		return false
	})
	slices.Sort(exempt)
	if slices.Sort(without); !slices.Equal(without, exempt) {
		t.Errorf("no rule covers\n%v, want\n%v", without, exempt)
	}
	for _, row := range rules {
		for path := range strings.FieldsSeq(row.under) {
			if !exists[strings.TrimSuffix(inFull(path), "!")] {
				t.Errorf("a job has no field %s", path)
			}
		}
	}
}

func TestWarningsOfMeasuredCases(t *testing.T) {
	const stopFirst, live = "Stop the old job first", "Depends on live state"
	for name, want := range map[string]string{
		"network-mode-default": looksHarmless, "network-empty": looksHarmless, "cni-empty": looksHarmless, "ports-reordered": looksHarmless,
		"dns-reordered": looksHarmless, "templates-reordered": looksHarmless, "template-perms-respelled": looksHarmless,
		"config-number-quoted": looksHarmless, "config-empty-list": looksHarmless, "config-driver-default": looksHarmless,
		"constraint-met": live, "constraint-unmet": live, "datacenters-narrowed": live, "datacenters-moved": live, "count-from-zero-image": live,
		"affinity-weight": "Before Nomad 1.10", "spread-added": "Before Nomad 1.10", "vault-policies": "Before Nomad 1.10",
		"job-renamed": "The old one, shop, keeps running", "type-batch": stopFirst, "periodic-added": stopFirst,
		"batch-priority": runsAgain, "scaled-from-zero-image": mayBeScaledUp, "first-consul-service": dependsOnNode,
		"batch-image": "", "system-count-zero-image": "", "system-service-tags": "", "system-update": "",
		"constraint-removed": "", "datacenters-widened": "", "network-mode": "", "config-image-three": "", "config-args-reordered": "", "port-added": "",
	} {
		c := caseNamed(t, name)
		got := compare(c.old, c.next).Changes[0].Warnings
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// shop is a job with more fields in the job and in its task.
func shop(t *testing.T, id, inJob, inTask string) manifest.Object {
	return parse(t, fmt.Sprintf(`{"ID": %q, %s "TaskGroups": [{"Name": "web", "Tasks": [{%s "Name": "app", "Driver": "docker"}]}]}`, id, inJob, inTask))
}

func outline(plan impact.Plan) string {
	var lines []string
	for _, change := range plan.Changes {
		line := strings.TrimSpace(change.Target + " " + change.ID().String() + " " + change.Action.String())
		if change.NotChecked {
			line += " unchecked"
		}
		if change.CausedByVersion {
			line += " by version"
		}
		lines = append(lines, line)
	}
	for _, finding := range plan.Findings {
		lines = append(lines, string(finding.Code)+" "+finding.Subject)
	}
	return strings.Join(lines, "; ")
}

func TestWhatNoRuleKnowsIsNotChecked(t *testing.T) {
	old := shop(t, "shop", "", "")
	for _, c := range []struct{ inJob, inTask, want string }{
		{`"Region": "eu",`, "", "update unchecked"},
		{`"Novel": 1,`, "", "update unchecked"},
		{"", `"Novel": {"Size": 1},`, "update unchecked"},
		{"", `"LogConfig": {"Novel": true},`, "update unchecked"},
		{"", `"Services": [{"Name": "a", "Novel": "x"}],`, "update unchecked"},
		{"", `"Resources": {"NUMA": {"Affinity": "prefer"}},`, "restart unchecked"},
		{"", `"Config": {"novel": {"deep": [1]}},`, "restart"},
	} {
		if got := outline(compare(old, shop(t, "shop", c.inJob, c.inTask))); got != "TaskGroup shop/web "+c.want {
			t.Errorf("%s%s: got %s, want %s", c.inJob, c.inTask, got, c.want)
		}
	}
}

func TestJobsAcrossTargetsAndVersions(t *testing.T) {
	type jobs = []manifest.Object
	plain, other := shop(t, "shop", "", ""), shop(t, "mail", "", `"User": "mail",`)
	other.Source.File = "mail.json"
	at := func(version string) jobs { return jobs{shop(t, "shop", "", `"Env": {"V": "`+version+`"},`)} }
	for want, inputs := range map[string][]impact.Input{
		"":                                      {{Target: "a", Old: jobs{plain}}, {Target: "b", New: jobs{plain}}},
		"TaskGroup mail/web delete":             {{Old: jobs{plain, other}, New: jobs{plain}}},
		"TaskGroup prod/shop/web create":        {{Old: jobs{plain}, New: jobs{shop(t, "shop", `"Namespace": "prod",`, "")}}},
		"b TaskGroup shop/web restart":          {{Target: "a", Old: jobs{plain}, New: jobs{plain}}, {Target: "b", Old: jobs{plain}, New: at("1")}},
		"TaskGroup shop/web restart by version": {{Old: at("1"), New: at("1"), NewAtOtherVersion: at("2")}},
		"TaskGroup shop/web restart; every-upgrade TaskGroup/shop/web": {
			{Old: jobs{plain}, OldAtOtherVersion: jobs{plain}, New: at("1"), NewAtOtherVersion: at("2")},
		},
		"a TaskGroup mail/web delete; b TaskGroup shop/web create": {{Target: "a", Old: jobs{other}}, {Target: "b", New: jobs{plain}}},
	} {
		if got := outline(Platform{}.Compare(inputs, nil)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheUsersRulesComeFirst(t *testing.T) {
	inputs := []impact.Input{{Old: []manifest.Object{shop(t, "shop", "", "")}, New: []manifest.Object{shop(t, "shop", "", `"Novel": 1,`)}}}
	for action, want := range map[string]string{"restart": "TaskGroup shop/web restart", "none": ""} {
		own := []schema.ImpactRule{{Kind: "TaskGroup", Path: "TaskGroups[*].Tasks[Name=app].Novel", Action: action}}
		if got := outline(Platform{}.Compare(inputs, own)); got != want {
			t.Errorf("%s: got %q, want %q", action, got, want)
		}
	}
}
