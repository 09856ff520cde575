// Package nomad renders a Nomad job, from its JSON or through the user's own nomad.
package nomad

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/internal/render/exec"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/schema"
)

// standInRoot is what a job's abspath() gives for the config's folder in goldens, which hold on any machine.
const standInRoot = "/goldpin"

// Renderer renders `nomad` targets.
type Renderer struct {
	source.Stateless
	source.Unversioned
}

// Sources is the job, its variables, and what its functions read.
func (Renderer) Sources(_ context.Context, tree *source.Tree, target schema.Target) []string {
	job, _ := tree.ReadFile(target.Nomad) // Render reports a file that cannot be read
	files, folders := readByFunctions(job, target)
	return slices.Concat(glob.Literals(target.Nomad), glob.Literals(target.VarFiles...), glob.Literals(files...), allUnder(folders))
}

// Render returns the job as one object.
func (Renderer) Render(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	data, err := tree.ReadNamed(target.Nomad, target.At("nomad"))
	if err != nil {
		return source.Output{}, err
	}
	sources := []string{target.Nomad}
	if nomadjob.IsHCL(target.Nomad) {
		data, sources, err = runInCopy(ctx, tree, target, data)
	} else if len(target.VarFiles) > 0 {
		err = diag.New(target.At("varFiles"), "misplaced-key", "a job in JSON has no variables", "remove varFiles, or name the job's HCL")
	}
	if err != nil {
		return source.Output{}, err
	}
	job, err := nomadjob.Parse(target.Nomad, data)
	return source.Output{Objects: []manifest.Object{job}, Sources: sources}, err
}

// runInCopy has nomad read a copy of the target's sources, which holds the stand-in for the version. It also names the files.
func runInCopy(ctx context.Context, tree *source.Tree, target schema.Target, job []byte) (printed []byte, sources []string, err error) {
	scratch, err := shutdown.TempDir("goldpin-")
	if err != nil {
		return nil, nil, err
	}
	defer shutdown.RemoveTempDir(scratch)
	// The copy has the whole path of each file, so that no ../ leaves it.
	inCopy := func(name string) string {
		return filepath.Join(scratch, strings.TrimPrefix(tree.DiskPath(name), filepath.VolumeName(tree.Root)))
	}
	if sources, err = copySources(tree, target, job, inCopy); err != nil {
		return nil, nil, err
	}
	dir := inCopy(target.Folder)
	fromFolder := func(name string) string {
		relative, _ := filepath.Rel(dir, inCopy(name)) // both are in the copy
		return filepath.ToSlash(relative)
	}
	hcl := nomadjob.HCL{Dir: dir, ShownDir: target.Folder, File: fromFolder(target.Nomad), Environment: append(exec.Environment(), "PWD="+dir)}
	for _, name := range target.VarFiles {
		hcl.VarFiles = append(hcl.VarFiles, fromFolder(name))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	root := filepath.ToSlash(tree.Root)
	if tree.StandIn {
		root = standInRoot
	}
	printed, err = hcl.JSON(ctx)
	return bytes.ReplaceAll(printed, []byte(filepath.ToSlash(inCopy(""))), []byte(root)), sources, err
}

func copySources(tree *source.Tree, target schema.Target, job []byte, inCopy func(name string) string) (copied []string, err error) {
	contents := map[string][]byte{target.Nomad: job}
	if tree.StandIn {
		contents[target.Nomad] = withoutChance(job, tree.Version)
	}
	for i, name := range target.VarFiles {
		if contents[name], err = tree.ReadNamed(name, target.AtItem("varFiles", i)); err != nil {
			return nil, err
		}
	}
	files, folders := readByFunctions(job, target)
	for _, name := range files {
		if data, err := tree.ReadFile(name); err == nil {
			contents[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) { // nomad says where a missing one is asked for
			return nil, err
		}
	}
	if len(folders) > 0 {
		for _, name := range glob.Files(tree.Root, append(allUnder(folders), glob.Excluding(tree.Generated...)...)) {
			if data, err := tree.ReadFile(name); err == nil { // the job may well not need one that cannot be read
				contents[name] = data
			}
		}
	}
	for name, data := range contents {
		if err := os.MkdirAll(filepath.Dir(inCopy(name)), 0o700); err != nil {
			return nil, err
		}
		if name == target.Nomad || slices.Contains(target.VarFiles, name) {
			data = manifest.Decode(data)
		}
		if err := os.WriteFile(inCopy(name), tree.Content(data), 0o600); err != nil {
			return nil, err
		}
		copied = append(copied, name)
	}
	slices.Sort(copied)
	return copied, nil
}
