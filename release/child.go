package release

import "github.com/goldpin/goldpin/internal/installation"

// ServeChild lets follow-ups render a chart with each consumer's values. Call it first in main.
//
// Those values can hold templates, so the program runs itself again, as a child with no environment and with limits on
// time and memory. In that child ServeChild does the work and never returns. A program that does not call it is never
// run again, and its follow-ups say that the impact with the consumer's values was not worked out.
func ServeChild() { installation.Serve() }
