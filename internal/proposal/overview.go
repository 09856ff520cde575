package proposal

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// Overview is the branches of many proposals and their newest pull requests, as a few requests tell them.
type Overview struct {
	heads map[string]string // by branch
	pulls []forge.Pull      // newest first
}

// ReadOverview reads the branches of one purpose, the pull requests that were last updated and, if need be, the open ones.
func ReadOverview(ctx context.Context, f Forge, repo forge.Repo, purpose Purpose) (*Overview, error) {
	refs, err := f.Refs(ctx, repo, "heads/"+branchFolder+"/"+string(purpose)+"/")
	if err != nil {
		return nil, err
	}
	o := &Overview{heads: map[string]string{}}
	for _, ref := range refs {
		o.heads[strings.TrimPrefix(ref.Name, "heads/")] = ref.Object
	}
	if o.pulls, err = f.RecentPulls(ctx, repo); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(o.heads)), func(branch string) bool { return !o.hasPullAtHead(branch) }) {
		open, err := f.OpenPulls(ctx, repo)
		if err != nil {
			return nil, err
		}
		o.pulls = append(open, o.pulls...)
	}
	slices.SortStableFunc(o.pulls, func(a, b forge.Pull) int { return b.Number - a.Number })
	o.pulls = slices.CompactFunc(o.pulls, func(a, b forge.Pull) bool { return a.Number == b.Number })
	return o, nil
}

// Heads returns the commits at which the branches are.
func (o *Overview) Heads() []string { return slices.Sorted(maps.Values(o.heads)) }

// Renamed is ID.Renamed among the overview's pull requests, for an ID that has none under the present name.
func (o *Overview) Renamed(id ID) (ID, bool) {
	if len(o.pullsFrom(id.Branch())) > 0 {
		return ID{}, false
	}
	return id.Renamed(o.pulls)
}

// Pulls returns some of a proposal's pull requests, newest first. current tells that an open one would be among them.
func (o *Overview) Pulls(id ID) (pulls []forge.Pull, current bool) {
	branch := id.Branch()
	return o.pullsFrom(branch), o.heads[branch] == "" || o.hasPullAtHead(branch)
}

func (o *Overview) pullsFrom(branch string) (pulls []forge.Pull) {
	for _, pull := range o.pulls {
		if pull.Branch == branch {
			pulls = append(pulls, pull)
		}
	}
	return pulls
}

func (o *Overview) hasPullAtHead(branch string) bool {
	return slices.ContainsFunc(o.pullsFrom(branch), func(pull forge.Pull) bool { return pull.Head == o.heads[branch] })
}

// forgeFor returns a forge that answers for one proposal from the overview, if there is one that can.
func (o *Overview) forgeFor(f Forge, id ID) (Forge, bool) {
	if o == nil {
		return nil, false
	}
	pulls, current := o.Pulls(id)
	return listedForge{Forge: f, pulls: pulls, head: o.heads[id.Branch()]}, current
}

// listedForge knows one branch and its pull requests.
type listedForge struct {
	Forge
	pulls []forge.Pull
	head  string
}

func (l listedForge) Pulls(context.Context, forge.Repo, string) ([]forge.Pull, error) {
	return l.pulls, nil
}

func (l listedForge) Branch(ctx context.Context, repo forge.Repo, _ string) (forge.Commit, error) {
	if l.head == "" {
		return forge.Commit{}, forge.ErrNotFound
	}
	return l.Commit(ctx, repo, l.head)
}
