package pin

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// isOwnedByFields looks for a name among the fields beside a key, and further out for as long as the keys on the way are neutral.
func (s *scan) isOwnedByFields(subject subject, key lead) bool {
	stem := stemOf(key.word)
	isTag := slices.Contains(wordsOf(key.word), "tag")
	for block := range s.blocksAround(key.start) {
		artifacts, names := subject.sortFields(block.fields(), stem)
		// In a Terraform module, version is that of the source, whatever chart the module installs.
		isModule := key.word == "version" && slices.ContainsFunc(artifacts, func(one field) bool { return one.key == "source" })
		if subject.kind == chartSubject && (isModule && isHCL(s.name) || subject.isAboutImage(block.header)) {
			return false
		}
		if owned, decided := subject.ownsArtifacts(artifacts, isTag); decided {
			return owned
		}
		if isTag && subject.kind == chartSubject && stemOf(block.header) != "" { // only a registry's URL makes a tag a chart's
			return false
		}
		isOwn := func(name field) bool {
			return s.isCalled(subject, name.value) || key.word == "value" && s.setsTagOf(subject, name.value, key.start)
		}
		if slices.ContainsFunc(names, isOwn) || stem == "" && s.isCalled(subject, block.header) {
			return true
		}
		if stem != "" || len(names)+len(artifacts) > 0 || stemOf(block.header) != "" {
			return false
		}
		if block.header == "" { // settings of one chart, in a folder of its name
			return subject.kind == chartSubject && slices.Contains(wordsOf(key.word), "chart") && s.identifies(subject, path.Base(path.Dir(s.name)))
		}
	}
	return false
}

// sortFields picks the fields that say what a key with this stem fetches, and those that name it.
func (s subject) sortFields(fields []field, stem string) (artifacts, names []field) {
	owner := slices.IndexFunc(fields, func(one field) bool { return one.key == "owner" })
	for _, one := range fields {
		address := cmp.Or(one.nested, one.value)
		if one.key == "repo" && owner >= 0 {
			address = fields[owner].value + "/" + one.value
		}
		switch {
		case stem == "" && s.kind != chartSubject && one.holdsAddress() && strings.Contains(address, "/") && s.isAddressedBy(address):
			artifacts = append(artifacts, field{key: one.key, value: address})
		case stemOf(one.key) != stem || !strings.ContainsFunc(one.value, isLetter):
		case one.saysAny(artifactWords...):
			artifacts = append(artifacts, one)
		case one.saysAny("name", "id") || one.key == "":
			names = append(names, one)
		}
	}
	return artifacts, names
}

// imageParameter is a Helm parameter that names an image, as Argo CD and Terraform list them.
var imageParameter = lazyregexp.New(`([\w.-]*)\.(?:repository|name)["']?,?\s*value\s*[:=]\s*["']?([^\s"',}]+)`)

// setsTagOf reports whether a parameter such as image.tag has its image.repository nearby, with the subject as the value.
func (s *scan) setsTagOf(subject subject, parameter string, at int) bool {
	image, isTag := strings.CutSuffix(parameter, ".tag")
	if !isTag || subject.kind != imageSubject {
		return false
	}
	// The nearest counts, as the next application may have parameters of the same names.
	owned, nearest := false, 2*maxContextBytes
	from := max(0, at-maxContextBytes)
	near := string(s.data[from:min(len(s.data), at+maxContextBytes)])
	for _, found := range imageParameter.FindAllStringSubmatchIndex(near, -1) {
		if distance := max(from+found[0]-at, at-from-found[1]); near[found[2]:found[3]] == image && distance < nearest {
			owned, nearest = subject.isAddressedBy(near[found[4]:found[5]]), distance
		}
	}
	return owned
}

func isLetter(r rune) bool { return r < 0x80 && isWordByte(byte(r)) && !isDigit(byte(r)) }

func (s *scan) isCalled(subject subject, name string) bool {
	if strings.Contains(name, "/") {
		return subject.isAddressedBy(name)
	}
	return s.identifies(subject, name)
}

// ownsArtifacts judges the fields that say what is fetched. A chart's repository alone decides nothing: it holds many.
func (s subject) ownsArtifacts(fields []field, isTag bool) (owned, decided bool) {
	fields = slices.DeleteFunc(fields, func(one field) bool {
		return strings.ContainsAny(one.value[:1], "${") || strings.HasPrefix(one.value, "var.")
	})
	if slices.ContainsFunc(fields, s.isOtherRepository) {
		return false, true
	}
	if chart := slices.IndexFunc(fields, field.namesChart); chart >= 0 {
		name := fields[chart].value
		isConstant := name == strings.ToUpper(name)
		return s.isAddressedBy(name) || isConstant && s.isIdentifiedBy(name), true
	}
	for _, one := range fields {
		isImage := isTag && !strings.Contains(one.value, "://") || one.saysAny("image", "img")
		if s.isAddressedBy(one.value) && (s.kind != chartSubject || !isImage) {
			return true, true
		}
		decided = decided || !one.saysAny("registry") && (isImage || !one.saysAny("repository", "repo", "url"))
	}
	return false, decided
}

func (s subject) isOtherRepository(one field) bool {
	return s.rule.Repository != "" && one.saysAny("repository", "repo") && strings.Contains(one.value, "://") &&
		!sameRepository(one.value, s.rule.Repository) && !s.isAddressedBy(one.value)
}
