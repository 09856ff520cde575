package forge

import (
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Repo names a repository.
type Repo struct{ Owner, Name string }

var repoPattern = lazyregexp.New(`^(\w[\w.-]*)/([\w.-]+)$`)

// ParseRepo reads OWNER/NAME.
func ParseRepo(text string) (Repo, error) {
	parts := repoPattern.FindStringSubmatch(text)
	if parts == nil || parts[2] == "." || parts[2] == ".." {
		return Repo{}, fmt.Errorf("%q is not a repository name of the form OWNER/NAME", text)
	}
	return Repo{Owner: parts[1], Name: parts[2]}, nil
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Is compares names as forges do, ignoring case.
func (r Repo) Is(other Repo) bool { return strings.EqualFold(r.String(), other.String()) }

// Repository is what a forge knows of a repository.
type Repository struct {
	Repo          Repo // its present name
	DefaultBranch string
	URL           string // its web page
	Archived      bool
	Private       bool // not everyone can see it, or the forge does not say
	Automerge     bool // it has AutomergeTopic
}

// AutomergeTopic is the topic by which a repository consents to goldpin's merges.
const AutomergeTopic = "goldpin-automerge"
