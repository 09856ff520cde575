package pin

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// A version belongs to the nearest thing that has a name: the word before it, its command, or the fields around it.

const (
	// separators stand between a version and the word that leads to it.
	separators = " \t\r\n\\\"'`=:?@,(>{~/_-"
	wordEnds   = " \t\r\n\"'`,;()[]{}<>"
	// maxReferences is how many uses of one variable are followed.
	maxReferences = 20
	// maxReferenceDistance bounds, in bytes, the search for them.
	maxReferenceDistance = 64 << 10
	maxOpenerBytes       = 20 // of referenceStart
)

var (
	commandBreak = lazyregexp.New(`&&|[;|]`)
	// referenceStart is how a use of a variable begins in shells, Make, workflows, Terraform and templates.
	referenceStart  = lazyregexp.New(`(?:v?(?:\$\{\{ *\w+\.|\$[{(]?(?:var\.|local\.)?|\{\{-? *(?:\.Values)?\.?)|\b(?:var|local)\.)$`)
	fallbackCall    = lazyregexp.New(`\b(?:try|coalesce|lookup)\([^()]*, *"$`)
	renovateHint    = lazyregexp.New(`renovate:.*\b(?:depName|packageName)=(\S+)`)
	releaseDownload = lazyregexp.New(`\brelease download (?:[^\s;&|]+ +)*["']?$`)
	endOfLine       = lazyregexp.New(`^[\s"',)\\]*(?:$|#|//)`)
)

// lead is the word before a version.
type lead struct {
	span
	word, gap string
}

func (t *text) leadOf(at, from int) lead {
	before := bytes.TrimRight(bytes.TrimSuffix(t.data[from:at], []byte("#")), separators) // as in URL#v1.4.2
	word := lastWord(before)
	if _, fallback, found := bytes.Cut(word, []byte(":-")); found { // as in ${IMAGE:-acme/app:1.4.2}
		word = fallback
	}
	end := from + len(before)
	if end < at && stringCall.Match(t.data[end-len(word):end+1]) {
		return t.leadOf(end-len(word), from)
	}
	return lead{span{end - len(word), end}, string(word), string(t.data[end:at])}
}

// lastWord returns the identifier, path or URL that data ends in.
func lastWord(data []byte) []byte {
	start := len(data)
	for start > 0 && (isNameByte(data[start-1]) || strings.IndexByte("./:@+", data[start-1]) >= 0) {
		start--
	}
	return data[start:]
}

// isOperand is true of a variable that code compares with the version, or passes along with it.
func (l lead) isOperand() bool {
	return strings.HasPrefix(l.gap, ",") || strings.Contains(l.gap, " ==")
}

// belongsTo reports whether a version is the subject's, by what stands around it or around the uses of its variable.
func (s *scan) belongsTo(subject subject, version span) bool {
	// Where tags have a prefix, as a component's do, the repository has other versions too.
	if subject.kind == repositorySubject && s.tag.before != "" {
		if !bytes.HasSuffix(s.data[:version.start], []byte(s.tag.before)) {
			return false
		}
		version.start -= len(s.tag.before)
	}
	if s.isOwnedAt(subject, version) {
		return true
	}
	for _, line := range []int{s.line(version.start), s.line(version.start) - 1} {
		text := s.lineText(line)
		if hint := renovateHint.FindStringSubmatch(text); hint != nil && (line == s.line(version.start) || isCommentLine(text)) {
			return subject.isAddressedBy(hint[1])
		}
	}
	return slices.ContainsFunc(s.references(version), func(use span) bool { return s.isOwnedAt(subject, use) })
}

func (s *scan) isOwnedAt(subject subject, version span) bool {
	statement := s.continuedLines(version.start)
	lead := s.leadOf(version.start, statement.start)
	isFlag := strings.HasPrefix(lead.word, "-")
	switch {
	case subject.kind == repositorySubject && releaseDownload.Match(s.data[statement.start:version.start]):
		return s.isOwnedByCommand(subject, version, statement)
	case lead.word == "", lead.isOperand(), !isFlag && s.isInSentence(lead, version, statement):
		return false
	case subject.kind == chartSubject && !strings.Contains(lead.word, "/") && subject.isAboutImage(lead.word):
		return false
	case s.isNamedBy(subject, lead, version):
		return true
	case strings.Contains(lead.word, "/") && !s.isKey(lead):
		return false
	}
	// The key may be part of a reference, as ref is in URL?ref=v1.4.2.
	glued := s.data[statement.start:lead.start]
	if reference := string(glued[bytes.LastIndexAny(glued, " \t\r\n\"'`(")+1:]); strings.Contains(reference, "/") {
		reference, _, _ = strings.Cut(reference, "?")
		reference = reference[strings.LastIndexByte(reference, '=')+1:]
		return stemOf(lead.word) == "" && subject.isAddressedBy(strings.TrimRight(reference, ":@/${v"))
	}
	if !isFlag && s.isKey(lead) {
		return s.isOwnedByFields(subject, lead)
	}
	return (stemOf(lead.word) == "" || lead.word == "-b" || lead.word == "-v") && s.isOwnedByCommand(subject, version, statement)
}

// isInSentence is true where only a space joins a word to the version, unless the two are all that the line says.
func (s *scan) isInSentence(lead lead, version, statement span) bool {
	if lead.gap == "" || strings.Trim(lead.gap, " \t\"'") != "" {
		return false
	}
	alone := len(bytes.Fields(s.data[statement.start:lead.start])) <= 1
	return !alone || !endOfLine.Match(s.data[version.end:max(version.end, statement.end)])
}

// isNamedBy reports whether the word before a version is the subject's address, or an identifier made of its name.
func (s *scan) isNamedBy(subject subject, lead lead, version span) bool {
	folder, name := path.Split(lead.word)
	switch {
	case lead.gap == "-" && subject.kind == chartSubject && (folder != "" || hasPrefix(s.data[version.end:], ".tgz")):
		return strings.EqualFold(name, subject.path)
	case lead.gap == ":" && subject.kind == chartSubject && !strings.HasPrefix(folder, "oci://") && subject.rule.Repository == "":
		return false // an image
	case lead.gap == "-" && subject.kind == repositorySubject && folder != "" && !subject.isIdentifiedBy(name):
		return false // the tag of something else in that repository
	case folder != "":
		return subject.isAddressedBy(lead.word)
	case lead.gap == ":" || lead.gap == "@":
		return subject.kind != chartSubject && subject.isAddressedBy(lead.word) || lead.gap == "@" && strings.EqualFold(lead.word, subject.path)
	}
	return s.identifies(subject, lead.word)
}

// identifies takes a name such as app for the subject only in a file that also has its whole path.
func (s *scan) identifies(subject subject, identifier string) bool {
	return subject.isIdentifiedBy(identifier) &&
		(!subject.hasCommonName() || strings.Contains(subject.path, "/") && hasWord(s.lower(), subject.path))
}

// isOwnedByCommand judges an option, as in helm install NAME ALIAS/CHART --version 1.4.2. A path outranks a bare name.
func (s *scan) isOwnedByCommand(subject subject, version, statement span) bool {
	before, after := commandBreak.Split(string(s.data[statement.start:version.start]), -1), string(s.data[version.end:max(version.end, statement.end)])
	command := before[len(before)-1] + " " + commandBreak.Split(after, 2)[0]
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(wordEnds+`=\`, r) })
	named, otherPath := false, false
	for i, word := range words {
		isPath := strings.Contains(word, "/")
		switch option := strings.TrimLeft(words[max(i-1, 0)], "-"); {
		case slices.Contains([]string{"n", "namespace", "f", "values", "kubeconfig", "kube-context"}, option), i == 0:
		case isPath && subject.isAddressedBy(word):
			return true
		case option == "repo" && subject.rule.Repository != "":
			otherPath = otherPath || !sameRepository(word, subject.rule.Repository)
		case isPath:
			otherPath = otherPath || option != "repo"
		default:
			named = named || strings.EqualFold(word, subject.path)
		}
	}
	return named && !otherPath
}

// references returns the uses of the variable that holds a version, or the template or call that falls back on it.
func (s *scan) references(version span) (uses []span) {
	statement := s.continuedLines(version.start)
	key := s.leadOf(version.start, statement.start)
	variable := key.word
	if template := bytes.LastIndex(s.data[statement.start:key.start], []byte("{{")); template >= 0 && variable == "default" {
		return []span{{statement.start + template, statement.end}}
	}
	if call := fallbackCall.FindIndex(s.data[statement.start:version.start]); call != nil {
		start := statement.start + call[0]
		// Both its first argument, as in try(var.platform.version, …), and the field that it fills may name the subject.
		return []span{{start, statement.end}, {key.end, statement.end}}
	}
	if variable == "default" {
		for block := range s.blocksAround(key.start) {
			variable = block.header
			break
		}
	}
	if strings.ContainsAny(variable, "/:") || !strings.ContainsFunc(variable, isLetter) {
		return nil
	}
	from := max(0, version.start-maxReferenceDistance)
	near := s.data[from:min(len(s.data), version.end+maxReferenceDistance)]
	for at := range occurrences(near, variable) {
		end := at + len(variable)
		if at == 0 || from+at == key.start || end < len(near) && (isWordByte(near[end]) || near[end] == '_') {
			continue
		}
		before := near[max(0, at-maxOpenerBytes):at]
		if !bytes.ContainsAny(before, "${") && near[at-1] != '.' {
			continue
		}
		if opener := referenceStart.Find(before); opener != nil {
			if uses = append(uses, span{from + at - len(opener), from + end}); len(uses) == maxReferences {
				break
			}
		}
	}
	return uses
}
