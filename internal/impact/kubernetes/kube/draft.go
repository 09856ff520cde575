package kube

import (
	"maps"

	"github.com/goldpin/goldpin/internal/manifest"
)

// draft edits a mapping that others hold too. It makes a copy at the first edit that changes something.
type draft struct {
	fields fields
	copied bool
}

func (d *draft) set(key string, value any) {
	if current, has := d.fields[key]; !has || !manifest.Equal(current, value) {
		d.writable()[key] = value
	}
}

func (d *draft) remove(key string) {
	if _, has := d.fields[key]; has {
		delete(d.writable(), key)
	}
}

func (d *draft) writable() fields {
	if d.fields == nil {
		d.fields = fields{}
	} else if !d.copied {
		d.fields = maps.Clone(d.fields)
	}
	d.copied = true
	return d.fields
}
