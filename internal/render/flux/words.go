package flux

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// word is a text that YAML prints and reads as it is, with or without quotes, unless it is one of the keywords.
var (
	word     = lazyregexp.New(`^[A-Za-z$/]([\w./${}=@:-]*[\w./}-])?$`)
	keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func isWord(text string) bool {
	return word.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text))
}

// substituteWords gives what substitutePrinted would, in the usual case that each variable stands in a word and leaves one.
// Printing and parsing are most of the time that it takes to find a fleet's apps. It adds to use.
func (v variables) substituteWords(tree any, use *usage) (_ any, ok bool) {
	switch tree := tree.(type) {
	case map[string]any:
		done := make(map[string]any, len(tree))
		for key, value := range tree {
			if done[key], ok = v.substituteWords(value, use); !ok || !isWord(key) || strings.Contains(key, "$") {
				return nil, false
			}
		}
		return done, true
	case []any:
		done := make([]any, len(tree))
		for i, item := range tree {
			if done[i], ok = v.substituteWords(item, use); !ok {
				return nil, false
			}
		}
		return done, true
	case string:
		if !strings.Contains(tree, "$") {
			return tree, !strings.ContainsFunc(tree, func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' })
		}
		text, used, err := v.expand(tree)
		use.unknown = append(use.unknown, used.unknown...)
		return text, err == nil && used.unset == nil && isWord(tree) && isWord(text)
	case float64:
		return nil, false // it may come back as an integer
	}
	return tree, true
}
