package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/runner"
	"github.com/goldpin/goldpin/schema"
)

// commandsForEvent picks what the action does when it is given no command.
func (a *app) commandsForEvent(ctx context.Context) ([][]string, error) {
	event, err := a.out.Runner.Event()
	if err != nil {
		return nil, err
	}
	config, err := a.loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	var check [][]string
	if needTargets(config) == nil {
		check = [][]string{{"check"}}
	}
	switch event.Name {
	case "pull_request":
		if a.out.Runner.Input("commit") == "true" {
			check = [][]string{{"update"}}
		}
		return append(check, []string{"plan"}), nil
	case "push", "workflow_dispatch":
		if releasesFrom(event, config) {
			return [][]string{{"release"}}, nil
		}
		return check, nil
	case "merge_group":
		return check, nil
	case "schedule":
		return [][]string{{"bump"}}, nil
	case "release":
		return a.commandsForRelease(event, config), nil
	}
	return nil, usageError(fmt.Sprintf("goldpin has no default command for the event %q", event.Name), "name one with the input `command`")
}

func releasesFrom(event runner.Event, config *schema.Config) bool {
	branch, isBranch := strings.CutPrefix(event.Ref, "refs/heads/")
	return isBranch && (branch == event.DefaultBranch || glob.Covers(config.Release.Branches, branch))
}

// commandsForRelease follows up a release, unless the run that made it does so itself.
func (a *app) commandsForRelease(event runner.Event, config *schema.Config) [][]string {
	published := event.Release
	if published == nil || published.Draft || event.Action != "published" && event.Action != "released" {
		a.out.Note("nothing to do: no release was published")
		return nil
	}
	for _, unit := range config.Units() {
		version := unit.Release.VersionOf(published.Tag)
		if version == nil {
			continue
		}
		if published.Prerelease && version.Prerelease() == "" {
			a.out.Note("nothing to do: the release is still marked as a prerelease")
			return nil
		}
		if publish.Owns(published.Body) && unit.Release.StopAfter == schema.StopAfterFollowUps {
			a.out.Note("nothing to do: goldpin made this release, and that run opens the follow-ups")
			return nil
		}
		return [][]string{{"bump", "--to=" + version.String(), "--component=" + unitName(unit)}}
	}
	a.out.Note(fmt.Sprintf("nothing to do: the tag %q does not fit release.tag", published.Tag))
	return nil
}
