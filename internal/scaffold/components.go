package scaffold

import (
	"path"

	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/schema"
)

const helmIgnore = ".helmignore"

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
		p.Files = append(p.Files, File{file, text})
		if ignore := path.Join(component.dir, helmIgnore); !repo.exists(ignore) {
			p.Files = append(p.Files, File{ignore, "/" + helmIgnore + "\n/" + schema.ConfigFile + "\n"})
		}
		p.adviseIfPackaged(repo, component.dir, schema.ConfigFile)
	}
}

// adviseIfPackaged tells of a config that a chart's .helmignore, which init does not edit, lets into the package.
func (p *Plan) adviseIfPackaged(repo *repository, dir, config string) {
	ignore := path.Join(dir, helmIgnore)
	if leftOut := helm.Unpackaged(repo.Tree, dir); leftOut != nil && repo.exists(ignore) && !leftOut(config) {
		p.skip(ignore, "it exists; add /"+config+" to it, or `helm package` will put that file into the chart")
	}
}
