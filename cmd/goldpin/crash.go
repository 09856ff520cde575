package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// runSupervised runs a command line so that it ends in a message, even if a render cannot be stopped or goldpin panics.
func runSupervised(ctx context.Context, args []string) (code int) {
	a := newApp(os.Getenv, os.Stdout, os.Stderr)
	fail := func(err error) int {
		last := newApp(os.Getenv, os.Stdout, os.Stderr).out // the run's own printer may be in use
		last.Folder = a.out.Folder
		last.Fail(err)
		_ = last.Flush() // the exit code tells of the failure anyway
		return exitCode(err)
	}
	defer func() {
		if cause := recover(); cause != nil {
			code = fail(fmt.Errorf("goldpin crashed: %s; please report this, with the input", watchdog.Describe(cause)))
		}
	}()
	return a.run(watchdog.Supervise(ctx, func(fault error) {
		code := fail(fault)
		time.AfterFunc(grace, func() { os.Exit(code) }) // the render goes on taking memory meanwhile
		shutdown.Prepare()
		os.Exit(code)
	}), args)
}

// libraryLog drops what libraries log: Helm reports odd values and quotes them, and they may be passwords.
// Kustomize calls log.Fatal on some bad input, which would end the run without a word. That becomes a panic, which its renderer reports.
type libraryLog struct{}

func (libraryLog) Write(line []byte) (int, error) {
	callers := make([]uintptr, 4)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "log.Fatal") {
			panic(errors.New("the library gives up on this input"))
		}
	}
	return len(line), nil
}
