package argocd

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// origin is a repository's files, or else why they cannot be had, as a clause that lacks its subject.
type origin struct {
	files    fleet.Files
	why, fix string
}

var commitID = lazyregexp.New(`^[0-9a-f]{7,64}$`)

// repository returns the working tree for a branch, and the history for a tag, a range of versions or a commit.
func repository(ctx context.Context, checkout *fleet.Checkout, address, revision string) (origin, error) {
	if !checkout.IsOwn(address) {
		return origin{why: "is at " + fleet.WithoutCredentials(address), fix: "if that is this repository, list the URL under the target's `self`"}, nil
	}
	pinned := revision
	_, notVersion := semver.NewVersion(revision)
	_, notRange := semver.NewConstraint(revision)
	switch {
	case commitID.MatchString(revision), strings.HasPrefix(revision, "refs/tags/"):
	case revision == "", revision == "HEAD":
		return origin{files: checkout.Files()}, nil
	case notVersion == nil, checkout.IsTag(ctx, revision):
		pinned = "refs/tags/" + revision
	case notRange == nil:
		pinned = checkout.NewestTag(ctx, revision)
	default:
		return origin{files: checkout.Files()}, nil
	}
	if pinned != "" {
		if files, err := checkout.FilesAt(ctx, pinned); !errors.Is(err, fleet.ErrNotInHistory) {
			return origin{files: files}, err
		}
	}
	// A branch may have a name such as v2 or 1.x.
	if !commitID.MatchString(revision) && !strings.HasPrefix(revision, "refs/") && checkout.IsBranch(ctx, revision) {
		return origin{files: checkout.Files()}, nil
	}
	return origin{why: "is pinned to " + revision + ", and " + fleet.ErrNotInHistory.Error(), fix: "fetch the tags and the history, or mend the revision"}, nil
}

// Mirrors returns the URLs that seem to be this repository, as it has every folder that the apps want of them.
// There are none if an app names the repository by a URL that is known already.
func Mirrors(checkout *fleet.Checkout, apps []fleet.App) (mirrors []string) {
	var addresses, others []string
	note := func(address, pattern string) {
		switch pattern = fleet.Within(".", pattern); {
		case address == "" || strings.Contains(address+pattern, "{{"):
		case pattern == ".":
			addresses = append(addresses, address)
		case matching(checkout.Files(), ".", pattern) != nil:
			addresses, mirrors = append(addresses, address), append(mirrors, fleet.WithoutCredentials(address))
		default:
			addresses, others = append(addresses, address), append(others, fleet.WithoutCredentials(address))
		}
	}
	for _, app := range apps {
		spec := manifest.Get(app.Owner.Tree, "spec")
		for _, source := range slices.Concat(sourcesOf(spec), sourcesOf(manifest.Get(spec, "template", "spec"))) {
			note(manifest.Text(source, "repoURL"), manifest.Text(source, "path"))
		}
		for _, git := range gitGenerators(manifest.List(spec, "generators")) {
			for _, item := range slices.Concat(manifest.List(git, "directories"), manifest.List(git, "files")) {
				if manifest.Get(item, "exclude") != true {
					note(manifest.Text(git, "repoURL"), manifest.Text(item, "path"))
				}
			}
		}
	}
	if slices.ContainsFunc(addresses, checkout.IsOwn) {
		return nil
	}
	slices.Sort(mirrors)
	return slices.DeleteFunc(slices.Compact(mirrors), func(address string) bool { return slices.Contains(others, address) })
}

// FoldersNamedIn finds the sources and git generators in a chart's values. By their URL, it returns the folders that
// they name, from the config's; but only for a URL of which this repository has all.
func FoldersNamedIn(checkout *fleet.Checkout, values any) map[string][]string {
	folders, others := map[string][]string{}, map[string]bool{}
	var visit func(tree any)
	visit = func(tree any) {
		address := fleet.WithoutCredentials(manifest.Text(tree, "repoURL"))
		for _, item := range append([]any{tree}, manifest.List(tree, "directories")...) {
			pattern := fleet.Within(".", manifest.Text(item, "path"))
			if address == "" || pattern == "." || strings.Contains(address+pattern, "{{") || manifest.Get(item, "exclude") == true {
				continue
			}
			names := matching(checkout.Files(), ".", pattern)
			for _, name := range names {
				folders[address] = append(folders[address], checkout.Files().Place(name).Shown)
			}
			others[address] = others[address] || names == nil
		}
		for _, inner := range slices.AppendSeq(slices.Clone(manifest.List(tree)), maps.Values(manifest.Map(tree))) {
			visit(inner)
		}
	}
	visit(values)
	maps.DeleteFunc(folders, func(address string, _ []string) bool { return others[address] })
	return folders
}

func gitGenerators(generators []any) (found []any) {
	for _, generator := range generators {
		found = slices.Concat(found, []any{manifest.Get(generator, "git")}, gitGenerators(manifest.List(generator, "matrix", "generators")))
	}
	return found
}
