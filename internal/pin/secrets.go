package pin

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

// hideSecrets masks what a rule found in a Secret's value, if that is no version. The pins are those of one file.
func hideSecrets(pins []Pin, data []byte) {
	isOtherText := func(p Pin) bool { return p.Version == nil && p.Old != "" && !p.Moved() }
	if !slices.ContainsFunc(pins, isOtherText) || !bytes.Contains(data, []byte("ecret")) {
		return
	}
	documents, _ := manifest.ParseDocuments("", data) // a file in another format holds no Secret
	for i, p := range pins {
		after, _ := slices.BinarySearchFunc(documents, p.Line+1, func(document manifest.Object, line int) int { return document.Source.Line - line })
		if after == 0 || !isOtherText(p) {
			continue
		}
		if slices.ContainsFunc(secret.Values(documents[after-1]), func(value string) bool { return strings.Contains(value, p.Old) }) {
			pins[i].Old = secret.Mask
		}
	}
}
