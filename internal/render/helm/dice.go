package helm

import (
	"crypto/sha256"
	"crypto/sha3"
	"encoding/binary"
	"fmt"
	"strings"
)

// dice is the source of randomness for one golden render. A roll depends on where the call stands and on
// its arguments, never on how many other rolls came before it. Golden format 1 fixes every byte.
type dice struct {
	places   []string        // the path to the running call; each entry includes those before it
	revision int             // of the release; each rolls differently
	rolls    map[string]int  // tells apart calls that nothing else does
	issued   map[string]bool // strings handed out, in lower case
}

func newDice(revision int) *dice {
	return &dice{revision: revision, places: []string{""}, rolls: map[string]int{}, issued: map[string]bool{}}
}

func (d *dice) used() bool { return len(d.rolls) > 0 }

func (d *dice) place() string { return d.places[len(d.places)-1] }

// enter and leave are called by marked templates; see markCalls.
func (d *dice) enter(labels ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", d.place(), labels))
	d.places = append(d.places, string(sum[:]))
	return ""
}

func (d *dice) leave(_ string, result any) any {
	d.places = d.places[:len(d.places)-1]
	return result
}

// roll returns an endless stream of bytes for one call of a function.
func (d *dice) roll(function string, args ...any) stream {
	call := fmt.Sprintf("%x %s %q", d.place(), function, fmt.Sprintln(args...))
	d.rolls[call]++
	shake := sha3.NewSHAKE128()
	fmt.Fprintf(shake, "%s %d", call, d.rolls[call])
	if d.revision > 1 {
		fmt.Fprintf(shake, " revision %d", d.revision)
	}
	return stream{shake}
}

// text rolls a string, and again if it was issued before: two short random names must not be the same object.
func (d *dice) text(alphabet string, length int) string {
	const attempts = 20
	s := d.roll("text", alphabet, length)
	text := s.text(alphabet, length)
	for i := 1; i < attempts && d.issued[strings.ToLower(text)]; i++ {
		text = s.text(alphabet, length)
	}
	d.issued[strings.ToLower(text)] = true
	return text
}

type stream struct{ shake *sha3.SHAKE }

func (s stream) bytes(n int) []byte {
	b := make([]byte, n)
	_, _ = s.shake.Read(b) // never fails
	return b
}

func (s stream) below(n int) int {
	return int(binary.BigEndian.Uint64(s.bytes(8)) % uint64(n))
}

func (s stream) text(alphabet string, length int) string {
	text := s.bytes(max(length, 0))
	for i, b := range text {
		text[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(text)
}
