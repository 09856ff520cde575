package proposal

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// story is a random history in which the base and the people on the branch change different lines,
// so that every conflict is goldpin's to mend.
type story struct {
	*world
	random *rand.Rand
	minor  int
	theirs string // people's last wording on the open pull request
	events []string
}

func (s *story) reword(at, word string, n int) files {
	lines := strings.Split(s.repo.Files(at)["a.yaml"], "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, word) })
	lines[i] = fmt.Sprint(word, " ", n)
	return files{"a.yaml": strings.Join(lines, "\n")}
}

func (s *story) act(n int) {
	open := s.repo.OpenPulls()
	acts := map[string]func(){
		"base far":     func() { s.repo.Commit("main", "Far", s.reword("main", "top", n)) },
		"base near":    func() { s.repo.Commit("main", "Near", s.reword("main", "above", n)) },
		"base new pin": func() { s.repo.Commit("main", "New", files{fmt.Sprint(n, ".yaml"): "pin: 1.0.0\n"}) },
		"base pin":     func() { s.repo.Commit("main", "Pin", files{"b.yaml": fmt.Sprintf("pin: 1.0.%d\n", n)}) },
		"release":      func() { s.minor++ },
	}
	if len(open) > 0 {
		adapt := func() files {
			s.theirs = fmt.Sprint("bottom ", n, "\n")
			return s.reword(ours, "bottom", n)
		}
		acts["commit"] = func() { s.repo.Commit(ours, "Adapt", adapt()) }
		acts["amend"] = func() { s.repo.Amend(ours, adapt()) }
		acts["close"] = func() { s.repo.ClosePull(open[0].Number); s.minor++ }
		acts["merge"] = func() { s.repo.MergePull(open[0].Number, every[s.random.IntN(2)]); s.minor++ }
	}
	name := slices.Sorted(maps.Keys(acts))[s.random.IntN(len(acts))]
	s.events = append(s.events, name)
	acts[name]()
}

func (s *story) check() {
	version := fmt.Sprintf("1.%d.0", s.minor)
	for range 2 {
		s.server.ResetLog()
		if report, err := s.try(bump(version)); err != nil || len(report.Conflicts) > 0 || len(s.repo.OpenPulls()) != 1 {
			s.Fatalf("after %q: %+v, %v", s.events, report, err)
		}
	}
	got, err := s.repo.TryMerge(s.repo.OpenPulls()[0].Number, githubtest.Squash)
	if err != nil || len(s.server.Writes()) > 0 {
		s.Fatalf("after %q: %v; the rerun made %v", s.events, err, s.server.Writes())
	}
	want := s.repo.Files("main")
	for path, content := range want {
		want[path] = pinPattern.ReplaceAllString(content, "pin: "+version)
	}
	if s.theirs != "" {
		top, _, _ := strings.Cut(want["a.yaml"], "bottom")
		want["a.yaml"] = top + s.theirs
	}
	if s.equal(got, want); s.Failed() {
		s.Fatalf("after %q", s.events)
	}
}

func TestMergingAlwaysGivesTheBaseThePinsAndPeoplesChanges(t *testing.T) {
	for seed := range testtool.Rounds(8) {
		s := &story{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), minor: 1}
		for n := range 15 {
			s.act(n)
			s.check()
		}
	}
}
