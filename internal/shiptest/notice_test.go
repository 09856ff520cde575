package shiptest

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

// The MPL asks whoever ships a binary to say where the source of such a library is.
func TestTheNoticeNamesEachLinkedLibraryUnderTheMPL(t *testing.T) {
	listed := shell{dir: testtool.Root()}.run(t, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{end}}", "./cmd/goldpin")
	var linked []string
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		licences, _ := filepath.Glob(filepath.Join(dir, "LICEN[SC]E*"))
		if slices.ContainsFunc(licences, func(file string) bool { return strings.Contains(read(t, file), "Mozilla Public License") }) {
			linked = append(linked, name)
		}
	}
	named := regexp.MustCompile(`(?m)^\S+/\S+$`).FindAllString(read(t, inRoot("NOTICE")), -1)
	if len(linked) == 0 || !slices.Equal(linked, named) {
		t.Errorf("NOTICE names %v, and the binary holds %v", named, linked)
	}
}
