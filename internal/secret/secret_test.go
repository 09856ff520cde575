package secret

import (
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
		"- kind: Secret\n  stringdata: &a\n    a: pw\n  type: d\n- *a\n":                                       "- kind: Secret\n  stringdata: (secret)\n  type: d\n- *a\n",
	} {
		if got := (Masker{}).Masked(nil, text); got != want {
			t.Errorf("got %q, want %q", got, want)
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
