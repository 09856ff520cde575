package rest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

var errRedirect = errors.New("redirect refused")

// exchange passes the token down to the transport, and the reply's headers back up.
type exchange struct {
	account string // the token when the request began to wait, whose quota it draws on
	token   string
	header  http.Header
	hops    int
}

type exchangeKey struct{}

// transport adds the token, and sends nothing to any server but the API's own.
type transport struct {
	root *url.URL
	next http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != t.root.Scheme || !strings.EqualFold(request.URL.Host, t.root.Host) {
		return nil, fmt.Errorf("%w: it leads to another server, %s://%s", errRedirect, request.URL.Scheme, request.URL.Host)
	}
	current := request.Context().Value(exchangeKey{}).(*exchange)
	current.hops++
	if current.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+current.token)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// With these headers go-github would refuse later calls by itself, on the real clock and for all tokens.
	current.header = response.Header.Clone()
	for _, name := range []string{"Retry-After", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		response.Header.Del(name)
	}
	return response, nil
}

func checkRedirect(request *http.Request, via []*http.Request) error {
	if request.Method != via[0].Method {
		return fmt.Errorf("%w: it would turn a write into a read", errRedirect)
	}
	if len(via) > maxRedirects {
		return fmt.Errorf("%w: there are too many", errRedirect)
	}
	return nil
}
