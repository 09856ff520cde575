package chartpush

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/schema"
)

// requestTimeout ends a request to a registry that has stopped answering.
const requestTimeout = 5 * time.Minute

// ErrOtherContent is for a version that the registry has already, with other files.
var ErrOtherContent = errors.New("the registry has other content")

// Registry is where a unit's charts go.
type Registry struct {
	client *registry.Client
	host   string
}

// Connect takes the credentials of `helm registry login`, or else of `docker login`. It sends no request.
func Connect(ctx context.Context, unit *schema.Config) (Registry, error) {
	place, err := url.Parse(unit.Release.Publish)
	if err != nil {
		return Registry{}, err
	}
	options := []registry.ClientOption{
		registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")), registry.ClientOptEnableCache(true),
		registry.ClientOptHTTPClient(&http.Client{Transport: cancellable{ctx, registry.NewTransport(false)}, Timeout: requestTimeout}),
	}
	if ip, _ := netip.ParseAddr(place.Hostname()); ip.IsLoopback() || place.Hostname() == "localhost" {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return Registry{}, fmt.Errorf("cannot read Helm's credentials for registries: %w", err)
	}
	return Registry{client, place.Host}, nil
}

// cancellable ends requests with a context, since Helm's client takes none.
type cancellable struct {
	ctx  context.Context
	next http.RoundTripper
}

func (c cancellable) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(c.ctx, cancel)
	return c.next.RoundTrip(request.WithContext(ctx))
}

// reference is an address as a registry spells it: its tags hold no plus.
func reference(address string) string {
	return strings.ReplaceAll(strings.TrimPrefix(address, registry.OCIScheme+"://"), "+", "_")
}

func (r Registry) has(address string) (bool, error) {
	_, err := r.client.Resolve(reference(address))
	if errors.Is(err, errdef.ErrNotFound) {
		return false, nil
	}
	return err == nil, r.explain("look for", address, err)
}

// Pending is a package that the registry was seen to lack. Only Look fills one.
type Pending struct{ packed Package }

// Address tells where it will be.
func (p Pending) Address() string { return p.packed.Address }

// Look returns the packages that the registry lacks. It fails with ErrOtherContent if it has one of them with other files.
func (r Registry) Look(packages []Package) (pending []Pending, err error) {
	for _, packed := range packages {
		has, err := r.has(packed.Address)
		if err == nil && has {
			err = r.compare(packed)
		}
		if err != nil {
			return nil, err
		}
		if !has {
			pending = append(pending, Pending{packed})
		}
	}
	return pending, nil
}

func (r Registry) compare(packed Package) error {
	pulled, err := r.client.Pull(reference(packed.Address))
	if err != nil {
		return r.explain("pull", packed.Address, err)
	}
	file, err := findDifference(packed.archive, pulled.Chart.Data)
	difference := file + " differs"
	if err != nil {
		difference = "Helm cannot load it: " + err.Error()
	} else if file == "" {
		return nil
	}
	return &forge.Error{
		Kind: ErrOtherContent, Problem: fmt.Sprintf("%s exists with other content: %s", packed.Address, difference),
		Remedy: "goldpin overwrites nothing: release another version, or delete this one from the registry if nobody uses it",
	}
}

// Push uploads a package.
func (r Registry) Push(pending Pending) error {
	packed := pending.packed
	_, err := r.client.Push(packed.archive, packed.Address, registry.PushOptCreationTime(packed.created.Format(time.RFC3339)))
	return r.explain("push", packed.Address, err)
}

func (r Registry) explain(verb, address string, err error) error {
	if err == nil {
		return nil
	}
	remedy := "run it again once the registry answers"
	reply, replied := errors.AsType[*errcode.ErrorResponse](err)
	if errors.Is(err, auth.ErrBasicCredentialNotFound) || replied && (reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden) {
		remedy = "run `helm registry login " + r.host + "` before goldpin, with an account that may " + verb + " the chart"
	}
	return &forge.Error{Problem: fmt.Sprintf("cannot %s %s: %v", verb, address, err), Remedy: remedy}
}
