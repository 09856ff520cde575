package pin

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/testtool"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomVersion(random *rand.Rand) *semver.Version {
	number := func() uint64 { return pick[uint64](random, 0, 1, 2, 9, 10, 11, 100, 2026) }
	return semver.New(number(), number(), number(),
		pick(random, "", "", "", "rc.1", "rc.10", "0", "alpha-2.x", "SNAPSHOT"), pick(random, "", "", "", "b5", "2026-01-02.g0a1b"))
}

// The generator writes each workflow twice, before and after, and so knows the right bytes without a parser.
func TestBumpChangesOnlyTheVersionsBytes(t *testing.T) {
	rules, random := compile(t, "{key: pinned}, {uses: acme/platform}"), rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		goal, before, after := randomVersion(random), "jobs:\n  a:\n    steps:\n", "jobs:\n  a:\n    steps:\n"
		for i := range 1 + random.IntN(6) {
			old, v := randomVersion(random), pick(random, "", "v")
			step, isPin := randomStep(random, i)
			now := old
			if isPin && goal.GreaterThan(old) && (goal.Prerelease() == "" || old.Prerelease() != "") {
				now = goal
			}
			step = strings.ReplaceAll(step, "DECOY", old.String())
			before += strings.Replace(step, "VERSION", v+old.String(), 1)
			after += strings.Replace(step, "VERSION", v+now.String(), 1)
		}
		start, lineEnd := pick(random, "", "\ufeff", "---\n", "# 🚀\n\n"), pick(random, "\n", "\r\n", "\r")
		save := func(text string) Files {
			return Files{".github/workflows/ci.yml": []byte(strings.ReplaceAll(start+text, "\n", lineEnd))}
		}
		result := rules.Bump(save(before), Goal{Version: goal})
		if diff := diffFiles(save(after), overlay(save(before), result.Edited)); diff != "" || len(result.Problems) > 0 {
			t.Fatalf("to %s: %v\n%s\n%s", goal, result.Problems, before, diff)
		}
	}
}

func randomStep(random *rand.Rand, index int) (step string, isPin bool) {
	scalar := func(content string) string {
		quote := pick(random, "", "'", `"`)
		return pick(random, "", "", "!!str ", fmt.Sprintf("&a%d ", index)) + quote + content + quote
	}
	comment := pick(random, "", "  ", " # DECOY é", "\t#DECOY")
	pins := []string{
		"- uses: " + scalar("acme/platform@VERSION") + comment,
		"- with:\n          pinned:   " + scalar("VERSION") + comment,
		"- env:\n          'pinned':" + comment + "\n\n            " + scalar("VERSION"),
		"- {name: 日本語 👩‍💻 DECOY, with: {other: DECOY,\n         pinned: " + scalar("VERSION") + " }}" + comment,
		"- with:\n          pinned: " + pick(random, "|", ">-", "|+") + " # DECOY\n            VERSION",
	}
	others := []string{
		"- uses: " + scalar("acme/platform-x@VERSION"),
		"- run: |\n          with: {pinned: VERSION}",
		"- with: {pinned: " + scalar("VERSION") + "} # goldpin: ignore",
		"# - uses: acme/platform@VERSION",
	}
	if random.IntN(3) == 0 {
		return "      " + pick(random, others...) + "\n", false
	}
	return "      " + pick(random, pins...) + "\n", true
}

// checkStandIn holds Set to what goldens rest on: no release changes what the stand-in gives.
func checkStandIn(t *testing.T, rules *Rules, files Files, version *semver.Version, tag string) Result {
	t.Helper()
	released := rules.Set(files, version, tag)
	standIn := semver.MustParse(StandIn)
	direct, after := rules.Set(files, standIn, tag), rules.Set(overlay(files, released.Edited), standIn, tag)
	if len(direct.Problems) > 0 {
		return direct
	}
	if diff := diffFiles(overlay(files, direct.Edited), overlay(overlay(files, released.Edited), after.Edited)); diff != "" {
		t.Fatalf("releasing %s changes the stand-in's files:\n%s", version, diff)
	}
	return released
}

func TestAReleaseNeverChangesWhatTheStandInGives(t *testing.T) {
	own := pinCase{name: "own version", rules: compile(t, `{files: [a.go], match: 'VERSION = "{version}"'}, {image: acme/web},
		{files: [a.yaml], match: 'tag: {version}'}, {files: [a.yaml], match: 'podinfo:{version}'}, {files: [a.yaml], path: "own[*]"}`),
		in: Files{
			"a.go": []byte(`var VERSION = "6.14.1"`),
			"a.yaml": []byte("own: [1.9, '1.9', v1, 1.2.3+b, ~1.2.3]\na:\n  tag: 6.14.1 # own\nb: {tag: v6.14}\nimage: acme/web:1.2.3-alpine\n" +
				"c: [podinfo:6.14.1, podinfo:6.14.1-$ARCH, podinfo:6.14.1.tgz, 'see podinfo:6.14.1.', podinfo:6.14.1_x]"),
		}}
	if matches := own.rules.Find(own.in, "").Matches; !slices.Equal(matches, []int{1, 1, 2, 5, 5}) {
		t.Fatalf("matches: %v", matches)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range append(loadCases(t), slices.Repeat([]pinCase{own}, 30)...) {
		t.Run(c.name, func(t *testing.T) {
			for range testtool.Rounds(10) {
				version := randomVersion(random)
				if result := checkStandIn(t, asOwn(t, c.rules), c.in, version, c.goal.Tag); len(result.Problems) > 0 {
					t.Fatalf("%s: %v", version, result.Problems)
				}
			}
		})
	}
}
