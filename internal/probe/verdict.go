package probe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// verdict is the plan for one probe's values.
type verdict struct {
	plan   impact.Plan
	values schema.Tree
	before rendering
	// path is the changed file that the probe was for.
	path string
	// newUsers is set if nobody on the modelled server can have had the values before, and madeUp if any of them is a guess.
	newUsers, madeUp bool
	// oldAPI is set if it takes a built-in API version that the modelled server lacks.
	oldAPI bool
}

// beyond returns the part of the verdict that holds for real users, and that is not shown yet.
func (v verdict) beyond(shown impact.Plan) (rest impact.Plan) {
	invalid := invalidSubjects(v.before)
	for _, change := range v.plan.Changes {
		change, isNew := notShown(change, shown.Changes)
		harmful := change.Severity() >= impact.Replace
		switch {
		case !isNew || change.Action >= impact.Replace && v.newUsers:
		// Nobody runs an object that the server refuses. If that is the probe's doing, somebody may run a better one.
		case harmful && invalid[change.Kind+"/"+change.Name] && v.madeUp:
			rest.Unseen = []impact.Unseen{{File: v.path, Why: "a probe for it shows a " + change.Action.String() + ", but with values that the server would refuse"}}
		case harmful && invalid[change.Kind+"/"+change.Name]:
		default:
			if change.Values = v.values; v.newUsers {
				change.RenamedFrom = ""
			}
			rest.Changes = append(rest.Changes, change)
		}
	}
	for _, finding := range v.plan.Findings {
		repeated := slices.ContainsFunc(shown.Findings, func(other impact.Finding) bool { return other.Code == finding.Code && other.Subject == finding.Subject })
		// An object that is new may need more values than its switch.
		existed := slices.ContainsFunc(v.before.objects, func(object manifest.Object) bool { return subjectOf(object) == finding.Subject })
		switch finding.Values = v.values; {
		case repeated || invalid[finding.Subject]:
		case finding.Code == impact.Invalid && !v.madeUp && !v.oldAPI && isFaultOfTemplate(finding, existed):
			rest.Findings = append(rest.Findings, finding)
		case v.newUsers || finding.Level == impact.Error && (v.madeUp || !existed):
		case v.madeUp && finding.Code == impact.UpgradeFails:
			rest.Unseen = append(rest.Unseen, impact.Unseen{File: v.path, Why: "the upgrade fails for a probe, but its values are made up"})
		default:
			rest.Findings = append(rest.Findings, finding)
		}
	}
	return rest
}

// isFaultOfTemplate reports whether an object is invalid in a way that no further value would mend. A switch for
// a newer server's field, for a kind that is gone, or for an object's older API version is meant for other clusters.
func isFaultOfTemplate(finding impact.Finding, existed bool) bool {
	misspelt := strings.Contains(finding.Why, " is not a known field") && !strings.Contains(finding.Why, " is not a known field in ")
	return misspelt || !existed && strings.Contains(finding.Why, " does not serve ") && strings.HasPrefix(finding.Fix, "use ")
}

// notShown returns a change without the fields that the plan has already, or that every release changes.
func notShown(change impact.Change, shown []impact.Change) (_ impact.Change, isNew bool) {
	all := len(change.Fields)
	change.Fields = slices.DeleteFunc(slices.Clone(change.Fields), func(field impact.Field) bool { return field.CausedByVersion })
	for _, other := range shown {
		if other.ID() != change.ID() {
			continue
		}
		if other.Action == change.Action && (change.Action == impact.Create || change.Action == impact.Delete) {
			return change, false
		}
		if change.Action < impact.Replace {
			change.Warnings = slices.DeleteFunc(slices.Clone(change.Warnings), func(warning string) bool { return slices.Contains(other.Warnings, warning) })
		}
		worst := map[string]impact.Action{}
		for _, field := range other.Fields {
			worst[field.Path] = max(worst[field.Path], field.Action)
		}
		change.Fields = slices.DeleteFunc(change.Fields, func(field impact.Field) bool {
			action, seen := worst[field.Path]
			return seen && action >= field.Action
		})
	}
	if change.Action == impact.Create || change.Action == impact.Delete {
		return change, !change.CausedByVersion
	}
	if len(change.Fields) == 0 {
		return change, false
	}
	if worst := change.Fields[0].Action; len(change.Fields) < all && worst < change.Action {
		change.Action, change.Warnings, change.Handled = worst, []string{}, ""
	}
	change.CausedByVersion = false
	return change, true
}

func subjectOf(object manifest.Object) string { return object.ID().Kind + "/" + object.ID().Name }

// invalidSubjects returns the objects that the target's server refuses, or that hold nonsense.
func invalidSubjects(r rendering) map[string]bool {
	invalid := map[string]bool{}
	for _, finding := range platforms.Compare([]impact.Input{{New: r.objects, KubeVersion: r.kubeVersion, APIVersions: r.apiVersions}}, nil).Findings {
		invalid[finding.Subject] = invalid[finding.Subject] || finding.Code == impact.Invalid
	}
	for _, object := range r.objects {
		if strings.Contains(manifest.Text(object.Tree, "apiVersion")+object.ID().Kind, madeUpText) || printsMapping(object.Tree) {
			invalid[subjectOf(object)] = true
		}
	}
	return invalid
}

var goMapping = lazyregexp.New(`(^|[\s\[:=/])map\[[\w.-]+:`)

// printsMapping reports whether a text in the tree is a mapping as Go prints one, which a template meant for a text.
func printsMapping(tree any) bool {
	if text, isText := tree.(string); isText {
		return !strings.Contains(text, "\n") && goMapping.MatchString(text)
	}
	return slices.ContainsFunc(manifest.List(tree), printsMapping) || slices.ContainsFunc(slices.Collect(maps.Values(manifest.Map(tree))), printsMapping)
}

// spoils reports whether a render has an object that the server refuses, and that it took without the settings.
func (s start) spoils(ctx context.Context, r rendering) bool {
	already := invalidSubjects(s.renderWith(ctx, nil))
	for subject, invalid := range invalidSubjects(r) {
		if invalid && !already[subject] {
			return true
		}
	}
	return false
}
