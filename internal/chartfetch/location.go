package chartfetch

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
)

const ociScheme = "oci"

// location is where one chart's versions are.
type location struct {
	settings *settings
	// written is the repository as the request has it, less anything secret.
	written, name string
	// url is past the mirrors. It is a repository's folder with a final slash, or a registry's address of the chart.
	url *url.URL
	// user is what url had for credentials.
	user       *url.Userinfo
	isRegistry bool
}

func (s *session) locate(request Request) (location, error) {
	settings, err := s.settings()
	if err != nil {
		return location{}, err
	}
	repository, err := settings.expandAlias(request)
	if err != nil {
		return location{}, err
	}
	written, err := url.Parse(repository)
	if err != nil || !isFetchable(written) {
		return location{}, diag.New(request.At, "value", "the repository of the chart "+request.Name+" is no URL that goldpin can fetch from",
			"start it with https://, http:// or oci://")
	}
	written.Path, written.RawPath = strings.TrimRight(written.Path, "/"), strings.TrimRight(written.RawPath, "/")
	name := request.Name
	if name == "" && written.Scheme == ociScheme {
		written.Path, name = path.Split(written.Path)
		written.Path = strings.TrimRight(written.Path, "/")
	}
	from := settings.locate(written, name)
	switch {
	case name == "":
		return from, diag.New(request.At, "value", "the chart from "+from.written+" has no name", "name it")
	case slices.Contains(strings.Split(name, "/"), ".."):
		return from, diag.New(request.At, "value", fmt.Sprintf("%q is not a chart's name", name), "put any folders into the repository's URL")
	case !from.isRegistry && request.Tag+request.Digest != "":
		return from, diag.New(request.At, "value", from.written+" is no registry, so its charts have no tags or digests", "give a version")
	case request.Digest != "" && !isDigest(request.Digest):
		return from, diag.New(request.At, "value", fmt.Sprintf("%q is not a digest", request.Digest), "write it as sha256:HEX")
	}
	return from, nil
}

func (s *settings) locate(repository *url.URL, name string) location {
	from := location{settings: s, written: shown(repository), name: name, isRegistry: repository.Scheme == ociScheme}
	if from.isRegistry {
		from.url = s.mirrors.rewrite(repository.JoinPath(name))
	} else if from.url = s.mirrors.rewrite(repository.JoinPath("/")); from.url.Scheme == ociScheme {
		from.url, from.isRegistry = from.url.JoinPath(name), true
	}
	from.user, from.url.User = from.url.User, nil
	return from
}

// expandAlias gives the URL for @NAME and alias:NAME.
func (s *settings) expandAlias(request Request) (string, error) {
	name, isAlias := strings.CutPrefix(request.Repository, "@")
	if !isAlias {
		name, isAlias = strings.CutPrefix(name, "alias:")
	}
	if !isAlias {
		return request.Repository, nil
	}
	added, err := s.added()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(added, func(entry *addedRepository) bool { return entry.Name == name }); i >= 0 {
		return added[i].URL, nil
	}
	return "", diag.New(request.At, "missing-dependency", fmt.Sprintf("Helm has no repository named %q, for the chart %s", name, request.Name),
		"write the repository's URL, or run `helm repo add` before goldpin")
}

// key tells the chart from any other.
func (l location) key() string { return l.url.String() + " " + l.name }

// isPlainHTTP holds for a registry on loopback, and for one whose mirror says so.
func (l location) isPlainHTTP() bool {
	ip, _ := netip.ParseAddr(l.url.Hostname())
	return l.url.Scheme == "http" || l.url.Scheme == ociScheme && (ip.IsLoopback() || l.url.Hostname() == "localhost")
}

// shown leaves out of a URL the parts that can hold a secret.
func shown(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func sameOrigin(a, b *url.URL) bool {
	origin := func(u *url.URL) string {
		return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return origin(a) == origin(b)
}
