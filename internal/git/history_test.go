package git_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestHistoryAnswersAsGitDoes(t *testing.T) {
	const commits = 30
	dir, random := t.TempDir(), rand.New(rand.NewPCG(11, 0))
	rendertest.Run(t, dir, "git", "init", "-q", "-b", fmt.Sprint("b", commits))
	var stream strings.Builder
	for i := 1; i <= commits; i++ {
		fmt.Fprintf(&stream, "commit refs/heads/b%d\nmark :%[1]d\ncommitter t <t@example.invalid> %d +0000\ndata <<E\nchange %[1]d\nE\n", i, 1e9+i/2)
		if i > 1 {
			fmt.Fprintf(&stream, "from :%d\n", max(1, i-1-random.IntN(3)))
		}
		if i > 5 && random.IntN(3) == 0 {
			fmt.Fprintf(&stream, "merge :%d\n", i-4-random.IntN(2))
		}
		fmt.Fprintf(&stream, "M 644 inline f%d\ndata <<E\n%d\nE\n\n", i%4, i)
	}
	load := exec.Command("git", "-C", dir, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	if out, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	history := git.OpenHistory(t.Context(), repo)
	ids := strings.Fields(string(rendertest.Run(t, dir, "git", "rev-list", "--all")))
	for i := range 60 {
		base, head := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))]
		if i%2 == 0 {
			head = history.Head
		}
		if got, want := history.Contains(t.Context(), head, base), repo.Contains(t.Context(), head, base); got != want {
			t.Errorf("%s contains %s: got %v", head, base, got)
		}
		if i%10 == 9 {
			base = ""
		}
		want, _ := repo.Log(t.Context(), base, head)
		shared, err := history.Log(t.Context(), base, head)
		var got []git.Commit
		for _, commit := range shared {
			got = append(got, *commit)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s..%s: %v\n%s", base, head, err, diff)
		}
	}
}
