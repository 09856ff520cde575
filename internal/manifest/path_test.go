package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParsePath(t *testing.T) {
	got, err := ParsePath(`.a.b[0]["x.y"].*['it is'][*][name=web][mountPath="/a b"].acme/team`)
	want := Path{
		{Key: "a"}, {Key: "b"}, {Kind: ByIndex}, {Key: "x.y"}, {Kind: Every}, {Key: "it is"}, {Kind: Every},
		{Kind: ByField, Key: "name", Value: "web"}, {Kind: ByField, Key: "mountPath", Value: "/a b"}, {Key: "acme/team"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"", ".", "a.", "a..b", "a[", "a[-1]", `a["x]`, "a b", "a[0]b", "a*", "a[99999999999]"} {
		if path, err := ParsePath(bad); err == nil {
			t.Errorf("%q is read as %v", bad, path)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{`a.b[0]["x.y"]`, `*[name="a\n"]`, `['']`, `a[b=c.d]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		again, err := ParsePath(path.String())
		if diff := cmp.Diff(path, again); err != nil || diff != "" {
			t.Errorf("%q is written as %q: %v %s", text, path, err, diff)
		}
	})
}
