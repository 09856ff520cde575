package baseline

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// pastConfig is a unit's config at a commit.
type pastConfig struct {
	// unit is nil if the commit did not have it.
	unit *schema.Config
	// absent is set if the commit has no config, and fault if it has one that is not all understood.
	absent bool
	fault  *diag.Diagnostic
}

// loadConfig reads a unit's config in an exported commit. Today's stands in for one that is absent or unfit to render with.
func loadConfig(in sources.Folder, root, unit *schema.Config) (pastConfig, error) {
	files := []string{root.At("").File}
	if unit.Folder != "" {
		files = append(files, path.Join(unit.Folder, schema.ConfigFile))
	}
	dir := filepath.Join(in.Top, in.Prefix)
	found, faults, err := loadUnit(dir, files, unit.Name)
	past := pastConfig{unit: found, absent: !exists(dir, files[0])}
	if err != nil || len(faults) == 0 {
		return past, err
	}
	if !past.absent {
		past.fault = &faults[0]
		// A key that is not known is left out, and the rest is as it was.
		faults = slices.DeleteFunc(slices.Clone(faults), func(fault diag.Diagnostic) bool { return fault.Code == "unknown-key" })
		if len(faults) == 0 {
			return past, nil
		}
		past.fault = &faults[0]
	}
	past.unit, err = loadWithTodays(in, root.Dir, files, unit.Name)
	return past, err
}

// loadUnit returns the unit of a name, or nil, and the faults in its files, of which the first is the root config.
// A glob that matches nothing is no fault here: what it is for may be new, or not exported.
func loadUnit(dir string, files []string, name string) (*schema.Config, diag.List, error) {
	var faults diag.List
	config, err := schema.Load(filepath.Join(dir, files[0]))
	if err := faults.Collect(err); err != nil {
		return nil, nil, err
	}
	var unit *schema.Config
	if config != nil {
		if at := slices.IndexFunc(config.Units(), func(unit *schema.Config) bool { return unit.Name == name }); at >= 0 {
			unit = config.Units()[at]
			files = append(slices.Clip(files), path.Join(unit.Folder, schema.ConfigFile)) // it may have moved since
		}
	}
	return unit, slices.DeleteFunc(faults, func(fault diag.Diagnostic) bool {
		return fault.Code == "no-match" || !slices.Contains(files, fault.File)
	}), nil
}

// loadWithTodays loads the unit with today's config files in place of the commit's, and then puts those back.
func loadWithTodays(in sources.Folder, today string, files []string, name string) (_ *schema.Config, err error) {
	top, err := os.OpenRoot(in.Top)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, top.Close()) }()
	if err := top.MkdirAll(in.Prefix, 0o777); err != nil {
		return nil, err
	}
	for _, file := range files {
		exported := path.Join(in.Prefix, file)
		kept := exported + ".as-committed"
		_ = top.Rename(exported, kept) // there may be none
		defer func() { _, _ = top.Remove(exported), top.Rename(kept, exported) }()
		if data, err := boundary.ReadNamed(filepath.Join(today, file)); err == nil {
			_ = top.WriteFile(exported, data, 0o666) // fails where the commit lacks the component's folder, and so the component
		}
	}
	unit, faults, err := loadUnit(filepath.Join(in.Top, in.Prefix), files, name)
	if len(faults) > 0 {
		return nil, err
	}
	return unit, err
}
