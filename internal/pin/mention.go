package pin

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/ascii"
)

// Parsing is the main cost in a large consumer. These tests pass over the files that cannot name the producer.

func mentionsBase(name string) func(lower []byte) bool {
	word := []byte(ascii.Lower(path.Base(name)))
	return func(lower []byte) bool { return bytes.Contains(lower, word) }
}

// mentionsChart is strictest with Kubernetes objects, where a chart's name is often that of a namespace or an application too.
func mentionsChart(name string) func(lower []byte) bool {
	word := ascii.Lower(path.Base(name))
	return func(lower []byte) bool {
		if !hasWord(lower, word) {
			return false
		}
		if !contains(lower, "apiversion:") || contains(lower, "helmcharts", "dependencies", "releases", "helm_release") {
			return true
		}
		return contains(lower, ".toolkit.fluxcd.io", argo) && hasWordUnder(lower, word, "chart", "path", "value")
	}
}

// mentionsSource wants the last two parts of a path. Only Argo CD has them in separate fields.
func mentionsSource(name string) func(lower []byte) bool {
	folder, base := lastTwoParts(name)
	return func(lower []byte) bool {
		if folder == "" {
			return hasWord(lower, base)
		}
		joined, apart := followsFolder(lower, folder, base)
		return joined || apart && contains(lower, argo) && hasWordUnder(lower, base, "chart", "value")
	}
}

func mentionsImage(name string) func(lower []byte) bool {
	folder, base := lastTwoParts(name)
	return func(lower []byte) bool {
		if folder == "" {
			return hasWord(lower, base)
		}
		joined, apart := followsFolder(lower, folder, base)
		return joined || apart && hasWordUnder(lower, base, "repository", "repo", "image", "name", "value")
	}
}

// followsFolder reports whether FOLDER/BASE is written anywhere, and whether a path ends in the folder.
func followsFolder(lower []byte, folder, base string) (joined, apart bool) {
	for _, end := range wordsIn(lower, folder) {
		rest := bytes.TrimLeft(lower[end:], `\/`)
		next := rest[:nameLength(rest)]
		if hasPrefix(next, base) && (len(next) == len(base) || next[len(base)] == '.') {
			return true, apart
		}
		apart = apart || len(next) == 0 || next[0] == '.'
	}
	return false, apart
}

// hasWordUnder is hasWord, less the places where the word starts the value of a key that is not listed.
func hasWordUnder(lower []byte, word string, keys ...string) bool {
	for start := range wordsIn(lower, word) {
		before, isValue := bytes.CutSuffix(bytes.TrimRight(lower[:start], `"'`), []byte(": "))
		key := lastWord(before)
		if !isValue || len(key) == 0 || slices.Contains(keys, string(key)) {
			return true
		}
	}
	return false
}

func lastTwoParts(name string) (folder, base string) {
	parts := append([]string{""}, strings.Split(ascii.Lower(name), "/")...)
	return parts[len(parts)-2], parts[len(parts)-1]
}

func isNameByte(b byte) bool { return isWordByte(b) || b == '-' || b == '_' }

func nameLength(data []byte) int {
	if end := slices.IndexFunc(data, func(b byte) bool { return !isNameByte(b) && b != '.' }); end >= 0 {
		return end
	}
	return len(data)
}

// wordsIn yields the start and end of each place where word is not part of a longer name.
func wordsIn(data []byte, word string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := range occurrences(data, word) {
			end := start + len(word)
			// After a backslash, the letter before the word is an escape such as \n.
			begins := start == 0 || !isNameByte(data[start-1]) || start > 1 && data[start-2] == '\\'
			if begins && (end == len(data) || !isNameByte(data[end])) && !yield(start, end) {
				return
			}
		}
	}
}

func occurrences(data []byte, text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		wanted := []byte(text)
		for from := 0; text != ""; from++ {
			at := bytes.Index(data[from:], wanted)
			if from += at; at < 0 || !yield(from) {
				return
			}
		}
	}
}

func hasWord(data []byte, word string) bool {
	for range wordsIn(data, word) {
		return true
	}
	return false
}

func contains(data []byte, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
}
