package helm

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
)

// Templates read these as fields, so no function call shows it, and only their text does.
var (
	releaseState = []string{"IsInstall", "IsUpgrade", ".Revision", `"Revision`, ".Release |", "Yaml .Release", "Json .Release"}
	apiVersions  = []string{"APIVersions"}
)

// mentions reports whether one of the words is in any text that may run as a template. With tpl, values and files may.
func (r *rendering) mentions(words []string) bool {
	holds := func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
	mayRun := func(file *common.File) bool {
		return !strings.HasPrefix(file.Name, "crds/") && path.Ext(file.Name) != ".md" && holds(file.Data)
	}
	for _, c := range withSubcharts(r.chart) {
		if slices.ContainsFunc(c.Raw, mayRun) {
			return true
		}
	}
	values, _ := json.Marshal(r.values) // they were read from YAML through JSON
	return holds(values)
}
