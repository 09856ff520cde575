// Package fleetplan compares two sides of `flux` and `argocd` targets, app by app. It renders only the charts that
// have changed, and those that a change may reach.
package fleetplan

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/helmupgrade"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Side is a target at one revision. The zero one has no apps.
type Side struct {
	Checkout *fleet.Checkout
	Apps     []fleet.App
}

// Target is one fleet before and after.
type Target struct {
	Label    string
	Deployer impact.Deployer
	// NewAtOtherVersion is optional, and has the second stand-in.
	Old, New, NewAtOtherVersion Side
	KubeVersion                 string
	APIVersions                 []string
	// Record is the file that keeps the versions which its charts' ranges stand for.
	Record string
}

// Request is what to compare.
type Request struct {
	Targets []Target
	// Others are targets of other kinds that only one side has. A fleet that is new or gone may have their objects.
	Others []impact.Input
	Rules  []schema.ImpactRule
	// Base is what messages call the old side.
	Base string
	// Edited is optional. It returns the files that differ between the sides, from the config's folder.
	Edited func() ([]string, error)
}

// Result is the plan of all that renders. Faults are those that the change brings.
type Result struct {
	Plan             impact.Plan
	Warnings, Faults diag.List
}

// Compare judges each cluster of each target on its own.
func Compare(ctx context.Context, request Request) (Result, error) {
	var pairs []*pair
	for _, target := range request.Targets {
		paired, err := pairApps(ctx, target)
		if err != nil {
			return Result{}, err
		}
		pairs = append(pairs, paired...)
	}
	if err := inParallel(ctx, pairs, (*pair).renderIfChanged); err != nil {
		return Result{}, err
	}
	if err := inParallel(ctx, pairs, func(p *pair, ctx context.Context) error { return p.model(ctx, request.Rules) }); err != nil {
		return Result{}, err
	}
	if err := inParallel(ctx, pairs, func(p *pair, ctx context.Context) error { return p.findVariation(ctx, request.Rules) }); err != nil {
		return Result{}, err
	}
	judged := judge(pairs, request)
	if reached := reachedBy(ctx, judged, pairs); reached != nil {
		if err := inParallel(ctx, reached, (*pair).renderUnchanged); err != nil {
			return Result{}, err
		}
		judged = judge(pairs, request)
	}
	result := doubts(pairs, request.Base)
	unfollowed, err := editsOfUnfollowedApps(ctx, request, pairs)
	if err != nil {
		return Result{}, err
	}
	result.Plan.Unseen = append(result.Plan.Unseen, unfollowed...)
	result.Plan = impact.Join(result.Plan, judged.withVariation(pairs).withAppEffects(pairs).withUnusedSources(pairs).plan(pairs))
	return result, nil
}

func inParallel(ctx context.Context, pairs []*pair, do func(*pair, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range pairs {
		group.Go(func() error { return do(p, ctx) })
	}
	return group.Wait()
}

// model works out what it takes to judge a release that Helm upgrades.
func (p *pair) model(ctx context.Context, rules []schema.ImpactRule) error {
	if !p.changed || !p.isComparable() || p.was == nil || p.now == nil || p.was.Release == nil || p.now.Release == nil || p.reinstall() != "" || p.was.Cluster != p.now.Cluster {
		return nil
	}
	chart := func(a *app) (chart helmupgrade.Chart) {
		if a != nil && a.Known() {
			chart.Installed = a.installed
			chart.Upgrade = func(cluster source.Cluster) (source.Output, error) { return a.checkout.Upgrade(ctx, a.App, cluster) }
		}
		return chart
	}
	release := p.now.Release
	result, err := helmupgrade.Model(helmupgrade.Request{
		Name: release.Name, Namespace: release.Namespace, AppliesCRDs: release.ReplacesCRDs, Rules: rules,
		Old: chart(p.was), New: chart(p.now), NewAtOtherVersion: chart(p.atOtherVersion),
	})
	if err != nil {
		p.now.App, err = p.now.Fail(err)
		return err
	}
	p.upgrade = &result
	return nil
}

// cluster tells apart the sets of objects that are compared. The home clusters of the targets that only one side has are one.
type cluster struct{ target, name string }

// placed is an app in one cluster.
type placed struct {
	*pair
	cluster string
}

// judgement is a plan whose changes and findings still have a number in place of their target.
type judgement struct {
	impact.Plan
	apps map[string]placed
}

func (j judgement) keyOf(at placed) string {
	for key, known := range j.apps {
		if known == at {
			return key
		}
	}
	key := "\x00" + strconv.Itoa(len(j.apps))
	j.apps[key] = at
	return key
}

func judge(pairs []*pair, request Request) judgement {
	judged := judgement{apps: map[string]placed{}}
	inputs, hasChanges := map[cluster][]impact.Input{{}: request.Others}, map[cluster]bool{{}: true}
	var plans []impact.Plan
	for _, p := range pairs {
		for name, input := range p.inputs() {
			in := cluster{p.target.Label, name}
			if name == "" && (p.target.Old.Checkout == nil || p.target.New.Checkout == nil) {
				in = cluster{}
			}
			input.Target = "\x00" + strconv.Itoa(len(judged.apps))
			judged.apps[input.Target] = placed{p, name}
			input.KubeVersion, input.APIVersions = cmp.Or(input.KubeVersion, p.target.KubeVersion), p.target.APIVersions
			inputs[in], hasChanges[in] = append(inputs[in], input), hasChanges[in] || p.changed
			if p.upgrade != nil {
				plans = append(plans, foundIn(p.upgrade.Found, input.Target))
			}
		}
	}
	for _, in := range slices.SortedFunc(maps.Keys(inputs), func(a, b cluster) int { return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.name, b.name)) }) {
		if hasChanges[in] && inputs[in] != nil {
			plans = append(plans, platforms.Compare(inputs[in], request.Rules))
		}
	}
	judged.Plan = impact.Join(plans...)
	return judged
}

func foundIn(found impact.Plan, target string) impact.Plan {
	found = impact.Join(found) // a copy
	for i := range found.Changes {
		found.Changes[i].Target = target
	}
	for i := range found.Findings {
		found.Findings[i].Target = target
	}
	return found
}

// plan gives each change and finding its target, its app and the file to edit.
func (j judgement) plan(pairs []*pair) impact.Plan {
	holders := holdersOf(pairs)
	for i, change := range j.Changes {
		if at, found := j.apps[change.Target]; found {
			change.Source = holders.placeToEdit(at.pair, change.Source)
			change.Target, change.App, change.Cluster, change.File = at.target.Label, at.either().Name, at.cluster, change.Source.File
			j.Changes[i] = withMasks(change)
		}
	}
	for i, finding := range j.Findings {
		if at, found := j.apps[finding.Target]; found {
			finding.Source = holders.placeToEdit(at.pair, finding.Source)
			finding.Target, finding.App, finding.File = at.target.Label, at.either().Name, finding.Source.File
			finding.Subject, finding.Why, finding.Fix = masked(finding.Subject), masked(finding.Why), masked(finding.Fix)
			j.Findings[i] = finding
		}
	}
	return j.Plan
}

func masked(text string) string { return fleet.Masked(text, impact.Mask).(string) }

// withMasks hides the digests that stand for values from Secrets.
func withMasks(change impact.Change) impact.Change {
	change.Fields, change.Warnings = slices.Clone(change.Fields), slices.Clone(change.Warnings)
	for i, field := range change.Fields {
		was, now := fleet.Masked(field.Old, impact.Mask), fleet.Masked(field.New, impact.Mask)
		change.Fields[i].Old, change.Fields[i].New, change.Fields[i].Path = was, now, masked(field.Path)
		change.Fields[i].Masked = field.Masked || was == impact.Mask && now == impact.Mask
	}
	for i, warning := range change.Warnings {
		change.Warnings[i] = masked(warning)
	}
	change.Name, change.Namespace = masked(change.Name), masked(change.Namespace)
	change.RenamedFrom, change.RenamedTo = masked(change.RenamedFrom), masked(change.RenamedTo)
	return change
}
