package executor

import (
	"bytes"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// What each object that a chart prints earns it, so that one with very many is not taken for a runaway.
const (
	timePerObject   = 2 * time.Millisecond
	memoryPerObject = 2 << 10
)

// tally counts what the finished and the running templates have printed. What an include returns counts only once it is printed.
type tally struct {
	bytes int
	// objects counts the lines that start with the key kind, and progress that word anywhere, as in a List or in JSON.
	objects, progress int
}

// output takes what one template prints.
type output struct {
	e    *Executor
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	e := o.e
	if e.printed.bytes += len(data); e.printed.bytes > manifest.MaxFileBytes {
		return 0, e.exceed("prints more than the limit of %d MiB", manifest.MaxFileBytes>>20)
	}
	if kinds := bytes.Count(data, []byte("kind")); kinds > 0 {
		e.printed.objects += bytes.Count(data, []byte("\nkind:"))
		if bytes.HasPrefix(data, []byte("kind:")) && strings.HasSuffix(o.text.String(), "\n") {
			e.printed.objects++
		}
		if e.printed.objects > manifest.MaxObjects {
			return 0, e.exceed("prints more documents than the limit of %d", manifest.MaxObjects)
		}
		e.printed.progress = min(e.printed.progress+kinds, 2*manifest.MaxObjects)
		if more := e.printed.progress - e.most; more > 0 {
			e.most, e.steps = e.most+more, 0
			e.watch.Earn(time.Duration(more) * timePerObject)
			watchdog.Expect(more * memoryPerObject)()
		}
	}
	o.text.Grow(len(data)) // doubles, where Write would copy far more often
	return o.text.Write(data)
}
