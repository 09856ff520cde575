package source

import "bytes"

// Content returns a file's bytes as a render should see them. For goldens, text has the line ends of a Unix
// checkout, since checksums and embedded files would otherwise follow git's autocrlf.
func (t *Tree) Content(data []byte) []byte {
	const gitSniffs = 8000 // git takes a file for binary if a NUL is among this many bytes
	if !t.StandIn || bytes.IndexByte(data, '\r') < 0 || bytes.IndexByte(data[:min(len(data), gitSniffs)], 0) >= 0 {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}
