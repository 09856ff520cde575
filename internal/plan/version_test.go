package plan

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
)

func TestTheNextVersion(t *testing.T) {
	for _, test := range []struct{ from, current, label, message, want string }{
		{"1.4.2", "", "", "Plain words", "1.4.3"},
		{"1.4.2", "", "", "docs: feat: not at the start", "1.4.3"},
		{"1.4.2", "", "", "Feat(web): a", "1.5.0"},
		{"1.4.2", "", "", "refactor(web)!: a", "2.0.0"},
		{"1.4.2", "", "", "Plain\r\n\r\nBREAKING-CHANGE: a", "2.0.0"},
		{"1.4.2", "", "", "fix: a\n\nThis is no BREAKING CHANGE: really", "1.4.3"},
		{"1.4.2+build.7", "", "", "fix: a", "1.4.3"},
		{"0.17.0", "", "", "feat: a", "0.17.1"},
		{"0.17.3", "", "", "feat!: a", "0.18.0"},
		{"1.4.2", "", "rc", "feat: a", "1.5.0-rc.1"},
		{"1.5.0-rc.9", "", "rc", "feat: a", "1.5.0-rc.10"},
		{"1.5.0-rc.2", "", "rc", "feat!: a", "2.0.0-rc.1"},
		{"1.4.3-rc.2", "", "rc", "feat: a", "1.5.0-rc.1"},
		{"1.5.0-beta.3", "", "rc", "fix: a", "1.5.0-rc.1"},
		{"1.5.0-rc.1", "", "beta", "fix: a", "1.5.0-rc.2"},
		{"1.4.2", "2.0.0-rc.1", "", "fix: a", "2.0.0"},
		{"1.4.2", "1.4.3-rc.1", "", "feat: a", "1.5.0"},
	} {
		e := evidence{
			from: semver.MustParse(test.from), prerelease: test.label, changedSinceCurrent: true, changedFile: "a.yaml",
			commits: []conventional.Commit{conventional.Parse("a", "chore: other"), conventional.Parse("b", test.message)},
		}
		if e.current = e.from; test.current != "" {
			e.current = semver.MustParse(test.current)
		}
		if got, err := decide(e); err != nil || got.next.String() != test.want || !got.due {
			t.Errorf("%v: got %v, %v", test, got.next, err)
		}
	}
}

func TestTheVersionInTheFilesIsNeverLowered(t *testing.T) {
	current := semver.MustParse("1.0.0")
	got, err := decide(evidence{from: current, current: current, stated: semver.MustParse("3.0.0"), keepStated: true, changedSinceCurrent: true, changedFile: "a.yaml"})
	if err != nil || got.next.String() != "3.0.0" || !strings.Contains(got.reasons[0].Why, "already say") {
		t.Errorf("got %v, %v", got, err)
	}
	for _, placeholder := range []*semver.Version{nil, semver.MustParse("0.0.0"), semver.MustParse("0.0.0-dev")} {
		if first, _ := decide(evidence{stated: placeholder, keepStated: true}); first.next.String() != "0.1.0" {
			t.Errorf("with %v in the files, the first version is %s", placeholder, first.next)
		}
	}
}
