// Command goldpin releases a repository of Kubernetes configuration and carries the release to those that pin it.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/release"
)

// version is set by the release build.
var version string

const (
	exitDone     = 0
	exitFinding  = 1
	exitBadInput = 2
	exitFailure  = 3
)

// errFinding ends a run whose finding has been printed already.
var errFinding = errors.New("a check did not pass")

// exitStatus ends a run that has printed its own errors, if it had any.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// This is not in main, so that the tests' binary does it too.
func init() {
	release.ServeChild()
	log.SetOutput(libraryLog{})
}

func main() {
	runtime.MemProfileRate = 0 // a library links the profiler, which then samples allocations for nobody
	os.Exit(runSupervised(interruptible(), os.Args[1:]))
}

func exitCode(err error) int {
	var badInput diag.List
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &badInput):
		return exitBadInput
	case errors.Is(err, errFinding):
		return exitFinding
	}
	return exitFailure
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return strings.TrimPrefix(version, "v")
}
