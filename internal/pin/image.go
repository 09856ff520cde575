package pin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// imageKey matches image, initImage, sidecar_image, imageName and the like.
var imageKey = regexp.MustCompile(`(?i)image(?:_?(?:name|ref|reference))?$`)

// imageName gives an image's name in full, as a container runtime reads it.
func imageName(name string) string {
	host, rest, hasFolder := strings.Cut(name, "/")
	switch {
	case !hasFolder:
		return "docker.io/library/" + name
	case host == "docker.io" || host == "index.docker.io" || host == "registry-1.docker.io":
		return imageName(rest)
	case !isRegistry(host):
		return "docker.io/" + name
	}
	return strings.ToLower(host) + "/" + rest
}

func isRegistry(host string) bool { return strings.ContainsAny(host, ".:") || host == "localhost" }

func (s *search) isImage(name string) bool {
	return name != "" && imageName(name) == imageName(s.rule.Image)
}

// images finds the image rule's pins.
func (s *search) images(root value) {
	root.walk(func(v value) bool {
		switch {
		case v.is(yaml.ScalarNode) && imageKey.MatchString(v.key):
			s.imageReference(v)
		case v.key == "images":
			for _, image := range v.children() {
				s.imageReference(image)
			}
		}
		if v.is(yaml.MappingNode) {
			s.imageFields(v)
			s.imageOverride(v)
		}
		return true
	})
}

// imageReference finds NAME:TAG, and the OLD=NAME:TAG of Argo CD's kustomize images.
func (s *search) imageReference(v value) {
	reference, _, hasDigest := strings.Cut(v.text(), "@")
	start := strings.IndexByte(reference, '=') + 1
	for colon := start; colon < len(reference); colon++ {
		if reference[colon] != ':' || !s.isImage(reference[start:colon]) {
			continue
		}
		if found := s.addPart(v, colon+1, len(reference), imageTag); hasDigest {
			found.hold(BesideDigest)
		}
		return
	}
	if hasDigest && s.isImage(reference[start:]) {
		s.addPart(v, len(reference)+1, len(v.text()), imageTag)
	}
}

// imageFields finds an image that values spell as registry, repository and tag.
func (s *search) imageFields(fields value) {
	tag := cmp.Or(fields.get("tag"), fields.get("imageTag"))
	if tag.node == nil {
		return
	}
	registry := strings.TrimSuffix(fields.get("registry").text(), "/")
	named := slices.ContainsFunc([]string{"repository", "image", "repo", "name"}, func(key string) bool {
		name := fields.get(key).text()
		if host, _, _ := strings.Cut(name, "/"); registry != "" && !isRegistry(host) {
			name = registry + "/" + name
		}
		// Beside a repository, a name may be anything.
		return s.isImage(name) && (key != "name" || fields.get("repository").node == nil)
	})
	if named {
		holdBesideDigest(s.add(tag, imageTag), fields)
	}
}

// imageOverride finds an entry of a kustomization's images.
func (s *search) imageOverride(entry value) {
	tag := entry.get("newTag")
	if tag.node == nil {
		return
	}
	name := entry.get("name").text()
	if s.isImage(cmp.Or(entry.get("newName").text(), name)) {
		holdBesideDigest(s.add(tag, imageTag), entry)
	} else if s.isImage(name) {
		s.add(tag, imageTag).hold(Renamed)
	}
}

func holdBesideDigest(tag *site, fields value) {
	for _, key := range []string{"digest", "sha", "sha256", "imageDigest"} {
		if fields.get(key).text() != "" {
			tag.hold(BesideDigest)
		}
	}
}
