package report

import (
	"fmt"
	"time"
)

// A short run shows no progress at all.
const (
	terminalDelay    = 500 * time.Millisecond
	terminalInterval = 100 * time.Millisecond
	logInterval      = 5 * time.Second
)

// Progress returns a function that shows how far a long run is: one line rewritten on a terminal, plain lines in a log.
func (p *Printer) Progress(what string) func(done, total int) {
	return p.progress(what, time.Now)
}

func (p *Printer) progress(what string, now func() time.Time) func(done, total int) {
	const eraseLine = "\r\x1b[K"
	delay, interval := logInterval, logInterval
	if p.Terminal {
		delay, interval = terminalDelay, terminalInterval
	}
	due, drawn := now().Add(delay), false
	return func(done, total int) {
		switch {
		case done == total && drawn:
			fmt.Fprint(p.Stderr, eraseLine)
			drawn = false
		case done == total || now().Before(due):
		case p.Terminal:
			fmt.Fprintf(p.Stderr, "%s%s: %d of %d", eraseLine, what, done, total)
			due, drawn = now().Add(interval), true
		default:
			fmt.Fprintf(p.Stderr, "%s: %d of %d\n", what, done, total)
			due = now().Add(interval)
		}
	}
}
