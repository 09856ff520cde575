package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
)

// Credential is a token and the one server that may see it.
type Credential struct{ Server, Token string }

// Complete gives a shallow checkout the rest of its history and the tags, and one that was made without tags those alone.
// Any other checkout stays offline.
func (r *Repo) Complete(ctx context.Context) error {
	lacksTags := make(chan bool, 1)
	go func() { lacksTags <- r.lacksTags(ctx) }()
	if shallow, err := r.isShallow(ctx); err != nil {
		return err
	} else if !shallow {
		if <-lacksTags {
			_ = r.fetch(ctx, []string{"--tags"}, r.Resolve(ctx, "HEAD")) // there may be none, so being offline is no failure
		}
		return nil
	}
	// Naming the commits where history stops, and no branch, keeps every other branch out of the fetch.
	roots, err := r.text(ctx, "rev-list", "--max-parents=0", "HEAD")
	if err != nil {
		return err
	}
	if err := r.fetch(ctx, []string{"--unshallow", "--tags"}, strings.Fields(roots)...); err != nil {
		// A tag that differs here, as the one that a workflow runs for may, fails the fetch after all else has arrived.
		if shallow, _ := r.isShallow(ctx); !shallow && ctx.Err() == nil {
			return nil
		}
		return fmt.Errorf("the checkout is shallow and its history cannot be fetched: %w\n  fix: check out with `fetch-depth: 0`", err)
	}
	return nil
}

func (r *Repo) isShallow(ctx context.Context) (bool, error) {
	answer, err := r.text(ctx, "rev-parse", "--is-shallow-repository")
	return answer != "false", err
}

// lacksTags reports whether there is no tag, in a checkout that would not have fetched any: a workflow's, or a clone with --no-tags.
func (r *Repo) lacksTags(ctx context.Context) bool {
	if r.Credential.Server == "" {
		options, _ := r.text(ctx, "config", "--get-regexp", `^remote\..*\.tagopt$`) // unset is no error here
		if options == "" || !strings.Contains(options+"\n", "remote."+r.remote(ctx)+".tagopt --no-tags\n") {
			return false
		}
	}
	tag, _ := r.text(ctx, "for-each-ref", "--count=1", "refs/tags")
	return tag == ""
}

// Find returns the commit that a revision names, asking the remote if it is not here, or "" if neither has it.
func (r *Repo) Find(ctx context.Context, revision string) string {
	if sha := r.Resolve(ctx, revision); sha != "" {
		return sha
	}
	remote := r.remote(ctx)
	if sha := r.Resolve(ctx, remote+"/"+revision); sha != "" {
		return sha
	}
	// With a colon or a star the revision would be a refspec, which can write local refs.
	name := strings.TrimPrefix(revision, remote+"/")
	if strings.ContainsAny(name, ":*") || r.fetch(ctx, []string{"--no-tags"}, name) != nil {
		return ""
	}
	return r.Resolve(ctx, "FETCH_HEAD")
}

// DefaultBranch returns a revision for the remote's default branch, or for a local main or master; or "".
func (r *Repo) DefaultBranch(ctx context.Context) string {
	remote := r.remote(ctx)
	for _, name := range []string{remote + "/HEAD", remote + "/main", remote + "/master", "main", "master"} {
		if r.Resolve(ctx, name) != "" {
			return name
		}
	}
	return ""
}

func (r *Repo) fetch(ctx context.Context, options []string, wanted ...string) error {
	args := append([]string{"fetch", "--quiet", "--no-recurse-submodules", "--no-auto-gc"}, options...)
	command := r.command(ctx, append(append(args, "--end-of-options", r.remote(ctx)), wanted...)...)
	command.Env = append(command.Env, r.authorization(ctx, command.Env)...)
	_, err := output(command)
	return err
}

// authorization passes the token through the environment, unless the checkout kept credentials of its own.
func (r *Repo) authorization(ctx context.Context, environment []string) []string {
	server := strings.TrimSuffix(r.Credential.Server, "/") + "/"
	if r.Credential.Token == "" || server == "/" {
		return nil
	}
	if kept, _ := r.text(ctx, "config", "--get-urlmatch", "http.extraheader", server); kept != "" {
		return nil
	}
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + r.Credential.Token))
	return configVariables(environment, [2]string{"http." + server + ".extraheader", "Authorization: Basic " + basic}, [2]string{"http.followRedirects", "false"})
}

// ForkPoint returns the commit at which HEAD's history leaves that of a revision, fetching what is needed to know it.
func (r *Repo) ForkPoint(ctx context.Context, revision string) (string, error) {
	if revision == "" {
		return "", diag.New(diag.Position{}, "no-base", "there is no branch to compare with", "name one with --base")
	}
	if err := r.Complete(ctx); err != nil {
		return "", err
	}
	if fork, _ := r.text(ctx, "merge-base", "--end-of-options", revision+"^{commit}", "HEAD"); fork != "" {
		return fork, nil
	}
	commit := r.Find(ctx, revision)
	if commit == "" {
		return "", diag.New(diag.Position{}, "no-base", fmt.Sprintf("the base %q is no commit, here or on the remote", revision), "give --base a branch, a tag or a commit")
	}
	return cmp.Or(r.MergeBase(ctx, commit, "HEAD"), commit), nil
}
