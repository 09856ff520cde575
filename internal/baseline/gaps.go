package baseline

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// gap is an input of a target that a snapshot may not hold as it was. The commit's goldens tell whether that matters.
type gap struct {
	// file is from the top of the checkout, and why follows its name in a sentence.
	file, why string
	level     doubtLevel
	// ignored is set for a file that git ignores. Its level depends on whether today's render reads it.
	ignored bool
}

// complete lends a snapshot the dependencies that git does not hold, and returns what is still in doubt, by target.
// Ignored manifests are never lent: the base would then equal the working tree, and hide a change.
func complete(ctx context.Context, request Request, in sources.Folder, unit *schema.Config, read render.Sources, missingSubmodules []string) (map[string][]gap, error) {
	repo := request.Checkout
	ignored, err := git.IgnoredAtAnyDepth(ctx, repo)
	if err != nil {
		return nil, err
	}
	// Lending adds links that lead out of the snapshot, so the commit's own links are followed before it.
	files := sources.FollowEach(in, read)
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
		gaps[name] = slices.Concat(gaps[name], submoduleGaps(repo.Top, target, files[name], missingSubmodules), outsideGaps(in.Top, files[name]), ignoredGaps(repo.Top, in.Top, files[name], ignored))
	}
	return gaps, nil
}

func submoduleGaps(today string, target schema.Target, files sources.Set, missing []string) []gap {
	var gaps []gap
	for _, name := range missing {
		named := files.Touches(name)
		if !named && !render.ReadsAnyFile(target) {
			continue
		}
		// Today's render does without one that is not checked out, so the base's may too.
		level := possible
		if git.IsCheckout(filepath.Join(today, name)) || named && !exists(today, name) {
			level = known
		}
		gaps = append(gaps, gap{file: name, why: "is a submodule whose commit of that time is not to be had", level: level})
	}
	return gaps
}

// outsideGaps finds what the snapshot reaches by an absolute path or link, and so reads as it is today.
func outsideGaps(top string, files sources.Set) []gap {
	var gaps []gap
	for _, place := range files.Outside {
		// A folder that holds the snapshot is reached by climbing out of it, and is not what was meant.
		if exists(place) && !strings.HasPrefix(top, place) {
			gaps = append(gaps, gap{file: place, why: "is not read from git", level: known})
		}
	}
	return gaps
}

func ignoredGaps(today, top string, files sources.Set, ignored []string) []gap {
	var gaps []gap
	for _, name := range ignored {
		switch {
		case !files.Touches(name) || sources.CheckFetched(today, name):
		case !exists(top, name):
			gaps = append(gaps, gap{file: name, why: "is ignored by git", ignored: true})
		case path.Base(name) == subchartsFolder: // some of what it holds was lent, and the rest is missing
			gaps = append(gaps, ignoredGaps(today, top, files, namesIn(today, name))...)
		}
	}
	return gaps
}

// namesIn returns the paths of what a folder holds. One that cannot be listed holds nothing.
func namesIn(top, folder string) []string {
	entries, _ := boundary.Around(top).ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(folder, entry.Name())
	}
	return names
}
