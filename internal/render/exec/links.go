package exec

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
)

// nowhere is what a link that leaves the repository leads to in the copy. To refuse it at once would fail
// every program for a link that none may use.
const nowhere = ".goldpin-outside/link"

// copyLink points a link into the copy if it led into the tree, and otherwise to where it led.
func (c *copier) copyLink(link, to string) error {
	// What git ignores is the user's own, such as the link to an interpreter.
	if name, _ := filepath.Rel(c.folder.Dir(), link); c.folder.InRepository() && !c.ignored[link] {
		if _, err := c.folder.Resolve(filepath.ToSlash(name)); err != nil {
			return errors.Join(c.cut.Collect(err), os.Symlink(nowhere, to))
		}
	}
	written, err := os.Readlink(link)
	if err != nil {
		return err
	}
	target := written
	if !filepath.IsAbs(written) {
		target = filepath.Join(filepath.Dir(link), written)
	}
	if copied, inside := c.inCopy(target); inside && filepath.IsAbs(written) {
		target = copied
	} else if inside {
		target = written
	}
	return os.Symlink(target, to)
}

// withCutLinks adds to a program's failure the links that it may have wanted: those that it names, or else all.
func withCutLinks(failure error, cut diag.List) error {
	var problems, named diag.List
	if problems.Collect(failure) != nil {
		return failure
	}
	for _, link := range cut {
		if strings.Contains(failure.Error(), path.Base(link.File)) {
			named = append(named, link)
		}
	}
	if len(named) == 0 {
		named = cut
	}
	return append(problems, named...).Err()
}
