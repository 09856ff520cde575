//go:build !unix

package atomicfile

// A folder cannot be locked here, so a write stages again what another has swept away.

func claim(string) (release func()) { return func() {} }

func isClaimed(string) bool { return false }
