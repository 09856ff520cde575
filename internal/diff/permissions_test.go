package diff

import (
	"math/rand/v2"
	"testing"

	rbac "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"
)

func TestPermissions(t *testing.T) {
	on := func(resources, verbs string) string {
		return "{apiGroups: [''], resources: [" + resources + "], verbs: [" + verbs + "]},"
	}
	for _, c := range []struct{ name, old, next, want string }{
		{"lost and gained", on("pods, secrets", "get, list"), on("events", "create") + on("pods", "list, get, watch"),
			"-get, list on secrets\n+create on events\n+watch on pods"},
		{"split", on("pods, secrets", "get"), on("secrets", "get") + on("pods", "get"), " the same permissions, written another way"},
		{"widened", on("pods", "get"), on("pods", "'*'"), "+* on pods"},
		{"narrowed", on("pods", "'*'") + on("nodes", "get"), on("pods, nodes", "get"), "-* on pods\n keeps get on pods"},
		{"narrowed to a name", on("secrets", "get"), "{apiGroups: [''], resources: [secrets], resourceNames: [tls], verbs: [get]}",
			"-get on secrets\n keeps get on secrets named tls"},
		{"a group and a URL", "", "{apiGroups: [apps], resources: [deployments/scale], verbs: [patch]}, {nonResourceURLs: [/metrics], verbs: [get]}",
			"+patch on deployments/scale.apps\n+get on /metrics"},
		{"a misspelt key", on("pods", "get"), "{apiGroups: [''], resources: [pods], resourceName: [a], verbs: [get]}", ""},
		{"a rule that grants nothing", "", "{resources: [pods], verbs: [get]}", ""},
		{"aggregated", on("pods", "get"), "], aggregationRule: {}, x: [", ""},
	} {
		if got := Permissions(tree(t, "{rules: ["+c.old+"]}"), tree(t, "{rules: ["+c.next+"]}")); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestGrantsAgreeWithTheServer(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	some := func(words ...string) []string {
		return []string{words[random.IntN(len(words))], words[random.IntN(len(words))]}
	}
	role := func(size int) ([]rbac.PolicyRule, Grants) {
		rules := make([]rbac.PolicyRule, size)
		for i := range rules {
			rules[i].Verbs = some("get", "list", "*")
			if random.IntN(4) == 0 {
				rules[i].NonResourceURLs = some("/a", "/a/b", "/a/*", "/a**", "/b", "*")
				continue
			}
			rules[i].APIGroups, rules[i].Resources = some("", "apps", "*"), some("pods", "pods/log", "jobs/log", "*/log", "pods/*", "*")
			if random.IntN(3) == 0 {
				rules[i].ResourceNames = some("a", "b", "*", "")
			}
		}
		written, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&rbac.Role{Rules: rules})
		grants, fits := GrantsOf(written)
		if err != nil || !fits {
			t.Fatal(rules, err)
		}
		return rules, grants
	}
	for range 3000 {
		oldRules, old := role(1)
		newRules, next := role(3)
		if covered, _ := validation.Covers(newRules, oldRules); covered != (old.Beyond(next) == nil) {
			t.Fatalf("%v over %v loses %q, and the server says covered: %v", newRules, oldRules, old.Beyond(next), covered)
		}
	}
}
