package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Content returns a file's bytes as a render should see them. For goldens, text has the line ends of a Unix
// checkout, since checksums and embedded files would otherwise follow git's autocrlf.
func (t *Tree) Content(data []byte) []byte {
	const gitSniffs = 8000 // git takes a file for binary if a NUL is among this many bytes
	if !t.StandIn || bytes.IndexByte(data, '\r') < 0 || bytes.IndexByte(data[:min(len(data), gitSniffs)], 0) >= 0 {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// Mask hides secrets in another program's message.
func Mask(message string, secrets []string) string {
	const shortest = 3 // anything shorter would match ordinary words
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}
