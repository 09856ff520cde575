package upgrade

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// releaseImpact is what an upgrade does to the producer's own targets and workflows.
type releaseImpact struct {
	plan impact.Plan
	// unit is the new side, which may be the working tree's.
	unit *schema.Config
}

func (d *Describer) releaseImpact(ctx context.Context, u upgrade) (releaseImpact, error) {
	return d.impacts.get(u, func() (releaseImpact, error) {
		var plan impact.Plan
		old, now, err := d.history.exportBoth(ctx, u)
		if err == nil {
			plan, err = d.history.compare(ctx, u, old, now)
		}
		if why, failed := errors.AsType[*unknown](err); failed {
			problem := fmt.Sprintf("the follow-ups from %s to %s lack upgrade notes: %s", &u.from, u.to.Version, why.reason)
			if why.cause != nil {
				problem += ": " + why.cause.Error()
			}
			d.warn(problem, why.remedy)
		}
		return releaseImpact{plan, now}, err
	})
}

var folderInURL = lazyregexp.New(`[^:]//([^?\s"']+)\?`)

// remoteFolder returns the folder that a remote base or a module on some line takes, or "".
func remoteFolder(rule schema.Pin, file []byte, line int) string {
	lines := strings.Split(string(manifest.Decode(file)), "\n")
	if rule.Source == "" || line < 1 || line > len(lines) {
		return ""
	}
	if found := folderInURL.FindAllStringSubmatch(lines[line-1], -1); len(found) == 1 {
		return path.Clean(found[0][1])
	}
	return ""
}

// targetsAt returns the labels of the targets that render a folder of the producer's repository.
func (d *Describer) targetsAt(unit *schema.Config, folder string) (labels []string) {
	for _, name := range unit.TargetNames() {
		target := unit.Targets[name]
		isThere := func(dir string) bool { return dir != "" && d.history.checkout.FromTop(dir) == folder }
		if isThere(target.Kustomize) || isThere(target.Helm) || isThere(target.Flux) ||
			slices.ContainsFunc(target.Files, func(pattern string) bool { return strings.HasPrefix(d.history.checkout.FromTop(pattern), folder+"/") }) {
			labels = append(labels, unit.Label(name))
		}
	}
	return labels
}

// usedBy returns the part of the release's own impact that may concern a consumer, and whether that is less than all of it.
func (d *Describer) usedBy(a assessment, own releaseImpact) (used impact.Plan, isPart bool) {
	// Of a chart that was rendered in full with the consumer's values, only what that showed as well is of use.
	var whole []string
	shown := map[string]impact.Plan{}
	for _, one := range a.installations {
		switch {
		case one.targets == nil:
			return own.plan, false
		case one.Failure != "" || one.Refusal != nil || len(one.Unread)+len(one.Plan.Unseen)+len(a.doubts)+a.skipped > 0:
			whole = append(whole, one.targets...)
		}
		for _, target := range one.targets {
			shown[target] = impact.Join(shown[target], one.Plan, impact.Plan{Findings: one.ChartFindings()})
		}
	}
	for _, one := range a.unrendered {
		targets := d.targetsAt(own.unit, one.folder)
		if whole = append(whole, targets...); targets == nil {
			return own.plan, false
		}
	}
	if len(a.doubts) > 0 {
		return own.plan, false
	}
	used.Changes = filtered(own.plan.Changes, func(change impact.Change) bool {
		return slices.Contains(whole, change.Target) || slices.ContainsFunc(shown[change.Target].Changes, func(other impact.Change) bool {
			return other.Action >= change.Action && (other.Kind == change.Kind || other.Kind == "custom resource")
		})
	})
	used.Findings = filtered(own.plan.Findings, func(finding impact.Finding) bool {
		return slices.Contains(whole, finding.Target) ||
			slices.ContainsFunc(shown[finding.Target].Findings, func(other impact.Finding) bool {
				return other.Code == finding.Code && (finding.Code != impact.ValueRemoved || other.Subject == finding.Subject)
			})
	})
	if whole != nil {
		used.Unseen = own.plan.Unseen
	}
	return used, len(used.Changes)+len(used.Findings)+len(used.Unseen) < len(own.plan.Changes)+len(own.plan.Findings)+len(own.plan.Unseen)
}
