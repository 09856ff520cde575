package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Path names places in a tree: a.b[0]["x.y"], with * for every key or item and [name=web] for the items with that field.
type Path []Segment

// Segment is one step of a Path.
type Segment struct {
	Kind  SegmentKind
	Key   string // ByKey, ByField
	Index int    // ByIndex
	Value string // ByField
}

// SegmentKind says how a segment chooses among a node's children.
type SegmentKind int

// The kinds of segment.
const (
	ByKey SegmentKind = iota
	ByIndex
	ByField
	Every
)

const (
	bareWord   = `[^\s.\[\]"'=*]+` // as in leadingBareWord, which is much quicker
	quotedWord = `"(?:[^"\\]|\\.)*"|'[^']*'`
)

var bracketSegment = lazyregexp.New(`^\[(?:(\*)|(\d{1,9})|(` + quotedWord + `)|(` + bareWord + `)=(` + quotedWord + `|[^\s\[\]"']+))\]`)

// ParsePath reads a path as users write it.
func ParsePath(text string) (Path, error) {
	if text == "" {
		return nil, errors.New("the path is empty")
	}
	rest := text
	if rest[0] != '[' && rest[0] != '.' {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		segment, length, err := nextSegment(rest)
		if err != nil {
			return nil, fmt.Errorf("cannot read the path %q from %q on", text, strings.TrimPrefix(rest, "."))
		}
		path, rest = append(path, segment), rest[length:]
	}
	return path, nil
}

func nextSegment(text string) (segment Segment, length int, err error) {
	if strings.HasPrefix(text, ".*") {
		return Segment{Kind: Every}, len(".*"), nil
	}
	if key := leadingBareWord(text[1:]); text[0] == '.' && key != "" {
		return Segment{Key: key}, 1 + len(key), nil
	}
	found := bracketSegment.FindStringSubmatch(text)
	switch {
	case found == nil:
		return segment, 0, strconv.ErrSyntax
	case found[1] != "":
		segment.Kind = Every
	case found[2] != "":
		segment.Kind = ByIndex
		segment.Index, err = strconv.Atoi(found[2])
	case found[3] != "":
		segment.Key, err = unquote(found[3])
	default:
		segment.Kind, segment.Key = ByField, found[4]
		segment.Value, err = unquote(found[5])
	}
	return segment, len(found[0]), err
}

func unquote(word string) (string, error) {
	switch word[0] {
	case '"':
		return strconv.Unquote(word)
	case '\'':
		return word[1 : len(word)-1], nil
	}
	return word, nil
}

// String gives the path as ParsePath reads it.
func (p Path) String() string {
	var text strings.Builder
	for _, segment := range p {
		switch {
		case segment.Kind == Every:
			text.WriteString("[*]")
		case segment.Kind == ByIndex:
			fmt.Fprintf(&text, "[%d]", segment.Index)
		case segment.Kind == ByField && isBare(segment.Value):
			text.WriteString("[" + segment.Key + "=" + segment.Value + "]")
		case segment.Kind == ByField:
			fmt.Fprintf(&text, "[%s=%q]", segment.Key, segment.Value)
		case isBare(segment.Key):
			text.WriteString("." + segment.Key)
		default:
			text.WriteString("[" + strconv.Quote(segment.Key) + "]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// isBare reports whether all of a word matches bareWord.
func isBare(word string) bool { return word != "" && leadingBareWord(word) == word }

// leadingBareWord returns what bareWord would match at the start of a text.
func leadingBareWord(text string) string {
	for i := range len(text) {
		switch text[i] {
		case ' ', '\t', '\n', '\f', '\r', '.', '[', ']', '"', '\'', '=', '*':
			return text[:i]
		}
	}
	return text
}

// Key returns a new path, one key further.
func (p Path) Key(key string) Path { return append(slices.Clip(p), Segment{Key: key}) }

// Index returns a new path, one item further.
func (p Path) Index(index int) Path {
	return append(slices.Clip(p), Segment{Kind: ByIndex, Index: index})
}

// MatchesKey reports whether the segment chooses a mapping's key.
func (s Segment) MatchesKey(key string) bool {
	return s.Kind == Every || s.Kind == ByKey && s.Key == key
}

// MatchesItem reports whether the segment chooses a list's item.
func (s Segment) MatchesItem(index int, item any) bool {
	if s.Kind == ByField {
		value := Get(item, s.Key)
		return value != nil && fmt.Sprint(value) == s.Value
	}
	return s.Kind == Every || s.Kind == ByIndex && s.Index == index
}
