package deployed

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

// search builds each file that leads to a seed, unless it has come to that from another.
type search struct {
	*Survey
	before, after *side
	isPlain       bool
	// covered holds the files that a build has read, and deployed those that it has for an object of Flux or Argo CD.
	covered, deployed map[string]bool
	found             Found
}

// Find builds the consumer before and after the edit. Bad input is a Doubt, and no error.
func Find(ctx context.Context, survey *Survey) (Found, error) {
	wanted := map[string]bool{}
	s := &search{
		Survey: survey, before: &side{survey, nil, wanted}, after: &side{survey, survey.Edited, wanted}, isPlain: survey.IsPlain(),
		covered: map[string]bool{}, deployed: map[string]bool{},
	}
	for _, folder := range s.bootstrapped() {
		if err := s.compare(ctx, start{folder: folder, isCluster: true}); err != nil {
			return Found{}, err
		}
	}
	// What may apply anything goes first, or the overlays that it does apply would be built without it as well.
	vague := map[string]bool{}
	for _, appliers := range s.mayBeAppliedBy {
		for _, file := range appliers {
			s.climb(file, vague, false)
		}
	}
	for _, among := range []map[string]bool{vague, s.leading} {
		for file := s.outermost(among); file != ""; file = s.outermost(among) {
			if err := s.startAt(ctx, file); err != nil {
				return Found{}, err
			}
		}
	}
	for _, file := range slices.DeleteFunc(slices.Sorted(maps.Keys(s.leading)), func(file string) bool { return !s.mayBeDeployedToo(file) }) {
		if err := s.startAt(ctx, file); err != nil {
			return Found{}, err
		}
	}
	s.doubtLeftovers()
	s.doubtTemplatedUsers()
	s.doubtOtherPaths()
	slices.SortFunc(s.found.Doubts, func(a, b Doubt) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Why, b.Why)) })
	s.found.Doubts, s.found.Wanted = slices.Compact(s.found.Doubts), slices.Sorted(maps.Keys(wanted))
	return s.found, nil
}

// bootstrapped returns the folders whose Flux Kustomization applies its own definition.
func (s *search) bootstrapped() (folders []string) {
	for applied, appliers := range s.appliedBy {
		if s.leadingFolders[applied] && slices.ContainsFunc(appliers, func(file string) bool {
			return s.mentions(file, kustomizeGroup) && s.mentions(file, "flux-system") && s.isAppliedFrom(applied, file, map[string]bool{})
		}) {
			folders = append(folders, applied)
		}
	}
	slices.Sort(folders)
	return folders
}

func (s *search) isAppliedFrom(folder, file string, seen map[string]bool) bool {
	if seen[file] {
		return false
	}
	seen[file] = true
	return slices.Contains(s.foldersAbove(file), folder) || slices.ContainsFunc(s.namedBy[file], func(other string) bool { return s.isAppliedFrom(folder, other, seen) })
}

// outermost returns a file that is not covered, and that no other such file includes unless they include each other.
func (s *search) outermost(among map[string]bool) string {
	isOpen := func(file string) bool { return s.leading[file] && !s.covered[file] }
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(among)), func(file string) bool { return !isOpen(file) })
	if len(open) == 0 {
		return ""
	}
	file, seen := open[0], map[string]bool{}
	for !seen[file] {
		seen[file] = true
		if includers := slices.DeleteFunc(s.includers(file), func(other string) bool { return !isOpen(other) || other == file }); len(includers) > 0 {
			file = includers[0]
		}
	}
	return file
}

var baseFolder = lazyregexp.New(`(?i)(?:^|[/_.-])(?:bases?|common|shared|templates?|components?)[/_.-]`)

// mayBeDeployedToo holds for an overlay that another builds on, as production does on staging, where no deployer says what it applies.
func (s *search) mayBeDeployedToo(file string) bool {
	return IsKustomization(file) && !s.deployed[file] && s.settingsOf(file)["kind"] != "Component" &&
		slices.ContainsFunc(s.namedBy[file], func(includer string) bool {
			// The folders that both are in say nothing of either.
			own := strings.Split(file, "/")[sharedFolders(file, includer):]
			return !isBelow(file, path.Dir(includer)) && !baseFolder.MatchString(path.Join(own...))
		})
}

// start is where a build begins: a folder, or some files that nothing includes.
type start struct {
	folder    string
	isCluster bool
	files     []string
}

func (s *search) startAt(ctx context.Context, file string) error {
	if s.covered[file] = true; IsKustomization(file) {
		s.coverNamed(file)
		return s.compare(ctx, start{folder: path.Dir(file)})
	}
	if s.objects(file); s.broken[file] {
		s.doubt(file, "it cannot be read as YAML")
	}
	files := []string{file}
	if !s.isPlain && s.mentions(file, kustomizeGroup) && s.kustomizationOf(path.Dir(file)) == "" {
		// A cluster's folder may have its sources and variables in other files.
		for _, other := range s.under(path.Dir(file)) {
			if path.Dir(other) == path.Dir(file) && !s.mentions(other, helmGroup+"/", argoGroup+"/") && !s.repeatsAnObject(other, files) {
				files, s.covered[other] = append(files, other), true
			}
		}
	}
	return s.compare(ctx, start{files: files})
}

// repeatsAnObject holds for a file that is for another cluster than some others.
func (s *search) repeatsAnObject(file string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return slices.ContainsFunc(s.objects(other), func(a manifest.Object) bool {
			return slices.ContainsFunc(s.objects(file), func(b manifest.Object) bool { return a.ID() == b.ID() })
		})
	})
}

// coverNamed keeps the bases of an overlay that fails from being built on their own.
func (s *search) coverNamed(kustomization string) {
	named := map[string]bool{}
	s.descend(kustomization, named)
	maps.Copy(s.covered, named)
}

func (s *search) compare(ctx context.Context, from start) error {
	before, beforeErr := s.build(ctx, s.before, from)
	after, afterErr := s.build(ctx, s.after, from)
	if err := cmp.Or(beforeErr, afterErr); ctx.Err() != nil || watchdog.IsFault(err) {
		return err
	} else if err != nil { // Kustomize could not download something
		s.doubt(append(from.files, cmp.Or(s.kustomizationOf(from.folder), from.folder))[0], doesNotBuild)
		return nil
	}
	for _, built := range []*cluster{before, after} {
		for i, app := range built.apps {
			isDeployers := i > 0 || from.isCluster
			for file := range app.Read {
				if s.covered[file] = s.covered[file] || app.Known(); isDeployers {
					s.deployed[file] = true
				}
			}
			s.doubtApp(app, isDeployers)
			s.doubtUnfollowed(app, built.apps)
		}
	}
	uses := s.uses(ctx, before, after)
	s.doubtCopies(before, after, uses)
	s.found.Uses = append(s.found.Uses, uses...)
	return nil
}

// cluster is all that one start leads to, on one side of the edit.
type cluster struct {
	*side
	checkout *fleet.Checkout
	start    start
	apps     []fleet.App
}

func (s *search) build(ctx context.Context, files *side, from start) (_ *cluster, err error) {
	built := &cluster{side: files, checkout: fleet.OpenFiles(files, s.isOwn), start: from}
	var objects []manifest.Object
	for _, file := range from.files {
		objects = append(objects, files.objects(file)...)
	}
	switch {
	case s.isPlain:
		built.apps = []fleet.App{{Objects: objects}}
		return built, nil
	case from.folder != "":
		built.apps, err = flux.Find(ctx, built.checkout, schema.Target{Flux: from.folder})
	default:
		built.apps, err = flux.FindAmong(ctx, built.checkout, objects)
	}
	// Flux may apply Applications.
	for _, app := range slices.Clone(built.apps) {
		below, belowErr := argocd.FindBelow(ctx, built.checkout, app)
		built.apps, err = append(built.apps, below...), cmp.Or(err, belowErr)
	}
	return built, err
}
