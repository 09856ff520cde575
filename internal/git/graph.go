package git

import (
	"context"
	"strings"
)

// graph is the commits that one head leads to, newest first as git lists them.
type graph struct {
	commits []string
	index   map[string]int
	parents [][]int
}

func readGraph(ctx context.Context, r *Repo, head string) (*graph, error) {
	listing, err := r.text(ctx, "rev-list", "--parents", head, "--")
	if err != nil {
		return nil, err
	}
	g := &graph{index: map[string]int{}}
	var parents [][]string
	for line := range strings.Lines(listing) {
		ids := strings.Fields(line)
		g.index[ids[0]] = len(g.commits)
		g.commits, parents = append(g.commits, ids[0]), append(parents, ids[1:])
	}
	g.parents = make([][]int, len(parents))
	for i, ids := range parents {
		for _, id := range ids {
			g.parents[i] = append(g.parents[i], g.index[id])
		}
	}
	return g, nil
}

func (g *graph) has(commit string) bool {
	_, found := g.index[commit]
	return found
}

// reachable marks, by index, a commit and all that lead to it. It marks none for a commit that the graph lacks.
func (g *graph) reachable(commit string) []bool {
	marked := make([]bool, len(g.commits))
	var waiting []int
	if g.has(commit) {
		waiting = append(waiting, g.index[commit])
	}
	for len(waiting) > 0 {
		last := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; !marked[last] {
			marked[last], waiting = true, append(waiting, g.parents[last]...)
		}
	}
	return marked
}

// between returns the commits that head has and base lacks, newest first.
func (g *graph) between(base, head string) []string {
	inBase, inHead := g.reachable(base), g.reachable(head)
	var commits []string
	for i, commit := range g.commits {
		if inHead[i] && !inBase[i] {
			commits = append(commits, commit)
		}
	}
	return commits
}
