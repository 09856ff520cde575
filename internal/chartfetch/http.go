package chartfetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// The limits of one download.
const (
	maxArchive   = 100 << 20
	maxIndex     = 64 << 20
	maxRedirects = 10
	attempts     = 3
)

// Only tests change these.
var (
	answerTimeout   = 30 * time.Second
	downloadTimeout = 2 * time.Minute
	firstPause      = 250 * time.Millisecond
)

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: answerTimeout}).DialContext, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: answerTimeout, ResponseHeaderTimeout: answerTimeout, IdleConnTimeout: answerTimeout, MaxConnsPerHost: 8,
	}
}

// withRetries gives each attempt its time, and makes another only after a failure that may pass.
func withRetries[T any](ctx context.Context, attempt func(context.Context) (T, error)) (T, error) {
	for n, pause := 1, firstPause; ; n, pause = n+1, 4*pause {
		inTime, stop := context.WithTimeout(ctx, downloadTimeout)
		result, err := attempt(inTime)
		late := inTime.Err() != nil
		stop()
		if err != nil && late {
			return result, fmt.Errorf("%w of %s", errTooSlow, downloadTimeout)
		}
		if err == nil || n == attempts || !mayPass(err) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// client follows redirects, through the mirrors, and lets nothing that is meant for one host reach another.
func (l location) client() *http.Client {
	return &http.Client{Transport: transport{l}, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		previous := earlier[len(earlier)-1].URL
		if !sameOrigin(next.URL, previous) {
			next.URL, next.Host = l.settings.mirrors.rewrite(next.URL), ""
		}
		next.Header.Del("Referer")
		if !sameOrigin(next.URL, earlier[0].URL) {
			next.Header.Del("Authorization") // Go keeps it for another port, and for a subdomain
			if next.Body != nil {
				return errors.New("the server sends a login on to another host")
			}
		}
		if len(earlier) >= maxRedirects {
			return fmt.Errorf("the server redirects more than %d times", maxRedirects)
		}
		return nil
	}}
}

// transport chooses the credentials anew for each request, a redirected one too.
type transport struct{ from location }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "goldpin")
	if t.from.isRegistry {
		response, err := t.from.settings.transport.RoundTrip(request)
		if err == nil && request.Response != nil && request.URL.Host != t.from.url.Host {
			response.Header.Del("Www-Authenticate") // or that host would say where the registry's password goes
		}
		return response, err
	}
	added, err := t.from.settings.added()
	if err != nil {
		return nil, err
	}
	entry, isOwn := addedAt(added, request.URL), sameOrigin(request.URL, t.from.url)
	if entry == nil && isOwn {
		entry = addedAt(added, t.from.url)
	}
	if password, _ := t.from.user.Password(); isOwn && t.from.user != nil {
		request.SetBasicAuth(t.from.user.Username(), password)
	} else if entry != nil && entry.Username+entry.Password != "" {
		request.SetBasicAuth(entry.Username, entry.Password)
	}
	next, err := entry.transportFor(t.from.settings.transport)
	if err != nil {
		return nil, err
	}
	return next.RoundTrip(request)
}

// download returns a file of at most limit bytes. Unless it is compressible, it comes as it is stored: some servers
// call a .tgz gzip-encoded, and Go would unpack it.
func (l location) download(ctx context.Context, file *url.URL, limit int64, compressible bool) ([]byte, error) {
	return withRetries(ctx, func(ctx context.Context) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.String(), nil)
		if err != nil {
			return nil, err
		}
		if !compressible {
			request.Header.Set("Accept-Encoding", "identity")
		}
		response, err := l.client().Do(request)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return nil, statusError{shown(response.Request.URL), response.StatusCode}
		}
		return readAtMost(response.Body, response.ContentLength, limit)
	})
}

func readAtMost(body io.Reader, announced, limit int64) (data []byte, err error) {
	if announced <= limit {
		data, err = io.ReadAll(io.LimitReader(body, limit+1))
	}
	if max(announced, int64(len(data))) > limit {
		return nil, limitError(fmt.Sprintf("the download is larger than the limit of %d MiB", limit>>20))
	}
	return data, err
}
