package report

import (
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/release"
)

type releaseJSON struct {
	Releases []unitJSON `json:"releases"`
	followUpsJSON
}

type unitJSON struct {
	Component  string           `json:"component,omitempty"`
	Merged     *publicationJSON `json:"merged,omitempty"`
	Plan       *versionJSON     `json:"plan,omitempty"`
	Proposal   *proposalJSON    `json:"proposal,omitempty"`
	Skipped    string           `json:"skipped,omitempty"`
	AfterMerge *publicationJSON `json:"afterMerge,omitempty"`
	Retraction *publicationJSON `json:"retraction,omitempty"`
	Error      string           `json:"error,omitempty"`
}

type publicationJSON struct {
	Version string         `json:"version"`
	Tag     string         `json:"tag"`
	Applied bool           `json:"applied"`
	Steps   []publish.Step `json:"steps"`
	Waiting string         `json:"waiting,omitempty"`
}

type proposalJSON struct {
	Outcome string    `json:"outcome"`
	Reason  string    `json:"reason,omitempty"`
	Pull    *pullJSON `json:"pullRequest,omitempty"`
	Title   string    `json:"title,omitempty"`
	Body    string    `json:"body,omitempty"`
	Diff    string    `json:"diff,omitempty"`
}

func releaseAsJSON(result release.Result) releaseJSON {
	encoded := releaseJSON{Releases: []unitJSON{}, followUpsJSON: followUpsAsJSON(result.FollowUps)}
	for _, unit := range result.Units {
		part := unitJSON{Component: unit.Component, Merged: publicationAsJSON(unit.Merged), Skipped: unit.Skipped, AfterMerge: publicationAsJSON(unit.AfterMerge)}
		if part.Retraction = publicationAsJSON(unit.Retraction); unit.Plan != nil {
			part.Plan = new(versionAsJSON(*unit.Plan))
		}
		if pr := unit.Proposal; pr != nil {
			part.Proposal = &proposalJSON{Outcome: proposalVerb(pr), Reason: pr.Reason, Title: pr.Title, Body: pr.Body, Diff: pr.Diff}
			if pr.Pull.Number != 0 {
				part.Proposal.Pull = &pullJSON{Number: pr.Pull.Number, URL: pr.Pull.URL, State: pr.Pull.State}
			}
		}
		if unit.Err != nil {
			part.Error = unit.Err.Error()
		}
		encoded.Releases = append(encoded.Releases, part)
	}
	return encoded
}

func publicationAsJSON(p *release.Publication) *publicationJSON {
	if p == nil {
		return nil
	}
	return &publicationJSON{Version: p.Version.String(), Tag: p.Tag, Applied: p.Applied(), Steps: append([]publish.Step{}, p.Steps...), Waiting: p.Waiting}
}
