package pin

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	urlStart = lazyregexp.New(`^https?://(?:[^/@\s]*@)?([^/\s]+)/\S+$`)
	// refRoute is what GitHub, Gitea and GitLab put between a repository and the ref of a download, a raw file or an archive.
	refRoute   = lazyregexp.New(`^(?:releases/download/|-/releases/|(?:-/)?(?:raw|archive)/)`)
	refQualify = lazyregexp.New(`^(?:refs/tags/|tag/)`)
	archiveEnd = lazyregexp.New(`\.(?:tar\.gz|tar\.bz2|tgz|tar|zip)$`)
	hashWord   = lazyregexp.New(`^(?:checksum|sha\d|digest|hash(?:es)?$|integrity|md5|verification)`)
	sumCommand = lazyregexp.New(`\b(?:sha\d*|md5)sum\b`)
	// bareHash is not that of an image or of ADD --checksum, which follows a colon.
	bareHash = lazyregexp.New(`[^:\w][0-9a-fA-F]{32,}`)
)

// refInURL returns where the ref stands in the URL of one of a repository's files.
func refInURL(url, repository string, tag tagPattern) (ref span, found bool) {
	start := urlStart.FindStringSubmatchIndex(url)
	if start == nil {
		return ref, false
	}
	host, folder, _ := strings.Cut(repository, "/")
	given := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(url[start[2]:start[3]]), "www."), ":443")
	raw := given == "raw."+host || given == "raw.githubusercontent.com" && host == "github.com"
	at := start[3] + len(folder) + len("//")
	if given != host && !raw || at > len(url) || !strings.EqualFold(url[start[3]:at], "/"+folder+"/") {
		return ref, false
	}
	route := refRoute.FindString(url[at:])
	if raw {
		route = ""
	} else if route == "" || route == "-/releases/" && !strings.Contains(url, "/downloads/") {
		return ref, false
	}
	at += len(route)
	at += len(refQualify.FindString(url[at:]))
	rest, _, _ := strings.Cut(url[at:], "?")
	parts := 1
	if strings.HasPrefix(rest, tag.before) {
		parts += strings.Count(tag.before+tag.after, "/")
	}
	segments := strings.SplitN(rest, "/", parts+1)
	name := strings.Join(segments[:min(parts, len(segments))], "/")
	return span{at, at + len(archiveEnd.ReplaceAllString(name, ""))}, true
}

// fileURLs finds the tag in each value that is the URL of a release's download, a raw file or an archive.
func (s *search) fileURLs(root value) {
	// A workflow is left out even where files: covers it, as the token may not be allowed to edit one.
	if isWorkflow(s.name) || isChangelog(s.name) || s.isChartIndex() {
		return
	}
	s.urlsIn(root, s.syntax == dockerfileSyntax && sumCommand.Match(s.data) && bareHash.Match(s.data))
}

// urlsIn searches a mapping or a list. A checksum beside a list is taken to cover its URLs, which are often mirrors.
func (s *search) urlsIn(parent value, besideHash bool) {
	children := parent.children()
	besideHash = besideHash || slices.ContainsFunc(children, isChecksum)
	for _, v := range children {
		switch {
		case isDescriptive(v.key):
		case !v.is(yaml.ScalarNode):
			s.urlsIn(v, besideHash && (v.is(yaml.SequenceNode) || s.syntax == dockerfileSyntax))
		case strings.HasPrefix(v.text(), "http"):
			// A link to a branch, such as that of a schema or an icon, pins nothing.
			ref, found := refInURL(v.text(), address(s.rule.Source), s.run.tag)
			if found && gitRefInURL.read(v.text()[ref.start:ref.end], s.run.tag).reason != NotATag {
				s.addURL(v, ref, besideHash)
			}
		}
	}
}

func isChecksum(field value) bool {
	return slices.ContainsFunc(wordsOf(field.key), hashWord.MatchString) && (field.text() != "" || len(field.children()) > 0)
}

// addURL records a URL's ref, and each repeat of its version in the rest of the URL.
func (s *search) addURL(v value, ref span, besideHash bool) {
	first := len(s.sites)
	tag := s.addPart(v, ref.start, ref.end, gitRefInURL)
	rest := []byte(v.text()[ref.end:])
	if tag.version != nil && tag.version.parts == fullParts {
		number := strings.TrimLeft(tag.text, "vV")
		for at := range occurrences(rest, number) {
			if at > 0 && !isDigit(rest[at-1]) && rest[at-1] != '.' && !continuesNumber(rest[at+len(number):]) {
				s.addPart(v, ref.end+at, ref.end+at+len(number), kind{plus: gitRefInURL.plus})
			}
		}
	}
	for _, found := range s.sites[first:] {
		if besideHash || contains(rest, "checksum=", "#sha") {
			found.hold(BesideChecksum)
		}
	}
}

func continuesNumber(rest []byte) bool {
	return len(rest) > 0 && isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1])
}
