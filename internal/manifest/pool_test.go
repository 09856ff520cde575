package manifest

import (
	"reflect"
	"testing"
)

func TestPoolHoldsEqualPartsOnce(t *testing.T) {
	const text = "{kind: A, spec: {a: [1, '1', null]}}\n---\n{kind: B, spec: {a: [1, '1', null]}}\n---\n{kind: C, spec: {a: ['1', 1, null]}}\n" +
		"---\n{kind: DList, items: [{a: 1}]}\n---\n{kind: EList, items: [{a: 1}]}"
	var pool Pool
	got, err := pool.Parse("in.yaml", []byte(text))
	want, _ := Parse("in.yaml", []byte(text))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	if reflect.ValueOf(Map(got[0].Tree, "spec")).Pointer() != reflect.ValueOf(Map(got[1].Tree, "spec")).Pointer() {
		t.Error("two equal specs are held twice")
	}
}
