package githubtest

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"
)

// status is one report of a commit status. Earlier ones of a context stay listed.
type status struct {
	id                  int64
	sha, context, state string
}

// CheckRun is one attempt of a job.
type CheckRun struct {
	Name       string
	Conclusion string // such as success, failure or skipped; empty while it runs
	Workflow   string // "ci" by default
	Event      string // "pull_request" by default
	// Run tells a workflow's runs for one commit apart. Each is a suite, in which a job added again is a re-run.
	Run int
}

type checkRun struct {
	CheckRun
	id    int64
	suite *suite
}

type suite struct {
	id, workflowID       int64
	sha, workflow, event string
	run                  int
}

// checks is what has been reported on a repository's commits, oldest first.
type checks struct {
	statuses []status
	suites   []*suite
	runs     []checkRun
}

// AddStatus reports a commit status, which is success, pending, failure or error, on a branch, a commit or a TrialMerge.
func (r *Repo) AddStatus(at, context, state string) {
	r.set(func() { r.statuses = append(r.statuses, status{r.server.nextID(), r.checked(at), context, state}) })
}

// AddCheckRun reports a check run on a branch, a commit or a TrialMerge.
func (r *Repo) AddCheckRun(at string, run CheckRun) {
	defer r.server.locked()()
	in := &suite{sha: r.checked(at), workflow: cmp.Or(run.Workflow, "ci"), event: cmp.Or(run.Event, "pull_request"), run: run.Run}
	for _, other := range r.suites {
		if other.workflow == in.workflow {
			in.workflowID = other.workflowID
			if other.sha == in.sha && other.event == in.event && other.run == in.run {
				in = other
			}
		}
	}
	if in.id == 0 {
		in.id = r.server.nextID()
		in.workflowID, r.suites = cmp.Or(in.workflowID, in.id), append(r.suites, in)
	}
	r.runs = append(r.runs, checkRun{run, r.server.nextID(), in})
}

// TrialMerge names the commit with which GitHub tries a pull request out. Only checks can be added to it.
func (r *Repo) TrialMerge(number int) string {
	defer r.server.locked()()
	return r.trialMerge(r.mustPull(number))
}

func (r *Repo) trialMerge(p *pull) string {
	return fmt.Sprintf("%x", sha1.Sum([]byte(p.Head+r.refs[heads+p.Base])))
}

func (r *Repo) checked(at string) string {
	if slices.ContainsFunc(r.pulls, func(p *pull) bool { return r.trialMerge(p) == at }) {
		return at
	}
	return r.mustResolve(at)
}

func (s *Server) checkRoutes() {
	s.repoRoute("GET", "/commits/{sha}/statuses", (*call).listStatuses)
	s.repoRoute("GET", "/commits/{sha}/check-runs", (*call).listCheckRuns)
	s.repoRoute("GET", "/actions/runs", (*call).listWorkflowRuns)
}

func (c *call) listStatuses() reply {
	if c.account.NoStatuses {
		return c.account.denied()
	}
	return ok(page(c, newestFirst(c.repo.statuses, func(s status) bool { return s.sha == c.PathValue("sha") }), func(s status) object {
		return object{"id": s.id, "context": s.context, "state": s.state}
	}))
}

func newestFirst[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range slices.Backward(items) {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// latestRuns lists the last attempt of each job in each suite.
func (r *Repo) latestRuns(sha string) []checkRun {
	seen := map[string]bool{}
	return newestFirst(r.runs, func(run checkRun) bool {
		key := fmt.Sprint(run.suite.id, " ", run.Name)
		first := !seen[key]
		seen[key] = true
		return first && run.suite.sha == sha
	})
}

func (c *call) listCheckRuns() reply {
	if c.account.NoChecks || c.account.Kind == FineGrained && c.repo.private {
		return c.account.denied()
	}
	runs := c.repo.latestRuns(c.PathValue("sha"))
	return ok(object{"total_count": len(runs), "check_runs": page(c, runs, func(run checkRun) object {
		rendered := object{"id": run.id, "name": run.Name, "status": "in_progress", "conclusion": nil, "check_suite": object{"id": run.suite.id}}
		if run.Conclusion != "" {
			rendered["status"], rendered["conclusion"] = "completed", run.Conclusion
		}
		return rendered
	})})
}

func (c *call) listWorkflowRuns() reply {
	if c.account.NoActions {
		return c.account.denied()
	}
	suites := newestFirst(c.repo.suites, func(s *suite) bool { return s.sha == c.URL.Query().Get("head_sha") })
	return ok(object{"total_count": len(suites), "workflow_runs": page(c, suites, func(s *suite) object {
		return object{"id": s.id, "check_suite_id": s.id, "workflow_id": s.workflowID, "event": s.event}
	})})
}

// verdicts tells, for each name that was reported on a commit, whether its last status and its last run would satisfy a rule.
func (r *Repo) verdicts(sha string) map[string]bool {
	verdicts, runs := map[string]bool{}, map[string]bool{}
	for _, s := range r.statuses {
		if s.sha == sha {
			verdicts[strings.ToLower(s.context)] = s.state == "success"
		}
	}
	for _, run := range slices.Backward(r.latestRuns(sha)) {
		runs[strings.ToLower(run.Name)] = slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion)
	}
	for name, passed := range runs {
		statusPassed, hasStatus := verdicts[name]
		verdicts[name] = passed && (statusPassed || !hasStatus)
	}
	return verdicts
}
