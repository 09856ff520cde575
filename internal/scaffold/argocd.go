package scaffold

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

// argoClusters returns a target for each Argo CD: one, unless there is a folder for each cluster, or two places define the same Application.
func (c *choice) argoClusters(ctx context.Context, found *findings) (clusters []entry) {
	for _, e := range c.outermost(ctx, slices.Concat(c.argoBuilds(found), c.argoFiles(found))) {
		at := slices.IndexFunc(clusters, func(other entry) bool {
			return clusterFolder.FindString(other.folder) == clusterFolder.FindString(e.folder) &&
				!slices.ContainsFunc(e.apps, func(app string) bool { return slices.Contains(other.apps, app) })
		})
		if at < 0 {
			clusters = append(clusters, e)
			continue
		}
		into := &clusters[at]
		into.target.ArgoCD, into.files, into.apps = append(into.target.ArgoCD, e.target.ArgoCD...), append(into.files, e.files...), append(into.apps, e.apps...)
		into.target.Self = slices.Compact(slices.Sorted(slices.Values(append(into.target.Self, e.target.Self...))))
		into.presumed = append(into.presumed, e.presumed...)
		maps.Copy(into.reached, e.reached)
	}
	for i, e := range clusters {
		if folder := clusterFolder.FindString(e.folder); folder != "" {
			clusters[i].folder = folder
		}
	}
	if clusters = named(clusters); len(clusters) == 1 && !clusterFolder.MatchString(clusters[0].folder) {
		clusters[0].target.Name = "apps"
	}
	return clusters
}

// argoBuilds returns the charts and kustomizations that may give Applications.
func (c *choice) argoBuilds(found *findings) []entry {
	files := map[string][]string{}
	for _, ch := range found.charts {
		if !samples.MatchString(ch.dir+"/") && !ch.library && c.mayDefineApps(ch) {
			files[ch.dir] = []string{path.Join(ch.dir, "Chart.yaml")}
		}
	}
	for _, file := range found.kustomizations {
		if !samples.MatchString(file) && c.listsApplications(found, file, nil) {
			files[path.Dir(file)] = []string{file}
		}
	}
	return entriesOf(files, func(folder string) schema.Target { return schema.Target{ArgoCD: glob.Literals(folder)} })
}

// mayDefineApps holds for a chart whose own values name a repository, and that has or uses templates for Applications.
func (c *choice) mayDefineApps(ch chart) bool {
	says := func(folder, text string) bool {
		return slices.ContainsFunc(c.repo.files, func(file string) bool {
			if !within(path.Join(ch.dir, folder), file) {
				return false
			}
			data, _ := c.repo.ReadFile(file) // one that cannot be read says nothing
			return bytes.Contains(data, []byte(text))
		})
	}
	for _, dependency := range ch.dependencies {
		if dependency.Name == "argocd-apps" {
			return says("values.yaml", "repoURL")
		}
	}
	return says("templates", "argoproj.io/") && says("templates", "kind: Application")
}

// listsApplications reports whether a kustomization has one among its resources, at any depth.
func (c *choice) listsApplications(found *findings, file string, through []string) bool {
	if found.applications == nil || slices.Contains(through, file) {
		return false
	}
	tree := c.repo.first(file)
	return slices.ContainsFunc(slices.Concat(manifest.List(tree, "resources"), manifest.List(tree, "bases")), func(resource any) bool {
		name := path.Join(path.Dir(file), manifest.Text(resource))
		if at := slices.IndexFunc(found.kustomizations, func(other string) bool { return path.Dir(other) == name }); at >= 0 {
			return c.listsApplications(found, found.kustomizations[at], append(slices.Clip(through), file))
		}
		return slices.ContainsFunc(found.applications, func(d definition) bool { return d.file == name })
	})
}

// argoFiles returns the folders of the Applications in plain files. Where each has a folder of its own, that is the one
// above, which then holds those that are added later too.
func (c *choice) argoFiles(found *findings) []entry {
	isBuilt := func(folder string) bool {
		return slices.ContainsFunc(found.kustomizations, func(file string) bool { return path.Dir(file) == folder }) || c.repo.exists(path.Join(folder, "Chart.yaml"))
	}
	builds := c.argoBuilds(found)
	plain := slices.DeleteFunc(slices.Clone(found.applications), func(d definition) bool {
		return slices.ContainsFunc(builds, func(e entry) bool {
			return path.Base(e.files[0]) != "Chart.yaml" && e.folder != "." && within(e.folder, d.file)
		})
	})
	files := map[string][]string{}
	for _, d := range plain {
		folder := path.Dir(d.file)
		if isOneOfSeveral(d, plain) {
			folder = path.Dir(folder)
		}
		files[folder] = append(files[folder], d.file)
	}
	return entriesOf(files, func(folder string) schema.Target {
		switch {
		case folder == ".":
			return schema.Target{ArgoCD: []string{"*.{yaml,yml}"}}
		case isBuilt(folder):
			return schema.Target{ArgoCD: []string{glob.Escape(folder) + "/**/*.{yaml,yml}"}}
		}
		return schema.Target{ArgoCD: glob.Literals(folder)}
	})
}

// isOneOfSeveral reports whether an Application's folder is its own, in one that is for any number of them.
func isOneOfSeveral(d definition, all []definition) bool {
	folder := path.Dir(d.file)
	parent, seen, hasSibling := path.Dir(folder), map[manifest.ID]bool{}, false
	if parent == "." || path.Base(parent) == "clusters" {
		return false
	}
	for _, other := range all {
		if !within(parent, other.file) {
			continue
		} else if seen[other.id] {
			return false
		}
		seen[other.id], hasSibling = true, hasSibling || !within(folder, other.file)
	}
	return hasSibling || strings.EqualFold(path.Base(folder), d.id.Name)
}

// withFoldersInValues reads from the values of an entry's chart, which does not render, what its Applications would apply.
func (c *choice) withFoldersInValues(checkout *fleet.Checkout, e entry) entry {
	e.presumed = nil
	for address, folders := range argocd.FoldersNamedIn(checkout, c.repo.first(path.Join(e.folder, "values.yaml"))) {
		if e.presumed = append(e.presumed, folders...); !checkout.IsOwn(address) && !slices.Contains(e.target.Self, address) {
			e.target.Self = append(e.target.Self, address)
		}
	}
	slices.Sort(e.target.Self)
	return e
}
