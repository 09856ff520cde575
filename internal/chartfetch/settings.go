package chartfetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"sigs.k8s.io/yaml"
)

// settings come from the user's environment and from Helm's files, and never from the checkout.
type settings struct {
	cache   cache
	mirrors mirrors
	// added are the repositories of `helm repo add`, and logins those of `helm registry login` and `docker login`.
	added  func() ([]*addedRepository, error)
	logins func() (credentials.Store, error)
	tokens auth.Cache
	// transport serves the hosts that have no TLS settings of their own.
	transport *http.Transport
}

// addedRepository is an entry of Helm's repositories.yaml. Its pass_credentials_all is not heeded.
type addedRepository struct {
	Name, URL, Username, Password string
	CertFile, KeyFile, CAFile     string
	Insecure                      bool `json:"insecure_skip_tls_verify"`
}

func readSettings(getenv func(string) string) (*settings, error) {
	mirrors, err := parseMirrors(getenv(mirrorsVariable))
	return &settings{
		cache: findCache(getenv), mirrors: mirrors, tokens: auth.NewCache(), transport: newTransport(),
		added: sync.OnceValues(func() ([]*addedRepository, error) {
			return readAdded(cmp.Or(getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")))
		}),
		logins: sync.OnceValues(func() (credentials.Store, error) {
			return readLogins(cmp.Or(getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath(registry.CredentialsFileBasename)))
		}),
	}, err
}

func readAdded(file string) ([]*addedRepository, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var content struct{ Repositories []addedRepository }
	if err != nil || yaml.Unmarshal(data, &content) != nil { // the parser may quote a password
		return nil, fmt.Errorf("cannot read Helm's repositories in %s", file)
	}
	var added []*addedRepository
	for _, entry := range content.Repositories {
		added = append(added, &entry)
	}
	return added, nil
}

func readLogins(file string) (credentials.Store, error) {
	options := credentials.StoreOptions{DetectDefaultNativeStore: true}
	helms, err := credentials.NewStore(file, options)
	if err != nil {
		return nil, fmt.Errorf("cannot read Helm's credentials for registries in %s", file)
	}
	if dockers, err := credentials.NewStoreFromDocker(options); err == nil {
		return credentials.NewStoreWithFallbacks(helms, dockers), nil
	}
	return helms, nil
}

// addedAt returns the added repository that a URL lies in, the innermost if there are several; or nil.
func addedAt(added []*addedRepository, target *url.URL) (found *addedRepository) {
	longest := 0
	for _, entry := range added {
		place, err := url.Parse(entry.URL)
		if err != nil || !sameOrigin(place, target) {
			continue
		}
		if folder := strings.TrimSuffix(place.Path, "/") + "/"; strings.HasPrefix(target.Path+"/", folder) && len(folder) > longest {
			login := *entry
			if password, ok := place.User.Password(); ok && login.Username == "" {
				login.Username, login.Password = place.User.Username(), password
			}
			found, longest = &login, len(folder)
		}
	}
	return found
}

// transportFor returns a transport with the repository's certificates, if it has any.
func (a *addedRepository) transportFor(usual *http.Transport) (*http.Transport, error) {
	if a == nil || a.CAFile == "" && a.CertFile == "" && !a.Insecure {
		return usual, nil
	}
	own := usual.Clone()
	own.DisableKeepAlives = true
	own.TLSClientConfig = &tls.Config{InsecureSkipVerify: a.Insecure}
	if a.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(a.CertFile, a.KeyFile)
		if err != nil {
			return nil, err
		}
		own.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	if a.CAFile != "" {
		authorities, err := os.ReadFile(a.CAFile)
		if err != nil {
			return nil, err
		}
		own.TLSClientConfig.RootCAs = x509.NewCertPool()
		own.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities)
	}
	return own, nil
}
