package forge

import (
	"crypto/sha1" //nolint:gosec // git names objects with it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

// Commit is one commit.
type Commit struct {
	SHA     string
	Tree    string // for the forge's own use
	Message string
	Parents []string
	Time    time.Time // the committer's; zero if it was read from a checkout
}

// MaxFileHistory is how many commits History.FileHistory lists.
const MaxFileHistory = 30

// Comparison relates a head to a base.
type Comparison struct {
	MergeBase Commit
	Ahead     []Commit // reachable from the head and not from the base, in any order
}

// Mode is a file's git mode.
type Mode string

// The modes that a file in a tree can have.
const (
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
)

// IsFile reports whether the mode is that of a file with content of its own.
func (m Mode) IsFile() bool { return m == Regular || m == Executable }

// Entry is one file of a tree. Folders are not listed.
type Entry struct {
	Path string // from the root, with forward slashes
	Mode Mode
	Blob string // git's id of the content; empty in a folder
	Size int64
}

// Tree is all the files of a commit, sorted by path.
type Tree struct {
	Entries []Entry
	// Walked is set if the forge cut the listing short, so that it was completed folder by folder.
	Walked bool
}

// File is one file's part in a Change.
type File struct {
	Path    string
	Mode    Mode // carry the old one over; empty means Regular
	Content []byte
	Blob    string // in place of Content: an object that the repository already has
	Delete  bool   // the file must exist
}

// Change is one commit to make on a branch.
type Change struct {
	Branch string
	Base   string // the branch that it starts from and merges into
	// Head is the commit at which the branch was seen, or empty to create the branch.
	Head string
	// Parent, from History, is the commit to build on: Head itself or, for a branch that is new or
	// wholly merged, the head of the base branch.
	Parent Commit
	// Merge, if set, is the head of the base branch and becomes a second parent. Files then lists
	// every file in which the result differs from Merge, not from Parent.
	Merge *Commit
	// Pull is the branch's open pull request, if any, for forges that can merge only through one.
	Pull int
	// Undo is for forges that can only make a merge without conflicts, and commit it before Merge.
	Undo    Undo
	Message string
	Files   []File
}

// Undo is a commit on top of Change.Parent that takes back what stands in the way of Change.Merge.
type Undo struct {
	Message string
	Files   []File // none if there is nothing to take back
}

// BlobID computes git's id for content, in the hash of the repository that the id like comes from.
func BlobID(content []byte, like string) string {
	hash := sha1.New() //nolint:gosec // git names objects with it
	if len(like) == 2*sha256.Size {
		hash = sha256.New()
	}
	hash.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}
