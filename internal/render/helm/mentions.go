package helm

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// topic is a set of things that templates read as fields, so that no function call shows it, and only their text does.
type topic int

const (
	releaseState topic = 1 << iota
	apiVersions
)

var wordsOf = map[topic][]string{
	releaseState: {"IsInstall", "IsUpgrade", ".Revision", `"Revision`, ".Release |", "Yaml .Release", "Json .Release"},
	apiVersions:  {"APIVersions"},
}

// mentions reports whether the topic is in any text that may run as a template, the values among them.
func (r *rendering) mentions(about topic) bool {
	if slices.ContainsFunc(withSubcharts(r.chart), func(c *chart.Chart) bool { return r.partOf(c).mentioned()&about != 0 }) {
		return true
	}
	values, _ := json.Marshal(r.values) // they were read from YAML through JSON
	return topicsIn(values)&about != 0
}

// MayRunAsTemplate takes a file's path in its chart. With tpl, any file may that is neither a CRD nor a manual.
func MayRunAsTemplate(name string) bool {
	isManual := path.Ext(strings.TrimSuffix(name, ".gotmpl")) == ".md"
	return strings.HasPrefix(name, "templates/") || !strings.HasPrefix(name, "crds/") && !isManual
}

func topicsOf(c *chart.Chart) (found topic) {
	for _, file := range c.Raw {
		if MayRunAsTemplate(file.Name) {
			found |= topicsIn(file.Data)
		}
	}
	return found
}

func topicsIn(text []byte) (found topic) {
	for about, words := range wordsOf {
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) }) {
			found |= about
		}
	}
	return found
}
