package pin

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"
)

// Parsing is the main cost in a large consumer. These tests pass over the files that cannot name the producer.

func mentionsBase(name string) func(lower []byte) bool {
	word := []byte(lowerASCII(path.Base(name)))
	return func(lower []byte) bool { return bytes.Contains(lower, word) }
}

func mentionsChart(name string) func(lower []byte) bool {
	word := lowerASCII(path.Base(name))
	return func(lower []byte) bool {
		// A Deployment or a Service may well have the chart's name, and never its version.
		plainObject := contains(lower, "apiversion:") && !contains(lower, ".toolkit.fluxcd.io", argo, "helmcharts", "dependencies", "releases", "helm_release")
		return !plainObject && hasWord(lower, word)
	}
}

// mentionsPath wants the last two parts of a path, which may stand in separate fields.
func mentionsPath(name string) func(lower []byte) bool {
	folder, base := lastTwoParts(name)
	return func(lower []byte) bool { return hasWord(lower, base) && (folder == "" || hasWord(lower, folder)) }
}

// mentionsImage is stricter than mentionsPath, as an owner's other images often stand beside a label such as app.
func mentionsImage(name string) func(lower []byte) bool {
	folder, base := lastTwoParts(name)
	return func(lower []byte) bool {
		if folder == "" {
			return hasWord(lower, base)
		}
		for _, end := range wordsIn(lower, folder) {
			rest := bytes.TrimLeft(lower[end:], `\/`)
			next := rest[:nameLength(rest)]
			if string(next) == base || (len(next) == 0 || next[0] == '.') && hasWord(lower, base) {
				return true
			}
		}
		return false
	}
}

func lastTwoParts(name string) (folder, base string) {
	parts := append([]string{""}, strings.Split(lowerASCII(name), "/")...)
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

func lowerASCII(name string) string { return string((&text{data: []byte(name)}).lower()) }
