package kubernetes

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// itemsForEachWorker is how many are worth another goroutine.
const itemsForEachWorker = 32

// meanwhile starts work on so many items, and returns a function that waits for its result.
func meanwhile[Result any](items int, work func() Result) func() Result {
	result := sync.OnceValue(work)
	if items >= itemsForEachWorker {
		go result()
	}
	return result
}

// inParallel returns the result for each item, in order.
func inParallel[Item, Result any](items []Item, resultOf func(Item) Result) []Result {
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
