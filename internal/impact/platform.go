package impact

import (
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Platform is the knowledge of one kind of cluster. Package platforms lists them.
type Platform interface {
	// Owns reports whether an object, or the subject of a change, belongs to this platform.
	Owns(id manifest.ID) bool
	// Compare works out what applying New over Old does, given only objects that the platform owns. It changes no tree.
	Compare(inputs []Input, rules []schema.ImpactRule) Plan
	// LosesData reports whether the change destroys something that no manifest brings back.
	LosesData(change Change) bool
	// Restarts reports whether the change stops running programs and starts them again.
	Restarts(change Change) bool
	// Summarize tells in a few lines of the fields that are too many to list, and returns the other fields.
	Summarize(change Change) (rest []Field, lines []SummaryLine)
}

// SummaryLine tells of several fields that are created, updated or deleted. Its text may hold users' own.
type SummaryLine struct {
	Action Action
	Text   string
}

// Input is one target before and after. Old is nil for a target that is new, and New for one that is gone.
type Input struct {
	Target   string
	Old, New []manifest.Object
	// NewAsRendered is set if Old and New are in the form of goldens, which hides some of what the server judges.
	NewAsRendered []manifest.Object
	// KubeVersion and APIVersions describe the target's server, if it is not the modelled one.
	KubeVersion string
	APIVersions []string

	// NewAtOtherVersion is New rendered with the second stand-in, where Old and New have the first. It is optional.
	NewAtOtherVersion []manifest.Object
	// OldAtOtherVersion is the same for Old. Without it, the version is taken to have reached what it reaches now.
	OldAtOtherVersion []manifest.Object

	// Release is set if Helm upgrades Old to New.
	Release *Release
	// App is set if the Input is one app of a `flux` or `argocd` target.
	App *App
}

// Release is what an Input needs besides when Helm upgrades it. Old is then what the old chart has put into the cluster,
// and New is the new chart rendered as an upgrade of that.
type Release struct {
	Name, Namespace string
	// AppliesCRDs is set if the deployer upgrades the chart's crds/ too, as Flux can.
	AppliesCRDs bool
	// OldAgain is the old chart rendered as that same upgrade.
	OldAgain []manifest.Object
	// NewInstalled and NewAgain are what Old and OldAgain will be once the new chart is the old one.
	NewInstalled, NewAgain []manifest.Object
	// OldFresh and NewFresh are the two charts rendered as an install, without what their upgrades add.
	OldFresh, NewFresh []manifest.Object
}
