package pin

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	escapeDirective = lazyregexp.New("(?i)^#\\s*escape\\s*=\\s*([`\\\\])")
	heredocStart    = lazyregexp.New(`^\d*<<-?["']?([A-Za-z_][\w.-]*)["']?`)
	dockerfileWord  = lazyregexp.New(`(?:[^\s"']|"[^"]*"|'[^']*'|["'])+`)
	mountSource     = lazyregexp.New(`[=,]"?from=([^,"]*)`)
)

// instruction is one of a Dockerfile's, with its continued lines.
type instruction struct {
	words []span
	// comment is the line directly above, if that is a comment. A Dockerfile has none at the end of a line.
	comment int
}

// parseDockerfile gives a list with {image} for each word that may name one, and {url, checksum} for each that ADD fetches.
func (t *text) parseDockerfile() ([]*yaml.Node, error) {
	root := t.nodeAt(yaml.SequenceNode, 0)
	for _, one := range t.instructions() {
		keyword, words := t.word(one.words[0]), one.words[1:]
		if strings.EqualFold(keyword, "ONBUILD") && len(words) > 0 {
			keyword, words = t.word(words[0]), words[1:]
		}
		flags := slices.IndexFunc(words, func(word span) bool { return !hasPrefix(t.data[word.start:], "--") })
		if flags < 0 {
			continue
		}
		keyword = strings.ToUpper(keyword)
		for _, image := range t.dockerfileImages(keyword, words[:flags], words[flags:]) {
			root.Content = append(root.Content, t.dockerfileEntry("image", image, one.comment))
		}
		if keyword == "ADD" {
			entry := t.dockerfileEntry("url", words[flags], one.comment)
			for _, flag := range words[:flags] {
				if hasPrefix(t.data[flag.start:], "--checksum=") {
					entry.Content = append(entry.Content, t.dockerfileEntry("checksum", flag, 0).Content...)
				}
			}
			root.Content = append(root.Content, entry)
		}
	}
	return []*yaml.Node{root}, nil
}

func (t *text) dockerfileImages(keyword string, flags, arguments []span) (images []span) {
	switch keyword {
	case "FROM":
		return arguments[:1]
	case "ARG":
		for _, argument := range arguments {
			if at := strings.IndexByte(t.word(argument), '='); at >= 0 {
				images = append(images, span{argument.start + at + 1, argument.end})
			}
		}
	case "COPY", "RUN":
		for _, flag := range flags {
			if hasPrefix(t.data[flag.start:], "--from=") {
				images = append(images, span{flag.start + len("--from="), flag.end})
			} else if at := mountSource.FindStringSubmatchIndex(t.word(flag)); at != nil {
				images = append(images, span{flag.start + at[2], flag.start + at[3]})
			}
		}
	}
	return images
}

func (t *text) dockerfileEntry(key string, at span, comment int) *yaml.Node {
	if word := t.word(at); len(word) > 1 && word[0] == word[len(word)-1] && (word[0] == '"' || word[0] == '\'') {
		at = span{at.start + 1, at.end - 1}
	}
	entry := t.nodeAt(yaml.MappingNode, at.start)
	entry.Content = []*yaml.Node{keyNode(key, comment), t.verbatim(at.start, at.end)}
	return entry
}

func (t *text) word(at span) string { return string(t.data[at.start:at.end]) }

func (t *text) instructions() (all []instruction) {
	escape := []byte(`\`)
	var current instruction
	var heredocs []string // the words that will end those that are open
	for i, start := range t.lineStarts() {
		_, end := t.lineAround(start)
		line := bytes.TrimSpace(t.data[start:end])
		switch {
		case len(heredocs) > 0:
			if string(line) == heredocs[0] {
				heredocs = heredocs[1:]
			}
		case hasPrefix(line, "#"):
			if directive := escapeDirective.FindSubmatch(line); directive != nil && len(all) == 0 {
				escape = directive[1]
			}
			if len(current.words) == 0 {
				current.comment = i + 1
			}
		case len(line) == 0 && len(current.words) == 0:
			current.comment = 0
		case len(line) > 0:
			content, continued := bytes.CutSuffix(bytes.TrimRight(t.data[start:end], " \t"), escape)
			for _, word := range dockerfileWord.FindAllIndex(content, -1) {
				current.words = append(current.words, span{start + word[0], start + word[1]})
			}
			if !continued && len(current.words) > 0 {
				all, heredocs, current = append(all, current), t.heredocsOf(current), instruction{}
			}
		}
	}
	if len(current.words) > 0 {
		all = append(all, current)
	}
	return all
}

func (t *text) heredocsOf(one instruction) (ends []string) {
	for _, word := range one.words {
		if found := heredocStart.FindSubmatch(t.data[word.start:word.end]); found != nil {
			ends = append(ends, string(found[1]))
		}
	}
	return ends
}
