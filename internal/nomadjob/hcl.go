package nomadjob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// timeLimit is far more than a job takes to parse, but a job can ask to read a file that never ends.
const timeLimit = 2 * time.Minute

// IsHCL reports whether a file's name is that of HCL, and not of JSON.
func IsHCL(name string) bool {
	return strings.EqualFold(path.Ext(name), ".hcl") || strings.EqualFold(path.Ext(name), ".nomad")
}

// Stem is a job's file without its endings.
func Stem(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".nomad")
}

var jobBlock = lazyregexp.New(`(?m)^[ \t]*job[ \t]+("[^"\n]*"|[\w-]+)[ \t]*\{`)

// HoldsJob tells a job from other HCL, such as variables or an agent's config.
func HoldsJob(hcl []byte) bool { return jobBlock.Match(manifest.Decode(hcl)) }

// HCL is a job file for the user's own nomad to read.
type HCL struct {
	// Dir is where nomad runs, and so where the job's file() starts. File and VarFiles are slash paths from there.
	Dir      string
	File     string
	VarFiles []string
	// Piped, if set, is the job, and File only what diagnostics call it.
	Piped []byte
	// ShownDir is what diagnostics call Dir.
	ShownDir string
	// Environment is nomad's, less what it would copy into the job.
	Environment []string
}

var copiedIntoJobs = lazyregexp.New(`(?i)^(NOMAD|VAULT|CONSUL)_`)

// JSON returns what `nomad job run -output` prints, which asks no server. Bad input is a diag.List.
func (h HCL) JSON(ctx context.Context) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	arguments := []string{"job", "run", "-output"}
	for _, file := range h.VarFiles {
		arguments = append(arguments, "-var-file="+asArgument(file))
	}
	job := asArgument(h.File)
	if h.Piped != nil {
		job = "-"
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(limited, "nomad", append(arguments, job)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = h.Dir, bytes.NewReader(h.Piped), &stderr, time.Second
	cmd.Env = append(slices.DeleteFunc(slices.Clone(h.Environment), copiedIntoJobs.MatchString), "CHECKPOINT_DISABLE=1")
	printed, err := cmd.Output()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch at := h.Position(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return printed, nil
	case limited.Err() != nil:
		return nil, diag.New(at, "nomad-job", fmt.Sprintf("nomad was stopped after %s of reading this job", timeLimit), "see what its functions read")
	case exited:
		return nil, h.problems(stderr.String(), err)
	case errors.Is(err, exec.ErrNotFound):
		return nil, diag.New(at, "nomad-missing", "a job in HCL takes the program nomad to read, and it is not on the PATH",
			"install Nomad, or commit the job's JSON, from `nomad job run -output`, and name that file")
	default:
		return nil, diag.New(at, "nomad-missing", "nomad cannot be started: "+err.Error(), "install Nomad again, or commit the job's JSON")
	}
}

// asArgument keeps nomad from taking a file's name for a flag, or for an address to download.
func asArgument(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return "." + string(filepath.Separator) + name
}

// Position names the job's file.
func (h HCL) Position() diag.Position { return diag.Position{File: path.Join(h.ShownDir, h.File)} }

var (
	preamble   = lazyregexp.New(`^Error getting job struct: (Error parsing job file from .*:\r?\n)?`)
	positioned = lazyregexp.New(`^(.+?):(\d+),(\d+)(?:-[\d,]+)?: (.*)`)
)

// problems gives each line of Nomad's message the position that it names.
func (h HCL) problems(message string, exit error) error {
	const remedy = "mend it until `nomad job run -output` accepts it; variables come only from their defaults and a target's varFiles"
	var problems diag.List
	for line := range strings.Lines(preamble.ReplaceAllString(strings.ToValidUTF8(message, ""), "")) {
		at, text := h.Position(), strings.TrimPrefix(strings.TrimSpace(line), "<nil>: ")
		if found := positioned.FindStringSubmatch(text); found != nil {
			named := func(file string) bool { return strings.HasSuffix(found[1], asArgument(file)) }
			if i := slices.IndexFunc(h.VarFiles, named); i >= 0 {
				at.File = path.Join(h.ShownDir, h.VarFiles[i])
			}
			at.Line, _ = strconv.Atoi(found[2]) // they are digits
			at.Col, _ = strconv.Atoi(found[3])
			text = found[4]
		}
		if text != "" {
			problems.Add(at, "nomad-job", "nomad says: "+text, remedy)
		}
	}
	if problems == nil {
		problems.Add(h.Position(), "nomad-job", "nomad failed: "+exit.Error(), remedy)
	}
	return problems.Err()
}

// Parse returns the job in JSON, which is the content of a file or what nomad printed for it.
func Parse(file string, data []byte) (manifest.Object, error) {
	documents, err := manifest.ParseDocuments(file, data)
	switch {
	case err != nil:
		return manifest.Object{}, err
	case len(documents) != 1 || !IsJob(documents[0]):
		return manifest.Object{}, diag.New(diag.Position{File: file}, "nomad-job", "this file does not hold one Nomad job",
			"name a job's JSON, or its HCL in a file that ends in .hcl or .nomad")
	}
	return FromJSON(documents[0])
}
