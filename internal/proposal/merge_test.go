package proposal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// mutate changes, removes and adds a few of twelve distinct lines.
func mutate(random *rand.Rand, rate int) []byte {
	var text []byte
	for line := range 12 {
		switch roll := random.IntN(100); {
		case roll >= 3*rate:
			text = fmt.Appendf(text, "line %d\n", line)
		case roll < rate:
			text = fmt.Appendf(text, "changed %d %d\n", line, random.IntN(2))
		case roll < 2*rate:
			text = fmt.Appendf(text, "added %d %d\nline %[1]d\n", line, random.IntN(2))
		}
	}
	return text
}

func TestMergeTextAgreesWithGit(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	verdicts := map[bool]int{}
	for range 200 {
		texts := map[string][]byte{"ancestor": mutate(random, 0)}
		texts["left"], texts["right"] = mutate(random, 5), mutate(random, 5)
		for name, text := range texts {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := exec.Command("git", "-C", dir, "merge-file", "--stdout", "left", "ancestor", "right").Output()
		got, clean := mergeText(texts["ancestor"], texts["left"], texts["right"], likeGit)
		if verdicts[clean]++; clean != (err == nil) || clean && string(got) != string(want) {
			t.Fatalf("got %v:\n%s\ngit gave %v:\n%s", clean, got, err, want)
		}
	}
	if verdicts[true] < 20 || verdicts[false] < 20 {
		t.Errorf("the cases are lopsided: %v", verdicts)
	}
}
