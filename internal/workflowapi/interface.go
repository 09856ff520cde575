package workflowapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// parameter is an input, a secret or an output.
type parameter struct {
	kind, name string
	required   bool
	// valueType is the type that a workflow's input declares.
	valueType string
}

// sameAs takes no account of case, as GitHub does not.
func (p parameter) sameAs(other parameter) bool {
	return p.kind == other.kind && strings.EqualFold(p.name, other.name)
}

// readInterface returns what a caller gives and gets. A workflow is callable only with the workflow_call trigger.
func readInterface(name string, data []byte) (parameters []parameter, callable bool, err error) {
	documents, err := manifest.ParseDocuments(name, data)
	if err != nil || len(documents) == 0 {
		return nil, false, err
	}
	declared, callable := documents[0].Tree, true
	if isWorkflow(name) {
		declared, callable = callTrigger(declared)
	}
	for _, kind := range []string{"input", "secret", "output"} {
		entries := manifest.Map(declared, kind+"s")
		for _, key := range manifest.Keys(entries) {
			entry := manifest.Map(entries[key])
			// The runner gives an action its default, while a workflow's call is refused before any default applies.
			required := fmt.Sprint(entry["required"]) == "true" && kind != "output" && (isWorkflow(name) || entry["default"] == nil)
			found := parameter{kind: kind, name: key, required: required}
			if isWorkflow(name) {
				found.valueType = manifest.Text(entry, "type")
			}
			parameters = append(parameters, found)
		}
	}
	return parameters, callable, nil
}

func callTrigger(workflow any) (trigger any, found bool) {
	const event = "workflow_call"
	for _, key := range []string{"on", "true"} { // in YAML 1.1 a bare `on` is a boolean
		triggers := manifest.Get(workflow, key)
		if trigger, found = manifest.Map(triggers)[event]; found {
			return trigger, true
		}
		if manifest.Text(triggers) == event || slices.ContainsFunc(manifest.List(triggers), func(item any) bool { return manifest.Text(item) == event }) {
			return nil, true
		}
	}
	return nil, false
}
