package impact

// These are the words that a platform writes and that summaries and notes look for.
const (
	// VersionReaches starts each warning about what the version causes, and EveryUpgradeDoes each about what any upgrade does.
	VersionReaches   = "The version reaches "
	EveryUpgradeDoes = "Every upgrade "
	// SoEveryReleaseRestarts ends the warning that the version restarts something.
	SoEveryReleaseRestarts = ", so every release restarts it."

	ArgoCDRecreates = "Argo CD would delete it and create it anew, because of its sync options Force=true and Replace=true."

	HookIsSkipped = "An upgrade does not run this hook, so the change reaches the cluster only when Helm runs it at its own event."
)

// These speak to whoever keeps the config.
const (
	// UnknownKind is the warning for an object that no rule and no CRD covers.
	UnknownKind = "Not checked: this kind is not known. Add its CRD to the input, or rules under impact.rules in goldpin.yaml."
	ClaimAdvice = " If so, add the class to the input or a rule under impact.rules."
	OwnRule     = "a rule in goldpin.yaml says so"
)
