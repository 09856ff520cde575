package proposal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Purpose is what a proposal is for.
type Purpose string

// The purposes.
const (
	FollowUp Purpose = "bump"
	Release  Purpose = "release"
)

// ID names a proposal in its branch and its markers.
type ID struct {
	Purpose   Purpose
	Producer  string // OWNER/NAME
	Component string
	Base      string // set it only for a base other than the default branch
	Env       string
}

// branchFolder starts the name of every proposal's branch.
const branchFolder = "goldpin"

var unsafeInRef = lazyregexp.New(`[^\w./-]|\.\.+|/\.|\.lock\b|\.$`)

// Branch is the proposal's branch. No such name is a folder of another, which git would refuse.
func (id ID) Branch() string {
	name := strings.ToLower(id.Producer)
	for _, part := range []struct{ prefix, text string }{{"--", id.Component}, {"--env-", id.Env}, {"--into-", id.Base}} {
		if part.text != "" {
			name += part.prefix + strings.ReplaceAll(part.text, "/", "-")
		}
	}
	return branchFolder + "/" + string(id.Purpose) + "/" + unsafeInRef.ReplaceAllStringFunc(name, func(found string) string {
		return strings.Map(func(r rune) rune {
			if r == '/' || 'a' <= r && r <= 'z' {
				return r
			}
			return '_'
		}, found)
	})
}

func (id ID) String() string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "%2F", "/") }
	return strings.TrimRight(fmt.Sprintf("%s:%s:%s:%s:%s", id.Purpose, escape(strings.ToLower(id.Producer)), escape(id.Component), escape(id.Base), escape(id.Env)), ":")
}

// InPull returns the version that a pull request proposes, or nil if it is not this proposal's.
func (id ID) InPull(pull forge.Pull) *semver.Version { return id.find(pullMarker, pull.Body).version }

var producerField = lazyregexp.New(`(?m)^<!-- goldpin-proposal v1 id=\w+:([^:\s]+)`)

// Renamed returns this ID as it was for the first pull request that is its own but for the producer's name.
func (id ID) Renamed(pulls []forge.Pull) (ID, bool) {
	for _, pull := range pulls {
		if found := producerField.FindStringSubmatch(pull.Body); found != nil {
			if id.Producer = found[1]; id.Branch() == pull.Branch && id.InPull(pull) != nil {
				return id, true
			}
		}
	}
	return ID{}, false
}

// InCommit returns the version in a commit message's last marker for this proposal, or nil.
// A squash merge may or may not have kept the marker.
func (id ID) InCommit(message string) *semver.Version { return id.find(commitMarker, message).version }

// A marker is its format's version, then KEY=VALUE fields. One of another format is not ours to touch.
var (
	pullMarker   = lazyregexp.New(`(?m)^<!-- goldpin-proposal v1 (.*) -->\s*$`)
	commitMarker = lazyregexp.New(`(?m)^Goldpin-Proposal: v1 (.*)$`)
)

// marker is what a commit or pull request says of itself. Without a version, there was none.
type marker struct {
	version *semver.Version

	// In a pull request:
	text        string // a digest of the title and body as we wrote them, so that people's edits can stay
	gaps        int    // see Request.Detail
	withdrawn   bool   // we closed it, so it is no refusal
	refused     string // a digest of the labels and reviewers, if the forge refused any of them
	branchStays bool   // the forge refused to delete its branch
	was         string // see Request.From
	files       string // with was; see fileEdits
	leaves      string // see Request.Leaves

	// In a commit:
	tree  string   // a digest of all its files, which no amended commit matches
	edit  string   // a digest of its changes, which survives a rebase
	from  string   // if the branch is all ours, a digest of the base's side of the files that it changes
	wrote []string // the blobs of Request.Generated, to tell what an amendment changed
	undo  bool     // it takes the edit back, and the commit that makes it again is to follow
}

func (m marker) ours() bool { return m.version != nil }

func (id ID) find(pattern *lazyregexp.Regexp, text string) marker {
	for _, match := range slices.Backward(pattern.FindAllStringSubmatch(text, -1)) {
		fields := map[string]string{}
		for field := range strings.FieldsSeq(match[1]) {
			key, value, _ := strings.Cut(field, "=")
			fields[key] = value
		}
		if version, err := semver.StrictNewVersion(fields["version"]); err == nil && fields["id"] == id.String() {
			gaps, _ := strconv.Atoi(fields["gaps"]) // absent if there are none
			return marker{
				version: version, text: fields["text"], gaps: gaps, withdrawn: fields["closed"] == "goldpin",
				tree: fields["tree"], edit: fields["edit"], from: fields["from"], wrote: strings.Split(fields["wrote"], ","),
				undo: fields["step"] == "undo", refused: fields["refused"], branchStays: fields["branch"] == "stays",
				was: fields["was"], files: fields["files"], leaves: fields["leaves"],
			}
		}
	}
	return marker{}
}

func (id ID) fields(m marker) string {
	text := fmt.Sprintf("id=%s version=%s", id, m.version)
	for _, field := range [][2]string{
		{"text", m.text}, {"tree", m.tree}, {"edit", m.edit}, {"from", m.from}, {"wrote", strings.Join(m.wrote, ",")},
		{"was", m.was}, {"files", m.files}, {"leaves", m.leaves},
	} {
		if field[1] != "" {
			text += " " + field[0] + "=" + field[1]
		}
	}
	if m.gaps > 0 {
		text += " gaps=" + strconv.Itoa(m.gaps)
	}
	if m.undo {
		text += " step=undo"
	}
	if m.withdrawn {
		text += " closed=goldpin"
	}
	return text
}

func (id ID) markBody(body string, m marker) string {
	return fmt.Sprintf("%s\n\n<!-- goldpin-proposal v1 %s -->", Unmarked(body), id.fields(m))
}

// withField adds KEY=VALUE to a body's marker, where a later field wins, and leaves all else as it is.
func withField(body, field string) string {
	all := pullMarker.FindAllStringSubmatchIndex(body, -1)
	if len(all) == 0 {
		return body
	}
	end := all[len(all)-1][3]
	return body[:end] + " " + field + body[end:]
}

// Unmarked returns a pull request's body without its marker.
func Unmarked(body string) string { return strings.TrimSpace(pullMarker.ReplaceAllString(body, "")) }

// markMessage joins any trailers that the message has, as git reads only the last paragraph for them.
func (id ID) markMessage(message string, m marker) string {
	return conventional.WithTrailer(message, "Goldpin-Proposal: v1 "+id.fields(m)) + "\n"
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
