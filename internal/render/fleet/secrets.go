package fleet

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Hidden stands in goldens and plans for a value that comes from a Secret. It changes with the value, and reads as
// a variable, so that no rule takes it for final. The salt keeps equal values in two places from showing as equal.
func Hidden(salt string, value any) string {
	digest := DigestOf(salt, fmt.Sprint(value))
	return fmt.Sprintf("${secret=%x}", digest[:8])
}

// hiddenValue matches a Hidden, also as a template may print it: in capitals, or in base64.
var hiddenValue = regexp.MustCompile(`(?i)\$\{secret=[0-9a-f]{16}\}|JHtzZWNyZXQ9[a-z0-9+/]{23}=`)

// Masked returns a tree with a mask for each Hidden, from which a weak password could be guessed.
func Masked(tree any, mask string) any {
	return mapScalars(tree, func(scalar any) any {
		if text, ok := scalar.(string); ok {
			return hiddenValue.ReplaceAllLiteralString(text, mask)
		}
		return scalar
	})
}

// secretTexts lists the texts and numbers among some values.
func secretTexts(secrets any) (texts []string) {
	mapScalars(secrets, func(scalar any) any {
		switch scalar := scalar.(type) {
		case float64:
			texts = append(texts, strconv.FormatFloat(scalar, 'f', -1, 64))
		case string, int64:
			texts = append(texts, fmt.Sprint(scalar))
		}
		return nil
	})
	return texts
}

// withOtherSecrets renders a chart with another text or number for each secret value, but for those that it then refuses.
func withOtherSecrets(chart Chart, render renderFunc) (objects []manifest.Object, unvaried []string) {
	count := 0
	vary := func(isChosen func(number int) bool) bool {
		var kept []any
		count = 0
		output, err := render(manifest.Map(mapPaired(chart.Values, chart.Secrets, func(scalar, secret any) any {
			if _, isSwitch := scalar.(bool); scalar != secret || scalar == nil || scalar == "" || isSwitch {
				return scalar
			} else if count++; !isChosen(count) {
				kept = append(kept, scalar)
				return scalar
			} else if text, isText := scalar.(string); isText {
				return "other" + strings.Repeat("x", len(text))
			}
			number, _ := strconv.ParseFloat(fmt.Sprint(scalar), 64) // it is one
			return number + 1
		})))
		if err == nil {
			objects, unvaried = output.Objects, secretTexts(kept)
		}
		return err == nil
	}
	if vary(func(int) bool { return true }) {
		return objects, nil
	}
	taken := map[int]bool{}
	for next := 1; next <= count; next++ {
		taken[next] = vary(func(number int) bool { return taken[number] || number == next })
	}
	return objects, unvaried
}

// hideSecrets hides each scalar that a render with other secret values has otherwise, however a template has changed it.
// Where that render has nothing to compare with, it goes by the values' texts.
func hideSecrets(objects []manifest.Object, chart Chart, salt string, render renderFunc) []manifest.Object {
	other, unvaried := withOtherSecrets(chart, render)
	all := secretTexts(chart.Secrets)
	holdsSecret := func(text string, isCompared bool) bool {
		const shortest = 4 // anything shorter is a part of many ordinary words
		texts := all
		if isCompared {
			texts = unvaried
		}
		return slices.ContainsFunc(texts, func(secret string) bool {
			return secret != "" && text == secret ||
				len(secret) >= shortest && (strings.Contains(strings.ToLower(text), strings.ToLower(secret)) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(secret))))
		})
	}
	hidden := mapObjects(objects, other, func(scalar, other any) any {
		if _, isSwitch := scalar.(bool); scalar == nil || isSwitch || (other == nil || manifest.Equal(scalar, other)) && !holdsSecret(fmt.Sprint(scalar), other != nil) {
			return scalar
		}
		return Hidden(salt, scalar)
	})
	others := treesByID(other)
	for i, object := range objects {
		tree := hidden[i].Map()
		hideKeys(tree, others[object.ID()], salt, func(key string) bool { return holdsSecret(key, false) })
		tree["apiVersion"], tree["kind"] = object.Map()["apiVersion"], object.Map()["kind"]
		if object.IsSecret() { // these are hidden anyway, and lookups read them
			own := maps.Clone(object.Map())
			own["metadata"], hidden[i].Tree = tree["metadata"], own
		}
	}
	return hidden
}

// hideKeys hides, in place, each key that holds a secret and that the other render's mapping lacks.
func hideKeys(tree, other any, salt string, holdsSecret func(key string) bool) {
	fields, others := manifest.Map(tree), manifest.Map(other)
	for _, key := range manifest.Keys(fields) {
		hideKeys(fields[key], others[key], salt, holdsSecret)
		if _, isShared := others[key]; others != nil && !isShared && holdsSecret(key) {
			fields[Hidden(salt, key)] = fields[key]
			delete(fields, key)
		}
	}
	if items, others := manifest.List(tree), manifest.List(other); len(items) == len(others) {
		for i := range items {
			hideKeys(items[i], others[i], salt, holdsSecret)
		}
	}
}
