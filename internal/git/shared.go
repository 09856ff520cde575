package git

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
)

// sharedCommit answers the questions of many units about one commit, with one git process for each kind of question.
type sharedCommit struct {
	commit  string
	entries func() ([]Entry, error) // in order of path

	mutex     sync.Mutex
	questions io.WriteCloser
	blobs     *bufio.Reader
}

type sharedKey struct{}

// Share says that many units will ask about a commit, until done is called. Remember must have been called.
func Share(ctx context.Context, r *Repo, commit string) (done func(), err error) {
	shared := &sharedCommit{commit: commit, entries: sync.OnceValues(func() ([]Entry, error) {
		entries, err := r.List(ctx, commit)
		slices.SortFunc(entries, byPath)
		return entries, err
	})}
	command := r.command(ctx, "cat-file", "--batch")
	questions, inErr := command.StdinPipe()
	blobs, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		return nil, err
	}
	shared.questions, shared.blobs = questions, bufio.NewReaderSize(blobs, 64<<10)
	r.answers.Store(sharedKey{}, shared)
	return func() {
		r.answers.Delete(sharedKey{})
		_, _ = questions.Close(), command.Wait() // a git that failed has shown as a short read
	}, nil
}

func byPath(a, b Entry) int { return cmp.Compare(a.Path, b.Path) }

func (r *Repo) shared() *sharedCommit {
	if r.answers == nil {
		return nil
	}
	stored, _ := r.answers.Load(sharedKey{})
	shared, _ := stored.(*sharedCommit)
	return shared
}

func (s *sharedCommit) read(entries []Entry, use func(Entry, []byte) error) error {
	const atOnce = 50 // their ids fit into any pipe, so the write never waits for the read
	for some := range slices.Chunk(entries, atOnce) {
		contents, err := s.contentsOf(some)
		for i := 0; err == nil && i < len(some); i++ {
			err = use(some[i], contents[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// contentsOf reads every answer even after a fault, as the next caller would take the rest for its own.
func (s *sharedCommit) contentsOf(entries []Entry) ([][]byte, error) {
	var wanted strings.Builder
	for _, entry := range entries {
		wanted.WriteString(entry.blob + "\n")
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, err := io.WriteString(s.questions, wanted.String()); err != nil {
		return nil, err
	}
	contents, faults := make([][]byte, len(entries)), make([]error, len(entries))
	for i, entry := range entries {
		contents[i], faults[i] = nextBlob(s.blobs, entry)
	}
	return contents, cmp.Or(faults...)
}

// entriesAt picks from a sorted listing the entries at or under the paths.
func entriesAt(all []Entry, paths []string) (entries []Entry) {
	for _, name := range paths {
		if name = path.Clean(name); name == "." {
			return slices.Clone(all)
		}
		at, isFile := slices.BinarySearchFunc(all, Entry{Path: name}, byPath)
		if isFile {
			entries = append(entries, all[at])
		}
		folder := name + "/"
		for at, _ = slices.BinarySearchFunc(all, Entry{Path: folder}, byPath); at < len(all) && strings.HasPrefix(all[at].Path, folder); at++ {
			entries = append(entries, all[at])
		}
	}
	slices.SortFunc(entries, byPath)
	return slices.Compact(entries)
}
