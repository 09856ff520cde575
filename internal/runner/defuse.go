package runner

import (
	"fmt"
	"io"
	"sync"
)

// Defuse returns a writer whose text cannot issue runner commands: it puts a
// space into "::" at the start of a line and into "##[" anywhere. It holds
// nothing back, so it needs no flush. Each stream needs its own.
func Defuse(out io.Writer) io.Writer {
	return &defuser{out: out}
}

// progress is how far a line has come toward starting with "::".
type progress int

const (
	blank progress = iota
	oneColon
	plainText
)

type defuser struct {
	mu       sync.Mutex
	out      io.Writer
	line     progress
	hashes   int // how many "#" came last
	lineOpen bool
}

func (d *defuser) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	safe := make([]byte, 0, len(text))
	for _, c := range text {
		if c == ':' && d.line == oneColon || c == '[' && d.hashes >= 2 {
			safe = append(safe, ' ')
		}
		safe = append(safe, c)
		d.advance(c)
	}
	if _, err := d.out.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (d *defuser) advance(c byte) {
	d.lineOpen = c != '\n'
	switch {
	case c == '\n' || c == '\r':
		d.line, d.hashes = blank, 0
	case c < ' ' || c > '~':
		// The runner trims Unicode space, and .NET's comparisons can skip invisible characters.
	case c == '#':
		d.line, d.hashes = plainText, d.hashes+1
	case c == ' ' && d.line == blank:
	case c == ':' && d.line == blank:
		d.line = oneColon
	default:
		d.line, d.hashes = plainText, 0
	}
}

// writeLine writes a line of its own, as it is.
func (d *defuser) writeLine(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lineOpen {
		line = "\n" + line
	}
	fmt.Fprintln(d.out, line)
	d.advance('\n')
}
