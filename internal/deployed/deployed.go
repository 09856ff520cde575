// Package deployed finds how a consumer deploys what its moved pins choose: each Helm release with the values that Flux or
// Argo CD would give it, and each place where goldpin cannot tell.
//
// A Survey only parses. Find builds kustomizations and runs templates, so unless the survey IsPlain it belongs in a confined child.
package deployed

import (
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// Repository is what has been read of a consumer, and the edit.
type Repository struct {
	// Paths lists every file, sorted. Files holds those that have been read, and Edited those that the edit changes.
	Paths         []string
	Files, Edited pin.Files
	// Pinned names the files of the pins that matter, and of the releases that they are known to choose for.
	Pinned []string
	// URL is "" if it is not known. Branches are the names that a source may give to the branch that the files are of.
	URL      string
	Branches []string
}

// Found is all that the edit reaches.
type Found struct {
	Uses   []Use
	Doubts []Doubt
	// Wanted names files that were needed and had not been read. With any, the rest counts for nothing.
	Wanted []string
}

// Use is a HelmRelease, a Kustomization or a source of an Application that the edit moves to another version.
type Use struct {
	Kind, Namespace, Name string
	// File declares it, and Overlay is another folder, if there is one, that builds on the file or patches it.
	File, Overlay string
	declared      diag.Position
	// Old and New are its version as written, in the object that starts at VersionIn.
	Old, New  string
	VersionIn diag.Position
	// Takes is the chart's name, or the folder of the source. Without IsChart, only that folder can tell what it holds.
	Takes   string
	IsChart bool

	// Before and After are nil for what cannot be a Helm release, and for one whose settings cannot be read at all.
	Before, After *Settings
	Unread        []Unread
	// SetIn holds the objects and files that its values may be written in.
	SetIn []Place
}

// Place is a file, or if Kind is set the documents in it that may be of an object.
type Place struct{ File, Kind, Name string }

// Settings are all that a deployer gives a chart.
type Settings struct {
	Release pin.Release
	Options Options
}

// Options say how a chart is rendered and applied, apart from its values.
type Options struct {
	Chart fleet.Chart
	App   impact.App
	// ReplacesCRDs is set if Flux applies what has changed in the chart's crds/.
	ReplacesCRDs bool
	// Overwrites is set if the deployer puts each object in the place of the live one, and does not patch it.
	Overwrites bool
}

// Unread is a source of values that cannot be read, such as "valuesFrom Secret/db". Why is a clause such as "is encrypted", or "".
type Unread struct{ What, Why string }

// Doubt is a file that may change a release in a way that was not worked out. Why is a clause that quotes nothing.
type Doubt struct{ File, Why string }
