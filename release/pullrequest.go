package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/plan"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// Proposal is what happened to a release pull request.
type Proposal struct {
	Repo forge.Repo
	proposal.Plan

	applied bool
}

// Applied reports whether the outcome is a fact, from the forge's replies, and not a dry run's forecast.
func (p Proposal) Applied() bool { return p.applied }

// notesDivider parts a pull request's own words from the release's notes.
const notesDivider = "\n\n---\n\n"

// errMovedOn stops the writes to a release pull request whose base has a commit that this run has not planned.
var errMovedOn = errors.New("the branch has moved on")

func movedOn(repo repository) string {
	return repo.branch + " has moved on, and the run for its newest commit keeps it"
}

// planNext plans the unit's changes since its last release. merged is what this run has found or made of that release.
func planNext(ctx context.Context, request Request, repo repository, unit unitState, merged *Publication) (nextRelease, error) {
	remembered, err := readOverride(ctx, repo, unit)
	if err != nil {
		return nextRelease{}, err
	}
	to := request.To
	if err := versiontag.RetractionsOf(unit.config).Refuse(to); err != nil {
		return nextRelease{}, err
	}
	if to != nil && merged != nil && merged.Version.Equal(to) {
		to = nil // the same command again, after it has succeeded
	}
	wanted := plan.UnitRequest{
		Root: request.Config, Unit: unit.config, Checkout: repo.checkout, History: repo.history,
		ReadTags: func() (versiontag.List, error) { return unit.tags, nil },
		To:       to, AllowLower: request.AllowLower, Remembered: remembered, TrackedOnly: !request.DryRun,
	}
	planned, err := plan.ForUnit(ctx, wanted)
	if override, needed := aboveSpent(merged, planned.Plan); err == nil && needed {
		wanted.Remembered = override
		planned, err = plan.ForUnit(ctx, wanted)
	}
	if err != nil || !planned.Plan.Due {
		return nextRelease{Result: planned}, err
	}
	changeLists, warnings, err := planChangeLists(ctx, request.Config, repo, planned)
	planned.Plan.Warnings = append(planned.Plan.Warnings, warnings...)
	return nextRelease{planned, changeLists}, err
}

// withdraw closes the open release pull request, if there is one.
func withdraw(ctx context.Context, request Request, repo repository, unit unitState) (*Proposal, error) {
	if !repo.upToDate {
		return nil, nil
	}
	if unit.hasOldBranch {
		return &Proposal{Repo: repo.name, Plan: proposal.Plan{Summary: proposal.Summary{Outcome: proposal.UpToDate}}, applied: !request.DryRun}, nil
	}
	base, err := repo.readEmptyBase()
	if err != nil {
		return nil, err
	}
	return reconcile(ctx, repo, unit, base, proposal.Request{ID: unit.id, Withdraw: true}, request.DryRun)
}

// propose opens or updates the release pull request. Where the forge lacks what is checked out, it can only show a new one.
func propose(ctx context.Context, request Request, repo repository, unit unitState, next nextRelease) (*Proposal, error) {
	version := next.Plan.Next
	if tag, err := unit.tags.Find(version); err != nil {
		return nil, err
	} else if tag != nil {
		return nil, diag.New(diag.Position{}, "version", fmt.Sprintf("the next version is %s, but the tag %s exists outside this branch's history", version, tag.Name),
			"choose a free version with --to or a Release-As footer")
	}
	edit := releaseEdit{checkout: repo.checkout, unit: unit.config, plan: next.Plan, places: next.Places, notes: releaseNotes(next.Plan), changeLists: next.changeLists}
	local, err := edit.readLocal()
	if err != nil {
		return nil, err
	}
	// Made on the working tree first, so that a bad rule stops the run before any write.
	edited, err := edit.apply(local)
	if err != nil {
		return nil, err
	}
	preview, err := previewConsumers(ctx, request, repo, unit.config, next.Plan)
	if err != nil {
		return nil, err
	}
	title := titlePrefix(unit.config) + version.String()
	wanted := proposal.Request{
		ID: unit.id, Version: version, Title: title, Message: conventional.SignedOff(title, unit.config.Release, request.Signer),
		Body: markerFor(next.Override, version) + pullRequestBody(unit.config.Release, next.Plan, preview),
		Edit: edit.apply, Generated: edit.generated(), Restate: edit.restate,
		DealtWith: func(pull forge.Pull) bool { return unit.hasDealtWith(ctx, repo, pull) },
	}
	if !repo.upToDate {
		shown := proposal.Plan{Summary: proposal.Summary{Outcome: proposal.Created}, Title: title, Body: wanted.Body}
		for _, name := range slices.Sorted(maps.Keys(edited)) {
			shown.Diff += proposal.Diff(name, local[name], edited[name])
		}
		return &Proposal{Repo: request.Producer, Plan: shown}, nil
	}
	base, err := repo.readBase(ctx, slices.AppendSeq(edit.generated(), maps.Keys(local)))
	if err != nil {
		return nil, err
	}
	return reconcile(ctx, repo, unit, base, wanted, request.DryRun)
}

// reconcile brings the pull request on the forge in line with what is wanted or, in a dry run, tells what that would take.
func reconcile(ctx context.Context, repo repository, unit unitState, base *proposal.Base, wanted proposal.Request, dryRun bool) (*Proposal, error) {
	var err error
	if wanted.Overview, err = repo.listed.readOverview(); err != nil {
		return nil, err
	}
	if unit.openPull() != nil {
		// Planning takes a while, and the pull request may have been merged meanwhile, whatever the forge says of it.
		wanted.BeforeWriting = func() error { return checkHead(ctx, repo) }
	}
	done, applied, err := proposal.ReconcileOrPreview(ctx, repo.forge, base, wanted, dryRun)
	switch {
	case err != nil && !applied:
		return nil, err
	case err == nil && applied && done.Outcome == proposal.Foreign:
		err = fmt.Errorf("no release pull request can be opened: %s", done.Reason)
	}
	return &Proposal{Repo: repo.name, Plan: done, applied: applied}, err
}

func checkHead(ctx context.Context, repo repository) error {
	head, err := repo.forge.Branch(ctx, repo.name, repo.branch)
	if err == nil && head.SHA != repo.head.SHA {
		return errMovedOn
	}
	return err
}

// titlePrefix is what comes before the version in a release pull request's title.
func titlePrefix(unit *schema.Config) string {
	if unit.Name == "" {
		return "chore: release "
	}
	return fmt.Sprintf("chore(%s): release %[1]s ", unit.Name)
}

// previewConsumers gives the Markdown for followUps.preview, or "".
func previewConsumers(ctx context.Context, request Request, repo repository, unit *schema.Config, next Plan) (string, error) {
	if !unit.FollowUps.Preview || len(unit.Pins) == 0 || !request.HasConsumers([]*schema.Config{unit}) {
		return "", nil
	}
	wanted := FollowUpRequest{Audience: request.Audience, Releases: []Released{{Unit: unit, Version: next.Next}}, Checkout: request.Checkout}
	preview, err := followup.MakePreview(ctx, wanted, followup.Options{Offline: repo.offline}, !repo.private)
	if err != nil {
		return "", err
	}
	return "\n\n" + strings.TrimSpace(preview.Markdown()), nil
}

// pullRequestBody puts the preview before notesDivider, so that it never becomes part of the notes.
func pullRequestBody(settings schema.Release, next Plan, preview string) string {
	var text strings.Builder
	then := map[string]string{
		schema.StopAfterPR: "leaves it to you to tag %s", schema.StopAfterTag: "tags %s", schema.StopAfterDraft: "tags %s and drafts its release",
		schema.StopAfterRelease: "tags %s and publishes its release", schema.StopAfterFollowUps: "tags %s, publishes its release and opens the follow-ups",
	}[settings.StopAfter]
	fmt.Fprintf(&text, "Merging this "+then+". Commits that you add here are kept.\n", notes.Code(settings.TagFor(next.Next.String())))
	for _, reason := range next.Reasons {
		step := reason.Bump.String() + ", "
		if reason.Bump == impact.NoBump {
			step = ""
		}
		fmt.Fprintf(&text, "\n- %sbecause %s", step, notes.Quoted(reason.Why))
	}
	return text.String() + preview + notesDivider + releaseNotes(next)
}

func releaseNotes(next Plan) string {
	return notes.ReleaseNotes(next.Impact, next.Commits, next.Current == nil)
}
