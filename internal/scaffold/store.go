package scaffold

import (
	"context"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/schema"
)

// Goldens is the size of a config's goldens.
type Goldens struct{ Files, Bytes int }

// TooMany reports whether they are more than a pull request's reviewer would take in, so that init chooses digests.
func (g Goldens) TooMany() bool { return g.Files > 200 || g.Bytes > 1_000_000 }

func measureGoldens(ctx context.Context, configFile, text string, chosen *choice, progress Progress) (Goldens, error) {
	config, err := schema.Parse(configFile, []byte(text))
	if err != nil {
		return Goldens{}, err
	}
	update, err := golden.Prepare(ctx, golden.Request{Config: WithoutTargets(config, chosen.incomplete), Progress: progress("goldens measured")})
	size := Goldens{Files: chosen.ofIncomplete.Files + len(update.Writes), Bytes: chosen.ofIncomplete.Bytes}
	for _, content := range update.Writes {
		size.Bytes += len(content)
	}
	return size, err
}

// WithoutTargets returns a config that lacks some of its own targets.
func WithoutTargets(config *schema.Config, names []string) *schema.Config {
	if len(names) == 0 {
		return config
	}
	rest := *config
	rest.Targets = maps.Clone(config.Targets)
	maps.DeleteFunc(rest.Targets, func(name string, _ schema.Target) bool { return slices.Contains(names, name) })
	return &rest
}
