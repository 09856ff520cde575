// Package impact says what applying new objects over old ones does to a cluster, without asking one.
package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
	"github.com/goldpin/goldpin/schema"
)

// Action is what happens to an object. A later one is worse.
type Action int

// The actions.
const (
	None Action = iota
	Update
	Restart
	Create
	Replace
	Delete
)

var actionNames = []string{"none", "update", "restart", "create", "replace", "delete"}

func (a Action) String() string { return actionNames[a] }

// MarshalText gives the action's name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads an action's name.
func (a *Action) UnmarshalText(name []byte) error {
	found := slices.Index(actionNames, string(name))
	if found < 0 {
		return fmt.Errorf("%q is not an action; the actions are %s", name, strings.Join(actionNames, ", "))
	}
	*a = Action(found)
	return nil
}

// Change is what happens to one object.
type Change struct {
	Target    string   `json:"target"`
	Group     string   `json:"group"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Action    Action   `json:"action"`
	Fields    []Field  `json:"fields"` // worst first
	Warnings  []string `json:"warnings"`

	Handled         string `json:"handled,omitempty"`         // why a replace or delete needs nobody's hand
	NotChecked      bool   `json:"notChecked,omitempty"`      // the action may be worse than it says
	CausedByVersion bool   `json:"causedByVersion,omitempty"` // but for the version, the action would be milder
	Recurring       bool   `json:"recurring,omitempty"`       // an upgrade to the old chart has the same action
	RenamedFrom     string `json:"renamedFrom,omitempty"`     // on the create of a rename
	RenamedTo       string `json:"renamedTo,omitempty"`       // on the delete of a rename

	// App names the Kustomization, HelmRelease or Application that applies the object, and File the file to edit.
	// Cluster is set if that is another than the deployer's own.
	App     string `json:"app,omitempty"`
	File    string `json:"file,omitempty"`
	Cluster string `json:"cluster,omitempty"`

	// Values is set if it takes a probe to see the change, and holds the probe's values.
	Values schema.Tree `json:"values,omitempty"`

	// TestOnly is set if its target is a chart with test values.
	TestOnly bool `json:"-"`

	Source diag.Position `json:"-"`
}

// Field is one place where the stored object changes. Old and New are trees, and nil where there is no value.
type Field struct {
	Path            string `json:"path"`
	Old             any    `json:"old"`
	New             any    `json:"new"`
	Action          Action `json:"action"`
	Why             string `json:"why,omitempty"`
	Subject         string `json:"-"`                // what a sentence calls the field, if not by its path
	Masked          bool   `json:"masked,omitempty"` // Old and New hold Mask in place of a Secret's value
	CausedByVersion bool   `json:"causedByVersion,omitempty"`
	Recurring       bool   `json:"recurring,omitempty"`

	// Permissions is set on the fields in a role's rules. It has a line for what the role loses (-) or gains (+) on each resource.
	Permissions string `json:"-"`
}

// Mask stands in for every value of a Secret.
const Mask = secret.Mask

// ID returns the identity of the object.
func (c Change) ID() manifest.ID {
	return manifest.ID{Group: c.Group, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
}

// Severity is the action as a gate sees it: one that the deployer handles counts as an update.
func (c Change) Severity() Action {
	if c.Handled != "" {
		return Update
	}
	return c.Action
}

// OnlyByVersion reports whether nothing but the version changes the object.
func (c Change) OnlyByVersion() bool {
	return c.CausedByVersion && !slices.ContainsFunc(c.Fields, IsOwn)
}

// IsOwn reports whether the change itself brings the field, and not the version or every upgrade.
func IsOwn(field Field) bool { return !field.CausedByVersion && !field.Recurring }

// happensAnyway reports whether any release would bring the whole change.
func (c Change) happensAnyway() bool {
	return (c.CausedByVersion || c.Recurring) && !slices.ContainsFunc(c.Fields, IsOwn)
}

// Bump returns the least bump that the change needs.
func (c Change) Bump() Bump {
	switch {
	case c.CausedByVersion && c.Severity() == Replace:
	case c.Action == None || c.happensAnyway():
		return NoBump
	case c.Recurring:
		return Patch
	}
	return [...]Bump{None: NoBump, Update: Patch, Restart: Patch, Create: Minor, Replace: Major, Delete: Major}[c.Severity()]
}

// Reason says what happens, worded to follow "because".
func (c Change) Reason() string {
	object := cmp.Or(c.Kind, "document") + "/" + c.Name
	switch {
	case c.RenamedTo != "":
		return object + " is renamed to " + c.RenamedTo
	case c.Action == Delete:
		return object + " is deleted"
	case c.Action == Create:
		return object + " is new"
	case len(c.Fields) == 0:
		return object + " changes"
	}
	field := c.Fields[0]
	if own := slices.IndexFunc(c.Fields, IsOwn); (c.Action == Restart || c.Recurring) && own > 0 {
		field = c.Fields[own] // what any release does needs no bump, so it is not the reason for one
	}
	reason := cmp.Or(field.Subject, field.Path) + " of " + object + " changes"
	if field.CausedByVersion {
		reason += " with the version"
	}
	return reason
}

// Warn gives a change a warning, unless it has that one. As a method it would be part of the released API.
func Warn(change *Change, format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(change.Warnings, warning) {
		change.Warnings = append(change.Warnings, warning)
	}
}

// AddField gives a change a field, and the field's action if that is worse.
func AddField(change *Change, field Field) {
	change.Fields = append(change.Fields, field)
	change.Action = max(change.Action, field.Action)
}
