package fleetplan

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// variation is what a second render of each side would change. Argo CD installs each time, so no lookup keeps a random value.
type variation struct{ was, now []impact.Change }

func (p *pair) findVariation(ctx context.Context, rules []schema.ImpactRule) (err error) {
	if p.target.Deployer != impact.ArgoCD || !p.changed || p.now == nil || !p.isComparable() {
		return nil
	}
	if p.varies.now, err = p.now.variation(ctx, rules); p.varies.now != nil {
		p.varies.was, err = p.was.variation(ctx, rules)
	}
	return err
}

func (a *app) variation(ctx context.Context, rules []schema.ImpactRule) ([]impact.Change, error) {
	if a == nil || !a.mayVary {
		return nil, nil
	}
	again, err := a.checkout.RenderAgain(ctx, a.App)
	if err != nil || !again.Known() {
		return nil, err
	}
	plan := platforms.Compare([]impact.Input{{
		App: &impact.App{Deployer: impact.ArgoCD, Name: a.Name, ClientSide: a.Policy.ClientSide, Overwrites: a.Policy.Overwrites},
		Old: withoutHooks(a.Objects), New: withoutHooks(again.Objects),
	}}, rules)
	// One with chance in its name is created under a name that neither side of the plan has.
	return slices.DeleteFunc(plan.Changes, func(change impact.Change) bool {
		return change.Action == impact.None || change.Action == impact.Create || keepsLiveFields(a.Owner, change.ID())
	}), nil
}

// keepsLiveFields reports whether an Application has a sync keep some fields of an object, which is the usual remedy.
func keepsLiveFields(application manifest.Object, id manifest.ID) bool {
	spec := manifest.Get(application.Tree, "spec")
	return slices.Contains(manifest.List(spec, "syncPolicy", "syncOptions"), any("RespectIgnoreDifferences=true")) &&
		slices.ContainsFunc(manifest.List(spec, "ignoreDifferences"), func(ignored any) bool {
			kind, name := manifest.Text(ignored, "kind"), manifest.Text(ignored, "name")
			return (kind == id.Kind || kind == "*") && (name == id.Name || name == "")
		})
}

// withoutHooks leaves out the Jobs and Pods that are meant to run at each sync.
func withoutHooks(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool {
		marks, kind := manifest.Map(object.Tree, "metadata", "annotations"), object.ID().Kind
		return (kind == "Job" || kind == "Pod") && (marks["helm.sh/hook"] != nil || marks["argocd.argoproj.io/hook"] != nil)
	})
}

// withVariation lists what each sync did already as a recurring change, and what it does from now on as a finding.
func (j judgement) withVariation(pairs []*pair) judgement {
	const cause = "Argo CD renders the chart anew, with other random values, a later time and no lookup"
	for _, p := range pairs {
		for _, varying := range p.varies.now {
			effect := map[impact.Action]string{impact.Update: "overwrites it", impact.Restart: "restarts it", impact.Replace: "replaces it", impact.Delete: "renames it"}[varying.Action]
			varying.Target = j.keyOf(placed{p, p.now.Cluster})
			isSame := func(other impact.Change) bool { return other.ID() == varying.ID() }
			if !slices.ContainsFunc(p.varies.was, isSame) {
				j.Findings = append(j.Findings, impact.Finding{
					Code: impact.EveryUpgrade, Level: impact.Warning, Target: varying.Target, Subject: varying.Kind + "/" + varying.Name, Source: varying.Source,
					Why: "from now on every sync " + effect + ", because " + cause, Fix: "take the value from the values, or from a Secret that exists",
				})
				continue
			}
			at := slices.IndexFunc(j.Changes, func(change impact.Change) bool { return change.Target == varying.Target && isSame(change) })
			if at < 0 {
				for i := range varying.Fields {
					varying.Fields[i].Recurring = true
				}
				varying.Recurring, at = true, len(j.Changes)
				j.Changes = append(j.Changes, varying)
			}
			impact.Warn(&j.Changes[at], "%s%s, even with no change to the chart: %s.", impact.EveryUpgradeDoes, effect, cause)
		}
	}
	return j
}
