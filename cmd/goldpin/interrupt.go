package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/goldpin/goldpin/internal/shutdown"
)

// grace is how long an interrupted run has to stop its child processes and say what it got done.
const grace = 300 * time.Millisecond

// interruptible returns a context that Ctrl-C or SIGTERM cancels. If the run does not end by that, as when it
// waits on a pipe or is deep in a library, the program exits all the same.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal kills
		time.Sleep(grace)
		shutdown.Prepare()
		time.AfterFunc(grace, func() { os.Exit(exitFailure) }) // nobody may be reading standard error
		fmt.Fprintln(os.Stderr, "goldpin:", shutdown.ErrInterrupted)
		os.Exit(exitFailure)
	})
	return ctx
}
