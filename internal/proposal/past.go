package proposal

import (
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
)

// OwnPull is one of a proposal's pull requests, with what its marker says. Anyone can write a marker, so nothing is merged on its word.
type OwnPull struct {
	forge.Pull
	Version *semver.Version
	// From is Request.From, if the marker has it.
	From *semver.Version
	// Leaves is Request.Leaves.
	Leaves string
	// Refused tells that a person closed it, and Withdrawn that goldpin did.
	Refused, Withdrawn bool

	isOpen bool
	files  string
}

// Past is a proposal's pull requests, newest first.
type Past []OwnPull

// ReadPast lists a proposal's pull requests. With an overview, which may be nil, older ones may be missing.
func ReadPast(ctx context.Context, f Forge, repo forge.Repo, id ID, overview *Overview) (Past, error) {
	if listed, ok := overview.forgeFor(f, id); ok {
		f = listed
	}
	pulls, err := f.Pulls(ctx, repo, id.Branch())
	var past Past
	for i, pull := range pulls {
		if own := (ownPull{pull, id.find(pullMarker, pull.Body)}); own.ours() {
			from, _ := semver.StrictNewVersion(own.was) // nil if it is absent
			past = append(past, OwnPull{pull, own.version, from, own.leaves, own.isRefused(), own.withdrawn, own.isOpen(i == 0), own.files})
		}
	}
	return past, err
}

// Open returns the open pull request, or nil.
func (p Past) Open() *OwnPull {
	if i := slices.IndexFunc(p, func(pull OwnPull) bool { return pull.isOpen }); i >= 0 {
		return &p[i]
	}
	return nil
}

// Landing is how a base stands to a pull request's edit.
type Landing int

// The landings.
const (
	Unknown   Landing = iota // the files have changed in other ways, or the marker does not tell
	Landed                   // they are as the edit left them
	NotLanded                // they are as the edit found them
)

// RecordsFiles reports whether LandingIn can tell anything.
func (p OwnPull) RecordsFiles() bool { return p.files != "" }

// LandingIn compares a base's files with those that the marker records, and reads none.
func (p OwnPull) LandingIn(base forge.Tree) Landing {
	present := map[string]bool{}
	for _, entry := range base.Entries {
		present[fileDigest(entry.Path, entry.Blob)] = true
	}
	allBefore, allAfter := true, true
	for edit := range strings.SplitSeq(p.files, ",") {
		before, after, _ := strings.Cut(edit, ":")
		allBefore, allAfter = allBefore && present[before], allAfter && present[after]
	}
	switch {
	case allAfter:
		return Landed
	case allBefore:
		return NotLanded
	}
	return Unknown
}

// mostFileEdits keeps a marker within markerRoom.
const mostFileEdits = 40

// fileEdits gives BEFORE:AFTER for each path, or "" for too many.
func fileEdits(before, after tree, paths []string) string {
	if len(paths) > mostFileEdits {
		return ""
	}
	edits := make([]string, len(paths))
	for i, path := range paths {
		edits[i] = fileDigest(path, before[path].blob) + ":" + fileDigest(path, after[path].blob)
	}
	return strings.Join(edits, ",")
}

func fileDigest(path, blob string) string { return digest(path, blob)[:12] }
