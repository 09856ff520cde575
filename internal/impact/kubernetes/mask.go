package kubernetes

import (
	"regexp"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// secretChecksum matches the annotations by which charts restart pods when a Secret changes, such as checksum/secret.
// A weak password can be guessed from one.
var secretChecksum = regexp.MustCompile(`(?i)(checksum|hash|sha\d*\b).*secret|secret.*(checksum|hash|sha\d*\b)`)

// hides reports whether a value may be secret. A Secret's annotations may be, since tools keep copies and checksums of the data in them.
func (p pair) hides(path manifest.Path) bool {
	if !p.was.IsSecret() && !p.now.IsSecret() {
		last := len(path) - 1
		return last > 0 && path[last-1].Key == "annotations" && secretChecksum.MatchString(path[last].Key)
	}
	return !under(path, "type") && !under(path, "immutable") && !under(path, "metadata", "labels")
}

// withoutSecretChecksums masks those annotations within a value, such as a list's item that comes or goes whole.
func withoutSecretChecksums(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withoutSecretChecksums(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = withoutSecretChecksums(field)
		}
		for key := range manifest.Map(fields, "annotations") {
			if secretChecksum.MatchString(key) {
				manifest.Map(fields, "annotations")[key] = impact.Mask
			}
		}
		return fields
	}
	return value
}

func masked(value any) any {
	if value == nil {
		return nil
	}
	return impact.Mask
}
