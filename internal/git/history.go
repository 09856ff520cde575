package git

import (
	"context"
	"slices"
	"sync"
)

// fewQuestions is how many different questions git is asked one by one. For more, reading the whole graph costs less.
const fewQuestions = 4

// History answers many questions about one checkout's commits, and reads each commit once. A monorepo asks the same of
// every component, and would otherwise cost components times commits. It takes full commit ids, and is safe for
// concurrent use.
type History struct {
	// Head is the commit that is checked out, or "" if there is none.
	Head string

	repo *Repo
	// mutex guards the fields below.
	mutex     sync.Mutex
	questions int
	graph     *graph
	commits   map[string]*Commit
	logs      map[[2]string][]*Commit
}

// OpenHistory starts from the commit that is checked out. Complete a shallow checkout before the first question.
func OpenHistory(ctx context.Context, repo *Repo) *History {
	return &History{Head: repo.Resolve(ctx, "HEAD"), repo: repo, commits: map[string]*Commit{}, logs: map[[2]string][]*Commit{}}
}

// graphWith returns the graph if it is worth having by now and holds the commits, or else nil.
func (h *History) graphWith(ctx context.Context, commits ...string) *graph {
	if h.questions++; h.questions == fewQuestions+1 {
		h.graph, _ = readGraph(ctx, h.repo, h.Head) // without it, git is asked and reports the fault
	}
	if h.graph == nil || slices.ContainsFunc(commits, func(commit string) bool { return commit != "" && !h.graph.has(commit) }) {
		return nil
	}
	return h.graph
}

// Contains reports whether a commit is in the history of head.
func (h *History) Contains(ctx context.Context, head, commit string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if g := h.graphWith(ctx, head); g != nil {
		return g.has(commit) && (head == h.Head || g.reachable(head)[g.index[commit]])
	}
	return h.repo.Contains(ctx, head, commit)
}

// Related reports whether two commits share any history.
func (h *History) Related(ctx context.Context, a, b string) bool {
	return h.repo.MergeBase(ctx, a, b) != ""
}

// Log returns the commits that head has and base lacks, newest first. An empty base means all of them.
// Callers share the result, and must not change it.
func (h *History) Log(ctx context.Context, base, head string) ([]*Commit, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if log, known := h.logs[[2]string{base, head}]; known {
		return log, nil
	}
	if g := h.graphWith(ctx, base, head); g != nil {
		return h.read(ctx, g.between(base, head))
	}
	if base == head {
		return nil, nil
	}
	commits, err := h.repo.Log(ctx, base, head)
	if err != nil {
		return nil, err
	}
	h.logs[[2]string{base, head}] = h.keep(commits)
	return h.logs[[2]string{base, head}], nil
}

func (h *History) read(ctx context.Context, ids []string) ([]*Commit, error) {
	if unread := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return h.commits[id] != nil }); len(unread) > 0 {
		commits, err := h.repo.log(ctx, unread, "--no-walk=unsorted")
		if err != nil {
			return nil, err
		}
		h.keep(commits)
	}
	log := make([]*Commit, len(ids))
	for i, id := range ids {
		log[i] = h.commits[id]
	}
	return log, nil
}

func (h *History) keep(commits []Commit) []*Commit {
	kept := make([]*Commit, len(commits))
	for i := range commits {
		kept[i], h.commits[commits[i].SHA] = &commits[i], &commits[i]
	}
	return kept
}
