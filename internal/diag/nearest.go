package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const mostChoicesListed = 20

// Suggest words a remedy for an unknown word: the nearest choice if one is close, or else the choices.
func Suggest(word string, choices []string) string {
	nearest, least := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
		if len(word) > 2 && strings.HasPrefix(choice, word) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = choice, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(choices) == 0:
		return "remove it"
	case len(choices) > mostChoicesListed:
		return "use one of: " + strings.Join(choices[:mostChoicesListed], ", ") + ", …"
	}
	return "use one of: " + strings.Join(choices, ", ")
}
