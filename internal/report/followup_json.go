package report

import (
	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/release"
)

type followUpsJSON struct {
	DryRun    bool           `json:"dryRun"`
	Consumers []consumerJSON `json:"consumers"`
}

type consumerJSON struct {
	Consumer    string            `json:"consumer"`
	RenamedFrom string            `json:"renamedFrom,omitempty"`
	Component   string            `json:"component,omitempty"`
	Env         string            `json:"env,omitempty"`
	Wave        int               `json:"wave"`
	Version     string            `json:"version,omitempty"`
	Outcome     string            `json:"outcome"`
	Reason      string            `json:"reason,omitempty"`
	Impact      string            `json:"impact,omitempty"`
	Pull        *pullJSON         `json:"pullRequest,omitempty"`
	Pins        []pinJSON         `json:"pins"`
	Possible    []possiblePinJSON `json:"possiblePins"`
	Conflicts   []string          `json:"conflicts,omitempty"`
	Walked      bool              `json:"treeTruncated,omitempty"`
	Warnings    diag.List         `json:"warnings,omitempty"`
	Error       string            `json:"error,omitempty"`
	Title       string            `json:"title,omitempty"`
	Body        string            `json:"body,omitempty"`
	Diff        string            `json:"diff,omitempty"`
}

type pullJSON struct {
	Number int              `json:"number"`
	URL    string           `json:"url"`
	State  forge.PullState  `json:"state"`
	Checks forge.CheckState `json:"checks,omitempty"`
}

type pinJSON struct {
	diag.Position
	Old    string     `json:"old"`
	New    string     `json:"new,omitempty"`
	Reason pin.Reason `json:"reason,omitempty"`
}

type possiblePinJSON struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Version string `json:"version"`
	Rule    string `json:"rule"`
}

func followUpsAsJSON(result release.FollowUps) followUpsJSON {
	consumers := make([]consumerJSON, len(result.Consumers))
	for i, c := range result.Consumers {
		consumers[i] = consumerAsJSON(c, true)
	}
	return followUpsJSON{result.DryRun, consumers}
}

func consumerAsJSON(c release.Consumer, withMoves bool) consumerJSON {
	encoded := consumerJSON{
		Consumer: c.Name, RenamedFrom: c.Former, Component: c.Component, Env: c.Env, Wave: c.Wave, Impact: c.Impact, Version: versionText(c.Version),
		Outcome: verb(c), Reason: c.Reason, Pins: pinsAsJSON(c.Pins, withMoves), Conflicts: c.Conflicts, Walked: c.Walked,
		Warnings: consumerWarnings(c, true), Title: c.Title, Body: c.Body, Diff: c.Diff,
	}
	encoded.Possible = make([]possiblePinJSON, len(c.PossiblePins))
	for i, possible := range c.PossiblePins {
		encoded.Possible[i] = possiblePinJSON(possible)
	}
	if c.Pull.Number != 0 {
		encoded.Pull = &pullJSON{c.Pull.Number, c.Pull.URL, c.Pull.State, c.Checks}
	}
	if c.Err != nil {
		encoded.Error = c.Err.Error()
	}
	return encoded
}

func versionText(version *semver.Version) string {
	if version == nil {
		return ""
	}
	return version.String()
}

func pinsAsJSON(pins []pin.Pin, withMoves bool) []pinJSON {
	listed := make([]pinJSON, len(pins))
	for i, found := range pins {
		listed[i] = pinJSON{Position: found.Position, Old: found.Old}
		if withMoves {
			listed[i].New, listed[i].Reason = found.New, found.Reason
		} else if found.LeftBehind() {
			listed[i].Reason = found.Reason
		}
	}
	return listed
}
