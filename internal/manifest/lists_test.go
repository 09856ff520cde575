package manifest

import (
	"strings"
	"testing"
)

func TestOnlyListsOfKubernetesObjectsAreOpened(t *testing.T) {
	for document, want := range map[string]string{
		`{kind: AllowList, owner: a, items: [x, z]}`:                                              "AllowList f",
		`{apiVersion: acme.io/v1, kind: AllowList, items: [{ip: a}, {ip: b}]}`:                    "AllowList f",
		`{kind: List, owner: a, items: [x, z]}`:                                                   "List f",
		`[{kind: allow}, {kind: deny}]`:                                                           "document f",
		`[{apiVersion: v1, kind: Secret, metadata: {name: a}}, {note: b}]`:                        "Secret a,document f",
		`{apiVersion: v1, kind: SecretList, metadata: {name: l}, items: [{metadata: {name: a}}]}`: "Secret a",
		`{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}]}`:                         "Pod a",
		`{apiVersion: v1, kind: List, items: null}`:                                               "",
	} {
		objects, err := Parse("f", []byte(document))
		var ids []string
		for _, object := range objects {
			ids = append(ids, object.ID().String())
		}
		if got := strings.Join(ids, ","); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", document, got, err, want)
		}
	}
}

func TestJSONThatIsNotUTF8IsRefused(t *testing.T) {
	if _, err := Parse("f", []byte("{\"a\": \"caf\xe9\"}")); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestAnIDIsOneLine(t *testing.T) {
	if got, want := (ID{Kind: "Pod", Name: "a\nok"}).String(), `Pod a\nok`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
