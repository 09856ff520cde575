package diff

import (
	"strings"
	"testing"
)

func TestFingerprint(t *testing.T) {
	of := func(text string) string {
		return Fingerprint(strings.ReplaceAll(text, "EDIT", "on"), strings.ReplaceAll(text, "EDIT", "off"))
	}
	for name, test := range map[string]struct {
		a, b   string
		isSame bool
	}{
		"other keys differ":           {"web:\n  port: 1\n  auth: EDIT\n", "db: {}\nweb:\n  port: 2\n  auth: EDIT\nmore: 1\n", true},
		"another flag differs":        {"- --quiet\n- --mode=EDIT\n", "- --debug\n- --mode=EDIT\n", true},
		"a comment differs":           {"web:\n# one\n\n  auth: EDIT\n", "web:\n# two\n  auth: EDIT\n", true},
		"another key":                 {"public:\n  port: 1\n  auth: EDIT\n", "admin:\n  port: 1\n  auth: EDIT\n", false},
		"another key, further up":     {"public:\n# a\n\n  tls:\n    auth: EDIT\n", "admin:\n# a\n\n  tls:\n    auth: EDIT\n", false},
		"another section":             {"[public]\nport=1\nauth=EDIT\n", "[admin]\nport=1\nauth=EDIT\n", false},
		"another flag":                {"- --allow\n- a\n- EDIT\n", "- --deny\n- a\n- EDIT\n", false},
		"another flag, in quotes":     {"- \"--allow\"\n- a\n- EDIT\n", "- \"--deny\"\n- a\n- EDIT\n", false},
		"another item":                {"- job: a\n  port: 1\n  auth: EDIT\n", "- job: b\n  port: 1\n  auth: EDIT\n", false},
		"another list, not indented":  {"allow:\n- a\n- EDIT\n", "deny:\n- a\n- EDIT\n", false},
		"an item with another name":   {"- a: 1\n  job_name: a\n  tls:\n    auth: EDIT\n", "- a: 1\n  job_name: b\n  tls:\n    auth: EDIT\n", false},
		"another name, further down":  {"{\n  \"auth\": \"EDIT\",\n  \"name\": \"a\"\n}\n", "{\n  \"auth\": \"EDIT\",\n  \"name\": \"b\"\n}\n", false},
		"a section with another name": {"[OUTPUT]\n  Name es\n  tls EDIT\n", "[OUTPUT]\n  Name loki\n  tls EDIT\n", false},
		"an item's first line":        {"- auth: EDIT\n  name: a\n", "- auth: EDIT\n  name: b\n", false},
		"a name in camel case":        {"- a: 1\n  jobName: a\n  auth: EDIT\n", "- a: 1\n  jobName: b\n  auth: EDIT\n", false},
		"a section with spaces":       {"[ ca ]\nauth=EDIT\n", "[ user ]\nauth=EDIT\n", false},
		"a flag before a number":      {"- --allow\n- \"-1\"\n- EDIT\n", "- --deny\n- \"-1\"\n- EDIT\n", false},
		"a flag in a script":          {"a \\\n  --allow \\\n  b \\\n  EDIT\n", "a \\\n  --deny \\\n  b \\\n  EDIT\n", false},
		"other blocks' names differ":  {"name: a\ndb:\n  name: a\nweb:\n  auth: EDIT\n", "name: b\ndb:\n  name: b\nweb:\n  auth: EDIT\n", true},
		"a shell's test differs":      {"[ -f a ] && exit\nrun EDIT\n", "[[ -f b ]] && exit\nrun EDIT\n", true},
		"a key between two edits":     {"a:\n  b:\n    c: EDIT\n    d: 1\n  e: EDIT\n", "a:\n  b:\n    c: EDIT\n    d: 1\n  f:\n  e: EDIT\n", true},
		"the changed line, elsewhere": {"EDIT a\n", "EDIT b\n", false},
	} {
		if got := of(test.a) == of(test.b); got != test.isSame {
			t.Errorf("%s: the same is %t", name, got)
		}
	}
}
