package scaffold

import (
	"context"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/schema"
)

// Goldens is the size of a config's goldens.
type Goldens struct{ Files, Bytes int }

// TooMany reports whether they are more than a pull request's reviewer would take in, so that init chooses digests.
func (g Goldens) TooMany() bool { return g.Files > 200 || g.Bytes > 1_000_000 }

func measureGoldens(ctx context.Context, configFile, text string, progress Progress) (Goldens, error) {
	config, err := schema.Parse(configFile, []byte(text))
	if err != nil {
		return Goldens{}, err
	}
	update, err := golden.Prepare(ctx, golden.Request{Config: config, Progress: progress("goldens measured")})
	size := Goldens{Files: len(update.Writes)}
	for _, content := range update.Writes {
		size.Bytes += len(content)
	}
	return size, err
}
