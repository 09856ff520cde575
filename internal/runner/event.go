package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// Event is what started the workflow.
type Event struct {
	Name          string       // such as "push" or "pull_request"
	Action        string       // such as "opened" or "published"
	Ref           string       // such as "refs/heads/main"
	DefaultBranch string       // empty if the payload has no repository
	Before        string       // the commit that a push or a merge group builds on; empty for a new ref
	PullRequest   *PullRequest // nil unless the event is about one
	Release       *Release     // nil unless the event is about one
}

// PullRequest is the pull request of an event.
type PullRequest struct {
	Number int    `json:"number"`
	Base   Branch `json:"base"`
	Head   Branch `json:"head"`
}

// FromFork reports whether the head is in another repository, or in one that was deleted.
func (p PullRequest) FromFork() bool {
	return p.Head.Repo != p.Base.Repo
}

// Branch is one side of a pull request.
type Branch struct {
	Ref  string     `json:"ref"` // without "refs/heads/"
	SHA  string     `json:"sha"`
	Repo Repository `json:"repo"`
}

// Repository names a repository.
type Repository struct {
	FullName string `json:"full_name"` // OWNER/NAME
}

// Release is the release of an event.
type Release struct {
	Tag        string `json:"tag_name"`
	Body       string `json:"body"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
}

// Event reads the event. With no payload file, only Name and Ref are set.
func (r *Runner) Event() (Event, error) {
	event := Event{Name: r.getenv("GITHUB_EVENT_NAME"), Ref: r.getenv("GITHUB_REF")}
	path := r.getenv("GITHUB_EVENT_PATH")
	data, err := os.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return event, nil
	}
	var payload struct {
		Action      string       `json:"action"`
		PullRequest *PullRequest `json:"pull_request"`
		Release     *Release     `json:"release"`
		Before      string       `json:"before"`
		MergeGroup  struct {
			Base string `json:"base_sha"`
		} `json:"merge_group"`
		Repository struct {
			DefaultBranch string `json:"default_branch"`
		} `json:"repository"`
	}
	if err == nil {
		err = json.Unmarshal(data, &payload)
	}
	if err != nil {
		return Event{}, fmt.Errorf("read the event in %s: %w", path, err)
	}
	event.Action, event.DefaultBranch = payload.Action, payload.Repository.DefaultBranch
	if event.Before = payload.MergeGroup.Base; event.Name == "push" && strings.Trim(payload.Before, "0") != "" {
		event.Before = payload.Before
	}
	event.PullRequest, event.Release = payload.PullRequest, payload.Release
	return event, nil
}
