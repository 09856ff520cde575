// Package source is what every renderer shares: the files it reads and the shape of what it returns.
package source

import (
	"bytes"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Tree is a folder on disk as a render sees it. Nothing ever writes to it.
type Tree struct {
	// Root is the absolute path of the config's folder. Names are slash paths from there and may start with "../".
	Root string
	// Overlay replaces the content of files that exist on disk: it holds the version places with Version written in.
	Overlay map[string][]byte
	// Version is the stand-in, or else the tree's own version if it states one.
	Version string
	// StandIn is set for goldens and plans. Random and time functions are then repeatable.
	StandIn bool
	// Modelled is set for plans. A chart then sees the server that they model, and not the one that the golden format fixes.
	Modelled bool
	// Generated names the files and folders that goldpin writes, which must not feed back into a render.
	Generated []string
	// Released names the chart folders whose version a release PR writes. They hold the stand-in as subcharts too.
	Released []string
	// Charts fetches charts, in the versions that the target's goldens record. It is nil without `fetch: true`.
	Charts *chartfetch.Charts
	// Everywhere, if set, gives this tree with the stand-in at the implied version places too.
	Everywhere func() (*Tree, error)

	folder boundary.Folder // unset, or made for another Root, it is worked out for each read
}

// Output is what one target renders.
type Output struct {
	// Objects have trees that other renders share: copy one before changing it.
	Objects  []manifest.Object
	Warnings diag.List
	// Incomplete tells of the apps that do not render. Objects has those of all the others.
	Incomplete error
	// Sources names the files and folders that the render read.
	Sources []string
	// ReadsRemote is set if it also read from the network, which may answer otherwise on another day.
	ReadsRemote bool
	// Dependencies gives the resolved version of each subchart, by name or alias.
	Dependencies map[string]string
	// Resolved holds what each fetched chart's range stood for, which `update` records.
	Resolved []chartfetch.Resolution
	// LooksUp is set if a template has asked for an object in the cluster.
	LooksUp bool
	// These are set in a Modelled tree. TellsUpgrade says that a chart may render otherwise as an upgrade: it asks for
	// chance, the time, the revision or an object in the cluster. ReadsAPIs says that it may if other CRDs are installed.
	TellsUpgrade, ReadsAPIs bool
	// KubeVersion is the version of Kubernetes that a chart saw.
	KubeVersion string
}

// Cluster is what a chart finds when it is installed or upgraded.
type Cluster struct {
	// Revision is 1 for the install, and counts on with each upgrade. Each has a time and random values of its own.
	Revision int
	// AsInstall shows the chart an install, with the time and the random values of that revision.
	AsInstall bool
	// APIVersions are those that the installed CRDs serve.
	APIVersions []string
	// Lookup answers the template function of that name.
	Lookup func(apiVersion, kind, namespace, name string) map[string]any
}

// DiskPath returns where a name is on disk.
func (t *Tree) DiskPath(name string) string {
	return filepath.Join(t.Root, filepath.FromSlash(name))
}

// Name is the inverse of DiskPath.
func (t *Tree) Name(diskPath string) string {
	name, err := filepath.Rel(t.Root, diskPath)
	if err != nil {
		name = diskPath
	}
	return filepath.ToSlash(name)
}

// Aliased returns a Chart.yaml or a workload file with the stand-in written where a release would write, if data
// may have a YAML alias that carries the version to other fields. Otherwise it returns nil.
func (t *Tree) Aliased(name string, data []byte) ([]byte, error) {
	if t.Everywhere == nil || !bytes.Contains(data, []byte("&")) || !bytes.Contains(data, []byte("*")) {
		return nil, nil
	}
	everywhere, err := t.Everywhere()
	if err != nil {
		return nil, err
	}
	return everywhere.Overlay[name], nil
}
