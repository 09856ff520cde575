//go:build !linux

package boundary

import "os"

// Only a walk can tell here that a path passes no link.

func findDirectly(string) (found entry, ok bool) { return entry{}, false }

func openDirectly(string) *os.File { return nil }
