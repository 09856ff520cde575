package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// read hands over the content of each entry, through the shared git process or one of its own.
func (r *Repo) read(ctx context.Context, entries []Entry, use func(Entry, []byte) error) error {
	if len(entries) == 0 {
		return nil
	}
	if shared := r.shared(); shared != nil {
		return shared.blobs.read(entries, use)
	}
	blobs, err := r.openBlobs(ctx)
	if err != nil {
		return err
	}
	defer blobs.close()
	return blobs.read(entries, use)
}

// blobReader is a running `git cat-file --batch`. It is safe for concurrent use.
type blobReader struct {
	close func()

	mutex     sync.Mutex
	questions io.Writer
	answers   *bufio.Reader
}

func (r *Repo) openBlobs(ctx context.Context) (*blobReader, error) {
	command := r.command(ctx, "cat-file", "--batch")
	questions, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		return nil, err
	}
	return &blobReader{questions: questions, answers: bufio.NewReaderSize(answers, 64<<10), close: func() {
		_, _, _ = questions.Close(), answers.Close(), command.Wait() // a git that failed has shown as a short read
	}}, nil
}

func (b *blobReader) read(entries []Entry, use func(Entry, []byte) error) error {
	const atOnce = 50 // their ids fit into any pipe, so the write never waits for the read
	for some := range slices.Chunk(entries, atOnce) {
		if err := b.readSome(some, use); err != nil {
			return err
		}
	}
	return nil
}

// readSome reads every answer even after a fault, as the next caller would take the rest for its own.
func (b *blobReader) readSome(entries []Entry, use func(Entry, []byte) error) (first error) {
	var wanted strings.Builder
	for _, entry := range entries {
		wanted.WriteString(entry.blob + "\n")
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, err := io.WriteString(b.questions, wanted.String()); err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := b.next(entry)
		if first = cmp.Or(first, err); first == nil {
			first = use(entry, content)
		}
	}
	return first
}

func (b *blobReader) next(entry Entry) ([]byte, error) {
	header, _ := b.answers.ReadString('\n') // a git that failed shows as a short one
	size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, entry.blob+" blob ")))
	if err != nil {
		return nil, fmt.Errorf("the repository lacks the content of %s", entry.Path)
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(b.answers, content)
	return content[:size], err
}
