package pin

import (
	"cmp"
	"path"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	// addressStart is a URL up to its path: scheme, user, host, and a port or the colon of git@host:path.
	addressStart = lazyregexp.New(`^(?:git::)?([a-z+]+://)?([^/@]*@)?([^/:]*)(:\d+(?:/|$)|:/?|/|$)`)
	refParameter = lazyregexp.New(`[?&]ref=([^&]*)`)
	// versionParameter is kustomize's older name for ref.
	versionParameter = lazyregexp.New(`[?&]version=([^&]*)`)
)

// address reduces every spelling of a repository to HOST/PATH in lower case.
func address(url string) string {
	url = strings.ToLower(url)
	found := addressStart.FindStringSubmatch(url)
	scheme, user, host, separator := found[1], found[2], found[3], found[4]
	rest := url[len(found[0]):]
	switch number := strings.Trim(separator, ":/"); {
	case number == "" || number == "443" || scheme == "ssh://":
	case scheme == "" && user != "":
		rest = number + "/" + rest
	default:
		host += ":" + number
	}
	return strings.TrimSuffix(strings.TrimRight(host+"/"+rest, "/"), ".git")
}

func withoutHost(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	return cmp.Or(strings.TrimPrefix(rest, "library/"), name)
}

// sources finds the source rule's pins.
func (s *search) sources(root value) {
	want := address(s.rule.Source)
	for _, object := range root.objects() {
		switch {
		case object.inGroup(fluxSource) && address(object.get("spec", "url").text()) != want:
		case object.isObject(fluxSource, "GitRepository"):
			s.fluxRef(object, gitRef, false)
		case object.isObject(fluxSource, "OCIRepository"):
			s.fluxRef(object, artifactTag, false)
		case object.inGroup(argo):
			for _, source := range argoSources(object) {
				s.argoRevision(source, want)
			}
		case s.isKustomization(object):
			for _, field := range []string{"resources", "bases", "components", "generators", "transformers", "validators"} {
				for _, resource := range object.get(field).items() {
					s.remoteBase(resource, want)
				}
			}
		}
	}
}

func (s *search) remoteBase(resource value, want string) {
	if ref, isFile := refInURL(resource.text(), want, s.run.tag); isFile && !s.rule.own && !refParameter.MatchString(resource.text()) {
		s.addURL(resource, ref, false)
		return
	}
	url, _, _ := strings.Cut(resource.text(), "?")
	if !inRepository(address(url), want) {
		return
	}
	for _, parameter := range []*lazyregexp.Regexp{refParameter, versionParameter} {
		if at := parameter.FindStringSubmatchIndex(resource.text()); at != nil {
			s.addRef(resource, at[2], at[3], gitRefInURL)
			return
		}
	}
	s.addPart(resource, 0, 0, gitRefInURL)
}

// inRepository reports whether a remote base lies in a repository. Without a // or .git, any folder may follow.
func inRepository(base, repository string) bool {
	for _, end := range []string{".git/", "//"} {
		if named, _, marked := strings.Cut(base, end); marked {
			return named == repository
		}
	}
	return strings.HasPrefix(base+"/", repository+"/")
}

func (s *search) addRef(v value, from, to int, k kind) *site {
	ref := strings.TrimPrefix(v.text()[from:to], "refs/tags/")
	// Git also takes tags/NAME, as many Terraform modules write it.
	if !s.rule.own && !strings.HasPrefix(s.run.tag.before, "tags/") {
		ref = strings.TrimPrefix(ref, "tags/")
	}
	return s.addPart(v, to-len(ref), to, k)
}

// fluxRef records the pins of a Flux source. Its semver moves if it is one version, or with movesRanges as a chart's version does.
func (s *search) fluxRef(object value, k kind, movesRanges bool) {
	spec := object.get("spec")
	ref := spec.get("ref")
	// Flux takes the first of these that is set.
	var overriding Reason
	pinned := false
	for _, field := range []struct {
		name   string
		reason Reason
	}{{"digest", BesideDigest}, {"commit", BareCommit}, {"name", ""}, {"semver", OtherRange}, {"tag", ""}, {"branch", NotATag}} {
		v := ref.get(field.name)
		switch {
		case v.text() == "":
			continue
		case field.reason == "":
			found := s.addRef(v, 0, len(v.text()), k)
			found.hold(overriding)
			found.releases = s.referrers(object)
		case field.name == "semver" && !s.rule.own && (ref.get("tag").text() == "" || isOneVersion(v.text())):
			found := s.add(v, plainValue)
			if found.hold(overriding); !movesRanges && !isOneVersion(v.text()) && found.reason != Ignored {
				found.version, found.reason = nil, FluxRange
			}
			found.releases = s.referrers(object)
		case !pinned && ref.get("tag").text() == "":
			found := s.add(v, k)
			found.version, found.reason = nil, field.reason
		}
		pinned = true
		if overriding = cmp.Or(overriding, Overridden); field.reason == BesideDigest {
			overriding = BesideDigest
		}
	}
	if !pinned {
		s.addPart(spec.get("url"), 0, 0, k)
	}
}

func isOneVersion(constraint string) bool {
	version := parseSpelling(constraint, "+")
	return version != nil && !version.floats()
}

// generatorRevisions finds the revision at which an ApplicationSet's git generators list folders and files.
func (s *search) generatorRevisions(root value) {
	for _, object := range root.objects() {
		if !object.isObject(argo, "ApplicationSet") {
			continue
		}
		object.get("spec", "generators").walk(func(v value) bool {
			if revision := v.get("revision"); v.key == "git" && revision.node != nil && address(v.get("repoURL").text()) == address(s.rule.Source) {
				s.addRef(revision, 0, len(revision.text()), argoRevision)
			}
			return true
		})
	}
}

func (s *search) argoRevision(source argoSource, want string) {
	url, chart, revision := source.get("repoURL"), source.get("chart").text(), source.get("targetRevision")
	at := address(url.text())
	if chart != "" && (at != want || path.Base(at) != chart) {
		at += "/" + chart
	}
	if at != want {
		return
	}
	var found *site
	switch {
	case chart != "" || revision.node == nil:
		found = s.addField(revision, url, plainValue)
	case strings.HasPrefix(url.text(), "oci://"):
		found = s.add(revision, artifactRange)
	default:
		found = s.addRef(revision, 0, len(revision.text()), argoRevision)
	}
	if chart != "" || source.get("helm").node != nil {
		found.releases = append(found.releases, source.release(s.name))
	}
}
