// Package memo remembers the results of pure functions. A plan renders each chart several times, and most of what
// it reads and prints is the same each time.
package memo

import "sync"

// Table holds the results that were used last. Callers share them, so nobody may change one. It is safe for concurrent use.
type Table[K comparable, V any] struct {
	mutex        sync.Mutex
	budget, used int
	// When recent is full it becomes older, and what was not asked for since the last time is dropped.
	recent, older map[K]func() (V, error)
}

// New returns a table that holds results for inputs of about twice budget bytes, besides the latest one.
func New[K comparable, V any](budget int) *Table[K, V] {
	return &Table[K, V]{budget: budget, recent: map[K]func() (V, error){}}
}

// Get returns what work returns, which must follow from the key alone. size is that of the input, in bytes.
// Callers that ask at the same time wait for one of them.
func (t *Table[K, V]) Get(key K, size int, work func() (V, error)) (V, error) {
	const entryBytes, mostBudgets = 100, 8
	if size > mostBudgets*t.budget {
		return work()
	}
	t.mutex.Lock()
	result, known := t.recent[key]
	if !known {
		if result, known = t.older[key]; !known {
			result = sync.OnceValues(work)
		}
		if t.used > t.budget {
			t.recent, t.older, t.used = map[K]func() (V, error){}, t.recent, 0
		}
		t.recent[key], t.used = result, t.used+size+entryBytes
	}
	t.mutex.Unlock()
	return result()
}
