package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const newLabelColor = "#ededed"

// Triage implements forge.Pulls.
func (c *Client) Triage(ctx context.Context, repo forge.Repo, number int, triage forge.Triage) error {
	// Gitea passes over a label that does not exist, where GitHub creates it.
	unknown, err := c.label(ctx, repo, number, triage.Labels)
	if err != nil {
		return err
	}
	for _, name := range unknown {
		if err := c.createLabel(ctx, repo, name); err != nil {
			return err
		}
	}
	if _, err := c.label(ctx, repo, number, unknown); err != nil {
		return err
	}
	return c.askForReviews(ctx, repo, number, triage.Reviewers)
}

// label adds labels by name, which is harmless to repeat, and returns those that did not stick.
func (c *Client) label(ctx context.Context, repo forge.Repo, number int, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("label pull request #%d with %s", number, strings.Join(names, ", ")), Needs: needsIssues}
	add := direct[[]*sdk.Label](c, http.MethodPost, repo, fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": names})
	present, err := rest.Send(ctx, c.conn, op, add, nil)
	return forge.Triage{Labels: names}.Without(forge.Triage{Labels: rest.Convert(present, labelName)}).Labels, err
}

func (c *Client) createLabel(ctx context.Context, repo forge.Repo, name string) error {
	exists := func() (*sdk.Label, bool, error) {
		all, err := listUnlinked[*sdk.Label](ctx, c, rest.Reading(repo, "the labels"), "labels")
		return nil, slices.Contains(rest.Convert(all, labelName), name), err
	}
	// Of two labels that exclude each other, one does not stick either.
	if _, found, err := exists(); found || err != nil {
		return err
	}
	op := rest.Operation{Repo: repo, What: "create the label " + name, Needs: needsIssues}
	_, err := write(ctx, c, op, func(api *sdk.Client) (*sdk.Label, *sdk.Response, error) {
		return api.CreateLabel(repo.Owner, repo.Name, sdk.CreateLabelOption{Name: name, Color: newLabelColor})
	}, exists)
	return err
}

func (c *Client) askForReviews(ctx context.Context, repo forge.Repo, number int, reviewers []string) error {
	if len(reviewers) == 0 {
		return nil
	}
	var asked sdk.PullReviewRequestOptions
	for _, reviewer := range reviewers {
		if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
			asked.TeamReviewers = append(asked.TeamReviewers, team)
		} else {
			asked.Reviewers = append(asked.Reviewers, reviewer)
		}
	}
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("ask %s to review pull request #%d", strings.Join(reviewers, ", "), number), Needs: needsRepository, Remedy: reviewerRemedy}
	_, err := write(ctx, c, op, func(api *sdk.Client) (nothing, *sdk.Response, error) {
		response, err := api.CreateReviewRequests(repo.Owner, repo.Name, int64(number), asked)
		return nothing{}, response, err
	}, func() (nothing, bool, error) {
		past, err := c.PastTriage(ctx, repo, number)
		return nothing{}, forge.Triage{Reviewers: reviewers}.Without(past).Empty(), err
	})
	return err
}

// event is an entry of a timeline. The SDK's type for it cannot hold a label.
type event struct {
	Type     string     `json:"type"`
	Label    *sdk.Label `json:"label"`
	Assignee *sdk.User  `json:"assignee"`
	Team     *sdk.Team  `json:"assignee_team"`
}

func (c *Client) timeline(ctx context.Context, repo forge.Repo, number int) ([]event, error) {
	return listUnlinked[event](ctx, c, rest.Reading(repo, "a pull request's events"), fmt.Sprintf("issues/%d/timeline", number))
}

// PastTriage implements forge.Pulls.
func (c *Client) PastTriage(ctx context.Context, repo forge.Repo, number int) (forge.Triage, error) {
	events, err := c.timeline(ctx, repo, number)
	var past forge.Triage
	for _, event := range events {
		switch asked := event.Type == "review_request"; {
		case event.Label != nil:
			past.Labels = append(past.Labels, event.Label.Name)
		case asked && event.Team != nil:
			past.Reviewers = append(past.Reviewers, repo.Owner+"/"+event.Team.Name)
		case asked && event.Assignee != nil:
			past.Reviewers = append(past.Reviewers, event.Assignee.UserName)
		}
	}
	return past, err
}

func labelName(label *sdk.Label) string { return label.Name }
