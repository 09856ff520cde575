package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// The limits on any one file or rendered stream.
const (
	MaxFileBytes   = 128 << 20
	MaxDepth       = 256
	MaxAliasValues = 1_000_000
	MaxObjects     = 100_000
	MaxSeparators  = 10_000_000 // line ends and commas, which bound the number of values
)

// memoryPerByte is a generous estimate of what parsing a file takes.
const memoryPerByte = 64

// ReadFile reads a file from diskPath, wherever links lead: users' files are read through internal/boundary.
// Diagnostics call it name. A missing file is fs.ErrNotExist, because only the caller knows who asked for it.
func ReadFile(diskPath, name string) ([]byte, error) {
	info, err := os.Stat(diskPath)
	return ReadFound(name, info, err, func() (*os.File, error) { return os.Open(diskPath) })
}

// ReadFound is ReadFile for a caller that has looked for the file, with info and err as the result, and opens it in its own way.
func ReadFound(name string, info fs.FileInfo, err error, open func() (*os.File, error)) ([]byte, error) {
	switch {
	case errors.Is(err, syscall.ELOOP):
		return nil, diag.New(diag.Position{File: name}, "unreadable", "symbolic links lead in a circle here", "mend or remove the link")
	case errors.Is(err, fs.ErrPermission):
		return nil, Denied(name)
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, diag.New(diag.Position{File: name}, "not-a-file", "this is a folder or a device, not a file", "name a regular file")
	case info.Size() > MaxFileBytes:
		return nil, TooLarge(name)
	}
	file, err := open()
	if errors.Is(err, fs.ErrPermission) {
		return nil, Denied(name)
	} else if err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(file)
	return content.Bytes(), errors.Join(err, file.Close())
}

// Denied is the error for a file or folder that may not be read.
func Denied(name string) error {
	return diag.New(diag.Position{File: name}, "unreadable", "permission to read this is denied", "make it and its folder readable")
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

// CheckCounts refuses, without parsing all of it, a file that would take a parser minutes and gigabytes to refuse.
func CheckCounts(file string, data []byte) error {
	count := func(text string) int { return bytes.Count(data, []byte(text)) }
	if count("\n")+count(",") > MaxSeparators {
		return diag.New(diag.Position{File: file}, "limit", fmt.Sprintf("the file has more lines and commas than the limit of %d", MaxSeparators), "split it into smaller files")
	}
	if count("\n---") > MaxObjects || count("kind") > MaxObjects && max(CountKinds(data), yamlItems(data), jsonItems(data)) > MaxObjects {
		return TooManyObjects(diag.Position{File: file})
	}
	return checkLargeFile(file, data)
}

// CountKinds counts the lines that start with the key kind: without parsing, that is about the number of objects.
func CountKinds(data []byte) int {
	kinds := bytes.Count(data, []byte("\nkind:"))
	if bytes.HasPrefix(data, []byte("kind:")) {
		kinds++
	}
	return kinds
}

// CheckLimits holds a file to the limits before another library parses it, and leaves other faults to that library.
// It parses only a file that may nest too deeply or has an alias.
func CheckLimits(file string, data []byte) error {
	data = Decode(data)
	if err := CheckCounts(file, data); err != nil || !mayAlias(data) && !mayNestDeeply(data) {
		return err
	}
	_, err := ParseDocuments(file, data)
	if problems, ok := errors.AsType[diag.List](err); ok && problems[0].Code == "limit" {
		return err
	}
	return nil
}

var anchor, alias = lazyregexp.New(`&[\w-]`), lazyregexp.New(`\*[\w-]`)

func mayAlias(data []byte) bool { return anchor.Match(data) && alias.Match(data) }

// mayNestDeeply estimates generously from indents and open brackets, each of which can stand for two levels.
func mayNestDeeply(data []byte) bool {
	open := 0
	for line := range bytes.Lines(data) {
		indent := len(line) - len(bytes.TrimLeft(line, " -?:"))
		for _, b := range line {
			switch b {
			case '[', '{':
				open++
			case ']', '}':
				open = max(open-1, 0)
			}
			if 2*(indent+open) >= MaxDepth {
				return true
			}
		}
	}
	return false
}

// yamlItems counts the entries of the block lists under a top-level `items:`.
func yamlItems(data []byte) (items int) {
	var dash []byte
	inList := false
	for line := range bytes.Lines(data) {
		entry := bytes.TrimLeft(line, " ")
		switch {
		case bytes.HasPrefix(line, []byte("items:")):
			inList, dash = true, nil
		case inList && bytes.HasPrefix(entry, []byte("- ")):
			if dash == nil {
				dash = line[:len(line)-len(entry)+len("- ")]
			}
			if bytes.HasPrefix(line, dash) {
				items++
			}
		case bytes.IndexByte([]byte(" #\r\n"), line[0]) < 0:
			inList = false
		}
	}
	return items
}

// jsonItems counts the items of a JSON List or array. For anything else it gives 0.
func jsonItems(data []byte) int {
	var list struct{ Items []struct{} }
	if json.Unmarshal(data, &list) != nil && bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		_ = json.Unmarshal(data, &list.Items)
	}
	return len(list.Items)
}
