package exec

import (
	"os"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	// credential matches the variables whose values give access to a forge.
	credential = lazyregexp.New(`(?i)^((GITHUB|GH|GITEA|FORGEJO|GOLDPIN|ACTIONS|INPUT)_.*(TOKEN|PRIVATE.KEY|APP.KEY|SECRET).*)$`)
	// withheld matches the rest of goldpin's own input, the files through which a step commands the runner,
	// and git's pointers to the real repository.
	withheld = lazyregexp.New(`(?i)^(INPUT_.*|GOLDPIN_(APP|INPUT)_.*|(GITHUB|GITEA|FORGEJO)_(OUTPUT|ENV|PATH|STATE|STEP_SUMMARY)|` +
		`GIT_(DIR|WORK_TREE|INDEX_FILE|CONFIG_(COUNT|PARAMETERS|KEY_.*|VALUE_.*)))$`)
)

// Environment is what a user's program may see of goldpin's own.
func Environment() []string { return withoutCredentials(os.Environ()) }

// withoutCredentials also drops a credential that goes under another name, or sits inside a URL.
func withoutCredentials(environment []string) []string {
	const distinctive = 8 // a shorter value turns up inside others by chance
	var secrets []string
	for _, variable := range environment {
		if name, value, _ := strings.Cut(variable, "="); value != "" && credential.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	return slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return credential.MatchString(name) || withheld.MatchString(name) || slices.ContainsFunc(secrets, func(secret string) bool {
			return value == secret || (len(secret) >= distinctive && strings.Contains(value, secret))
		})
	})
}
