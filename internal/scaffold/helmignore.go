package scaffold

import (
	"path"
	"strings"

	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/schema"
)

const helmIgnore = ".helmignore"

// hideConfig keeps a component's new config out of its chart's package.
func (p *Plan) hideConfig(repo *repository, dir string) {
	ignore, line := path.Join(dir, helmIgnore), "/"+schema.ConfigFile
	data, err := repo.ReadFile(ignore)
	switch text := string(data); {
	case !repo.exists(ignore):
		p.Files = append(p.Files, File{Name: ignore, Text: "/" + helmIgnore + "\n" + line + "\n"})
	case err != nil || repo.isLink(ignore) || strings.Contains(text, "\x00"): // others share it, or it is UTF-16
		p.adviseIfPackaged(repo, dir, schema.ConfigFile)
	case isPackaged(repo, dir, schema.ConfigFile):
		p.Files = append(p.Files, File{Name: ignore, Text: withLine(text, line), AddedLine: line})
	}
}

// adviseIfPackaged tells of a config that a chart's .helmignore lets into the package.
func (p *Plan) adviseIfPackaged(repo *repository, dir, config string) {
	if ignore := path.Join(dir, helmIgnore); repo.exists(ignore) && isPackaged(repo, dir, config) {
		p.skip(ignore, "it exists; add /"+config+" to it, or `helm package` will put that file into the chart")
	}
}

func isPackaged(repo *repository, dir, name string) bool {
	leftOut := helm.Unpackaged(repo.Tree, dir)
	return leftOut != nil && !leftOut(name)
}

// withLine appends a line, in the text's own line ends.
func withLine(text, line string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + line + newline
}
