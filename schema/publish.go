package schema

import (
	"fmt"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var registryAddress = lazyregexp.New(`^oci://([A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)*/?$`)

// checkPublish runs on settled settings, since a component may inherit one of two keys that clash.
func (r Release) checkPublish() (problems diag.List) {
	clash := func(key, value string) {
		at := r.At(key)
		if r.has("publish") {
			at = r.At("publish")
		}
		if r.has("publish") || r.has(key) { // otherwise the root reports it
			problems.Add(at, "misplaced-key", fmt.Sprintf("a chart is published after goldpin has made its tag, and with `%s: %s` it makes none", key, value),
				`remove one of the two; in a component, publish: "" turns it off`)
		}
	}
	switch {
	case r.Publish == "":
	case !registryAddress.MatchString(r.Publish) && r.has("publish"):
		// The value is not quoted, as it may hold a password.
		problems.Add(r.At("publish"), "value", "publish is not the address of a registry",
			"write it as oci://HOST/PATH, with the path in small letters, and no account, chart name or tag")
	case r.By == ByExternal:
		clash("by", r.By)
	case r.StopAfter == StopAfterPR:
		clash("stopAfter", r.StopAfter)
	}
	return problems
}
