package report

import (
	"strings"
	"testing"
	"time"
)

func TestProgressRewritesALineOnATerminalAndLeavesALogAlone(t *testing.T) {
	for _, test := range []struct {
		terminal bool
		each     time.Duration
		want     string
	}{
		{true, time.Millisecond, ""},
		{true, time.Second, "\r\x1b[Kwork: 1 of 3\r\x1b[Kwork: 2 of 3\r\x1b[K"},
		{false, 3 * time.Second, ""},
	} {
		var out strings.Builder
		var now time.Time
		show := (&Printer{Stderr: &out, Terminal: test.terminal}).progress("work", func() time.Time { return now })
		for done := 1; done <= 3; done++ {
			now = now.Add(test.each)
			show(done, 3)
		}
		if out.String() != test.want {
			t.Errorf("%v: got %q", test, &out)
		}
	}
}
