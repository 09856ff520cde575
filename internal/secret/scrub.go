package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/goldpin/goldpin/internal/ascii"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Dropped stands in a message for each value that is taken out.
const Dropped = "***"

const (
	// shortest is the length below which a value would match ordinary words.
	shortest = 3
	// distinctive is the length from which a value counts also in the middle of a word.
	distinctive = 6
)

var word = lazyregexp.New(`[\pL\pN]+`)

// Wording is what a message may be made of besides values. Words that stand together in it stay, though a value has them too.
type Wording struct {
	Texts []string
	// Complete is set if they have all of the message's own words, as a chart's templates have those of its fail.
	Complete bool
}

// Scrub takes values out of another program's message: whole, in part, quoted or encoded.
func Scrub(message string, values []string, wording Wording) string {
	s := scrubbing{
		message: ascii.Lower(message), words: word.FindAllStringIndex(message, -1), dropped: make([]bool, len(message)), isComplete: wording.Complete, inWording: map[int]bool{},
		wording: sync.OnceValue(func() string { return escapes.Replace(ascii.Lower(strings.Join(wording.Texts, "\x00"))) }),
	}
	var tokens, sentences strings.Builder
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		for _, spelling := range spellings(value) {
			s.dropWhole(ascii.Lower(spelling))
		}
		for line := range strings.Lines(ascii.Lower(value)) {
			if line = strings.TrimSpace(line); strings.Contains(line, " ") {
				sentences.WriteString(line + "\n")
			} else {
				tokens.WriteString(line + "\n")
			}
		}
	}
	s.dropParts(tokens.String(), sentences.String())
	var scrubbed strings.Builder
	for i, dropped := range s.dropped {
		if !dropped {
			scrubbed.WriteByte(message[i])
		} else if i == 0 || !s.dropped[i-1] {
			scrubbed.WriteString(Dropped)
		}
	}
	return scrubbed.String()
}

// spellings returns the ways in which a message may have a whole value, or one of its lines.
func spellings(value string) []string {
	if len(value) < shortest {
		return nil
	}
	quoted := strconv.Quote(value)
	all := []string{
		value, quoted[1 : len(quoted)-1], strings.Join(strings.Fields(value), " "),
		base64.StdEncoding.EncodeToString([]byte(value)), url.QueryEscape(value),
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && utf8.Valid(decoded) {
		all = append(all, string(decoded))
	}
	if strings.Contains(value, "\n") {
		all = append(all, strings.Split(value, "\n")...)
	}
	return slices.Compact(all)
}

// scrubbing is a message in lower case, where its words start and end, and which of its bytes go.
type scrubbing struct {
	message string
	words   [][]int
	dropped []bool
	// wording gives one text in lower case. It is large, and most messages never need it.
	wording    func() string
	isComplete bool
	// inWording keeps the answers of isWording, as many values may have one word.
	inWording map[int]bool
}

func (s *scrubbing) dropWhole(value string) {
	if value = strings.TrimSpace(value); len(value) < shortest {
		return
	}
	for end := 0; ; {
		found := strings.Index(s.message[end:], value)
		if found < 0 {
			return
		}
		start := end + found
		end = start + len(value)
		first := slices.IndexFunc(s.words, func(span []int) bool { return span[1] > start })
		last, isWording := first-1, true
		for ; first >= 0 && last+1 < len(s.words) && s.words[last+1][0] < end; last++ {
			isWording = isWording && s.isWording(last+1)
		}
		switch {
		case last < first || first < 0: // it has only signs
		case isWording, len(value) < distinctive && (s.words[first][0] < start || s.words[last][1] > end):
			continue
		}
		s.drop(start, end)
	}
}

// dropParts drops each word that is a part of a value, and that the wording lacks. A word with no digit proves nothing
// where it stands in a sentence, of a value or of a library.
func (s *scrubbing) dropParts(tokens, sentences string) {
	for _, span := range s.words {
		text := s.message[span[0]:span[1]]
		if len(text) <= shortest || s.dropped[span[0]] && s.dropped[span[1]-1] {
			continue
		}
		hasDigit := strings.ContainsFunc(text, unicode.IsDigit)
		inSentence := !s.isComplete && (span[0] == 0 || s.message[span[0]-1] == ' ') && (span[1] == len(s.message) || strings.IndexByte(" :,;\n", s.message[span[1]]) >= 0)
		isPart := (hasDigit || !inSentence) && strings.Contains(tokens, text) || hasDigit && strings.Contains(sentences, text)
		if isPart && !s.wordingHas(text, func(_, _ string) bool { return true }) {
			s.drop(span[0], span[1])
		}
	}
}

func (s *scrubbing) drop(start, end int) {
	for i := start; i < end; i++ {
		s.dropped[i] = true
	}
}

// isWording reports whether the wording has one of the message's words beside the same neighbour, or is all of the message.
func (s *scrubbing) isWording(index int) bool {
	if known, found := s.inWording[index]; found {
		return known
	}
	at := func(i int) string {
		if i < 0 || i >= len(s.words) {
			return ""
		}
		return s.message[s.words[i][0]:s.words[i][1]]
	}
	previous, next := at(index-1), at(index+1)
	s.inWording[index] = s.wordingHas(at(index), func(before, after string) bool {
		return previous != "" && hasWordAtEnd(before, previous) || next != "" && hasWordAtStart(after, next) ||
			previous == "" && strings.HasSuffix(before, `"`) && (next == "" && strings.HasPrefix(after, `"`) || strings.HasPrefix(after, " %"))
	})
	return s.inWording[index]
}

// wordingHas reports whether the wording has a word at a place whose surroundings fit.
func (s *scrubbing) wordingHas(text string, fits func(before, after string) bool) bool {
	all := s.wording()
	for end := 0; ; {
		found := strings.Index(all[end:], text)
		if found < 0 {
			return false
		}
		before := all[:end+found]
		end += found + len(text)
		if hasWordAtEnd(all[:end], text) && hasWordAtStart(all[len(before):], text) && fits(before, all[end:]) {
			return true
		}
	}
}

// escapes makes blanks of the escapes in a template's strings, which would pass for a word's first letter.
var escapes = strings.NewReplacer(`\n`, " ", `\t`, " ")

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
func isSign(r rune) bool   { return !isInWord(r) && r != 0 }

func hasWordAtStart(text, word string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeftFunc(text, isSign), word)
	next, _ := utf8.DecodeRuneInString(rest)
	return found && !isInWord(next)
}

func hasWordAtEnd(text, word string) bool {
	rest, found := strings.CutSuffix(strings.TrimRightFunc(text, isSign), word)
	last, _ := utf8.DecodeLastRuneInString(rest)
	return found && !isInWord(last)
}
