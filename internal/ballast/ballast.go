// Package ballast makes Go collect garbage less often. Starting up and rendering make much of it and keep little, so
// Go would collect every few megabytes.
//
// It imports nothing, so that it is initialised before the libraries are. Only a program may import it.
package ballast

// Block counts as live for the collector. Being never touched, it takes no memory itself.
var Block = make([]byte, 24<<20)
