package pin

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/manifest"
)

// paths finds the path rule's pins.
func (s *search) paths(root value) { s.follow(root, s.rule.path) }

func (s *search) follow(parent value, rest manifest.Path) {
	for i, child := range parent.children() {
		switch {
		case !chooses(rest[0], parent, i, child):
		case len(rest) > 1:
			s.follow(child, rest[1:])
		case slices.Contains([]string{"tag", "newTag", "imageTag"}, child.key):
			holdBesideDigest(s.add(child, freeText), parent)
		default:
			s.add(child, plainValue)
		}
	}
}

func chooses(segment manifest.Segment, parent value, index int, child value) bool {
	switch {
	case parent.is(yaml.MappingNode):
		return segment.MatchesKey(child.key)
	case segment.Kind == manifest.ByField:
		return child.get(segment.Key).text() == segment.Value
	}
	return segment.MatchesItem(index, nil)
}
