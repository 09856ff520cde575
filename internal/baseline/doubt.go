package baseline

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/sources"
)

// doubtLevel tells how likely it is that a target does not render as it did at its commit.
type doubtLevel int

const (
	none doubtLevel = iota
	// possible is for an input that is taken as it is today, and may well be the same.
	possible
	// known is for an input that is missing, or differs.
	known
)

// doubt is why a target may not render as it did.
type doubt struct {
	level doubtLevel
	// file is from the config's folder.
	file, text string
}

// doubtAbout returns the strongest doubt about a target's render. readToday names, from the config's folder, what it reads today.
func (s *Snapshot) doubtAbout(target string, output source.Output, readToday []string) doubt {
	var strongest doubt
	if s.configFault != nil {
		strongest = s.configDoubt()
	}
	for _, gap := range s.gaps[target] {
		level := gap.level
		if gap.ignored {
			level = levelOfIgnored(gap.file, s.folder.Prefix, readToday)
		}
		if level <= strongest.level {
			continue
		}
		if !filepath.IsAbs(gap.file) {
			gap.file = (&git.Repo{Prefix: s.folder.Prefix}).FromFolder(gap.file)
		}
		strongest = doubt{level, gap.file, gap.file + " " + gap.why}
	}
	switch entry := s.Unit.Targets[target]; {
	case strongest.level == none && output.ReadsRemote && len(output.Resolved) > 0:
		return doubt{possible, entry.At("").File, "nothing records the version of a chart that it fetches"}
	case strongest.level == none && output.ReadsRemote:
		return doubt{possible, entry.At("").File, "its remote base is fetched as it is today"}
	case strongest.level == none && render.ReadsAnyFile(entry):
		return doubt{possible, entry.At("").File, "its program may read what git does not hold"}
	}
	return strongest
}

// renderedPart matches, from a chart's folder, what Helm always renders or reads.
var renderedPart = lazyregexp.New(`^(templates|crds|charts|values\.yaml)(/|$)`)

// levelOfIgnored weighs a file or folder that git ignores by what today's render does with it.
func levelOfIgnored(ignored, prefix string, readToday []string) doubtLevel {
	hidden := strings.HasPrefix(path.Base(ignored), ".") // an editor's or a system's own
	for _, name := range readToday {
		name = path.Join(prefix, name)
		if sources.Within(ignored, name) || !hidden && sources.Within(name, ignored) && renderedPart.MatchString(strings.TrimPrefix(ignored, name+"/")) {
			return known
		}
	}
	if hidden {
		return none
	}
	return possible
}

func (s *Snapshot) configDoubt() doubt {
	return doubt{possible, s.configFault.File, s.configFault.Position.String() + ": " + s.configFault.Problem}
}

// faultDoubt is for a target that does not render.
func (s *Snapshot) faultDoubt(fault diag.Diagnostic) doubt {
	return doubt{known, fault.File, s.withoutFolder(strings.TrimPrefix(fault.File+": "+fault.Problem, ": "))}
}
