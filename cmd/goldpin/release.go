package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/release"
)

// jobTokenVariable is how action.yml says whether the token is the workflow's own.
const jobTokenVariable = "GOLDPIN_TOKEN_IS_JOB_TOKEN"

type releaseFlags struct {
	overrideFlags
	components []string
	shard      string
	maxWait    time.Duration
	dryRun     bool
}

func (a *app) releaseCommand() *cobra.Command {
	var f releaseFlags
	command := &cobra.Command{
		Use: "release", Short: "Do whatever is due: the release pull request, or the tag, the release and the follow-ups", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.release(command.Context(), f) },
	}
	addComponents(command, &f.components)
	command.Flags().StringVar(&f.shard, "shard", "", "take part `I/N` of the components, counting from 1")
	addOverride(command, &f.overrideFlags)
	addMaxWait(command, &f.maxWait)
	addDryRun(command, &f.dryRun)
	return command
}

func (a *app) release(ctx context.Context, f releaseFlags) error {
	request, err := a.releaseRequest(ctx, f)
	if err != nil {
		return err
	}
	var status int
	if request.Units, status, err = a.currentUnits(ctx, request.Config, request.Units); err != nil {
		return err
	}
	result, err := release.Run(ctx, request)
	if err != nil {
		return err
	}
	a.warnOfJobToken(result)
	if err := a.out.Release(result); err != nil {
		return err
	}
	for _, unit := range result.Units {
		status = max(status, exitCode(unit.Err))
	}
	for _, consumer := range result.FollowUps.Consumers {
		status = max(status, exitCodeOf(consumer))
	}
	return exitStatus(status)
}

func (a *app) releaseRequest(ctx context.Context, f releaseFlags) (request release.Request, err error) {
	config, units, err := a.load(ctx, selection{components: f.components, shard: f.shard})
	if err != nil {
		return request, err
	}
	request = release.Request{Units: units, AllowLower: f.allowLower, DryRun: f.dryRun}
	if request.To, err = f.version(units); err != nil {
		return request, err
	}
	if request.To != nil {
		if err := versiontag.RetractionsOf(units[0]).Refuse(request.To); err != nil {
			return request, err
		}
	}
	if request.Checkout, err = a.checkout(ctx, config); err != nil {
		return request, err
	}
	if request.Audience, err = a.audience(ctx, config, units, audienceFlags{maxWait: f.maxWait}); err != nil {
		return request, err
	}
	request.Branch = a.branch(ctx, request.Checkout)
	unreachable := a.requireProducer(request.Producer)
	if request.Offline = unreachable != nil; !f.dryRun {
		return request, unreachable
	}
	return request, nil
}

// requireProducer fails before any request, where every write to the producer would.
func (a *app) requireProducer(producer forge.Repo) error {
	if producer == (forge.Repo{}) {
		return usageError("nothing says what this repository is called", "set GITHUB_REPOSITORY to its OWNER/NAME, or give the checkout a git remote")
	}
	if a.requireDownstreamToken() != nil {
		return usageError("there is no token to write to "+producer.String()+" with", "set GITHUB_TOKEN or GH_TOKEN, or pass --dry-run")
	}
	return nil
}

// branch names what is being run: the checkout's branch, or else the workflow's ref, which may be no branch at all.
func (a *app) branch(ctx context.Context, checkout *git.Repo) string {
	if name := checkout.Branch(ctx); name != "" {
		return name
	}
	return strings.TrimPrefix(a.getenv("GITHUB_REF"), "refs/heads/")
}

// usesJobToken is a guess outside the action, where the workflow's token looks like that of any GitHub App.
func (a *app) usesJobToken() bool {
	if told := a.getenv(jobTokenVariable); told != "" || a.getenv(appIDVariable) != "" {
		return told == "true" && a.getenv(appIDVariable) == ""
	}
	personal := slices.ContainsFunc([]string{"ghp_", "github_pat_", "gho_", "ghu_"}, func(prefix string) bool { return strings.HasPrefix(a.token(), prefix) })
	return strings.HasPrefix(a.token(), "ghs_") || a.out.Runner.Active() && !personal
}

func (a *app) warnOfJobToken(result release.Result) {
	for _, unit := range result.Units {
		merged := unit.Merged
		if merged != nil && merged.Applied() && len(merged.Steps) > 0 && merged.Steps[0].Action == publish.CreateTag && a.usesJobToken() {
			a.out.Warn(diag.Diagnostic{
				Code: "job-token", Problem: "no workflow will fire for " + merged.Tag + ": a tag or release made with the workflow's GITHUB_TOKEN starts none",
				Remedy: "run later jobs on this step's `released` output, or give goldpin a personal access token or a GitHub App",
			})
		}
	}
}
