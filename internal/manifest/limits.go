package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/goldpin/goldpin/internal/diag"
)

// The limits on any one file or rendered stream.
const (
	MaxFileBytes   = 128 << 20
	MaxDepth       = 256
	MaxAliasValues = 1_000_000
	MaxObjects     = 100_000
)

// ReadFile reads a user's file from diskPath. Diagnostics call it name. A missing file is fs.ErrNotExist,
// because only the caller knows who asked for it.
func ReadFile(diskPath, name string) ([]byte, error) {
	info, err := os.Stat(diskPath)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, diag.New(diag.Position{File: name}, "not-a-file", "this is a folder or a device, not a file", "name a regular file")
	case info.Size() > MaxFileBytes:
		return nil, TooLarge(name)
	}
	data, err := os.ReadFile(diskPath)
	if errors.Is(err, fs.ErrPermission) {
		return nil, diag.New(diag.Position{File: name}, "unreadable", "permission to read this file is denied", "make it readable")
	}
	return data, err
}

// TooLarge is the error for a file past MaxFileBytes.
func TooLarge(name string) error {
	return diag.New(diag.Position{File: name}, "limit",
		fmt.Sprintf("the file is larger than the limit of %d MiB", MaxFileBytes>>20), "split it into smaller files")
}

// TooManyObjects is the error for a file or target past MaxObjects.
func TooManyObjects(at diag.Position) error {
	return diag.New(at, "limit", fmt.Sprintf("there are more documents than the limit of %d", MaxObjects),
		"split them over several files and targets")
}

// TooDeep is the error for a document past MaxDepth.
func TooDeep(at diag.Position) error {
	return diag.New(at, "limit", fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth),
		"flatten the document, or remove an alias that contains itself")
}

// TooManyAliases is the error for aliases past MaxAliasValues.
func TooManyAliases(at diag.Position) error {
	return diag.New(at, "limit",
		fmt.Sprintf("aliases expand past the limit of %d values or %d MiB", MaxAliasValues, MaxFileBytes>>20),
		"use fewer aliases of aliases")
}
