package chartfetch

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/chartfetch/chartfetchtest"
)

var login = base64.StdEncoding.EncodeToString([]byte("me:hunter2"))

func writeSetting(t *testing.T, variable, format string, args ...any) {
	same(t, os.WriteFile(os.Getenv(variable), fmt.Appendf(nil, format, args...), 0o600), nil)
}

func TestARepositorysPasswordGoesToItAlone(t *testing.T) {
	for _, keptIn := range []string{"helm", "alias", "url", "mirror"} {
		t.Run(keptIn, func(t *testing.T) {
			chartfetchtest.Isolate(t)
			own, other := serve(t, "1.0.0"), serve(t, "2.0.0", "3.0.0") // they differ in the port alone
			own.Put("/charts/index.yaml", []byte("entries: {db: [{version: 1.0.0, urls: [db-1.0.0.tgz]}, {version: 2.0.0, urls: ["+other.Repository+"/db-2.0.0.tgz]}, "+
				"{version: 3.0.0, urls: [/db-3.0.0.tgz]}, {version: 4.0.0, urls: [/db-4.0.0.tgz]}]}"))
			own.Before(func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasPrefix(r.URL.Path, "/db") {
					http.Redirect(w, r, other.Repository+r.URL.Path+"?signature=hunter2", http.StatusFound)
				}
				return strings.HasPrefix(r.URL.Path, "/db")
			})
			repository, withLogin := own.Repository, "http://me:hunter2@"+own.Host+"/charts"
			switch keptIn {
			case "alias":
				repository = "@own"
				fallthrough
			case "helm":
				writeSetting(t, "HELM_REPOSITORY_CONFIG", "repositories: [{name: own, url: %s/, username: me, password: hunter2, pass_credentials_all: true}]", own.Repository)
			case "url":
				repository = withLogin
			case "mirror":
				repository = other.Repository + "/mirrored"
				t.Setenv(mirrorsVariable, repository+"="+withLogin)
			}
			for _, version := range []string{"~1", "~2", "~3"} {
				record := FormatRecord(get(t, Request{Repository: repository, Name: "db", Version: version}).Resolved)
				same(t, strings.Contains(string(record), "hunter2"), false)
			}
			_ = failure(t, Request{Repository: repository, Name: "db", Version: "4.0.0"}, "db-4.0.0.tgz answers 404")
			for _, request := range own.Taken() {
				same(t, strings.HasSuffix(request, " Basic "+login), true)
			}
			same(t, other.Taken(), []string{"/charts/db-2.0.0.tgz", "/charts/db-3.0.0.tgz", "/charts/db-4.0.0.tgz"})
		})
	}
}

func TestAMirrorGetsNoPasswordOfTheHostThatItStandsFor(t *testing.T) {
	chartfetchtest.Isolate(t)
	own, mirror := serve(t), serve(t, "1.0.0")
	writeSetting(t, "HELM_REPOSITORY_CONFIG", "repositories: [{name: own, url: %s, username: me, password: hunter2}]", own.Repository)
	t.Setenv(mirrorsVariable, own.Repository+"="+mirror.Repository)
	get(t, Request{Repository: "http://me:hunter2@" + own.Host + "/charts", Name: "db"})
	same(t, mirror.Taken(), []string{"/charts/index.yaml", "/charts/db-1.0.0.tgz"})
}

func TestAURLCannotLengthenAMirrorsHost(t *testing.T) {
	all, err := parseMirrors("https://a.example=https://me:hunter2@m.example,https://b.example/x=https://me:hunter2@m.example")
	same(t, err, nil)
	for written, want := range map[string]string{
		"https://a.example/db":       "https://me:hunter2@m.example/db",
		"https://a.example.test/db":  "https://a.example.test/db",
		"https://a.example:8/db":     "https://a.example:8/db",
		"https://b.example/x/db":     "https://me:hunter2@m.example/db",
		"https://b.example/x.test/d": "https://b.example/x.test/d",
	} {
		parsed, _ := url.Parse(written)
		same(t, all.rewrite(parsed).String(), want)
	}
}

func TestARegistrysPasswordGoesToItAlone(t *testing.T) {
	chartfetchtest.Isolate(t)
	own, storage := serve(t, "1.0.0", "2.0.0"), serve(t, "1.0.0")
	own.Before(func(w http.ResponseWriter, r *http.Request) bool {
		switch authorization := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token" && authorization == "Basic "+login:
			fmt.Fprint(w, `{"token": "hunter2-token"}`)
		case authorization != "Bearer hunter2-token":
			w.Header().Set("Www-Authenticate", `Bearer realm="http://`+own.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, "http://"+storage.Host+r.URL.Path+"?signature=hunter2", http.StatusTemporaryRedirect)
		default:
			return false
		}
		return true
	})
	request := Request{Repository: own.Registry, Name: "db", Version: "1.0.0"}
	_ = failure(t, request, "helm registry login "+own.Host)
	writeSetting(t, "HELM_REGISTRY_CONFIG", `{"auths": {%q: {"auth": %q}}}`, own.Host, login)
	get(t, request)
	get(t, Request{Repository: storage.Registry, Name: "db"})

	storage.Before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Www-Authenticate", `Bearer realm="http://`+storage.Host+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	_ = failure(t, Request{Repository: own.Registry, Name: "db", Version: "2.0.0"}, "answers 401")
	for _, request := range storage.Taken() {
		same(t, strings.Contains(request, " ") || request == "/token", false)
	}
}

func TestADamagedFileOfCredentialsIsNotQuoted(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	writeSetting(t, "HELM_REPOSITORY_CONFIG", "repositories: [{password: *hunter2}]")
	_ = failure(t, Request{Repository: server.Repository, Name: "db"}, "cannot read Helm's repositories")
	server.Before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Www-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	writeSetting(t, "HELM_REGISTRY_CONFIG", `{"auths": {%q: {"auth": %q}}}`, server.Host, base64.StdEncoding.EncodeToString([]byte("hunter2")))
	_ = failure(t, Request{Repository: server.Registry, Name: "db"}, "cannot read the credentials for "+server.Host)
}

func TestARepositoryIsTrustedByTheAuthorityThatHelmHasForIt(t *testing.T) {
	dir := chartfetchtest.Isolate(t)
	server := httptest.NewTLSServer(serve(t, "1.0.0"))
	defer server.Close()
	request := Request{Repository: server.URL + "/charts", Name: "db"}
	_ = failure(t, request, "certificate")
	same(t, os.WriteFile(dir+"/ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600), nil)
	writeSetting(t, "HELM_REPOSITORY_CONFIG", "repositories: [{url: %s, caFile: %s/ca.pem}]", request.Repository, dir)
	same(t, get(t, request).Version, "1.0.0")
}
