package pin

import (
	"path"
	"strings"
)

const (
	fluxHelm   = "helm.toolkit.fluxcd.io"
	fluxSource = "source.toolkit.fluxcd.io"
	argo       = "argoproj.io"
	kustomize  = "kustomize.config.k8s.io"
)

// charts finds the chart rule's pins.
func (s *search) charts(root value) {
	for _, object := range root.objects() {
		switch {
		case path.Base(s.name) == chartFile:
			for _, dependency := range object.get("dependencies").items() {
				s.chart(dependency.get("name"), dependency.get("version"), s.dependencyRepository(dependency))
			}
		case object.isObject(fluxHelm, "HelmRelease"):
			if found := s.fluxChart(object, object.get("spec", "chart", "spec")); found != nil {
				found.releases = append(found.releases, fluxRelease(object, s.name))
			}
		case object.isObject(fluxSource, "HelmChart"):
			if found := s.fluxChart(object, object.get("spec")); found != nil {
				found.releases = s.referrers(object)
			}
		case object.inGroup(argo):
			for _, source := range argoSources(object) {
				if found := s.chart(source.get("chart"), source.get("targetRevision"), source.get("repoURL").text()); found != nil {
					found.releases = append(found.releases, source.release(s.name))
				}
			}
		case s.isKustomization(object):
			for _, chart := range object.get("helmCharts").items() {
				s.chart(chart.get("name"), chart.get("version"), chart.get("repo").text())
			}
		case object.get("kind").node == nil && !strings.HasPrefix(path.Base(s.name), "values"):
			s.helmfile(object)
		}
	}
}

func (s *search) isKustomization(object value) bool {
	return isKustomization(s.name) || object.inGroup(kustomize)
}

// chart records a chart's version if the rule asks for that chart.
func (s *search) chart(name, version value, repository string) *site {
	if name.text() != s.rule.Chart {
		return nil
	}
	return s.chartFrom(name, version, repository)
}

// unknownRepository stands for a repository that is named, but declared elsewhere.
const unknownRepository = "\x00"

func (s *search) chartFrom(name, version value, repository string) *site {
	filtered := s.rule.Repository != ""
	if filtered && repository != unknownRepository && address(repository) != address(s.rule.Repository) {
		return nil
	}
	found := s.addField(version, name, plainValue)
	if filtered && repository == unknownRepository {
		found.hold(UnknownRepository)
	}
	return found
}

// dependencyRepository looks a repository alias up in Chart.lock, which holds its URL.
func (s *search) dependencyRepository(dependency value) string {
	repository := dependency.get("repository").text()
	if s.rule.Repository == "" || repository == s.rule.Repository || !isRepositoryAlias(repository) {
		return repository
	}
	if lock, err := s.run.readLock(s.name); err == nil && lock != nil {
		for _, locked := range lock.root.get("dependencies").items() {
			if locked.get("name").text() == dependency.get("name").text() {
				return locked.get("repository").text()
			}
		}
	}
	return unknownRepository
}

func (s *search) helmfile(document value) {
	for _, release := range document.get("releases").items() {
		chart := release.get("chart")
		repository, name := path.Split(chart.text())
		if name != s.rule.Chart || repository == "" || repository[0] == '.' || repository[0] == '/' {
			continue
		}
		if !strings.Contains(repository, "://") {
			repository = s.helmfileRepository(repository)
		}
		s.chartFrom(chart, release.get("version"), repository)
	}
}

// helmfileRepository resolves the ALIAS/ or ALIAS/FOLDER/ before a chart's name.
func (s *search) helmfileRepository(prefix string) string {
	alias, folder, _ := strings.Cut(prefix, "/")
	for _, root := range s.roots {
		for _, repository := range valueOf(root).get("repositories").items() {
			if repository.get("name").text() == alias {
				return strings.TrimSuffix(repository.get("url").text(), "/") + "/" + folder
			}
		}
	}
	return unknownRepository
}

func (s *search) fluxChart(object, spec value) *site {
	if spec.get("chart").text() != s.rule.Chart {
		return nil
	}
	ref, repository := spec.get("sourceRef"), unknownRepository
	if s.rule.Repository != "" {
		namespace := ref.get("namespace").text()
		if namespace == "" {
			namespace = object.get("metadata", "namespace").text()
		}
		repository = s.fluxRepository(ref.get("name").text(), namespace)
	}
	found := s.chartFrom(spec.get("chart"), spec.get("version"), repository)
	// Flux ignores the version of a chart that is a folder of its source.
	if kind := ref.get("kind").text(); found != nil && (kind == "GitRepository" || kind == "Bucket") {
		found.hold(Overridden)
	}
	return found
}

// helmRepository is a Flux HelmRepository among the consumer's files.
type helmRepository struct{ file, name, namespace, address string }

// fluxRepository returns the address that a sourceRef leads to. Where several clusters declare the name, the nearest files count.
func (s *search) fluxRepository(name, namespace string) string {
	found, best := unknownRepository, -1
	for _, declared := range s.run.helmRepositories() {
		// A namespace that is left out is set by a kustomization, and may be any.
		if declared.name != name || namespace != "" && declared.namespace != "" && declared.namespace != namespace {
			continue
		}
		if nearness := sharedSegments(declared.file, s.name); nearness > best {
			found, best = declared.address, nearness
		} else if nearness == best && declared.address != found {
			found = unknownRepository
		}
	}
	return found
}

func sharedSegments(a, b string) int {
	left, right := strings.Split(a, "/"), strings.Split(b, "/")
	shared := 0
	for shared < min(len(left), len(right)) && left[shared] == right[shared] {
		shared++
	}
	return shared
}

func (r *run) helmRepositories() []helmRepository {
	if r.sources != nil {
		return r.sources
	}
	r.sources = []helmRepository{}
	for _, object := range r.fluxObjects() {
		if object.isObject(fluxSource, "HelmRepository") {
			r.sources = append(r.sources, helmRepository{object.file, object.get("metadata", "name").text(),
				object.get("metadata", "namespace").text(), address(object.get("spec", "url").text())})
		}
	}
	return r.sources
}
