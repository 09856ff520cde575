// Package exec renders a target by running the user's own program.
package exec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/schema"
)

// outputName stands where a file's name would. Documents with no name of their own go by it.
const outputName = "output"

var (
	errTimeLimit = errors.New("time limit")
	errSizeLimit = errors.New("size limit")
)

// Renderer renders `exec` targets.
type Renderer struct {
	source.Stateless
	source.Unversioned
}

// Sources takes each argument for the name of a file.
func (Renderer) Sources(_ context.Context, _ *source.Tree, target schema.Target) []string {
	var names []string
	for _, argument := range target.Exec {
		if name := path.Join(target.Folder, argument); name != "." {
			names = append(names, name)
		}
	}
	return glob.Literals(names...)
}

// Render runs the target's program and reads what it prints. With a stand-in or an overlay it runs in a copy.
func (Renderer) Render(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	root, cut := tree.Root, diag.List(nil)
	if tree.StandIn || len(tree.Overlay) > 0 {
		scratch, err := shutdown.TempDir("goldpin-")
		if err != nil {
			return source.Output{}, err
		}
		defer shutdown.RemoveTempDir(scratch)
		if root, cut, err = copyTree(ctx, tree, filepath.Join(scratch, "tree")); err != nil {
			return source.Output{}, fmt.Errorf("copy the work tree for target %s: %w", target.Name, err)
		}
	}
	printed, err := run(ctx, target, filepath.Join(root, target.Folder), tree.Version)
	if err != nil {
		return source.Output{}, withCutLinks(err, cut)
	}
	objects, err := parse(printed, target)
	return source.Output{Objects: objects}, err
}

func run(ctx context.Context, target schema.Target, dir, version string) ([]byte, error) {
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(target.Timeout, func() { cancel(errTimeLimit) }).Stop()

	stdout, stderr := &capped{overflow: func() { cancel(errSizeLimit) }}, &tail{}
	cmd := exec.CommandContext(limited, target.Exec[0], target.Exec[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	cmd.Env = append(withoutCredentials(os.Environ()), "PWD="+dir, "GOLDPIN_VERSION="+version)
	cmd.WaitDelay = time.Second // a child left in the background may hold the pipes open
	err := runAsGroup(cmd)

	at, program := target.At("exec"), target.Exec[0]
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(context.Cause(limited), errSizeLimit):
		return nil, diag.New(at, "limit", fmt.Sprintf("%s printed more than the limit of %d MiB", program, manifest.MaxFileBytes>>20),
			"split its output over several targets")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.data.Bytes(), nil
	case errors.Is(context.Cause(limited), errTimeLimit):
		return nil, diag.New(at, "exec-timeout", fmt.Sprintf("%s was stopped at its time limit of %s%s", program, target.Timeout, stderr),
			"raise the target's timeout; the program gets no input, so it must not wait for any")
	case exited:
		return nil, diag.New(at, "exec", fmt.Sprintf("%s failed: %s%s", program, exit, stderr),
			"mend the program; for goldens it runs in a copy with no .git, and with a stand-in for the version")
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return nil, diag.New(at, "exec", "the program "+program+" was not found",
			"install it, or start a path with ./; there is no shell, so each argument is an item of its own")
	}
	return nil, diag.New(at, "exec", fmt.Sprintf("%s cannot be started: %s", program, errors.Unwrap(err)),
		"make it executable and give it a #! line, or name its interpreter first")
}

func parse(printed []byte, target schema.Target) ([]manifest.Object, error) {
	objects, err := manifest.Parse(outputName, printed)
	var problems diag.List
	if err := problems.Collect(err); err != nil {
		return nil, err
	}
	for _, object := range objects {
		if object.Map() == nil && manifest.List(object.Tree) == nil {
			problems.Add(object.Source, "syntax", "a document is plain text", "print only YAML or JSON, and send logs to stderr")
		}
	}
	for i, problem := range problems {
		problems[i].Position = target.At("exec")
		problems[i].Problem = fmt.Sprintf("line %d of what %s printed: %s", max(problem.Line, 1), target.Exec[0], problem.Problem)
	}
	return objects, problems.Err()
}

// capped keeps output up to the limit on a file.
type capped struct {
	data     bytes.Buffer
	overflow func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > manifest.MaxFileBytes {
		c.overflow()
		return 0, errSizeLimit
	}
	return c.data.Write(p)
}

// tail keeps the end of a program's messages.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2000
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-keep, 0):]
	return len(p), nil
}

// String gives the messages as indented lines, each with a line break before it.
func (t *tail) String() string {
	var text strings.Builder
	for line := range strings.Lines(strings.TrimSpace(strings.ToValidUTF8(string(t.data), ""))) {
		text.WriteString("\n  | " + strings.TrimRight(line, "\r\n"))
	}
	return text.String()
}
