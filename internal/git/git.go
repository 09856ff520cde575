// Package git reads the local repository through the git program. It never changes a branch, the index or the working tree.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Repo is a checkout, seen from one folder in it.
type Repo struct {
	// Top is the checkout's folder on disk.
	Top string
	// Prefix is the slash path from Top to the folder that was opened; "." if they are the same.
	Prefix string
	// Credential, if set, is offered to its server when history must be fetched.
	Credential Credential

	answers   *sync.Map // nil unless Remember was called
	submodule bool      // Top is the folder of a submodule that is checked out
	bare      bool      // Top is a submodule's folder under .git, whose working tree may be gone
}

// Open finds the checkout that holds dir. With none, the error is a diag.List.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := (&Repo{Top: dir}).text(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("this command reads the repository's history, and needs git on PATH: %w", err)
	} else if err != nil {
		return nil, diag.New(diag.Position{}, "no-repository", "this command reads the repository's history: "+err.Error(), "run it in a git checkout")
	}
	top, prefix, _ := strings.Cut(out, "\n")
	return &Repo{Top: top, Prefix: path.Clean(prefix)}, nil
}

// CheckReadable fails with git's reason if dir is in a checkout that git will not read. With no git or no checkout it passes.
func CheckReadable(ctx context.Context, dir string) error {
	if _, found := folderInCheckout(dir); !found {
		return nil
	}
	// The name is of no matter: this has git read the config and the index.
	_, err := (&Repo{Top: dir}).text(ctx, "ls-files", "--", ".gitignore")
	switch {
	case err == nil || errors.Is(err, exec.ErrNotFound) || strings.Contains(err.Error(), "not a git repository (or any"):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return diag.New(diag.Position{}, "no-repository", "git does not read this checkout: "+err.Error(), "mend what git names, and run goldpin again")
}

// FromTop turns a slash path from the opened folder into one from the top of the checkout.
func (r *Repo) FromTop(name string) string { return path.Join(r.Prefix, name) }

// FromFolder is the inverse of FromTop.
func (r *Repo) FromFolder(name string) string {
	up := ""
	for prefix := r.Prefix; prefix != "."; prefix, up = path.Dir(prefix), up+"../" {
		if rest, inside := strings.CutPrefix(name, prefix+"/"); inside {
			return up + rest
		}
	}
	return up + name
}

var remotePath = lazyregexp.New(`^(?:[a-z+]+://[^/]+/(?:.*/)?|[^/]+:)([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// RemoteName returns the OWNER/NAME in the address of the remote, or "" if it has none.
func (r *Repo) RemoteName(ctx context.Context) string {
	if found := remotePath.FindStringSubmatch(RemoteURL(ctx, r)); found != nil {
		return found[1]
	}
	return ""
}

// RemoteURL returns the address of the remote, or "" if there is none.
func RemoteURL(ctx context.Context, r *Repo) string {
	address, _ := r.text(ctx, "config", "--get", "remote."+r.remote(ctx)+".url") // unset is no error here
	return address
}

// Identity returns "Name <address>" from git's configuration as seen in dir, or "" if it lacks either.
func Identity(ctx context.Context, dir string) string {
	repo := &Repo{Top: dir}
	name, _ := repo.text(ctx, "config", "--get", "user.name") // unset is no error here
	address, _ := repo.text(ctx, "config", "--get", "user.email")
	if name == "" || address == "" {
		return ""
	}
	return name + " <" + address + ">"
}

// remote is origin, or else the first remote there is.
func (r *Repo) remote(ctx context.Context) string {
	out, _ := r.text(ctx, "remote") // fetch reports a remote that is absent
	if names := strings.Fields(out); len(names) > 0 && !strings.Contains("\n"+out+"\n", "\norigin\n") {
		return names[0]
	}
	return "origin"
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.Top
	command.Env = append(environment(r.Top), "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C")
	if r.submodule { // it has the owner of its checkout, which git has accepted
		command.Env = append(command.Env, configVariables(command.Env, [2]string{trustSetting, filepath.ToSlash(r.Top)})...)
	}
	if r.bare {
		command.Env = append(command.Env, "GIT_DIR=.", "GIT_WORK_TREE=.")
	}
	return command
}

func output(command *exec.Cmd) ([]byte, error) {
	out, err := command.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git %s: %s", command.Args[1], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

func (r *Repo) text(ctx context.Context, args ...string) (string, error) {
	out, err := output(r.command(ctx, args...))
	return strings.TrimRight(string(out), "\r\n"), err
}

func (r *Repo) records(ctx context.Context, args ...string) ([]string, error) {
	return recordsOf(r.command(ctx, args...))
}

// recordsOf returns the output of a command that ends each record with a NUL.
func recordsOf(command *exec.Cmd) ([]string, error) {
	out, err := output(command)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}
