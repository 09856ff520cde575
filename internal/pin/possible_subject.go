package pin

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/schema"
)

type subjectKind int

const (
	chartSubject subjectKind = iota
	imageSubject
	repositorySubject
)

// subject is a chart, an image or a repository of the producer's, in lower case.
type subject struct {
	rule       schema.Pin
	kind       subjectKind
	host, path string // the host may be unknown
	// baseWords are those of the path's last part. Every file that names the subject holds longestWord.
	baseWords   []string
	longestWord string
}

func subjectsOf(rules []schema.Pin) (subjects []subject) {
	for _, rule := range rules {
		one := subject{rule: rule, kind: repositorySubject, path: strings.ToLower(rule.Uses + rule.Of)}
		switch {
		case rule.Chart != "":
			one.kind, one.path = chartSubject, strings.ToLower(path.Base(rule.Chart))
		case rule.Image != "":
			full := strings.ToLower(imageName(rule.Image))
			one.kind, one.host, one.path = imageSubject, strings.Split(full, "/")[0], withoutHost(full)
		case rule.Source != "":
			one.host, one.path, _ = strings.Cut(address(rule.Source), "/")
		}
		one.baseWords = wordsOf(path.Base(one.path))
		known := slices.ContainsFunc(subjects, func(other subject) bool {
			return other.kind == one.kind && other.path == one.path && (other.host == one.host || one.host == "")
		})
		if len(one.baseWords) > 0 && !known {
			one.longestWord = slices.MaxFunc(one.baseWords, func(a, b string) int { return len(a) - len(b) })
			subjects = append(subjects, one)
		}
	}
	return subjects
}

// wordsOf splits an identifier in any style: certManager, CERT_MANAGER, cert-manager.
func wordsOf(identifier string) (words []string) {
	isUpper := func(at int) bool { return identifier[at] >= 'A' && identifier[at] <= 'Z' }
	for end := 0; end < len(identifier); {
		start := end
		for end < len(identifier) && isWordByte(identifier[end]) && (end == start || !isUpper(end) || isUpper(end-1)) {
			end++
		}
		if end == start {
			end++
		} else {
			words = append(words, strings.ToLower(identifier[start:end]))
		}
	}
	return words
}

var (
	// artifactWords make a key one that says what is fetched.
	artifactWords = strings.Fields("chart image img repository repo url source src uses module package registry")
	// neutralWords say what part of a pin a key holds, or where it applies, and not what is pinned.
	neutralWords = slices.Concat(artifactWords, strings.Fields("version ver tag ref revision rev semver branch name id release helm git oci docker "+
		"container default value target new spec metadata with env vars args options opts props config pinned pin current desired "+
		"prod production staging stage dev var local remote"))
	// commonNames are in most repositories, whatever they pin.
	commonNames = strings.Fields("app api web ui server client service chart charts core base common lib cli tool tools main agent operator " +
		"controller manager backend frontend worker image action actions config test")
)

// stemOf is what an identifier says besides its neutral words: go for GO_VERSION, nothing for imageTag.
func stemOf(identifier string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(identifier), func(word string) bool { return slices.Contains(neutralWords, word) }), " ")
}

// isIdentifiedBy reports whether an identifier is the subject's base name with only neutral words around it, after any dotted prefix.
func (s subject) isIdentifiedBy(identifier string) bool {
	base, owner := strings.Join(s.baseWords, ""), path.Dir(s.path)
	for more := true; more; _, identifier, more = strings.Cut(identifier, ".") {
		words := wordsOf(identifier)
		for first := range words {
			for last := first; last < len(words) && last <= first+len(s.baseWords); last++ {
				if strings.Join(words[first:last+1], "") != base {
					continue
				}
				if rest := stemOf(strings.Join(slices.Concat(words[:first], words[last+1:]), " ")); rest == "" || rest == owner {
					return true
				}
			}
		}
	}
	return false
}

// isAboutImage is true of a key such as platformImageTag. A chart's images need not have the chart's version.
func (s subject) isAboutImage(key string) bool {
	return slices.Contains(wordsOf(key), "image") && !slices.Contains(s.baseWords, "image")
}

func (s subject) hasCommonName() bool { return slices.Contains(commonNames, path.Base(s.path)) }

// isAddressedBy reports whether a path or URL leads to the subject.
func (s subject) isAddressedBy(reference string) bool {
	reference = strings.ToLower(reference)
	if s.kind == chartSubject {
		return s.isChartAt(reference)
	}
	for start, end := range wordsIn([]byte(reference), s.path) {
		before, after := reference[:start], strings.TrimPrefix(reference[end:], ".git")
		ends := after == "" || strings.ContainsAny(after[:1], ":@?#") || after[0] == '/' && s.kind == repositorySubject
		if ends && s.mayFollow(before) {
			return true
		}
	}
	return false
}

// mayFollow reports whether the subject's path, after a prefix, is still the subject: not on another host, and not in another folder.
func (s subject) mayFollow(prefix string) bool {
	if prefix != "" && !strings.ContainsAny(prefix[len(prefix)-1:], "/:") {
		return false
	}
	parts := strings.FieldsFunc(prefix, func(r rune) bool { return r == '/' || r == '@' || r == ':' && strings.HasSuffix(prefix, ":") })
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "library" || part == "repos" || strings.HasSuffix(part, ":") })
	if len(parts) == 0 {
		return true
	}
	switch host := parts[len(parts)-1]; s.host {
	case "":
		return isRegistry(host)
	case "github.com":
		return strings.Contains(host, "github")
	default:
		return strings.HasSuffix(host, s.host) || isDockerHub(host) && isDockerHub(s.host)
	}
}

// isChartAt is true of ALIAS/NAME, and of a URL that ends in the name and fits the rule's repository.
func (s subject) isChartAt(reference string) bool {
	folder, name := path.Split(strings.TrimSuffix(reference, "/"))
	name, _, _ = strings.Cut(name, ":")
	first, _, _ := strings.Cut(folder, "/")
	switch {
	case name != s.path || strings.HasPrefix(folder, "."):
		return false
	case s.rule.Repository != "" && isRegistry(first):
		return sameRepository(folder, s.rule.Repository)
	}
	// Without its scheme, a registry's path is more likely an image's, and a page on the web is no chart.
	return !isRegistry(first) || first == "oci:"
}
