// Package ascii changes the case of text without moving a byte, as strings.ToLower may.
package ascii

// Lower returns a copy of text with A to Z in lower case.
func Lower[Text string | []byte](text Text) Text {
	lowered := make([]byte, len(text))
	for i := range lowered {
		lowered[i] = lowerCase[text[i]]
	}
	return Text(lowered)
}

// lowerCase spares the hottest loop of a search through a large folder a branch for each byte.
var lowerCase = func() (table [256]byte) {
	for b := range table {
		if table[b] = byte(b); b >= 'A' && b <= 'Z' {
			table[b] += 'a' - 'A'
		}
	}
	return table
}()
