package chartfetch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Error is a fetch that failed. It is no diag.List, since the input may be right. It quotes no credential and no server's text.
type Error struct {
	At              diag.Position
	Problem, Remedy string
	// Gone is set if the server answered that it has no such chart or version, and MayPass if it gave no lasting answer.
	Gone, MayPass bool
}

// IsGone reports whether an error is for a chart that its repository does not have.
func IsGone(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Gone
}

func (e *Error) Error() string {
	text := e.Problem + "\n  fix: " + e.Remedy
	if e.At.File == "" {
		return text
	}
	return e.At.String() + ": " + text
}

var (
	errNoSuchVersion = errors.New("it has no such version")
	errTooSlow       = errors.New("the download takes longer than the limit")
)

// limitError is a download that no further run would find smaller.
type limitError string

func (e limitError) Error() string { return string(e) }

type statusError struct {
	url  string
	code int
}

func (e statusError) Error() string {
	return fmt.Sprintf("%s answers %d %s", e.url, e.code, http.StatusText(e.code))
}

// statusOf returns the server's refusal, without the words that a registry adds. Its code is 0 for any other failure.
func statusOf(err error) statusError {
	if reply, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError{shown(reply.URL), reply.StatusCode}
	}
	status, _ := errors.AsType[statusError](err)
	return status
}

func mayPass(err error) bool {
	if code := statusOf(err).code; code != 0 {
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	_, broken := errors.AsType[*net.OpError](err)
	request, _ := errors.AsType[*url.Error](err)
	return broken || errors.Is(err, errTooSlow) || request != nil && request.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// secretsInURL matches the credentials and the query of a URL in a library's message. A redirect's query is often a signature.
var secretsInURL = lazyregexp.New(`(://)(?:[^/\s"]*@)?([^\s"?]*)(?:\?[^\s"]*)?`)

func explain(from location, request Request, err error) error {
	if _, isBadInput := errors.AsType[diag.List](err); isBadInput {
		return err
	}
	failure, status := &Error{At: request.At, MayPass: mayPass(err), Remedy: "run it again once the repository answers, or name a mirror in " + mirrorsVariable}, statusOf(err)
	if status.code != 0 {
		err = status
	}
	switch {
	case errors.Is(err, errNoSuchVersion), errors.Is(err, errdef.ErrNotFound):
		err = errNoSuchVersion
		fallthrough
	case status.code == http.StatusNotFound, status.code == http.StatusGone:
		failure.Gone, failure.Remedy = true, "check the URL, the name and the version; if the version is one that the goldens record, run `goldpin update`"
	case status.code == http.StatusUnauthorized, status.code == http.StatusForbidden, errors.Is(err, auth.ErrBasicCredentialNotFound):
		login := "helm repo add NAME " + shown(from.url) + " --username USER --password-stdin"
		if from.isRegistry {
			login = "helm registry login " + from.url.Host
		}
		failure.Remedy = "check the name; if the chart is private, run `" + login + "` before goldpin"
	}
	failure.Problem = fmt.Sprintf("cannot fetch the chart %s %s from %s: %s", from.name, cmp.Or(request.Digest, request.Version, request.Tag, "*"), from.written,
		secretsInURL.ReplaceAllString(err.Error(), "$1$2"))
	if _, isPastLimit := errors.AsType[limitError](err); isPastLimit {
		return diag.New(request.At, "limit", failure.Problem, "take the chart from another repository")
	}
	return failure
}
