// Package platforms gives each object to the platform that knows it. Those who compare objects or tell of a plan need no other.
package platforms

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes"
	"github.com/goldpin/goldpin/internal/impact/nomad"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// all has the platforms. An object belongs to the first that owns it, and the last owns any.
var all = []impact.Platform{nomad.Platform{}, kubernetes.Platform{}}

func of(id manifest.ID) impact.Platform {
	return all[slices.IndexFunc(all, func(platform impact.Platform) bool { return platform.Owns(id) })]
}

// Compare works out what applying New over Old does. It takes all targets at once, because an object may move between them.
func Compare(inputs []impact.Input, rules []schema.ImpactRule) impact.Plan {
	plans := make([]impact.Plan, len(all))
	for i, platform := range all {
		plans[i] = platform.Compare(ownedBy(platform, inputs), rules)
	}
	return impact.Join(plans...)
}

func ownedBy(platform impact.Platform, inputs []impact.Input) []impact.Input {
	owned := slices.Clone(inputs)
	isOthers := func(object manifest.Object) bool { return of(object.ID()) != platform }
	for i := range owned {
		input := &owned[i]
		for _, side := range []*[]manifest.Object{&input.Old, &input.New, &input.NewAsRendered, &input.OldAtOtherVersion, &input.NewAtOtherVersion} {
			if !slices.ContainsFunc(*side, isOthers) {
				continue
			}
			var kept []manifest.Object
			for _, object := range *side {
				if !isOthers(object) {
					kept = append(kept, object)
				}
			}
			*side = kept
		}
	}
	return owned
}

// Restarts reports whether the change stops running programs and starts them again.
func Restarts(change impact.Change) bool { return of(change.ID()).Restarts(change) }

// Summarize tells in a few lines of a change's fields that are too many to list, and returns the other fields.
func Summarize(change impact.Change) (rest []impact.Field, lines []impact.SummaryLine) {
	return of(change.ID()).Summarize(change)
}

// IsDeployers reports whether an object only tells Flux or Argo CD what to apply.
func IsDeployers(id manifest.ID) bool { return kubernetes.IsDeployers(id) }

// IsBuiltin reports whether Kubernetes has an object's kind without a CRD.
func IsBuiltin(id manifest.ID) bool { return kubernetes.IsBuiltin(id) }

// ForNotes returns the plan less what release notes leave out.
func ForNotes(plan impact.Plan) impact.Plan {
	return impact.ForNotes(plan, func(change impact.Change) bool { return of(change.ID()).LosesData(change) })
}
