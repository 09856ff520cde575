package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
)

const stdinName = "-"

// readSides reads OLD and NEW at the same time, and reports the faults of both.
func readSides(ctx context.Context, old, next string) (sides [2][]manifest.Object, err error) {
	var errs [2]error
	var reading sync.WaitGroup
	pool := manifest.Pool{Unshared: 1 << 20}
	for i, name := range []string{old, next} {
		reading.Go(func() { sides[i], errs[i] = readSide(ctx, &pool, name) })
	}
	reading.Wait()
	var problems diag.List
	if err := errors.Join(problems.Collect(errs[0]), problems.Collect(errs[1])); err != nil {
		return sides, err
	}
	return sides, problems.Err()
}

func readSide(ctx context.Context, pool *manifest.Pool, name string) ([]manifest.Object, error) {
	if err := boundary.CheckNamed(name); err != nil && name != stdinName {
		return nil, err
	}
	if info, err := os.Stat(name); name != stdinName && err == nil && info.IsDir() {
		return readFolder(ctx, pool, name)
	}
	if isJobFile(name) {
		return readJobFile(ctx, "", name)
	}
	var data []byte
	objects, err := readManifests(pool, name, func(name string) (_ []byte, err error) {
		data, err = readStream(name)
		return data, err
	})
	if isPipedJob(name, data, objects) {
		return readJob(ctx, nomadjob.HCL{File: name, Piped: manifest.Decode(data)})
	}
	if err != nil {
		return nil, err
	}
	return objects, manifest.Duplicates(objects).Err()
}

func readFolder(ctx context.Context, pool *manifest.Pool, dir string) ([]manifest.Object, error) {
	var objects []manifest.Object
	var problems diag.List
	denied := func(folder string) { _ = problems.Collect(manifest.Denied(path.Join(filepath.ToSlash(dir), folder))) } // it is a diagnostic
	for _, file := range glob.AllFiles(dir, []string{"**/*.{yaml,yml,json}"}, denied) {
		found, err := readManifests(pool, path.Join(filepath.ToSlash(dir), file), boundary.ReadNamed)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		for i := range found {
			// A document with no name goes by its file, which must read the same on both sides.
			if !found[i].Named() {
				found[i].Source.File = file
			}
		}
		if objects = append(objects, found...); len(objects) > manifest.MaxObjects {
			return nil, manifest.TooManyObjects(diag.Position{File: dir})
		}
	}
	// Manifests can be compared with no nomad at hand, whatever lies beside them.
	if !slices.ContainsFunc(objects, isKubernetesObject) {
		jobs, err := readJobFiles(ctx, dir, objects)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		objects = append(objects, jobs...)
	}
	return objects, append(problems, manifest.Duplicates(objects)...).Err()
}

func readManifests(pool *manifest.Pool, name string, read func(name string) ([]byte, error)) ([]manifest.Object, error) {
	data, err := read(name)
	var unreachable *fs.PathError
	if errors.As(err, &unreachable) && unreachable.Op != "read" {
		return nil, diag.New(diag.Position{}, "missing-file", fmt.Sprintf("%s cannot be opened: %v", name, unreachable.Err),
			"name a file or a folder of manifests")
	} else if err != nil {
		return nil, err
	}
	objects, err := pool.Parse(name, data)
	if err != nil {
		return nil, err
	}
	markHelmCRDs(objects, data)
	return withJobs(objects)
}

var crdsFolder = lazyregexp.New(`^([^/]+/charts/)*[^/]+/crds/`)

// markHelmCRDs finds the objects of a chart's crds/ by the comments that `helm template` puts before each file.
func markHelmCRDs(objects []manifest.Object, data []byte) {
	inCRDs, number := false, 0
	for line := range bytes.Lines(data) {
		if file, ok := bytes.CutPrefix(line, []byte("# Source: ")); ok {
			inCRDs = crdsFolder.Match(file)
		}
		for number++; len(objects) > 0 && objects[0].Source.Line <= number; objects = objects[1:] {
			objects[0].Origin.HelmCRD = inCRDs
		}
	}
}

// readStream also takes a pipe, as from <(helm template ...). It reads just far enough for Parse to see one past the limit.
func readStream(name string) ([]byte, error) {
	var stream io.ReadCloser = os.Stdin
	if name != stdinName {
		if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
			return boundary.ReadNamed(name)
		}
		var err error
		if stream, err = os.Open(name); err != nil { //nolint:forbidigo // readSide has checked its links
			return nil, err
		}
		defer stream.Close()
	}
	return io.ReadAll(io.LimitReader(stream, manifest.MaxFileBytes+1))
}
