package secret

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	documents, err := manifest.ParseDocuments("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Tree
}

// In each object, HIDDEN is hidden and all else stays.
func TestWhatIsHidden(t *testing.T) {
	for _, object := range []string{
		`{kind: Secret, apiVersion: v1, type: Opaque, immutable: true, data: {a: HIDDEN, type: HIDDEN}, spec: [HIDDEN], password: HIDDEN}`,
		`{kind: Secret, metadata: {name: a, finalizers: [b], ownerReferences: [{name: c}], labels: {d: e, data: {f: HIDDEN}}, password: HIDDEN}}`,
		`{kind: Secret, metadata: {annotations: {helm.sh/hook: test, argocd.argoproj.io/sync-options: Prune=false, a: "true", helm.sh/other: HIDDEN}}}`,
		`{kind: ConfigMap, data: {a: b}, stringData: {a: HIDDEN}}`,
		`{kind: Secret, apiVersion: secretsmanager.aws.upbound.io/v1beta1, metadata: {name: a}, spec: {region: b}}`,
		`{spec: {valuesFrom: [{kind: Secret, name: a, valuesKey: b}], ignoreDifferences: [{kind: Secret, jsonPointers: [/data]}]}}`,
		`{spec: {generate: {kind: Secret, name: a, synchronize: true, data: {data: {a: HIDDEN}}}}}`,
		`{secretGenerator: [{name: a, literals: [HIDDEN], envs: [a.env]}], configMapGenerator: [{literals: [a=b]}]}`,
		`{properties: {kind: {default: Secret}, stringData: {type: object}}}`,
		`{template: {metadata: {annotations: {checksum/secret: HIDDEN, checksum/config: a}}}}`,
		`{text: "# a comment\nrefs: [{kind: Secret, name: a}]\ndata: b", prose: "kind: SecretStore\ndata: {{ a }}"}`,
		`{text: "kind: Secret\nstringData:\n  a: HIDDEN\n"}`,
		`{text: "Kind: secrets\nstringData:\n  a: HIDDEN\n"}`,
		`{spec: {list: {kind: SecretList, items: [{metadata: {name: a}, data: {a: HIDDEN}}]}, other: {items: [{data: {a: b}}]}}}`,
		`{text: "items:\n  - data:\n      a: HIDDEN\nkind: SecretList\n"}`,
		`{kind: secretList, items: [{data: {a: HIDDEN}}, [{data: {a: HIDDEN}}], HIDDEN]}`,
		`{kind: SECRETS, data: {a: HIDDEN}}`,
		`{apiVersion: v1, type: Opaque, data: {a: HIDDEN}}`,
		`{type: chart, data: {a: b}}`,
	} {
		want := parse(t, strings.ReplaceAll(object, "HIDDEN", Mask))
		tree := parse(t, object)
		if diff := cmp.Diff(want, Masker{}.Masked(nil, tree)); diff != "" || !manifest.Equal(tree, parse(t, object)) {
			t.Errorf("%s\n%s", object, diff)
		}
	}
}

func TestASecretInATextThatIsNotYAML(t *testing.T) {
	for text, want := range map[string]string{
		"kind: ConfigMap\ndata:\n  a: {{ b }}\n---\nkind: \"Secret\"\ndata:\n{{ if c }}\n\n  a: pw\ntype: d\n": "kind: ConfigMap\ndata:\n  a: {{ b }}\n---\nkind: \"Secret\"\ndata: (secret)\ntype: d\n",
		"set -e\ncurl -d \"{\\\"kind\\\":\\\"Secret\\\",\\\"data\\\":{\\\"a\\\":\\\"pw\\\"}}\"\nexit\n":        "set -e\ncurl -d \"{\\\"kind\\\":\\\"Secret\\\",\\\"data\\\": (secret)\nexit\n",
		`printf 'kind: Secret\ndata:\n  a: pw\n' | kubectl apply -f -`:                                         `printf 'kind: Secret\ndata: (secret)` + "\n",
		`echo "\"{\\\"kind\\\": \\\"Secret\\\", \\\"data\\\": {\\\"a\\\": \\\"pw\\\"}}\""`:                     `echo "\"{\\\"kind\\\": \\\"Secret\\\", \\\"data\\\": (secret)` + "\n",
		"cat <<EOF\nkind: Secret\nstringData:\n  key: |\n    -----BEGIN KEY-----\n    pw\n  b: pw\nEOF\n":      "cat <<EOF\nkind: Secret\nstringData: (secret)\nEOF\n",
		"{{ a }}-b\nstringData:\n  a: |\n    ---\n    pw\nkind: Secret\n---\ndata: {a: b}\n":                   "{{ a }}-b\nstringData: (secret)\nkind: Secret\n---\ndata: {a: b}\n",
		"  cat <<EOF\n  kind: Secret\n  data:\n    a: pw\n  ---\n  data: {a: b}\n":                             "  cat <<EOF\n  kind: Secret\n  data: (secret)\n  ---\n  data: {a: b}\n",
		"cat <<EOF\n{\n\"kind\": \"Secret\",\n\"data\": {\n\"a\": \"pw\"\n}\n}\nEOF\n":                         "cat <<EOF\n{\n\"kind\": \"Secret\",\n\"data\": (secret)\n}\nEOF\n",
		"printf 'kind: Secret\\ndata:\\n'\\\r\n'  a: pw'\r\nexit\n":                                            "printf 'kind: Secret\\ndata: (secret)\nexit\n",
		"- kind: Secret\n  stringdata: &a\n    a: pw\n  type: d\n- *a\n":                                       "- kind: Secret\n  stringdata: (secret)\n  type: d\n- *a\n",
	} {
		if got := (Masker{}).Masked(nil, text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASecretInATextThatIsQuotedAgain(t *testing.T) {
	for _, text := range []string{
		`"kind: Secret\nstringData:\n  a: pw\n"`,
		"\"kind: Secret\\nstringData:\\n\\\n\\  a: pw\\n\"",
		"'kind: Secret\n\n  stringData: {a: pw}'",
	} {
		got := Masker{}.Masked(nil, text)
		if inner := parse(t, manifest.Text(parse(t, manifest.Text(got)))); manifest.Text(inner, "stringData", "a") != Mask {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAFieldIsHiddenWhereverItsItemHasMoved(t *testing.T) {
	old := parse(t, `{items: [{kind: Secret, data: {a: pw}}, {kind: ConfigMap, data: {b: c}}]}`)
	for path, want := range map[string]any{"items[1].data.a": Mask, "items[name=x].data.a": Mask, "items[0].data.b": "value", "data.a": "value"} {
		at, _ := manifest.ParsePath(path)
		if got := NewMasker(nil, old).Masked(at, "value"); got != want {
			t.Errorf("%s is %v", path, got)
		}
	}
}

// A Masker searches the object only where a path may need it, which must hide no less.
func TestEachPathIntoANestedSecretIsHidden(t *testing.T) {
	for object, path := range map[string]string{
		`{kind: Policy, spec: {template: {kind: Secret, data: {a: pw}}}}`:                  "spec.template.data.a",
		`{kind: Policy, spec: {all: [[{}, {Kind: secrets, stringData: {a: pw}}]]}}`:        "spec.all[0][0].stringData",
		`{kind: SecretList, items: [{data: {a: pw}}]}`:                                     "items[0].data.a",
		`{kind: Policy, spec: {kind: SecretList, items: [{data: {a: pw}}]}}`:               "spec.items[0].data.a",
		`{kind: Policy, spec: {manifests: "apiVersion: v1\nkind: Secret\ndata: {a: pw}"}}`: "spec.manifests[0].data.a",
	} {
		at, _ := manifest.ParsePath(path)
		for _, askedBefore := range []int{0, 100} {
			masker := NewMasker(parse(t, `{kind: Policy, spec: {}}`), parse(t, object))
			for range askedBefore {
				if got := masker.Masked(manifest.Path{}.Key("spec").Key("other"), "value"); got != "value" {
					t.Fatalf("%s: another field is %v", object, got)
				}
			}
			if got := masker.Masked(at, "value"); got != Mask {
				t.Errorf("%s: after %d other paths, %s is %v", object, askedBefore, path, got)
			}
		}
	}
}

func TestWholeItemsOfASecretListAreHidden(t *testing.T) {
	const list = `{kind: SecretList, items: [{type: Opaque, data: {a: pw}}]}`
	hidden := parse(t, `{type: Opaque, data: {a: "(secret)"}}`)
	for prefix, object := range map[string]any{"": parse(t, list), "spec.": parse(t, `{kind: Policy, spec: `+list+`}`)} {
		items := manifest.List(parse(t, list), "items")
		for path, value := range map[string][2]any{"items": {items, []any{hidden}}, "items[3]": {items[0], hidden}} {
			at, _ := manifest.ParsePath(prefix + path)
			if diff := cmp.Diff(value[1], NewMasker(nil, object).Masked(at, value[0])); diff != "" {
				t.Errorf("%s:\n%s", at, diff)
			}
		}
	}
}

func TestScrubLeavesALibrarysOrdinaryWords(t *testing.T) {
	values := []string{"my-resource-file", "may not", "id", "add", "postgres://app:swordfish@db", "line one\nkey 4f9a11c"}
	got := Scrub("cannot address resource with id 5: bad part 'swordfish' near 4f9a", values, Wording{})
	if want := "cannot address resource with id 5: bad part '***' near ***"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnAnnotationCountsAsDataOnlyWhereSomethingPointsToIt(t *testing.T) {
	const noted = `metadata.annotations.note`
	rendered := manifest.Object{Tree: parse(t, `{kind: Secret, metadata: {annotations: {note: the login}}, data: {a: aHVudGVyMg==}}`)}
	for fields, want := range map[string]string{
		`metadata: {annotations: {note: the login, acme.io/secret-owner: ops}}`: "",
		`metadata: {annotations: {note: "postgres://app:hunter2@db"}}`:          noted,
		`metadata: {annotations: {note: aHVudGVyMg==}}`:                         noted,
		`metadata: {annotations: {note: '{"stringData":{"a":"older"}}'}}`:       noted,
		`metadata: {annotations: {note: the login, oldPassword: older}}`:        "metadata.annotations.oldPassword",
		`metadata: {annotations: {note: the login}}, stringdata: {a: other}`:    "stringdata.a",
	} {
		if got := DataInClear(manifest.Object{Tree: parse(t, "{kind: Secret, "+fields+"}")}, rendered); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestWhereAValueEndsInAScript(t *testing.T) {
	const start = "set -e\ncat <<'END'\nkind: Secret\n"
	for _, text := range []string{
		start + "stringData:\n  ca: |\n$(sed 's/^/    /' ca.crt)\n  b: pw\nEND\nif a; then\n  echo shown\nfi\n",
		start + "stringData:\n${MORE}\n  b: pw\ntype: shown\nEND\n",
		start + "stringData:\n  key: \"-----BEGIN KEY-----\npw\n-----END KEY-----\"\nEND\necho shown\n",
		start + "stringData: {a: \"x{pw\"}\nEND\necho shown\n",
		start + "stringData: {a: x{pw}\nEND\necho shown\n",
		start + "\"data\": {\n\"a\": \"x\\\"}y\",\n\"b\": \"pw\"\n},\n\"type\": \"shown\"\nEND\n",
		start + "\"data\":\n{\n\"b\": \"pw\"\n},\n\"type\": \"shown\"\nEND\n",
		start + "\"metadata\": {\"annotations\": {}}, \"data\": {\n\"b\": \"pw\"\n},\n\"type\": \"shown\"\nEND\n",
		"kind: Secret\nstringData:\n  a: b\n{% if c %}\n  d: pw\n{% endif %}\ntype: shown\n",
		"kind: Secret\nstringData:\n  a: |\n%{ if c }\n    pw\n%{ endif }\n---\nspec:\n  a: shown\n",
		"kind: Secret\nstringData:\n{{- /*\nnote: the admin\n*/}}\n  d: pw\ntype: shown\n",
		"set -e\necho 'kind: Secret\nstringData:\n  a: pw' | kubectl apply -f -\necho shown\n",
		"Apply it:\n```\nkind: Secret\ndata:\n  a: pw\n```\nThen\n\n    run shown\n",
		start + "stringData:\n  a: |\n$(cat <<X\nuser: pw\nX\n)\n  b: pw\nEND\necho shown\n",
		start + "stringData:\n  a: b<<END\n  c: pw\nEND\necho shown\n",
		"# don't\n" + start + "stringData:\n  a: it's\n${MORE}\n  b: pw\nEND\necho shown\n",
		"echo it\\'s \"it's\"\n" + start + "stringData:\n  a: b'\n${MORE}\n  b: pw\nEND\necho shown\n",
		"cat <<END-OF.yaml\nkind: Secret\ndata:\n  a: pw\nEND-OF.yaml\necho shown\nif a; then\n  b\nfi\n",
		"sh -c 'cat <<END\nkind: Secret\ndata:\n  a: pw\nEND'\necho shown\ncat <<END\nEND\n",
		"echo \"\nkind: Secret\ndata:\n  a: pw\" | kubectl apply -f -\nif a; then\n  echo shown\nfi\n",
		"echo \"\nkind: Secret\ndata:\n  a: $(echo \"b\" | base64)\n${MORE}\n  b: pw\n\" | shown\n  c\n",
		"echo '\nkind: Secret\ndata:\n  a: |\n-----BEGIN KEY-----\npw\npw' >a\n  echo shown\n",
		"a = \"\"\"\nkind: Secret\ndata:\n  a: pw\n\"\"\"\nshown()\ndef b():\n    c\n",
		"kind: Secret\n{{ if .a }}stringData:{{ else }}data:{{ end }}\n  b: pw\ntype: shown\n",
		"kind: Secret\n{{ if .a }}stringData{{ else }}data{{ end }}:\n  b: pw\ntype: shown\n",
		"kind: Secret\n<% if a %>data:\n  b: pw\n<% end %>\ntype: shown\n",
		"local a = {\n  kind: 'Secret',\n  stringData+: {\n    b: 'pw',\n  },\n};\nshown\n",
		"a := obj{\n\"kind\": \"Secret\",\n\"data\": obj{\n\"b\": \"pw\",\n},\n}\nshown()\n",
		"Use a ref of kind: Secret here.\n\n-----\n\nRestore the data: run shown\n",
	} {
		if got := manifest.Text(Masker{}.Masked(nil, text)); strings.Contains(got, "pw") || !strings.Contains(got, "shown") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestWhichHiddenPartsAreMarkedAsChanged(t *testing.T) {
	// Each takes Secrets as NAME=VALUE.
	inScript := func(secrets string) string {
		return regexp.MustCompile(`(\w+)=(\w+) ?`).ReplaceAllString(secrets, "cat <<EOF\nkind: Secret\nmetadata: {name: $1}\ndata: {p: $2}\nEOF\n")
	}
	inYAML := func(secrets string) string {
		return regexp.MustCompile(`(\w+)=(\w+) ?`).ReplaceAllString(secrets, "- {kind: Secret, metadata: {name: $1}, data: {p: $2}}\n")
	}
	for _, test := range []struct {
		write    func(string) string
		old, now string
		want     int
	}{
		{inScript, "a=u b=v", "a=u b=v", 0},
		{inScript, "a=u b=v", "a=u b=u", 1},
		{inScript, "a=u b=v", "a=v b=u", 2},
		{inScript, "a=u", "b=v a=u", 0},
		{inScript, "a=u b=v", "b=w", 1},
		{inYAML, "a=u b=v", "b=v a=u", 0},
		{inYAML, "a=u", "b=v a=u", 0},
		{inYAML, "a=u", "b=u", 0},
		{inYAML, "a=u", "b=v", 1},
	} {
		got := manifest.Text(Masker{}.MaskedAgainst(nil, test.write(test.old), test.write(test.now)))
		if strings.Count(got, changedMask) != test.want {
			t.Errorf("%s to %s: want %d marks in\n%s", test.old, test.now, test.want, got)
		}
	}
}
