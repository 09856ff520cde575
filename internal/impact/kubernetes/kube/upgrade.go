// Package kube models a Kubernetes 1.34 API server under server-side apply: which manifests it refuses, and what it
// stores when one is applied over another, with field ownership, defaults and allocated values.
package kube

import (
	"maps"

	"github.com/goldpin/goldpin/internal/manifest"
)

type fields = map[string]any

// Allocated stands for a value that the server chooses, such as a cluster IP.
const Allocated = "(chosen by the server)"

// Type is what the server knows about one kind. A nil Type is a kind that it knows nothing about.
type Type struct {
	shape        *shape
	ignoreStatus bool
	definition   *definition // of a custom kind
	behaviour
}

// behaviour is what the server does to a kind besides filling in defaults.
type behaviour struct {
	convert func(written fields) fields // from another API version to the modelled one
	create  func(object fields, given Given)
	update  func(next, live fields)
	// frozen names an immutable mapping that is compared with the stored one before an empty one counts as none.
	frozen func(live fields) string
}

// Given is what the rest of the cluster puts into a new claim.
type Given struct {
	StorageClass string // the default class
	Volume       string // the volume that the claim binds
}

// Manifest is an object as it is written, with the type under which it is applied.
type Manifest struct {
	Type *Type
	Tree map[string]any
}

// Outcome holds stored objects, without their identity, status and bookkeeping. They share parts with each other and
// with the manifests, so none may be changed.
type Outcome struct {
	Live  map[string]any // after the old manifest was applied
	Next  map[string]any // what the server validates, and stores if valid, when the new one is applied over it
	Fresh map[string]any // what the new manifest gives where no object exists
	Gated []Gated        // changes that the server takes only with a gate that is off
}

// Gated is a field that is dropped unless a feature gate, off by default, is on.
type Gated struct {
	Field, Gate string
}

// Upgrade applies was and then now, with one field manager.
func Upgrade(was, now Manifest, given Given) Outcome {
	oldConfig, newConfig := was.Type.config(was.Tree), now.Type.config(now.Tree)
	var before, after decoder
	outcome := Outcome{Live: was.Type.created(&before, oldConfig, given), Fresh: now.Type.created(&after, newConfig, given)}
	if was.Type.definition != now.Type.definition {
		oldConfig = manifest.Map(stillOwned(was.Type.shape, now.Type.shape, oldConfig))
	}
	merged, _ := apply(now.Type.shape, outcome.Live, oldConfig, newConfig)
	if now.Type.storesAsItIs() && manifest.Equal(merged, outcome.Fresh) {
		outcome.Next = manifest.Map(merged) // it shares most with Live, which makes the two quick to compare
		outcome.Fresh = outcome.Next
	} else {
		outcome.Next = now.Type.stored(&decoder{}, merged)
	}
	if now.Type.update != nil {
		now.Type.update(outcome.Next, outcome.Live)
	}
	if now.Type.frozen != nil {
		if key := now.Type.frozen(outcome.Live); manifest.Equal(manifest.Get(merged, key), fields{}) {
			fill(outcome.Next, key, fields{})
		}
	}
	outcome.Gated = changedGates(before.gated, after.gated)
	return outcome
}

// storesAsItIs reports whether an object that was created would be stored again with no change.
func (t *Type) storesAsItIs() bool { return t.definition == nil && t.create == nil && t.update == nil }

// unmanaged is the metadata that identifies an object or that only the server writes.
var unmanaged = []string{
	"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// config returns the part of a manifest that an apply can change.
func (t *Type) config(written fields) fields {
	if t.convert != nil {
		written = t.convert(written)
	}
	config := maps.Clone(written)
	delete(config, "apiVersion")
	delete(config, "kind")
	if t.ignoreStatus {
		delete(config, "status")
	}
	metadata := maps.Clone(manifest.Map(written, "metadata"))
	for _, key := range unmanaged {
		delete(metadata, key)
	}
	config["metadata"] = metadata
	return config
}

func (t *Type) stored(d *decoder, config any) fields {
	d.copiesAll = t.create != nil || t.update != nil
	object, _ := d.decode(t.shape, config).(fields)
	if object == nil {
		object = fields{}
	}
	fillDefaults(t.shape, object)
	return object
}

func (t *Type) created(d *decoder, config fields, given Given) fields {
	object := t.stored(d, config)
	if t.create != nil {
		t.create(object, given)
	}
	return object
}

// Unchecked compares two documents of a kind that is not known. Only their metadata is understood.
func Unchecked(was, now manifest.Object, pairing Pairing) []Difference {
	if !was.Named() || !now.Named() {
		return (*Type)(nil).Diff(was.Tree, now.Tree, pairing)
	}
	loose := &Type{shape: &shape{form: object, literal: true, fields: map[string]*shape{"metadata": metadataShape()}}}
	stored := func(written manifest.Object) fields {
		object := loose.stored(&decoder{}, loose.config(written.Map()))
		object["apiVersion"] = written.Map()["apiVersion"]
		return object
	}
	return loose.Diff(stored(was), stored(now), pairing)
}

// child returns the mapping under the keys, which it makes if need be.
func child(parent fields, keys ...string) fields {
	for _, key := range keys {
		next, ok := parent[key].(fields)
		if !ok {
			next = fields{}
			parent[key] = next
		}
		parent = next
	}
	return parent
}

// fill sets a field that has no value.
func fill(object fields, key string, value any) {
	if object[key] == nil && value != nil {
		object[key] = value
	}
}

// restore gives a field the value, or the absence, that it has in another object.
func restore(object, from fields, key string) {
	delete(object, key)
	fill(object, key, from[key])
}

// items returns the mappings of the list under the keys.
func items(tree any, keys ...string) []fields {
	var found []fields
	for _, item := range manifest.List(tree, keys...) {
		if item, ok := item.(fields); ok {
			found = append(found, item)
		}
	}
	return found
}
