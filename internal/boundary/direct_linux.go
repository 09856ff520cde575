package boundary

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Most paths pass no link. Linux can tell that in one call, where a walk and os.Root each take one for every folder.

func openWithoutLinks(place string, flags uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, place, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// findDirectly returns what is at a place, if it is sure that the path passes no link.
func findDirectly(place string) (found entry, ok bool) {
	fd, err := openWithoutLinks(place, unix.O_PATH)
	if err != nil {
		return entry{path: place, err: &fs.PathError{Op: "stat", Path: place, Err: err}}, errors.Is(err, unix.ENOENT)
	}
	_ = unix.Close(fd) // it was not even read
	info, err := os.Lstat(place)
	return entry{path: place, info: info, err: err}, true
}

// openDirectly opens a place whose path passes no link, or returns nil.
func openDirectly(place string) *os.File {
	fd, err := openWithoutLinks(place, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), place)
}
