package installation

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Worst returns the worst that a plan does to someone who was not asked. Unlike for a version, a replace or a delete
// that the deployer handles counts, unless it is of a hook or a Job.
func Worst(plan impact.Plan) (worst impact.Action) {
	for _, change := range plan.Changes {
		worst = max(worst, Action(change))
	}
	return worst
}

// Action is what one change counts as for Worst.
func Action(change impact.Change) impact.Action {
	if isSkippedHook(change) {
		return impact.None
	} else if change.Kind == "Job" || strings.Contains(change.Handled, "hook") {
		return change.Severity()
	}
	return change.Action
}

func isSkippedHook(change impact.Change) bool {
	return slices.Contains(change.Warnings, impact.HookIsSkipped)
}

// IsUncertain reports whether a change may be worse than it says: it is not checked, depends on live state, or tells
// a deployer to apply something else, which was not followed.
func IsUncertain(change impact.Change) bool {
	leadsOn := platforms.IsDeployers(change.ID()) && change.App == "" &&
		(change.Action == impact.Create || slices.ContainsFunc(change.Fields, func(field impact.Field) bool { return strings.HasPrefix(field.Path, "spec") }))
	return !isSkippedHook(change) && (change.NotChecked && !onlyRelabels(change) || leadsOn ||
		slices.ContainsFunc(change.Warnings, func(warning string) bool { return strings.HasPrefix(warning, "Depends on live state") }))
}

var versionLabel = lazyregexp.New(`^metadata\.labels\W+(?:helm\.sh/chart|app\.kubernetes\.io/version|chart)\W*$`)

// onlyRelabels holds for an object of an unknown kind that gets nothing but the labels in which charts state their version.
func onlyRelabels(change impact.Change) bool {
	return change.Action == impact.Update && len(change.Fields) > 0 && slices.Equal(change.Warnings, []string{impact.UnknownKind}) &&
		!slices.ContainsFunc(change.Fields, func(field impact.Field) bool { return !versionLabel.MatchString(field.Path) })
}

const customKind = "custom resource"

// anonymous keeps only words that Kubernetes defines: any name, key or custom kind may have been made from a value.
func anonymous(plan impact.Plan, chart string) (result Result) {
	kinds := map[string]string{}
	for _, change := range plan.Changes {
		if change.Action == impact.None && !IsUncertain(change) || isSkippedHook(change) {
			continue
		}
		kept := anonymousChange(change)
		result.Plan.Changes, kinds[change.Kind] = append(result.Plan.Changes, kept), kept.Kind
		if kept.Kind != customKind && slices.ContainsFunc(change.Fields, lowersReplicas) {
			result.ScaledDown = append(result.ScaledDown, kept.Kind)
		}
		result.StopsPods = result.StopsPods || StopsPods(change)
	}
	for _, finding := range plan.Findings {
		kind, _, _ := strings.Cut(finding.Subject, "/")
		result.Plan.Findings = append(result.Plan.Findings, impact.Finding{Code: finding.Code, Level: finding.Level, Subject: kinds[kind]})
	}
	for _, unseen := range plan.Unseen {
		if !slices.Contains([]string{looksUpOthers, dependsOnAPIs, sourceOverrides, overwritesLive}, unseen.Why) {
			unseen.Why = dependsOnCluster
		}
		result.Plan.Unseen = append(result.Plan.Unseen, impact.Unseen{File: chart, Why: unseen.Why})
	}
	result.Plan.Unseen = slices.Compact(result.Plan.Unseen)
	return result
}

var specField = lazyregexp.New(`^spec\.[a-zA-Z]+`)

func anonymousChange(change impact.Change) impact.Change {
	kept := impact.Change{Kind: customKind, Action: change.Action, NotChecked: IsUncertain(change), Recurring: change.Recurring}
	if change.Handled != "" {
		if kept.Handled = "the deployer handles it"; Action(change) < change.Action {
			kept.Handled = "it is a hook or a Job"
		}
	}
	if kube.Builtin(kube.GroupKind{Group: change.Group, Kind: change.Kind}) != nil {
		kept.Kind = change.Kind
		if change.Action == impact.Replace && len(change.Fields) > 0 {
			kept.Fields = []impact.Field{{Path: specField.FindString(change.Fields[0].Path)}}
		}
	}
	return kept
}

// StopsPods reports whether a change scales a workload to zero, which is an update all the same.
func StopsPods(change impact.Change) bool {
	return slices.ContainsFunc(change.Fields, func(field impact.Field) bool {
		return field.Path == "spec.replicas" && field.New == int64(0) && lowersReplicas(field)
	})
}

func lowersReplicas(field impact.Field) bool {
	count := func(value any) int64 {
		if number, isNumber := value.(int64); isNumber {
			return number
		}
		return 1 // the server's default
	}
	return slices.Contains([]string{"spec.replicas", "spec.minReplicas", "spec.maxReplicas"}, field.Path) && count(field.New) < count(field.Old)
}
