package helm

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/memo"
)

var jsonAsYAML = memo.New[string, string](256 << 10)

// toYAML is Helm's toYaml, which goes by way of JSON. The second step is slow, and a chart's targets mostly pass the same values.
func toYAML(value any) string {
	asJSON, err := json.Marshal(value)
	if err != nil {
		return "" // as in Helm
	}
	text, _ := jsonAsYAML.Get(string(asJSON), len(asJSON), func() (string, error) {
		asYAML, err := yaml.JSONToYAML(asJSON)
		return strings.TrimSuffix(string(asYAML), "\n"), err
	})
	return text
}
