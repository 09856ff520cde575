// Package secret decides which parts of an object are a Secret's values, and keeps them out of goldens, plans and messages.
package secret

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// exposure says what a place in an object gives away.
type exposure int

const (
	harmless exposure = iota
	// derived is a checksum or a ciphertext of a Secret's values. It tells no more than a golden's digest does.
	derived
	secretValue
)

// outsideSecret is a place's start where no Secret encloses it.
const outsideSecret = -1

// place is where a value stands in an object. The Secret that encloses it is at path[:start].
type place struct {
	path  manifest.Path
	start int
}

// exposure is the one decision of what is hidden. Goldens depend on it: to hide more or less takes a new format.
// A Secret is hidden but for the fields listed here, so that a misspelt or misplaced key is hidden too.
func (p place) exposure(scalar any) exposure {
	if p.start == outsideSecret {
		switch last := len(p.path) - 1; {
		case last >= 0 && p.path[0].Key == "stringData": // the kind is misspelt, or a missing --- has let another one win
			return secretValue
		case p.isLiteral():
			return secretValue
		case last > 0 && p.path[last-1].Key == "annotations" && checksumName.MatchString(p.path[last].Key):
			return derived
		}
		return harmless
	}
	path := p.path[p.start:]
	if len(path) == 0 {
		return secretValue
	}
	first, last := path[0].Key, path[len(path)-1].Key
	isSwitch := scalar == true || scalar == false || scalar == "true" || scalar == "false"
	var shown bool
	switch {
	case first == "sops" && len(path) > 1:
		return derived
	case len(path) == 1:
		shown = isSwitch || slices.Contains(plainFields, strings.ToLower(first))
	case first != "metadata":
	case len(path) == 2:
		shown = slices.Contains(plainMetadata, last)
	case len(path) == 3 && path[1].Key == "annotations":
		shown = isSwitch || deployerAnnotation.MatchString(last)
	case len(path) == 3:
		shown = path[1].Key == "labels" || path[1].Key == "finalizers"
	case len(path) == 4:
		shown = path[1].Key == "ownerReferences"
	}
	if shown {
		return harmless
	}
	return secretValue
}

// isLiteral reports whether this is a KEY=VALUE from which a kustomization makes a Secret.
func (p place) isLiteral() bool {
	return len(p.path) > 2 && p.path[0].Key == "secretGenerator" && p.path[2].Key == "literals"
}

var (
	plainFields   = []string{"apiversion", "kind", "type", "immutable", "name", "namespace", "$patch"}
	plainMetadata = []string{"name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp"}

	// deployerAnnotation matches the annotations that tell a deployer or a controller what to do with a Secret.
	// In any other, a tool may keep a copy of the data.
	deployerAnnotation = lazyregexp.New(`^(` + strings.Join([]string{
		`helm\.sh/(hook|hook-weight|hook-delete-policy|hook-output-log-policy|resource-policy)`,
		`meta\.helm\.sh/release-(name|namespace)`,
		`argocd\.argoproj\.io/(hook|hook-delete-policy|sync-wave|sync-options|compare-options|tracking-id)`,
		`kustomize\.toolkit\.fluxcd\.io/(prune|force|reconcile|ssa|substitute)`,
		`helm\.toolkit\.fluxcd\.io/driftDetection`,
		`kapp\.k14s\.io/((create|update|delete)-strategy|change-(group|rule)(\..+)?|versioned|num-versions)`,
		`config\.kubernetes\.io/(local-config|depends-on)`,
		`kubernetes\.io/service-account\.name`,
		`cert-manager\.io/(certificate-name|issuer-(name|kind|group))`,
		`reflector\.v1\.k8s\.emberstack\.com/(reflects|reflection-(allowed|auto)-namespaces)`,
		`replicator\.v1\.mittwald\.de/(replicate-(from|to|to-matching)|replication-allowed-namespaces)`,
	}, "|") + `)$`)

	// checksumName matches the annotations by which charts restart pods when a Secret changes, such as checksum/secret.
	// A weak password can be guessed from one.
	checksumName = lazyregexp.New(`(?i)(checksum|hash|sha\d*\b).*secret|secret.*(checksum|hash|sha\d*\b)`)
)

// isSecret reports whether a mapping is a Secret, or was meant as one. Within another object it must have a Secret's
// content too, since a reference has its kind.
func isSecret(fields map[string]any, isWholeObject bool) bool {
	kind, found := fields["kind"].(string)
	if !found {
		kind, _ = fields["Kind"].(string)
	}
	if kind == "" && isWholeObject {
		kind, _ = fields["\ufeffkind"].(string) // goldens of format 1 may have a byte order mark in a key
	}
	if kind == "" && isWholeObject {
		return fields["data"] != nil && hasSecretsTraits(fields)
	}
	if !strings.EqualFold(kind, "Secret") && !strings.EqualFold(kind, "Secrets") {
		return false
	}
	if inOtherGroup := strings.Contains(strings.TrimPrefix(manifest.Text(fields, "apiVersion"), "core/"), "/"); inOtherGroup {
		return fields["stringData"] != nil
	}
	for key := range fields {
		if isWholeObject || strings.HasSuffix(strings.ToLower(key), "data") {
			return true
		}
	}
	return false
}

func isSecretList(fields map[string]any) bool {
	kind, _ := fields["kind"].(string)
	return strings.EqualFold(kind, "SecretList")
}

// hasSecretsTraits tells a Secret whose key kind is misspelt or missing, by the value of that key or by its type.
func hasSecretsTraits(fields map[string]any) bool {
	for _, value := range fields {
		if text, _ := value.(string); text == "Secret" {
			return true
		}
	}
	secretType := manifest.Text(fields, "type")
	return secretType == "Opaque" || strings.HasPrefix(secretType, "kubernetes.io/")
}
