// Package ballast makes garbage cheaper. Starting up and rendering make much of it and keep little, so Go would
// collect every few megabytes. It also has the first pages for that garbage mapped ahead of their use.
//
// It imports next to nothing, so that it is initialised before the libraries are. Only a program may import it.
package ballast

import "sync/atomic"

// first lasts until Drop.
var first atomic.Pointer[[]byte]

func init() { first.Store(new(New())) }

// New returns a block that counts as live for the collector. Being never touched, it takes no memory itself.
func New() []byte { return make([]byte, 48<<20) }

// Drop is for work that keeps much alive, where the further garbage would only add to its memory.
func Drop() { first.Store(nil) }
