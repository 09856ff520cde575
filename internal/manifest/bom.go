package manifest

import (
	"bytes"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

const byteOrderMark = "\ufeff"

// innerMark matches a byte order mark where a file starts that was joined to others: before a document's content, or
// before its ---.
var innerMark = lazyregexp.New(`(?m)(?:\A|^\x{feff}?(?:---|\.\.\.)[ \t\r]*(?:#.*)?\n)(?:\x{feff}?[ \t\r]*(?:#.*)?\n)*\x{feff}*`)

// withoutInnerMarks drops those marks, as kubectl does. One within a value stays.
func withoutInnerMarks(data []byte) []byte {
	if !bytes.Contains(data, []byte("\n"+byteOrderMark)) {
		return data
	}
	return innerMark.ReplaceAllFunc(data, func(start []byte) []byte { return bytes.ReplaceAll(start, []byte(byteOrderMark), nil) })
}
