package pin

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// imageKey matches image, initImage, sidecar_image, imageName and the like.
var imageKey = lazyregexp.New(`(?i)image(?:_?(?:name|ref|reference))?$`)

// imageName gives an image's name in full, as a container runtime reads it.
func imageName(name string) string {
	host, rest, hasFolder := strings.Cut(name, "/")
	switch {
	case !hasFolder:
		return "docker.io/library/" + name
	case isDockerHub(host):
		return imageName(rest)
	case !isRegistry(host):
		return "docker.io/" + name
	}
	return strings.ToLower(host) + "/" + rest
}

func isDockerHub(host string) bool {
	return host == "docker.io" || host == "index.docker.io" || host == "registry-1.docker.io"
}

func isRegistry(host string) bool { return strings.ContainsAny(host, ".:") || host == "localhost" }

func (s *search) isImage(name string) bool {
	return name != "" && imageName(name) == imageName(s.rule.Image)
}

// images finds the image rule's pins.
func (s *search) images(root value) {
	if mayBeJob(s.name) {
		s.taskImages(root)
		return
	}
	// Unless the rule names its files, a workflow's inputs and variables are not taken for images.
	if IsWorkflowOrAction(s.name) && !s.rule.namesFiles() {
		return
	}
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
			s.imageVersion(v)
		}
		return true
	})
}

// workflowImages finds the images that jobs, services, steps and actions run in.
func (s *search) workflowImages(root value) {
	if !IsWorkflowOrAction(s.name) {
		return
	}
	for _, job := range root.get("jobs").children() {
		for _, container := range append(job.get("services").children(), job.get("container")) {
			s.imageReference(cmp.Or(container.get("image"), container))
		}
	}
	s.imageReference(root.get("runs", "image"))
	for _, caller := range callers(root) {
		if uses := caller.get("uses"); strings.HasPrefix(uses.text(), dockerScheme) {
			s.imageReference(uses)
		}
	}
}

const dockerScheme = "docker://"

// imageReference finds NAME:TAG, and the OLD=NAME:TAG of Argo CD's kustomize images.
func (s *search) imageReference(v value) {
	reference, _, hasDigest := strings.Cut(v.text(), "@")
	start := strings.IndexByte(reference, '=') + 1
	if strings.HasPrefix(reference, dockerScheme) && !s.rule.own {
		start = len(dockerScheme)
	}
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
	if tag.node == nil || !s.rule.own && tag.text() == "" && fields.get("version").text() != "" {
		return
	}
	if s.namesImage(fields, "repository", "image", "repo", "name") || !s.rule.own && s.namesImageInParts(fields) {
		holdBesideDigest(s.add(tag, imageTag), fields)
	}
}

// imageVersion finds an image whose tag is called version. Charts, packages and labels have a name and a version too.
func (s *search) imageVersion(fields value) {
	version := fields.get("version")
	if version.node == nil || s.rule.own || s.listsDependencies() || fields.get("chart").node != nil ||
		cmp.Or(fields.get("tag").text(), fields.get("imageTag").text()) != "" {
		return
	}
	keys := []string{"repository", "image"}
	if isImageField(fields) || fields.get("registry").node != nil || strings.Contains(fields.get("name").text(), "/") {
		keys = append(keys, "name")
	}
	if isImageField(fields) {
		keys = append(keys, "repo")
	}
	if s.namesImage(fields, keys...) || s.namesImageInParts(fields) {
		holdBesideDigest(s.add(version, imageTag), fields)
	}
}

func isImageField(fields value) bool { return imageKey.MatchString(fields.key) }

// namesImageInParts is true where repository holds only the folder, and image or name the rest.
func (s *search) namesImageInParts(fields value) bool {
	folder, name := fields.get("repository").text(), fields.get("image").text()
	if name == "" && isImageField(fields) {
		name = fields.get("name").text()
	}
	return folder != "" && name != "" && s.isImage(strings.TrimSuffix(folder, "/")+"/"+name)
}

func (s *search) namesImage(fields value, keys ...string) bool {
	registry := strings.TrimSuffix(fields.get("registry").text(), "/")
	return slices.ContainsFunc(keys, func(key string) bool {
		name := fields.get(key).text()
		if host, _, _ := strings.Cut(name, "/"); registry != "" && !isRegistry(host) {
			name = registry + "/" + name
		}
		// Beside a repository, a name may be anything.
		return s.isImage(name) && (key != "name" || fields.get("repository").node == nil)
	})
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
