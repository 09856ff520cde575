package testtool

import "testing"

// outcome records how a test would have ended.
type outcome struct {
	testing.TB
	ended string
}

func (o *outcome) Fatalf(string, ...any) { o.end("failed") }
func (o *outcome) Skipf(string, ...any)  { o.end("skipped") }

func (o *outcome) end(how string) {
	if o.ended == "" {
		o.ended = how
	}
}

func TestNeedSkipsOnALaptopAndFailsInCI(t *testing.T) {
	for _, c := range []struct{ ci, program, want string }{
		{"", "no-such-program", "skipped"},
		{"true", "no-such-program", "failed"},
		{"true", "go", ""},
	} {
		t.Setenv("CI", c.ci)
		got := &outcome{TB: t}
		Need(got, c.program)
		if got.ended != c.want {
			t.Errorf("CI=%q, Need(%q) ended as %q, want %q", c.ci, c.program, got.ended, c.want)
		}
	}
}
