// Package workflowapi finds the reusable workflows and actions that a unit's `uses` pins offer, and what a change takes from their callers.
package workflowapi

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// Files holds workflows and action files, by their paths from the top of the checkout.
type Files map[string][]byte

// Read returns those of a unit at a commit or, given "", in the working tree. A unit with no `uses` pin has none.
func Read(ctx context.Context, checkout *git.Repo, root, unit *schema.Config, commit string) (Files, error) {
	if !slices.ContainsFunc(unit.Pins, func(rule schema.Pin) bool { return rule.Uses != "" }) {
		return nil, nil
	}
	// A component answers for its folder, and the root for the rest of the repository.
	folder := "."
	if unit.Folder != "" {
		folder = checkout.FromTop(unit.Folder)
	}
	names, err := git.Names(ctx, checkout, commit, folder)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isCallable(name) || unit.Name == "" && slices.ContainsFunc(root.Units(), func(other *schema.Config) bool {
			return other.Folder != "" && sources.Within(checkout.FromTop(other.Folder), name)
		})
	})
	if commit != "" {
		return checkout.Files(ctx, commit, names...)
	}
	files, top := Files{}, boundary.Around(checkout.Top)
	for _, name := range names {
		if data, err := top.ReadFile(name); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

var notShipped = lazyregexp.New(`(^|/)(testdata|tests|__tests__|fixtures|examples|node_modules|vendor)/`)

func isCallable(name string) bool {
	return isWorkflow(name) || isAction(name) && !notShipped.MatchString(name)
}

func isWorkflow(name string) bool {
	return path.Dir(name) == ".github/workflows" && (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml")
}

func isAction(name string) bool {
	return !isWorkflow(name) && (path.Base(name) == "action.yml" || path.Base(name) == "action.yaml")
}

// Offered names, in order, the files that another repository may call.
func (f Files) Offered() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		if isAction(name) {
			return f.isOwnHelper(name)
		}
		_, callable, _ := readInterface(name, f[name]) // one that is not YAML cannot be called
		return !callable
	})
}

// isOwnHelper reports whether an action is kept under .github for the repository's own workflows.
func (f Files) isOwnHelper(action string) bool {
	local := regexp.MustCompile(`(?m)\./` + regexp.QuoteMeta(path.Dir(action)) + `/?(["'\s,}]|$)`)
	return sources.Within(".github", action) && slices.ContainsFunc(slices.Collect(maps.Values(f)), local.Match)
}

// successor returns the name that a file has among these. An action is called by its folder, so either extension will do.
func (f Files) successor(name string) (string, bool) {
	names := []string{name}
	if isAction(name) {
		names = []string{path.Join(path.Dir(name), "action.yml"), path.Join(path.Dir(name), "action.yaml")}
	}
	for _, name := range names {
		if _, found := f[name]; found {
			return name, true
		}
	}
	return "", false
}
