package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// shown returns the settings as a plan gives them. They may repeat a default or a target's list, so each value that
// is in a Secret of their render, or among the others, is masked.
func (s start) shown(ctx context.Context, set settings, others ...manifest.Object) schema.Tree {
	values := set.tree(s.values)
	if len(values) == 0 {
		return values
	}
	inSecrets := secret.Values(slices.Concat(s.renderWith(ctx, set).objects, others)...)
	return manifest.Map(secret.Masker{}.Masked(nil, s.maskedAmong(inSecrets, "", values)))
}

func (c *chart) maskedAmong(inSecrets []string, key templates.Key, value any) any {
	switch tree := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(tree))
		for name, item := range tree {
			masked[name] = c.maskedAmong(inSecrets, key.Child(name), item)
		}
		return masked
	case []any:
		masked := make([]any, len(tree))
		for i, item := range tree {
			masked[i] = c.maskedAmong(inSecrets, key.Child(templates.Item), item)
		}
		return masked
	case nil, bool:
		return value
	}
	const distinctive = 6 // a shorter text is found in a longer one by chance
	text := strings.TrimSpace(fmt.Sprint(value))
	isChoice := slices.Contains(c.index.compared[key], value) || slices.Contains(enumOf(c.schemaAt(key)), value)
	if text == "" || strings.HasPrefix(text, madeUpText) || isChoice || !slices.ContainsFunc(inSecrets, func(inSecret string) bool {
		return inSecret == text || len(text) >= distinctive && strings.Contains(inSecret, text)
	}) {
		return value
	}
	return secret.Mask
}
