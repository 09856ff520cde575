package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/render"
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

func (u *unitPass) proposeNext(ctx context.Context) error {
	asked, err := u.askedBefore(ctx)
	if err != nil {
		return err
	}
	p := planner{
		PlanRequest: PlanRequest{Config: u.Config, Checkout: u.Checkout, To: u.To, AllowLower: u.AllowLower},
		unit:        u.unit, tags: func() (*tagList, error) { return u.tags, nil }, proposed: asked, committed: !u.DryRun,
	}
	if merged := u.outcome.Merged; u.To != nil && merged != nil && merged.Version.Equal(u.To) {
		p.To = nil // the same command again, after it has succeeded
	}
	plan, err := p.plan(ctx)
	if err != nil {
		return err
	}
	if u.outcome.Plan = &plan; !plan.Due {
		return u.keep(ctx, u.bareBase, proposal.Request{ID: u.id, Withdraw: true})
	}
	if tag, err := u.tags.of(ctx, plan.Next); err != nil {
		return err
	} else if tag != nil {
		return diag.New(diag.Position{}, "version", fmt.Sprintf("the next version is %s, but the tag %s exists outside this branch's history", plan.Next, tag.name),
			"choose a free version with --to or a Release-As footer")
	}
	change := releaseChange{unitPass: u, plan: plan, places: p.watcher.places, notes: notes.ReleaseNotes(plan.Impact, plan.Commits, plan.Current == nil)}
	if err := change.propose(ctx, p.evidence.override.reminder(plan.Next)); err != nil || !u.DryRun || u.outcome.Proposal.Outcome == proposal.Declined {
		return err
	}
	request := u.publishRequest(plan.Next, "")
	prepared, err := publish.Prepare(request, publish.State{})
	u.outcome.AfterMerge = &Publication{Version: plan.Next, Tag: request.Tag, floating: request.Floating, upcomingNotes: change.notes}
	u.outcome.AfterMerge.Summary, _ = prepared.Plan() // with nothing in the way, only Prepare can fail
	return err
}

// keep brings the pull request on the forge in line with the request or, in a dry run, tells what that would take.
func (u *unitPass) keep(ctx context.Context, readBase func() (*proposal.Base, error), request proposal.Request) error {
	if !u.current {
		return nil
	}
	base, err := readBase()
	if err != nil {
		return err
	}
	plan, applied, err := reconcile(ctx, u.Home, base, request, u.DryRun)
	if applied || err == nil {
		u.outcome.Proposal = &Proposal{Repo: u.repository.Repo, Plan: plan, applied: applied}
	}
	if applied && err == nil && plan.Outcome == proposal.Foreign {
		return fmt.Errorf("no release pull request can be opened: %s", plan.Reason)
	}
	return err
}

// releaseChange is what a release pull request changes.
type releaseChange struct {
	*unitPass
	plan   Plan
	places *render.Places
	notes  string
}

func (c releaseChange) propose(ctx context.Context, reminder string) error {
	local, err := c.localFiles()
	if err != nil {
		return err
	}
	// Made on the working tree first, so that a bad rule stops the run before any write.
	edited, err := c.edit(local)
	if err != nil {
		return err
	}
	title := "chore: release " + c.plan.Next.String()
	if c.unit.Name != "" {
		title = fmt.Sprintf("chore(%s): release %[1]s %s", c.unit.Name, c.plan.Next)
	}
	request := proposal.Request{
		ID: c.id, Version: c.plan.Next, Title: title, Message: c.signed(c.unit, title), Body: reminder + c.body(),
		Edit: c.edit, Generated: c.generated(), Restate: c.restate,
	}
	if last := c.lastMergedPull(); last != nil {
		request.DealtWith = last.Number
	}
	if c.current {
		paths := slices.AppendSeq(c.generated(), maps.Keys(local))
		return c.keep(ctx, func() (*proposal.Base, error) { return c.readBase(ctx, paths) }, request)
	}
	preview := proposal.Plan{Summary: proposal.Summary{Outcome: proposal.Created}, Title: title, Body: request.Body}
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		preview.Diff += proposal.Diff(name, local[name], edited[name])
	}
	c.outcome.Proposal = &Proposal{Repo: c.Producer, Plan: preview}
	return nil
}

// restate gives the changelog's entry for a version that was never released the next version's name.
func (c releaseChange) restate(changelog []byte, earlier *semver.Version) []byte {
	if c.plan.Current != nil && !earlier.GreaterThan(c.plan.Current) {
		return changelog
	}
	return notes.Retitled(changelog, earlier.String(), c.plan.Next.String())
}

func (c releaseChange) body() string {
	var text strings.Builder
	then := map[string]string{
		schema.StopAfterPR: "leaves it to you to tag %s", schema.StopAfterTag: "tags %s", schema.StopAfterDraft: "tags %s and drafts its release",
		schema.StopAfterRelease: "tags %s and publishes its release", schema.StopAfterFollowUps: "tags %s, publishes its release and opens the follow-ups",
	}[c.unit.Release.StopAfter]
	fmt.Fprintf(&text, "Merging this "+then+". Commits that you add here are kept.\n", notes.Code(c.unit.Release.TagFor(c.plan.Next.String())))
	for _, reason := range c.plan.Reasons {
		step := reason.Bump.String() + ", "
		if reason.Bump == impact.NoBump {
			step = ""
		}
		fmt.Fprintf(&text, "\n- %sbecause %s", step, notes.Quoted(reason.Why))
	}
	return text.String() + notesDivider + c.notes
}

// generated names, from the top of the checkout, the files that a release adds to or makes.
func (c releaseChange) generated() []string {
	names := []string{c.Checkout.FromTop(render.VersionFile(c.unit))}
	if c.unit.Release.Changelog != "" {
		names = append(names, c.Checkout.FromTop(c.unit.Release.Changelog))
	}
	return names
}

// localFiles reads, by their paths from the top of the checkout, the files that edit looks at.
func (c releaseChange) localFiles() (proposal.Files, error) {
	files := proposal.Files{}
	for name, content := range c.places.Files {
		files[c.Checkout.FromTop(name)] = content
	}
	for _, name := range slices.AppendSeq(c.generated(), maps.Keys(files)) {
		info, err := os.Lstat(filepath.Join(c.Checkout.Top, name))
		if !filepath.IsLocal(name) || err == nil && !info.Mode().IsRegular() {
			return nil, diag.New(diag.Position{File: c.Checkout.FromFolder(name)}, "outside", "a release writes this, but it is not a regular file of the repository",
				"name the real file in the config")
		}
		if err == nil && files[name] == nil {
			files[name], err = os.ReadFile(filepath.Join(c.Checkout.Top, name))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// edit writes the version and the changelog's entry into files, and returns those that change.
func (c releaseChange) edit(files proposal.Files) (proposal.Files, error) {
	places := pin.Files{}
	for name := range c.places.Files {
		if content, ok := files[c.Checkout.FromTop(name)]; ok {
			places[name] = content
		}
	}
	stamped, err := c.places.With(places).Set(c.plan.Next)
	edited := proposal.Files{}
	for name, content := range stamped {
		edited[c.Checkout.FromTop(name)] = content
	}
	generated, version := c.generated(), c.plan.Next.String()
	for _, name := range generated[1:] {
		if entered := notes.WithEntry(files[name], version, c.notes); !bytes.Equal(entered, files[name]) {
			edited[name] = entered
		}
	}
	// A pull request has to change something.
	_, kept := files[generated[0]]
	if kept || len(edited) == 0 && (c.plan.Stated == nil || c.plan.Stated.Equal(c.plan.Next)) {
		edited[generated[0]] = []byte(version + "\n")
	}
	return edited, err
}
