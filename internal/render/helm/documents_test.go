package helm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
)

func TestADocumentWithTheSecondStandInIsWhatTheParserReads(t *testing.T) {
	kept := newDocuments()
	for _, text := range []string{
		"kind: A\nlabels: {v: V, chart: app-V}\nspec:\n  items: [a, 'V', {V: 1}]\n  same: {a: 1}\n",
		"text: |\n  V and V\nfolded: V\n  V\n", "a: 9V\nb: V9\nc: 999.V\nd: V.888\n", `a: "\x8V"`, "a: V\nb: " + pin.StandIn,
		"a: &x {b: V}\nc: *x\n", "kind: List\nitems:\n- {apiVersion: v1, kind: A, v: V}\n", `{"a": "V"}`, "a: [V\n",
	} {
		for _, standIn := range []string{pin.StandIn, pin.SecondStandIn, pin.StandIn} {
			text := strings.ReplaceAll(text, "V", standIn)
			want, wantErr := manifest.Parse("a.yaml", []byte(text))
			got, err := kept.objects(yamlText{file: "a.yaml", text: text})
			if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
				t.Errorf("%q: %v\n%s", text, err, diff)
			}
		}
	}
}
