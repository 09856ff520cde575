package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/ballast"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/report"
	"github.com/goldpin/goldpin/internal/scaffold"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

// overrideFlags set the next version by hand.
type overrideFlags struct {
	to         string
	allowLower bool
}

func addOverride(command *cobra.Command, f *overrideFlags) {
	command.Flags().StringVar(&f.to, "to", "", "make `VERSION` the next one")
	command.Flags().BoolVar(&f.allowLower, "allow-lower", false, "accept a --to or Release-As version below what the impact needs")
}

func (f overrideFlags) version(units []*schema.Config) (*semver.Version, error) {
	switch {
	case f.to == "" || len(units) == 0:
		return nil, nil
	case len(units) > 1:
		return nil, usageError("--to does not say which component that version is of", "add --component NAME")
	case versionIn(f.to, units[0]) == nil:
		return nil, usageError(fmt.Sprintf("--to cannot be %q", f.to), "give a full version, such as 1.2.3, or its tag")
	}
	return versionIn(f.to, units[0]), nil
}

type planFlags struct {
	selection
	overrideFlags
	failOn       gate
	checkVersion bool
	consumers    bool
}

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	command := &cobra.Command{
		Use: "plan", Short: "Say what the changes since the base, such as the last release, do to a cluster, and the next version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.plan(command.Context(), f) },
	}
	addSelection(command, &f.selection)
	addOverride(command, &f.overrideFlags)
	f.failOn.addTo(command)
	command.Flags().BoolVar(&f.checkVersion, "check-version", false, "exit 1 if the version in the files is below the next one")
	command.Flags().BoolVar(&f.consumers, "consumers", false, "also say what the next version would do to each consumer")
	return command
}

func (a *app) plan(ctx context.Context, f planFlags) error {
	config, units, err := a.load(ctx, f.selection)
	if err != nil {
		return err
	}
	request := release.PlanRequest{
		Config: config, Units: units,
		AllowLower: f.allowLower, ByHand: f.checkVersion, Progress: a.out.Progress("components planned"),
	}
	if request.To, err = f.version(units); err != nil {
		return err
	}
	if request.Checkout, err = a.checkout(ctx, config); err != nil {
		return err
	}
	request.Base = cmp.Or(f.base, a.pullRequestBase(ctx, request.Checkout))
	if len(units) > 1 { // several in work at once keep more alive, which makes each collection dearer
		defer runtime.KeepAlive(ballast.New())
	}
	plans, unplanned := release.MakePlans(ctx, request)
	if unplanned != nil && len(plans) == 0 {
		return unplanned
	}
	err = a.showPlans(ctx, request, f, plans, unplanned)
	if unplanned != nil && err != nil && !errors.Is(err, errFinding) {
		a.out.Fail(err)
	}
	return cmp.Or(unplanned, err)
}

// showPlans prints and judges the plans. unplanned tells why other components have none.
func (a *app) showPlans(ctx context.Context, request release.PlanRequest, f planFlags, plans []release.Plan, unplanned error) (err error) {
	var understated diag.List
	if f.checkVersion {
		if understated, err = checkVersions(request.Config, plans); err != nil {
			return err
		}
	}
	a.out.OmitsVersion = scaffold.ReleasesNothing(request.Config) && request.To == nil && len(plans) == 1 && plans[0].Current == nil
	var preview *followup.Preview
	if f.consumers {
		if preview, err = a.previewConsumers(ctx, request, plans); err != nil {
			return err
		}
	}
	if err := a.out.Plans(plans, unplanned != nil, preview); err != nil {
		return err
	}
	cautions := slices.Clone(understated)
	if failedFetch := cautions.Collect(unplanned); failedFetch != nil {
		cautions.Add(request.Config.At(""), "fetch", "a chart could not be fetched, so the plan lacks its app; the job's log has the cause", "")
	}
	markdown := func() string { return a.out.PlansMarkdown(plans, unplanned != nil) + report.PreviewMarkdown(preview) }
	if err := a.commentOnPull(ctx, request, f, markdown, cautions); err != nil {
		return err
	}
	finding := f.failOn.check(a.out, report.Joined(plans))
	if len(understated) > 0 {
		a.out.Fail(understated)
		return errFinding
	}
	return finding
}

func checkVersions(config *schema.Config, plans []release.Plan) (diag.List, error) {
	var understated diag.List
	// The components that were chosen may be ones with no version in their files.
	anyStated := len(plans) == 0 || len(config.Units()) > 1 && slices.ContainsFunc(config.Units(), func(unit *schema.Config) bool { return len(render.VersionRules(unit)) > 0 })
	for _, plan := range plans {
		anyStated = anyStated || plan.Stated != nil
		if problem := plan.Understated(); problem != nil {
			understated = append(understated, *problem)
		}
	}
	if !anyStated {
		return nil, diag.New(config.At("version"), "no-version", "--check-version finds no version in the files", "say where it is, under `version:`")
	}
	return understated, nil
}

// commentOnPull keeps the action's one comment current. The step summary has the same text, so a token that may not write loses nothing.
func (a *app) commentOnPull(ctx context.Context, request release.PlanRequest, f planFlags, markdown func() string, cautions diag.List) error {
	if !a.inAction || a.out.Runner.Input("dry-run") == "true" {
		return nil
	}
	event, err := a.out.Runner.Event()
	if err != nil || event.PullRequest == nil || a.token() == "" && !a.hasApp() {
		return err
	}
	producer, err := a.producer(ctx, request.Config)
	if err != nil {
		return err
	}
	home, _, err := a.forges(producer, github.DefaultMaxWait)
	if err != nil {
		return err
	}
	text := markdown()
	for _, problem := range cautions {
		text = "> [!CAUTION]\n> " + notes.Code(a.out.Path(problem.File)) + ": " + notes.Text(problem.Problem) + "\n\n" + text
	}
	topic := strings.TrimSpace(strings.Join(append([]string{request.Checkout.FromTop(request.Config.At("").File), f.shard}, f.components...), " "))
	_, err = release.KeepComment(ctx, home, producer, event.PullRequest.Number, topic, a.out.Redact(text))
	if errors.Is(err, forge.ErrPermission) || errors.Is(err, forge.ErrNotFound) {
		a.out.Note("the token may not comment on this pull request, so the plan is in the step summary alone")
		return nil
	}
	return err
}
