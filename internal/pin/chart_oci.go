package pin

import (
	"path"
	"slices"
	"strings"
)

// chartReference is FOLDER/NAME:TAG@DIGEST, of which only the name is needed.
type chartReference struct {
	folder, name string // the folder ends in its slash
	tag          span
	hasDigest    bool
}

func parseChartReference(text string) (reference chartReference) {
	text, _, reference.hasDigest = strings.Cut(text, "@sha256:")
	reference.folder, reference.name = path.Split(text)
	if name, tag, tagged := strings.Cut(reference.name, ":"); tagged {
		reference.name, reference.tag = name, span{len(text) - len(tag), len(text)}
	}
	return reference
}

func (r chartReference) isLocal() bool {
	return strings.HasPrefix(r.folder, ".") || strings.HasPrefix(r.folder, "/") || strings.HasPrefix(r.folder, "${path.")
}

// referencedChart records the pins of a chart whose reference may hold a tag and a digest of its own.
func (s *search) referencedChart(chart, version value, repository string) {
	reference := parseChartReference(chart.text())
	tagged := reference.tag != span{}
	if !s.acceptsRepository(repository, chart, version) {
		return
	}
	var found []*site
	if tagged {
		found = append(found, s.addPart(chart, reference.tag.start, reference.tag.end, artifactTag))
	}
	if version.node != nil || !tagged {
		found = append(found, s.addField(version, chart, plainValue))
	}
	for _, one := range found {
		if reference.hasDigest && (one.reason == "" || one.reason == NoVersion) {
			one.reason = BesideDigest
		}
		s.holdIfUndeclared(one, repository)
	}
}

// ociCharts finds a chart that Flux or Argo CD names by its whole path in a registry.
func (s *search) ociCharts(root value) {
	for _, object := range root.objects() {
		switch {
		case object.isObject(fluxSource, "OCIRepository"):
			s.fluxArtifactChart(object)
		case object.inGroup(argo):
			for _, source := range argoSources(object) {
				s.argoArtifactChart(source)
			}
		}
	}
}

func (s *search) fluxArtifactChart(object value) {
	spec := object.get("spec")
	folder, name := path.Split(strings.TrimSuffix(spec.get("url").text(), "/"))
	if name != s.rule.Chart || !s.acceptsRepository(folder, append(spec.get("ref").children(), spec.get("url"))...) {
		return
	}
	// An artifact of the same name may hold plain manifests, with versions of their own.
	if layer := spec.get("layerSelector", "mediaType").text(); layer != "" && !strings.Contains(layer, "helm") {
		return
	}
	users := s.run.fluxReferrers(object, s.name)
	if len(users) == 0 || slices.ContainsFunc(users, func(user fluxObject) bool { return user.isObject(fluxHelm, "HelmRelease") }) {
		s.fluxRef(object, artifactTag, true)
	}
}

func (s *search) argoArtifactChart(source argoSource) {
	url, revision := source.get("repoURL"), source.get("targetRevision")
	whole := strings.TrimSuffix(url.text(), "/")
	isRegistry := strings.HasPrefix(whole, "oci://") || !strings.Contains(whole, "://") && !strings.Contains(whole, "@")
	if !isRegistry || source.get("chart").node != nil || source.get("kustomize").node != nil || source.get("directory").node != nil {
		return
	}
	// Without the scheme, the repository may be a registry's host alone, and the path the chart.
	if inside := path.Clean(source.get("path").text()); !strings.Contains(whole, "/") {
		whole += "/" + inside
	} else if inside != "." {
		return
	}
	folder, name := path.Split(whole)
	if name == s.rule.Chart && s.acceptsRepository(folder, url, revision) {
		release := source.release(s.name)
		release.Chart = name
		found := s.addField(revision, url, artifactRange)
		found.releases = append(found.releases, release)
	}
}
