package conventional

import (
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

var trailers = lazyregexp.New(`\n\n(?:[\w-]+: .*\n)*[\w-]+: .*$`)

// Trailers returns a message's last paragraph and the blank line before it, if that paragraph is all "Key: value" lines.
func Trailers(message string) string { return trailers.FindString(strings.TrimSpace(message)) }

// WithTrailer adds a "Key: value" line to a message's trailers. Git sees them only if they are one paragraph.
func WithTrailer(message, trailer string) string {
	if message = strings.TrimSpace(message); Trailers(message) == "" {
		message += "\n"
	}
	return message + "\n" + trailer
}

// SignedOff adds the sign-off of "Name <address>" to a message, if the settings ask for one.
func SignedOff(message string, settings schema.Release, signer string) string {
	if !settings.Signoff {
		return message
	}
	return WithTrailer(message, "Signed-off-by: "+signer)
}
