package flux

import (
	"cmp"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// Values is what a HelmRelease gives its chart.
type Values struct {
	// All has ${KEY} for a single value that is not known. Secrets is the part of it that comes from Secrets, or nil.
	All, Secrets map[string]any
	// From holds the ConfigMaps and Secrets that it was made from, and Gaps tells of those that cannot be read.
	From []manifest.Object
	Gaps []fleet.Gap
}

// ValuesOf merges a HelmRelease's valuesFrom in order, and then its values. find returns a ConfigMap or a Secret
// in the HelmRelease's namespace. Bad input is a diag.List, which quotes no value.
func ValuesOf(release manifest.Object, find func(kind, name string) (manifest.Object, bool)) (Values, error) {
	v, inline := Values{All: map[string]any{}}, fleet.AsValues(manifest.Map(release.Tree, "spec", "values"))
	for _, entry := range manifest.List(release.Tree, "spec", "valuesFrom") {
		kind, name, key := manifest.Text(entry, "kind"), manifest.Text(entry, "name"), cmp.Or(manifest.Text(entry, "valuesKey"), "values.yaml")
		target, what := manifest.Text(entry, "targetPath"), key+" of "+kind+" "+name
		object, found := find(kind, name)
		text, hasKey := dataOf(object)[key]
		if found {
			v.From = append(v.From, object)
		}
		isKnown, isLiteral := found && !fleet.IsEncrypted(text), manifest.Get(entry, "literal") == true
		switch {
		case found && !hasKey && manifest.Get(entry, "optional") == true:
			continue
		case found && !hasKey:
			return v, diag.New(diag.Position{}, "values", kind+" "+name+" has no key "+key, "mend valuesKey, or mark the entry optional")
		case !isKnown:
			why := " is encrypted"
			if !found {
				why = " is not in git"
			}
			gap := fleet.Gap{Why: "it is rendered without its values: " + what + why, Fix: "none is needed", Depends: fleet.DigestOf(text)}
			if target != "" {
				gap.Why, gap.Assumes = "its value "+target+" is not known: "+what+why, "value "+target
				gap.Depends = fleet.DigestOf(cmp.Or(text, what))
			}
			if v.Gaps = append(v.Gaps, gap); target == "" {
				continue
			}
			text, isLiteral = fleet.Unknown(notInName.ReplaceAllString(key, "_")), true
		}
		merged, err := withEntry(v.All, inline, target, text, isLiteral, what)
		if err != nil && strings.Contains(text, "${") && target == "" {
			v.Gaps = append(v.Gaps, fleet.Gap{Why: "it is rendered without its values: " + what + " has variables that are not known", Fix: "none is needed", Depends: fleet.DigestOf(text)})
			continue
		} else if err != nil {
			return v, err
		}
		if v.All = merged; isKnown && object.IsSecret() {
			v.Secrets, _ = withEntry(v.Secrets, nil, target, text, isLiteral, what) // it has just been read
		}
	}
	v.All = fleet.MergeValues(v.All, inline)
	return v, nil
}

var notInName = lazyregexp.New(`^\d|\W`)

// withEntry adds one entry of valuesFrom. A targetPath may lead into a list of the inline values, so those are merged in before it.
func withEntry(values, inline map[string]any, target, text string, isLiteral bool, what string) (map[string]any, error) {
	if target == "" {
		read, err := fleet.ParseValues(what, []byte(text))
		return fleet.MergeValues(values, read), err
	}
	// The inline values' lists are shared with the result, which is how Flux lets a targetPath beat them.
	values = fleet.MergeValues(manifest.Map(manifest.Clone(values)), inline)
	set := strvals.ParseInto
	if isLiteral {
		set = strvals.ParseLiteralInto
	} else if len(text) > 1 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `'"`) {
		set, text = strvals.ParseIntoString, strings.Trim(text, `'"`)
	}
	if set(target+"="+text, values) != nil {
		return nil, diag.New(diag.Position{}, "values", what+" cannot be set at "+target, "escape its commas and brackets as for `helm --set`, or add literal: true")
	}
	return values, nil
}
