package watchdog

import (
	"fmt"
	"runtime"

	"github.com/goldpin/goldpin/internal/diag"
)

// Recovering turns a panic in a render into a diagnostic: the deployers' libraries panic on some odd input.
func Recovering(at diag.Position, target string, render func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = diag.New(at, "crash", fmt.Sprintf("rendering target %q crashed: %s", target, Describe(cause)),
				"look for an empty entry or a value of the wrong type in its files; if there is none, please report this")
		}
	}()
	return render()
}

// Describe words the cause of a panic. Only the runtime's own words are quoted, as others may hold a Secret's values.
func Describe(cause any) string {
	if fault, ok := cause.(runtime.Error); ok {
		return fault.Error()
	}
	return fmt.Sprintf("a panic of type %T", cause)
}
