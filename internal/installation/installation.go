// Package installation works out what a new version of a chart does to one consumer's Helm release.
//
// A chart's tpl calls execute the consumer's values, and its overlays are programs of a kind, so the work is done by a child process
// that has no environment and is held to limits. A comparison names kinds, actions and the producer's files, and nothing that a value can shape.
package installation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/schema"
)

// TimeLimit is how long one comparison may take. Only tests change it.
var TimeLimit = 30 * time.Second

const (
	memoryLimit = 512 << 20
	outputLimit = 1 << 20
	// foundLimit is for what Find returns, which holds values.
	foundLimit = 16 << 20
)

// Chart is the producer's chart at one version.
type Chart struct {
	// Root is a folder on disk, and Folder the chart's slash path from there.
	Root, Folder string
	Version      string
	// Overlay and Generated are as in source.Tree.
	Overlay   map[string][]byte
	Generated []string
	// Dependencies are fetched by the parent, as the child has no credentials and makes no request.
	Dependencies []chartfetch.Answer

	KubeVersion string
	APIVersions []string
}

// WithDependencies returns the chart with what it fetches. Nothing of a consumer's has a part in that.
func (c Chart) WithDependencies(ctx context.Context, charts *chartfetch.Charts) (_ Chart, err error) {
	if tree := c.tree(); charts != nil {
		tree.Charts = charts
		c.Dependencies, err = helm.FetchDependencies(ctx, tree, c.Folder)
	}
	return c, err
}

// Request is one release and the two charts.
type Request struct {
	Old, New Chart
	Release  pin.Release
	Options  deployed.Options
	// Before is set if the edit changes the release's values as well.
	Before *deployed.Settings
	Rules  []schema.ImpactRule
}

// Result is a plan without names, values or warnings, or else a Refusal. A finding's subject is a kind.
type Result struct {
	Plan    impact.Plan
	Refusal *Refusal
	// ScaledDown has the kind of each object that gets fewer replicas.
	ScaledDown []string
	// StopsPods is set if one gets none.
	StopsPods bool
}

// Refusal tells that a chart does not render with the values.
type Refusal struct {
	// New is set if the old chart did.
	New bool
	// File is the chart's file that objects, if that is known.
	File string
}

// The errors of Compare and Find. Each is a clause that is safe to show.
var (
	ErrTime      = errors.New("rendering them passed the limit on time")
	ErrMemory    = fmt.Errorf("rendering them passed the limit of %d MiB of memory", memoryLimit>>20)
	ErrOutput    = errors.New("rendering them passed the limit on output")
	ErrSubcharts = errors.New("the checkout lacks the chart's dependencies at one of the two versions")
	ErrFailed    = errors.New("the process that renders them failed")
	ErrNoChild   = errors.New("it was not worked out by the program that wrote this")
)

// turns bounds the memory of all children together, and keeps them from spending their time waiting for a processor.
var turns = make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))

var outOfMemory = lazyregexp.New(`out of memory|cannot allocate memory|stack overflow|pthread_create failed`)

// Compare renders both charts for the release in a child process, and judges the difference.
func Compare(ctx context.Context, request Request) (Result, error) {
	return inChild[Result](ctx, job{Compare: &request}, outputLimit)
}

// Find is deployed.Find in a child process, which reads nothing of the consumer's but what it is given.
func Find(ctx context.Context, repository deployed.Repository) (deployed.Found, error) {
	return inChild[deployed.Found](ctx, job{Find: &repository}, foundLimit)
}

func inChild[T any](ctx context.Context, given job, limit int) (none T, _ error) {
	if !serving.Load() {
		return none, ErrNoChild
	}
	turns <- struct{}{}
	defer func() { <-turns }()
	self, err := os.Executable()
	input, encodeErr := json.Marshal(given)
	if err != nil || encodeErr != nil {
		return none, ErrFailed
	}
	ctx, stop := context.WithTimeout(ctx, TimeLimit)
	defer stop()
	stdout, stderr := &capped{limit: limit, full: stop}, &capped{limit: outputLimit, full: func() {}}
	child := exec.CommandContext(ctx, self, subcommand)
	child.Env, child.Stdin, child.Stdout, child.Stderr = []string{}, bytes.NewReader(input), stdout, stderr
	err = child.Run()

	var result T
	switch code := child.ProcessState.ExitCode(); {
	case stdout.overflowed:
		return result, ErrOutput
	case err == nil && json.Unmarshal(stdout.data, &result) == nil:
		return result, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded), code == exitTime:
		return none, ErrTime
	case code == exitMemory || outOfMemory.Match(stderr.data): // stderr may quote values, and goes no further
		return none, ErrMemory
	case code == exitSubcharts:
		return none, ErrSubcharts
	}
	return none, ErrFailed
}

// capped keeps a stream up to a limit.
type capped struct {
	limit      int
	data       []byte
	overflowed bool
	full       func()
}

func (c *capped) Write(data []byte) (int, error) {
	if c.overflowed = c.overflowed || len(c.data)+len(data) > c.limit; c.overflowed {
		c.full()
	} else {
		c.data = append(c.data, data...)
	}
	return len(data), nil
}
