package followup

import (
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/schema"
)

// newScanner looks for every name that the producer is known by.
func (a Audience) newScanner(unit *schema.Config) *pin.Scanner {
	rules := slices.Clone(unit.Pins)
	for _, own := range unit.Version {
		rules = append(rules, schema.Pin{Image: own.Image, Source: own.Source, Chart: own.Chart, Repository: own.Repository})
	}
	if rules = append(rules, schema.Pin{Chart: unit.Chart}); a.Producer != (forge.Repo{}) {
		rules = append(rules, schema.Pin{Uses: a.Producer.String()})
	}
	return pin.NewScanner(rules)
}

// possiblePins scans the files from which found was made. It lists the releases only if a file may hold one.
func (t task) possiblePins(at *contents, found pin.Result, releases func() []*semver.Version) []pin.Possible {
	older := sync.OnceValue(func() []*semver.Version {
		return slices.DeleteFunc(slices.Clone(releases()), func(version *semver.Version) bool { return !version.LessThan(t.Version) })
	})
	files := pin.Files{}
	for _, read := range []pin.Files{at.scanned, at.files} {
		for name, content := range read {
			if content != nil && covers(t.entry, name) {
				files[name] = content
			}
		}
	}
	// A checkout without tags or a changelog knows no release, and must not pass for one with nothing to report.
	return t.scanner.Scan(files, found, t.goal(), func(version *semver.Version) bool {
		return len(older()) == 0 || slices.ContainsFunc(older(), version.Equal)
	})
}
