package pin

import (
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/schema"
)

func TestABadgesAddressDoublesAPrereleasesDashes(t *testing.T) {
	rules, err := CompileOwn([]schema.Pin{
		{Files: []string{"README.md"}, Match: "![Version: {version}]"},
		{Files: []string{"README.md"}, Match: "/badge/Version-{version}-blue"},
		{Files: []string{"README.md"}, Match: "/app-{version}.tgz"},
	})
	if err != nil {
		t.Fatal(err)
	}
	readme := func(plain, inBadge string) string {
		return "[![Version: " + plain + "](https://img.shields.io/badge/Version-" + inBadge + "-blue)](/badge/app/app-" + plain + ".tgz)\n"
	}
	files := Files{"README.md": []byte(readme("1.0.0", "1.0.0"))}
	for _, step := range [][2]string{{"2.0.0-rc.1", "2.0.0--rc.1"}, {"2.0.0-pre-2", "2.0.0--pre--2"}, {StandIn, StandIn}} {
		result := rules.Set(files, semver.MustParse(step[0]), "")
		if files = result.Edited; string(files["README.md"]) != readme(step[0], step[1]) {
			t.Fatalf("%s gives %s%v", step[0], files["README.md"], result.Problems)
		}
		for _, found := range rules.Find(files, "").Pins {
			if found.Version.String() != step[0] {
				t.Errorf("%s is read back as %s", found.Old, found.Version)
			}
		}
	}
}
