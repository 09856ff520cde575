package scaffold

import (
	"bytes"
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/schema"
)

// isJob reports whether a file holds a Nomad job, as HCL or as JSON.
func isJob(repo *repository, name string) bool {
	if !nomadjob.IsHCL(name) && path.Ext(name) != ".json" {
		return false
	}
	data, _ := repo.ReadFile(name) // one that cannot be read is no job
	if nomadjob.IsHCL(name) {
		return nomadjob.HoldsJob(data)
	}
	return bytes.Contains(data, []byte(`"TaskGroups"`)) && slices.ContainsFunc(repo.objects(name), nomadjob.IsJob)
}

// addJobs makes a target of each job. Where a job is there as HCL and as JSON, it takes the HCL if that renders.
func (c *choice) addJobs(ctx context.Context, files []string) {
	isJSON := func(file string) bool { return !nomadjob.IsHCL(file) }
	asHCL := map[string]string{}
	for _, file := range slices.DeleteFunc(slices.Clone(files), isJSON) {
		target := schema.Target{Name: path.Base(nomadjob.Stem(file)), Nomad: file}
		if variables := nomadjob.Stem(file) + ".vars.hcl"; slices.Contains(c.repo.files, variables) {
			target.VarFiles = []string{variables}
		}
		if _, ok := c.try(ctx, file, target); ok {
			c.add(target)
			asHCL[nomadjob.Stem(file)] = file
		}
	}
	for _, file := range slices.DeleteFunc(slices.Clone(files), nomadjob.IsHCL) {
		if hcl := asHCL[nomadjob.Stem(file)]; hcl != "" {
			c.skip(file, "the job is checked as "+hcl)
		} else {
			c.addIfItRenders(ctx, file, schema.Target{Name: path.Base(nomadjob.Stem(file)), Nomad: file})
		}
	}
}

func needsNomad(config *schema.Config) bool {
	for _, target := range config.Targets {
		if nomadjob.IsHCL(target.Nomad) {
			return true
		}
	}
	return false
}
