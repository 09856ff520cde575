package kubernetes

import (
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
)

var (
	// placeholder matches what Flux or an Argo CD plugin substitutes before it applies an object.
	placeholder = lazyregexp.New(`\$\{[A-Za-z_][^}]*\}|<path:[^>]+>`)
	// standIn matches pin.StandIn with any separators, and what is left of it at the end of a text that was cut short.
	standIn = func() *lazyregexp.Regexp {
		part, _, _ := strings.Cut(pin.StandIn, ".")
		return lazyregexp.New(part + `([._-]?)` + part + `([._-]?)` + part + `|` + part + `[._-](?:` + part + `[._-])?` + part[:1] + `*$`)
	}()
)

// ruleForUnknownSize returns the row for a claim whose old or new size is a placeholder, which the tables would take for a shrinking. Otherwise it is nil.
func (u *upgrade) ruleForUnknownSize(changed kube.Difference) *rule {
	if !u.now.is(claimKind) || changed.Path.String() != claimSize ||
		!placeholder.MatchString(manifest.Text(changed.Old)) && !placeholder.MatchString(manifest.Text(changed.New)) {
		return nil
	}
	return &rule{action: impact.Replace, subject: "the size", why: "the size is not known, and a claim cannot shrink",
		warning: "Depends on live state: it grows in place if the new size is larger and its StorageClass allows expansion."}
}

// settle returns a tree without its placeholders, and with the shortest version in place of the stand-in.
// A CRD may allow only certain versions, so a custom resource loses those values too.
func settle(tree any, custom bool) any {
	switch tree := tree.(type) {
	case map[string]any:
		settled := make(map[string]any, len(tree))
		for key, value := range tree {
			if now := settle(value, custom); !placeholder.MatchString(key) && (now != nil || value == nil) {
				settled[standIn.ReplaceAllString(key, shortVersion)] = now
			}
		}
		return settled
	case []any:
		settled := make([]any, len(tree))
		for i, item := range tree {
			settled[i] = settle(item, custom)
		}
		return settled
	case string:
		if placeholder.MatchString(tree) || custom && standIn.MatchString(tree) {
			return nil
		}
		return standIn.ReplaceAllString(tree, shortVersion)
	}
	return tree
}

// shortVersion keeps the separators that standIn found.
const shortVersion = "1${1}0${2}0"
