package kubernetes

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel returns the result for each item, in order. Few items are not worth another goroutine.
func inParallel[Item, Result any](items []Item, resultOf func(Item) Result) []Result {
	const itemsForEachWorker = 32
	results := make([]Result, len(items))
	var taken atomic.Int64
	work := func() {
		for i := taken.Add(1) - 1; i < int64(len(items)); i = taken.Add(1) - 1 {
			results[i] = resultOf(items[i])
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/itemsForEachWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return results
}

// cache builds the value for each key once, however many goroutines ask. The zero value is ready.
type cache[Key comparable, Value any] struct{ values sync.Map }

func (c *cache[Key, Value]) get(key Key, build func(Key) Value) Value {
	value, known := c.values.Load(key)
	if !known {
		value, _ = c.values.LoadOrStore(key, sync.OnceValue(func() Value { return build(key) }))
	}
	return value.(func() Value)()
}
