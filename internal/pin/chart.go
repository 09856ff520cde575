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
		case s.listsDependencies():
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

func (s *search) listsDependencies() bool {
	return path.Base(s.name) == chartFile || path.Base(s.name) == requirementsFile && !s.run.rules.own
}

func (s *search) isKustomization(object value) bool {
	return isKustomization(s.name) || object.inGroup(kustomize)
}

// chart records a chart's version if the rule asks for that chart.
func (s *search) chart(name, version value, repository string) *site {
	folder, isNamed := s.namesChart(name)
	if !isNamed {
		return nil
	}
	if folder != "" && repository != unknownRepository {
		repository = strings.TrimSuffix(repository, "/") + "/" + folder
	}
	return s.chartFrom(name, version, repository)
}

// namesChart reports whether a name is the rule's chart. In a registry, it may follow folders.
func (s *search) namesChart(name value) (folder string, ok bool) {
	if name.text() == s.rule.Chart || s.rule.own {
		return "", name.text() == s.rule.Chart
	}
	reference := parseChartReference(name.text())
	return reference.folder, name.text() == reference.folder+s.rule.Chart && !reference.isLocal()
}

// unknownRepository stands for a repository that is named, but declared elsewhere.
const unknownRepository = "\x00"

func (s *search) chartFrom(name, version value, repository string) *site {
	if !s.acceptsRepository(repository, name, version) {
		return nil
	}
	found := s.addField(version, name, plainValue)
	s.holdIfUndeclared(found, repository)
	return found
}

// acceptsRepository applies the rule's filter, and dismisses the fields of a chart that it turns down.
func (s *search) acceptsRepository(repository string, fields ...value) bool {
	wanted := s.rule.Repository
	// Argo CD takes a registry's URL with the chart's name at its end too.
	accepted := wanted == "" || repository == unknownRepository || address(repository) == address(wanted) ||
		!s.rule.own && (sameRepository(repository, wanted) || sameRepository(repository, address(wanted)+"/"+s.rule.Chart))
	if !accepted {
		s.dismiss(fields...)
	}
	return accepted
}

func (s *search) holdIfUndeclared(found *site, repository string) {
	if s.rule.Repository != "" && repository == unknownRepository {
		found.hold(UnknownRepository)
	}
}

// sameRepository also knows Docker Hub by each of its hosts.
func sameRepository(a, b string) bool {
	canonical := func(url string) string {
		host, rest, _ := strings.Cut(address(url), "/")
		if isDockerHub(host) {
			host = "docker.io"
		}
		return host + "/" + rest
	}
	return canonical(a) == canonical(b)
}

// dependencyRepository looks a repository alias up in Chart.lock, which holds its URL.
func (s *search) dependencyRepository(dependency value) string {
	repository := dependency.get("repository").text()
	if s.rule.Repository == "" || repository == s.rule.Repository || !isRepositoryAlias(repository) {
		return repository
	}
	if lock, err := s.run.readLock(s.run.chartLockName(s.name)); err == nil && lock != nil {
		for _, locked := range lock.root.get("dependencies").items() {
			if locked.get("name").text() == dependency.get("name").text() {
				return locked.get("repository").text()
			}
		}
	}
	return unknownRepository
}

func (s *search) fluxChart(object, spec value) *site {
	ref, repository := spec.get("sourceRef"), unknownRepository
	isFolder := ref.get("kind").text() == "GitRepository" || ref.get("kind").text() == "Bucket"
	if folder, isNamed := s.namesChart(spec.get("chart")); !isNamed || folder != "" && isFolder {
		return nil
	}
	if s.rule.Repository != "" {
		namespace := ref.get("namespace").text()
		if namespace == "" {
			namespace = object.get("metadata", "namespace").text()
		}
		repository = s.fluxRepository(ref.get("name").text(), namespace)
	}
	found := s.chart(spec.get("chart"), spec.get("version"), repository)
	// Flux ignores the version of a chart that is a folder of its source.
	if found != nil && isFolder {
		found.hold(Overridden)
	}
	return found
}
