package report

import (
	"fmt"
	"time"
)

const (
	// A short run shows no progress at all.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// Progress returns a function that shows how far a long run is, on one line that it rewrites. A log gets nothing.
func (p *Printer) Progress(what string) func(done, total int) {
	return p.progress(what, time.Now)
}

func (p *Printer) progress(what string, now func() time.Time) func(done, total int) {
	const eraseLine = "\r\x1b[K"
	due, drawn := now().Add(progressDelay), false
	return func(done, total int) {
		switch {
		case done == total && drawn:
			fmt.Fprint(p.Stderr, eraseLine)
			drawn = false
		case p.Terminal && done != total && !now().Before(due):
			fmt.Fprintf(p.Stderr, "%s%s: %d of %d", eraseLine, what, done, total)
			due, drawn = now().Add(progressInterval), true
		}
	}
}
