// Package ballast makes garbage cheaper. Starting up and rendering make much of it and keep little, so Go would
// collect every few megabytes.
//
// It imports next to nothing, so that it is initialised before the libraries are. Only a program may import it.
package ballast

const size = 48 << 20

// Block lasts for the whole run.
var Block = New()

// New returns a block that counts as live for the collector. Being never touched, it takes no memory itself.
func New() []byte { return make([]byte, size) }
