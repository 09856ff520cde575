package manifest

import "testing"

func TestAByteOrderMarkOfAJoinedFileIsDropped(t *testing.T) {
	for _, between := range []string{
		"---\n\ufeff",
		"---\r\n\ufeff",
		"--- # next\n\n# Source: x\n\ufeff",
		"---\n\ufeff# saved on Windows\n",
		"\ufeff---\n",
		"---\n\ufeff---\n",
	} {
		objects, err := Parse("a", []byte("a: \"x\n\ufeffy\"\n"+between+"kind: Secret\n"))
		if err != nil || len(objects) != 2 || Get(objects[1].Tree, "kind") != "Secret" || Text(objects[0].Tree, "a") != "x \ufeffy" {
			t.Errorf("%q: %+v, %v", between, objects, err)
		}
	}
}
