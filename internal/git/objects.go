package git

import (
	"context"
	"strings"
)

// Object is a commit as git stores it.
type Object struct {
	SHA, Tree, Message string
	Parents            []string
}

// ReadCommit returns the commit that a full id, also a tag object's, leads to; or nil if the checkout lacks it.
func ReadCommit(ctx context.Context, r *Repo, id string) *Object {
	found, _ := r.objects(ctx, "--no-walk", "--end-of-options", id+"^{commit}") // git fails for one that it lacks
	if len(found) == 0 {
		return nil
	}
	return &found[0]
}

// ReadAhead returns the commits that head has and base lacks.
func ReadAhead(ctx context.Context, r *Repo, base, head string) ([]Object, error) {
	return r.objects(ctx, "--end-of-options", head, "^"+base)
}

func (r *Repo) objects(ctx context.Context, args ...string) ([]Object, error) {
	records, err := r.records(ctx, append(append([]string{"log", "-z", "--format=%H %T %P%n%B", "--no-show-signature", "--encoding=UTF-8"}, args...), "--")...)
	var found []Object
	for _, record := range records {
		header, message, _ := strings.Cut(record, "\n")
		if ids := strings.Fields(header); len(ids) >= 2 {
			found = append(found, Object{SHA: ids[0], Tree: ids[1], Parents: ids[2:], Message: message})
		}
	}
	return found, err
}

// ReadBlob returns a file's content by its id.
func ReadBlob(ctx context.Context, r *Repo, id string) ([]byte, error) {
	return output(r.command(ctx, "cat-file", "blob", "--end-of-options", id))
}

// Stored returns an entry's git mode and the id of its content.
func Stored(e Entry) (mode, blob string) { return e.mode, e.blob }

// FetchCommits asks the remote for those of the commits that the checkout lacks. It changes no ref.
func FetchCommits(ctx context.Context, r *Repo, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	// Git does not reach for the remote if it has them all.
	return r.fetch(ctx, []string{"--no-tags", "--no-write-fetch-head"}, ids...)
}
