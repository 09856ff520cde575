package main

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/internal/render/exec"
)

// readJobFile has nomad, run in dir, read a job in HCL.
func readJobFile(ctx context.Context, dir, name string) ([]manifest.Object, error) {
	return readJob(ctx, nomadjob.HCL{Dir: dir, ShownDir: filepath.ToSlash(dir), File: filepath.ToSlash(name)})
}

// isPipedJob tells a job in HCL by its content, for a pipe or a file such as job.old, whose name says nothing. objects are what it gave as YAML.
func isPipedJob(name string, data []byte, objects []manifest.Object) bool {
	return !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) &&
		!slices.ContainsFunc(objects, manifest.Object.Named) && nomadjob.HoldsJob(data)
}

func readJob(ctx context.Context, hcl nomadjob.HCL) ([]manifest.Object, error) {
	hcl.Environment = exec.Environment()
	printed, err := hcl.JSON(ctx)
	if err != nil {
		return nil, err
	}
	job, err := nomadjob.Parse(hcl.Position().File, printed)
	return []manifest.Object{job}, err
}

func isJobFile(name string) bool {
	if !nomadjob.IsHCL(name) {
		return false
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// readJobFiles reads the jobs in HCL under a folder, but for those whose JSON lies beside them and is read already.
func readJobFiles(ctx context.Context, dir string, read []manifest.Object) (jobs []manifest.Object, err error) {
	var problems diag.List
	for _, file := range glob.Files(dir, []string{"**/*.{hcl,nomad}"}) {
		name := path.Join(filepath.ToSlash(dir), file)
		if slices.ContainsFunc(read, func(job manifest.Object) bool {
			return job.Named() && nomadjob.Stem(job.Source.File) == nomadjob.Stem(name)
		}) {
			continue
		}
		data, err := boundary.ReadNamed(name)
		if err == nil && nomadjob.HoldsJob(data) {
			var found []manifest.Object
			found, err = readJobFile(ctx, dir, file)
			jobs = append(jobs, found...)
		}
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
	}
	return jobs, problems.Err()
}

// withJobs turns each document that holds a job's JSON into that job.
func withJobs(documents []manifest.Object) (_ []manifest.Object, err error) {
	for i := 0; i < len(documents) && err == nil; i++ {
		if nomadjob.IsJob(documents[i]) {
			documents[i], err = nomadjob.FromJSON(documents[i])
		}
	}
	return documents, err
}

func isKubernetesObject(object manifest.Object) bool {
	return object.Named() && object.ID().Group != nomadjob.Group
}
