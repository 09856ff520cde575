package proposal

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
)

func TestEachFieldOfAReleasedMarkerReadsTheSame(t *testing.T) {
	id := ID{Purpose: FollowUp, Producer: "Acme/platform", Component: "deploy/a b", Base: "stable/1"}
	const start = "v1 id=bump:acme/platform:deploy/a+b:stable/1 version=1.2.0-rc.1 "
	for text, want := range map[string]marker{
		"<!-- goldpin-proposal " + start + "text=2d4251217008cc06 gaps=2 -->":   {text: "2d4251217008cc06", gaps: 2, wrote: []string{""}},
		"<!-- goldpin-proposal " + start + "closed=goldpin -->":                 {withdrawn: true, wrote: []string{""}},
		"Goldpin-Proposal: " + start + "tree=5eed edit=22ae from=8780 wrote=,9": {tree: "5eed", edit: "22ae", from: "8780", wrote: []string{"", "9"}},
		"Goldpin-Proposal: " + start + "step=undo":                              {undo: true, wrote: []string{""}},
	} {
		pattern := commitMarker
		if strings.HasPrefix(text, "<!--") {
			pattern = pullMarker
		}
		want.version = semver.MustParse("1.2.0-rc.1")
		if diff := cmp.Diff(want, id.find(pattern, "Some words.\n\n"+text+"\n"), cmp.AllowUnexported(marker{})); diff != "" {
			t.Errorf("%s: (-want +got)\n%s", text, diff)
		}
	}
	if got, want := id.Branch(), "goldpin/bump/acme/platform--deploy-a_b--into-stable-1"; got != want {
		t.Errorf("the branch is %s, and was %s", got, want)
	}
}
