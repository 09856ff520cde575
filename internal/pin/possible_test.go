package pin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/schema"
)

func scannerOf(rules *Rules) *Scanner { return NewScanner(asWritten(rules)) }

func anyRelease(*semver.Version) bool { return true }

// checkPossible holds the possible pins to the case's marks, and each one's rule to moving it.
func (c pinCase) checkPossible(t *testing.T, files Files, found Result) {
	t.Helper()
	wanted, words := []string{}, map[string]string{}
	for _, m := range c.possible {
		place := fmt.Sprintf("%s:%03d", m.file, m.line)
		wanted, words[place] = append(wanted, place), m.words
	}
	got := []string{}
	for _, possible := range c.scanner.Scan(files, found, c.goal, anyRelease) {
		place := fmt.Sprintf("%s:%03d", possible.File, possible.Line)
		got = append(got, place)
		moves := slices.ContainsFunc(compile(t, possible.Rule).Bump(files, c.goal).Pins, func(pin Pin) bool {
			return pin.Line == possible.Line && pin.File == possible.File && pin.Moved()
		})
		if !moves || strings.Contains(possible.Rule, "secret") || !strings.Contains(possible.Rule, words[place]) || !c.scanner.Needs(possible.File, files[possible.File], c.goal) {
			t.Errorf("%+v: want a rule that moves it, with %s", possible, words[place])
		}
	}
	slices.Sort(wanted)
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("possible pins (-want +got):\n%s", diff)
	}
}

func TestOnlyAnOlderReleasedVersionIsAPossiblePin(t *testing.T) {
	scanner := NewScanner([]schema.Pin{{Image: "ghcr.io/acme/app"}})
	files := Files{"run.sh": []byte("run ghcr.io/acme/app:1.4.1\nrun ghcr.io/acme/app:v1.4.2\nrun ghcr.io/acme/app:1.5.0\nrun ghcr.io/acme/app:1.6.0\n")}
	released := func(version *semver.Version) bool { return version.String() != "1.4.1" }
	want := []Possible{{"run.sh", 2, "1.4.2", `{files: ["run.sh"], match: "ghcr.io/acme/app:{version}"}`}}
	got := scanner.Scan(files, Result{}, goalOf("1.5.0"), released)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := scanner.Scan(files, Result{}, goalOf("2.0.0-rc.1"), anyRelease); len(got) > 0 {
		t.Errorf("a prerelease would not move %+v", got)
	}
}

func TestPossiblePinsHaveLimits(t *testing.T) {
	scanner, line := NewScanner([]schema.Pin{{Image: "acme/app"}}), "run acme/app:1.4.2\n"
	for lines, want := range map[int]int{maxPossible + 1: maxPossible, MaxScanBytes/len(line) + 1: 0} {
		if got := scanner.Scan(Files{"a.sh": []byte(strings.Repeat(line, lines))}, Result{}, goalOf("1.5.0"), anyRelease); len(got) != want {
			t.Errorf("%d lines give %d possible pins, not %d", lines, len(got), want)
		}
	}
}

// No file within the limit may take long, however many versions, variables or brackets it has.
func BenchmarkScanCrowdedFile(b *testing.B) {
	scanner := NewScanner([]schema.Pin{{Chart: "platform"}, {Image: "acme/platform"}, {Uses: "acme/platform"}})
	for name, line := range map[string]string{
		"variables": "a = 1.4.2 $a platform\n", "brackets": "{(platform version: 1.4.2, ", "fields": "  - version: 1.4.2\n    name: platform-db\n",
		"pins": "- {name: platform, version: 1.4.2}\n",
	} {
		files := Files{"a.yaml": []byte(strings.Repeat(line, MaxScanBytes/len(line)))}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				scanner.Scan(files, Result{}, goalOf("1.5.0"), anyRelease)
			}
		})
	}
}
