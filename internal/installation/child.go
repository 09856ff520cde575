package installation

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/watchdog"
)

const subcommand = "goldpin-render-values"

// The child's exit codes, clear of the Go runtime's.
const (
	exitFailed = 10 + iota
	exitMemory
	exitSubcharts
	exitTime
)

// Serve lets Compare and Find run this program again as its child. In that child it does the work, and never returns.
func Serve() {
	if len(os.Args) == 2 && os.Args[1] == subcommand {
		// A caller in init is locked to its thread, and a paused Helm engine that starts there cannot be resumed from another.
		go func() { os.Exit(serve()) }()
		select {}
	}
	serving.Store(true)
}

// serving is set in a program that has called Serve. Any other would take the subcommand for an argument of its own.
var serving atomic.Bool

func serve() int {
	log.SetOutput(io.Discard) // Helm's remarks would crowd out what the runtime says about memory
	var given job
	if restrain() != nil || json.NewDecoder(os.Stdin).Decode(&given) != nil {
		return exitFailed
	}
	result, err := given.do()
	switch fault, ranAway := errors.AsType[watchdog.Fault](err); {
	case ranAway && fault.Slow:
		return exitTime
	case ranAway:
		return exitMemory
	case errors.Is(err, ErrSubcharts):
		return exitSubcharts
	case err != nil || json.NewEncoder(os.Stdout).Encode(result) != nil:
		return exitFailed
	}
	return 0
}

// job is what a child is given. One of its fields is set.
type job struct {
	Compare *Request
	Find    *deployed.Repository
}

func (j job) do() (result any, err error) {
	if j.Find != nil {
		return deployed.Find(context.Background(), deployed.NewSurvey(*j.Find))
	}
	return compare(*j.Compare)
}

func restrain() error {
	// Kustomize downloads a URL that a patch writes into a transformer's config. It finds no git to clone with, as there is no PATH.
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
	runtime.GOMAXPROCS(2) // one renders, one watches
	debug.SetMemoryLimit(memoryLimit * 3 / 4)
	debug.SetMaxStack(memoryLimit / 4)
	// The parent keeps the time. This is for a child whose parent was killed.
	time.AfterFunc(2*TimeLimit, func() { os.Exit(exitFailed) })
	go func() {
		used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > memoryLimit {
				os.Exit(exitMemory)
			}
		}
	}()
	// One allocation can outrun the watch. The room to spare is for addresses that are reserved and never used.
	return limitAddressSpace(2 * memoryLimit)
}
