package installation

import (
	"fmt"
	"os"
	"syscall"
)

// limitAddressSpace has the kernel refuse more than room bytes on top of what the process has mapped already.
// RLIMIT_DATA would not do: it lets through one allocation of any size in space that Go has reserved.
func limitAddressSpace(room uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	var limit syscall.Rlimit
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil {
		return err
	}
	limit.Cur = min(limit.Cur, pages*uint64(os.Getpagesize())+room)
	return syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
}
