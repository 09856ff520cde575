//go:build !linux

package installation

// limitAddressSpace leaves memory to the child's own watch.
func limitAddressSpace(uint64) error { return nil }
