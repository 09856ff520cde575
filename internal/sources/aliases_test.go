package sources

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAliases(t *testing.T) {
	for name, test := range map[string]struct {
		links Links
		want  []string
	}{
		"a link to the file, in a linked folder": {Links{"current": "conf", "conf/app.ini": "conf/v2.ini"}, []string{"conf/app.ini", "current/v2.ini", "current/app.ini"}},
		"a circle":                               {Links{"conf/self": "conf"}, []string{"conf/self/v2.ini"}},
		"a link to something else":               {Links{"current": "other"}, nil},
	} {
		var tried []string
		found := test.links.MayHaveAlias("conf/v2.ini", func(name string) bool {
			tried = append(tried, name)
			return false
		})
		if diff := cmp.Diff(test.want, tried); diff != "" || found {
			t.Errorf("%s: found %t\n%s", name, found, diff)
		}
	}
}

func TestAnAliasPastTheLimitIsNotRuledOut(t *testing.T) {
	for count, want := range map[int]bool{mostAliases: false, mostAliases + 1: true} {
		links := Links{}
		for i := range count {
			links[fmt.Sprint("link", i)] = "conf"
		}
		if got := links.MayHaveAlias("conf/app.ini", func(string) bool { return false }); got != want {
			t.Errorf("with %d links: %t, want %t", count, got, want)
		}
	}
}
