package baseline

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// gap is an input of a target that a snapshot may not hold as it was. The commit's goldens tell whether that matters.
type gap struct {
	// file is from the top of the checkout, and why follows its name in a sentence.
	file, why string
	// known is set if the input is known to be missing or to differ.
	known bool
}

// complete lends a snapshot the dependencies that git does not hold, and returns what is still in doubt, by target.
// Ignored manifests are never lent: the base would then equal the working tree, and hide a change.
func complete(ctx context.Context, request Request, in sources.Folder, unit *schema.Config, read render.Sources, missingSubmodules []string) (map[string][]gap, error) {
	repo := request.Checkout
	ignored, err := repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	// What is lent is a link out of the snapshot, so links are followed first.
	files := map[string]sources.Set{}
	for name, patterns := range read {
		files[name] = sources.Following(in, patterns)
	}
	gaps := map[string][]gap{}
	lentCharts := lendToCharts(request, in, unit)
	lendToPrograms := sync.OnceValues(func() ([]gap, error) { return lendInstalled(repo, in.Top, ignored) })
	for name, target := range unit.Targets {
		gaps[name] = lentCharts[target.Helm]
		if render.ReadsAnyFile(target) {
			if gaps[name], err = lendToPrograms(); err != nil {
				return nil, err
			}
		}
	}
	for name, target := range unit.Targets {
		needed := slices.DeleteFunc(slices.Clone(missingSubmodules), func(submodule string) bool {
			return !render.ReadsAnyFile(target) && !files[name].Touches(submodule)
		})
		gaps[name] = slices.Concat(gaps[name], submoduleGaps(repo.Top, needed), outsideGaps(in.Top, files[name]), ignoredGaps(repo.Top, in.Top, files[name], ignored))
	}
	return gaps, nil
}

func submoduleGaps(today string, missing []string) []gap {
	var gaps []gap
	for _, name := range missing {
		// Today's render does without one that is not checked out, so the base's may too.
		unused := exists(today, name) && !git.IsCheckout(filepath.Join(today, name))
		gaps = append(gaps, gap{file: name, why: "is a submodule whose commit of that time is not to be had", known: !unused})
	}
	return gaps
}

// outsideGaps finds what the snapshot reaches by an absolute path or link, and so reads as it is today.
func outsideGaps(top string, files sources.Set) []gap {
	var gaps []gap
	for _, place := range files.Outside {
		// A folder that holds the snapshot is reached by climbing out of it, and is not what was meant.
		if exists(place) && !strings.HasPrefix(top, place) {
			gaps = append(gaps, gap{file: place, why: "is not read from git", known: true})
		}
	}
	return gaps
}

// whyIgnored marks the gaps that are known once today's render turns out to have read the file.
const whyIgnored = "is ignored by git"

func ignoredGaps(today, top string, files sources.Set, ignored []string) []gap {
	var gaps []gap
	for _, name := range ignored {
		switch {
		case !files.Touches(name) || sources.IsFetched(today, name):
		case !exists(top, name):
			gaps = append(gaps, gap{file: name, why: whyIgnored})
		case path.Base(name) == subchartsFolder: // the declared ones were lent, and there may be others
			gaps = append(gaps, ignoredGaps(today, top, files, namesIn(today, name))...)
		}
	}
	return gaps
}

// namesIn returns the paths of what a folder holds. One that cannot be listed holds nothing.
func namesIn(top, folder string) []string {
	entries, _ := os.ReadDir(filepath.Join(top, folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(folder, entry.Name())
	}
	return names
}

// worstGap returns a known gap of the target, or else any. readToday names, from the config's folder, what it reads today.
func (s *Snapshot) worstGap(target string, readToday []string) (worst gap, found bool) {
	for _, candidate := range s.gaps[target] {
		if candidate.why == whyIgnored {
			candidate.known = slices.ContainsFunc(readToday, func(name string) bool { return sources.Within(candidate.file, path.Join(s.folder.Prefix, name)) })
			if !candidate.known && strings.HasPrefix(path.Base(candidate.file), ".") {
				continue // an editor's or a system's own
			}
		}
		if !found || candidate.known && !worst.known {
			worst, found = candidate, true
		}
	}
	return worst, found
}
