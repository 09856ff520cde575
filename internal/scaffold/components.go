package scaffold

import (
	"path"

	"github.com/goldpin/goldpin/schema"
)

// addComponentConfigs gives a config to each component that has tags of its own or, if goldpin writes its version, a badge.
func (p *Plan) addComponentConfigs(repo *repository, components []chart, tags tagPatterns, releases bool) {
	for _, component := range components {
		file, text := path.Join(component.dir, schema.ConfigFile), ""
		if tag, differs := tags.own[component.dir]; differs {
			text = "release:\n  tag: " + quote(tag) + "\n"
		}
		if releases {
			text += badgeRules(repo, component, component.dir)
		}
		if text == "" || repo.exists(file) {
			continue
		}
		p.Files = append(p.Files, File{Name: file, Text: text})
		p.hideConfig(repo, component.dir)
	}
}
