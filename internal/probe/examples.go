package probe

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

const valuesFile = "values.yaml"

var (
	keyLine     = lazyregexp.New(`^( *)"?([\w./-]+)"?:\s*(.*?)\s*(?:\s#.*)?$`)
	commentLine = lazyregexp.New(`^( *)#(?: ?)(.*?)\s*$`)
	// exampleLine tells a line of YAML from one of prose. A sentence that starts with "Note:" has more words.
	exampleLine = lazyregexp.New(`^ *(- .*|-|"?[a-z][\w./-]*"?:( +(\S+|".*"|'.*'|[\[{].*))?( +#.*)?)$`)
)

// examplesIn returns the values that the comments of a values.yaml show: those of keys that are commented out, and what
// stands in comments under a key that is empty.
func examplesIn(text string) map[templates.Key]any {
	type level struct {
		indent int
		key    templates.Key
		value  string
	}
	examples, levels := map[templates.Key]any{}, []level{{indent: -1}}
	parentAt := func(indent int) int {
		return len(slices.DeleteFunc(slices.Clone(levels), func(l level) bool { return l.indent >= indent })) - 1
	}
	lines := strings.Split(strings.ReplaceAll(string(manifest.Decode([]byte(text))), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		if found := keyLine.FindStringSubmatch(lines[i]); found != nil {
			parent := parentAt(len(found[1]))
			levels = append(levels[:parent+1], level{len(found[1]), levels[parent].key.Child(found[2]), found[3]})
			continue
		}
		block, indent := commentedYAML(lines[i:])
		if len(block) == 0 {
			continue
		}
		i += len(block) - 1
		var example any
		if manifest.CheckLimits(valuesFile, []byte(strings.Join(block, "\n"))) != nil || yaml.Unmarshal([]byte(strings.Join(block, "\n")), &example) != nil {
			continue
		}
		last, fields := levels[len(levels)-1], manifest.Map(example)
		switch isEmpty := slices.Contains([]string{"", "{}", "[]"}, last.value); {
		case fields == nil && isEmpty && last.value != "{}":
			examples[last.key] = example
		case last.value == "{}" && fields != nil && fields[last.key.Name()] == nil && indent >= last.indent:
			examples[last.key] = example
		default:
			for name, value := range fields {
				examples[levels[parentAt(indent)].key.Child(name)] = value
			}
		}
	}
	return examples
}

// commentedYAML returns the first lines without their #, as far as they are comments that look like YAML, and how far in they stand.
func commentedYAML(lines []string) (block []string, indent int) {
	for _, line := range lines {
		found := commentLine.FindStringSubmatch(line)
		if found == nil || !exampleLine.MatchString(found[2]) || strings.Contains(found[2], "ref: http") {
			break
		}
		if block = append(block, found[2]); len(block) == 1 {
			indent = len(found[1]) + len(found[2]) - len(strings.TrimLeft(found[2], " "))
		}
	}
	return block, indent
}
