package helm

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"
)

// rememberingToYAML returns Helm's toYaml, which goes by way of JSON. The second step is slow, and a chart's targets
// mostly pass the same values, so its results are kept. The function is not safe for concurrent use.
func rememberingToYAML() func(any) string {
	const mostBytes = 1 << 20
	known, size := map[string]string{}, 0
	return func(value any) string {
		asJSON, err := json.Marshal(value)
		if err != nil {
			return "" // as in Helm
		}
		if text, ok := known[string(asJSON)]; ok {
			return text
		}
		asYAML, err := yaml.JSONToYAML(asJSON)
		if err != nil {
			return ""
		}
		text := strings.TrimSuffix(string(asYAML), "\n")
		if size += len(asJSON) + len(text); size <= mostBytes {
			known[string(asJSON)] = text
		}
		return text
	}
}
