package kustomize

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// oneBuild lets a single build run at a time, because Kustomize keeps its OpenAPI schema in globals.
var oneBuild sync.Mutex

// run builds a folder of a file system, which notes in files what it is asked.
// After a watchdog.Fault, or if ctx has ended, Kustomize may still be using both.
func run(ctx context.Context, task watchdog.Task, options *krusty.Options, system filesys.FileSystem, files *disk, dir string) ([]*resource.Resource, error) {
	oneBuild.Lock()
	defer oneBuild.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	task.Target = cmp.Or(watchdog.TargetOf(ctx), task.Target)
	task.Remedy = "look for bases that are built many times over, and for patches or replacements that copy a field into itself"
	var resources []*resource.Resource
	err := watchdog.Run(ctx, task, func(watch *watchdog.Watch) (err error) {
		files.reads = reads{watch: watch, files: map[string]fileReads{}}
		resources, err = runKustomize(options, system, files, dir)
		return err
	})
	if err != nil {
		return nil, err
	}
	return resources, nil
}

// maxReads is how often one file may be read, besides once for each other file: a thousand tenants can share a base.
const maxReads = 1000

// What a file earns a build. Kustomize compares each object with every other, so its time grows with their square.
const (
	timePerByte   = 200 * time.Microsecond
	timePerPair   = 100 * time.Microsecond
	memoryPerByte = 256
)

// reads counts how often one build has read each file. Bases that each include the next twice double that at every level.
type reads struct {
	watch   *watchdog.Watch
	files   map[string]fileReads
	objects int // in the reads that earned time
}

type fileReads struct {
	times      int
	filesKnown int // at the last read
}

func (r *reads) count(name string, data []byte) error {
	if r.watch == nil {
		return nil
	}
	if r.watch.Stopped() {
		return watchdog.Stopped{At: diag.Position{File: name}}
	}
	before := r.files[name]
	r.files[name] = before // so that the length counts this file
	r.files[name] = fileReads{before.times + 1, len(r.files)}
	if before.times >= maxReads+len(r.files) {
		return diag.New(diag.Position{File: name}, "limit", fmt.Sprintf("this file is built more often than the limit of %d times", maxReads),
			"look for bases that include the same base several times, level after level")
	}
	// A base earns again when a new overlay builds on it, and not when the same files go round again.
	if before.filesKnown < len(r.files) {
		objects := bytes.Count(data, []byte("metadata"))
		r.objects += objects
		r.watch.Allow(time.Duration(len(data))*timePerByte + time.Duration(objects*r.objects)*timePerPair)
		watchdog.Expect(len(data) * memoryPerByte)()
	}
	return nil
}
