package installation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/helmupgrade"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

// The reasons for which a comparison is not complete.
const (
	dependsOnCluster = "what the upgrade does depends on the cluster"
	looksUpOthers    = "the chart looks up objects in the cluster that are not its own"
	sourceOverrides  = "the chart's folder overrides the Application's settings"
	overwritesLive   = "the deployer is told to overwrite the live objects, and what that loses depends on the cluster"
	dependsOnAPIs    = "the upgrade does more in a cluster that has the custom APIs which the chart tests for"
)

// comparison is both sides, and their renders as an install.
type comparison struct {
	sides     [2]side
	installed [2]source.Output
	rules     []schema.ImpactRule
}

func compare(request Request) (Result, error) {
	after := deployed.Settings{Release: request.Release, Options: request.Options}
	c, settings := comparison{rules: request.Rules}, [2]deployed.Settings{*cmp.Or(request.Before, &after), after}
	for i, chart := range []Chart{request.Old, request.New} {
		if settings[i].Options.Chart.Build != "" { // Flux adds the commit to the version
			chart.Version = strings.Split(chart.Version, "+")[0] + "+" + strings.Repeat(strconv.Itoa(i), 12)
		}
		var err error
		if c.sides[i], err = newSide(chart, settings[i]); err == nil {
			c.installed[i], err = c.sides[i].render(source.Cluster{Revision: 1})
		}
		if refusal, err := refusalOf(err, c.installed[i].Warnings); err != nil {
			return Result{}, err
		} else if refusal != nil {
			refusal.New = i == 1
			return Result{Refusal: refusal}, nil
		}
	}
	plan, err := c.judge()
	if err != nil {
		return Result{}, err
	}
	if c.mayDoMoreWithCustomAPIs(plan) {
		plan.Unseen = append(plan.Unseen, impact.Unseen{Why: dependsOnAPIs})
	}
	if c.sides[0].hasSourceOverrides() || c.sides[1].hasSourceOverrides() {
		plan.Unseen = append(plan.Unseen, impact.Unseen{Why: sourceOverrides})
	}
	if c.sides[1].Options.Overwrites {
		plan.Unseen = append(plan.Unseen, impact.Unseen{Why: overwritesLive})
	}
	return anonymous(plan, request.New.Folder), nil
}

func refusalOf(cause error, warnings diag.List) (*Refusal, error) {
	if watchdog.IsFault(cause) { // which is no refusal of the chart's
		return nil, cause
	}
	var problems diag.List
	if err := problems.Collect(cause); err != nil {
		return nil, err
	}
	switch {
	case slices.ContainsFunc(slices.Concat(problems, warnings), func(d diag.Diagnostic) bool { return d.Code == "missing-dependency" || d.Code == "dependency-version" }):
		return nil, ErrSubcharts
	case len(problems) == 0:
		return nil, nil
	case problems[0].Code == "values-schema":
		return &Refusal{File: "values.schema.json"}, nil
	}
	return &Refusal{File: problems[0].File}, nil
}

func (c comparison) judge() (impact.Plan, error) {
	now, judge := c.sides[1], c.asHelmUpgrade
	if now.Release.Kind == "Application" {
		judge = c.asSync
	}
	input, found, err := judge()
	if err != nil {
		return found, err
	}
	if input.KubeVersion, input.APIVersions = c.installed[1].KubeVersion, now.target.APIVersions; now.Options.App.Deployer != "" {
		input.App = &now.Options.App
	}
	return impact.Join(platforms.Compare([]impact.Input{input}, c.rules), found), nil
}

// asSync renders an install each time, as Argo CD does, and so the second with other random values and a later time.
func (c comparison) asSync() (impact.Input, impact.Plan, error) {
	now, err := c.installed[1], error(nil)
	if now.TellsUpgrade {
		now, err = c.sides[1].render(source.Cluster{Revision: 2, AsInstall: true})
	}
	namespace := c.sides[1].Options.Chart.Namespace
	return impact.Input{Old: argocd.AsApplied(c.installed[0].Objects, namespace), New: argocd.AsApplied(now.Objects, namespace)}, impact.Plan{}, err
}

func (c comparison) asHelmUpgrade() (impact.Input, impact.Plan, error) {
	own, asksForOthers := slices.Concat(c.installed[0].Objects, c.installed[1].Objects), false
	chart := func(i int) helmupgrade.Chart {
		return helmupgrade.Chart{Installed: c.installed[i], Upgrade: func(cluster source.Cluster) (source.Output, error) {
			lookUp := cluster.Lookup
			cluster.Lookup = func(apiVersion, kind, namespace, name string) map[string]any {
				asksForOthers = asksForOthers || !slices.ContainsFunc(own, func(object manifest.Object) bool {
					id := object.ID()
					return id.Kind == kind && id.Name == name && (id.Namespace == namespace || id.Namespace == "")
				})
				return lookUp(apiVersion, kind, namespace, name)
			}
			return c.sides[i].render(cluster)
		}}
	}
	name, namespace := helm.ReleaseOf(c.sides[1].target)
	upgrade, err := helmupgrade.Model(helmupgrade.Request{
		Name: name, Namespace: namespace, Old: chart(0), New: chart(1), AppliesCRDs: c.sides[1].Options.ReplacesCRDs, Rules: c.rules,
	})
	for i := range upgrade.Found.Unseen {
		upgrade.Found.Unseen[i].Why = dependsOnCluster
	}
	if asksForOthers {
		upgrade.Found.Unseen = []impact.Unseen{{Why: looksUpOthers}}
	}
	return upgrade.Input, upgrade.Found, err
}

// mayDoMoreWithCustomAPIs judges the upgrade again in a cluster that serves all that the chart may test for.
func (c comparison) mayDoMoreWithCustomAPIs(plain impact.Plan) bool {
	if !c.installed[0].ReadsAPIs && !c.installed[1].ReadsAPIs {
		return false
	}
	served := slices.Concat(c.sides[0].customAPIs(), c.sides[1].customAPIs())
	if served == nil {
		return false
	}
	for i := range c.sides {
		var err error
		c.sides[i].target.APIVersions = slices.Concat(c.sides[i].target.APIVersions, served)
		if c.installed[i], err = c.sides[i].render(source.Cluster{Revision: 1}); err != nil {
			return true
		}
	}
	plan, err := c.judge()
	return err != nil || Worst(plan) > Worst(plain) || len(plan.Findings) > len(plain.Findings) || len(plan.Unseen) > len(plain.Unseen) ||
		slices.ContainsFunc(plan.Changes, IsUncertain) && !slices.ContainsFunc(plain.Changes, IsUncertain)
}
