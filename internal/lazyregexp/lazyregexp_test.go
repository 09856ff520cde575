package lazyregexp

import "testing"

func TestAnInvalidPatternFailsATestThatNeverUsesIt(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("New took an invalid pattern")
		}
	}()
	New(`(`)
}
