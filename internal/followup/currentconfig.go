package followup

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"sync"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/schema"
)

// currentConfig compares the run's config with the one on the producer's default branch. That keeps a run from a branch, from
// an edited checkout or from before a retraction from merging. It is not for concurrent use.
type currentConfig struct {
	audience     Audience
	readProducer func() (forge.Repository, error)
	// same holds the answer for each commit and file.
	same map[[2]string]bool
}

func newCurrentConfig(ctx context.Context, a Audience) *currentConfig {
	return &currentConfig{
		audience: a, same: map[[2]string]bool{},
		readProducer: sync.OnceValues(func() (forge.Repository, error) { return a.Home.Repository(ctx, a.Producer) }),
	}
}

// obstacle looks at the branch anew each time, as a run can take hours.
func (c *currentConfig) obstacle(ctx context.Context, unit *schema.Config) (string, error) {
	producer, err := c.readProducer()
	if err != nil {
		return "", err
	}
	head, err := c.audience.Home.Branch(ctx, producer.Repo, producer.DefaultBranch)
	if err != nil {
		return "", err
	}
	files := []string{c.audience.Config.At("").File}
	if unit.Folder != "" {
		files = append(files, path.Join(unit.Folder, schema.ConfigFile))
	}
	for _, file := range files {
		key := [2]string{head.SHA, file}
		same, known := c.same[key]
		if !known {
			if same, err = c.isSame(ctx, producer.Repo, head.SHA, file); err != nil {
				return "", err
			}
			c.same[key] = same
		}
		if !same {
			return "this run's " + file + " is not the current one on " + producer.DefaultBranch, nil
		}
	}
	return "", nil
}

// isSame ignores line endings, which git may convert. Only a component's config may be absent from both.
func (c *currentConfig) isSame(ctx context.Context, producer forge.Repo, commit, file string) (bool, error) {
	own, err := boundary.Around(c.audience.Config.Dir).ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	current, notThere := c.audience.Home.File(ctx, producer, commit, path.Join(c.audience.Folder, file))
	if errors.Is(notThere, forge.ErrNotFound) {
		return err != nil && path.Dir(file) != ".", nil
	}
	return notes.UnixLines(string(own)) == notes.UnixLines(string(current)), notThere
}
