package kubernetes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/schema"
)

func TestListedFields(t *testing.T) {
	disks := func(items string) string { return widget("w", "disks: ["+items+"]") }
	old, shifted := disks("{tier: a}, {tier: b}"), disks("{tier: b}, {tier: c}")
	rule := func(path, action string) []schema.ImpactRule {
		return []schema.ImpactRule{{Kind: "Widget", Path: path, Action: action}}
	}
	secret := func(name, password string) string {
		return object("v1", "Secret", name, "stringData: {k: v, c: d, e: f, password: "+password+"}")
	}
	inText := func(label, password string) string {
		return widget("w", fmt.Sprintf(`text: "{kind: Secret, data: {k: v, p: %s}, metadata: {labels: {l: %s}}}"`, password, label))
	}
	shownText := func(label, password string) string {
		return fmt.Sprintf("data:\n  k: (secret)\n  p: %s\nkind: Secret\nmetadata:\n  labels:\n    l: %s\n", password, label)
	}
	for _, s := range []scenario{
		{name: "aligned by content", old: old, new: shifted, bump: impact.Patch, want: "update disks[0] map[tier:a] <nil>; update disks[1] <nil> map[tier:c]"},
		{name: "a rule for the list", old: old, new: shifted, rules: rule("disks", "replace"), bump: impact.Major,
			want: "replace disks[0] map[tier:a] <nil>; replace disks[1] <nil> map[tier:c]"},
		{name: "a rule for a field of each item", old: old, new: shifted, rules: rule("disks[*].tier", "replace"), bump: impact.Major,
			want: "replace disks[0].tier a b; replace disks[1].tier b c"},
		{name: "a rule that lets that field pass", old: old, new: shifted, rules: rule("disks[*].tier", "none")},
		{name: "a checksum in an item that leaves", old: disks("{annotations: {checksum/secret: abc}}, {tier: b}"), new: shifted, bump: impact.Patch,
			want: "update disks[0] map[annotations:map[checksum/secret:(secret)]] <nil>; update disks[1] <nil> map[tier:c]"},
		{name: "a Secret in a text changes beside its label", old: inText("a", "one"), new: inText("b", "two"), bump: impact.Patch,
			want: "update text " + shownText("a", "(secret)") + " " + shownText("b", "(changed secret)")},
		{name: "only its label changes", old: inText("a", "one"), new: inText("b", "one"), bump: impact.Patch,
			want: "update text " + shownText("a", "(secret)") + " " + shownText("b", "(secret)")},
		{name: "only the Secret changes", old: inText("a", "one"), new: inText("a", "two"), bump: impact.Patch, want: "update text (secret) (secret)"},
		{name: "a renamed Secret", old: secret("a", "one"), new: secret("b", "two"), bump: impact.Major, want: "update data.password (secret) (secret)"},
		{name: "a renamed Job", old: job("a", "db:1", "parallelism: 2, completions: 2"),
			new: job("b", "db:2", "parallelism: 2, completions: 2, backoffLimit: 6"), bump: impact.Major,
			want: "update spec.template.spec.containers[name=app].image db:1 db:2"},
		{name: "a renamed custom resource", old: widget("a", "b: c, d: e, size: 1"), new: widget("b", "b: c, d: e, size: 2"), bump: impact.Major, want: "update size 1 2"},
		{name: "only the name", old: deployment("a", "image: web"), new: deployment("b", "image: web"), bump: impact.Major},
	} {
		plan := s.plan(t)
		var got []string
		for _, change := range plan.Changes {
			for _, field := range change.Fields {
				got = append(got, fmt.Sprintf("%s %s %v %v", field.Action, field.Path, field.Old, field.New))
			}
		}
		if strings.Join(got, "; ") != s.want || plan.Bump() != s.bump {
			t.Errorf("%s: got a %s with %q, want a %s with %q", s.name, plan.Bump(), got, s.bump, s.want)
		}
	}
}
