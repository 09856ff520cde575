package glob

import "testing"

func TestSplit(t *testing.T) {
	for pattern, want := range map[string][2]string{
		"a/b.yaml": {"a/b.yaml", ""}, "a/b/*.yaml": {"a/b", "*.yaml"}, "**/a": {".", "**/a"}, "a/b{c,d/e}/f": {"a", "b{c,d/e}/f"},
		`a\[1\]/b?`: {"a[1]", "b?"}, `a\\/b`: {`a\/b`, ""}, "../a/[bc]": {"../a", "[bc]"}, ".": {".", ""},
	} {
		if root, rest := Split(pattern); [2]string{root, rest} != want {
			t.Errorf("%s: got %q and %q", pattern, root, rest)
		}
	}
}
