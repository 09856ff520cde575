package forgetest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/gitea"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

type files = githubtest.Files

// host is a server as a test sets it up, past the client.
type host interface {
	address() string
	token() string
	readOnlyToken() string
	addRepo(name forge.Repo, content files) person
}

// person acts on a repository, and looks at it, past the client.
type person interface {
	Commit(branch, message string, changes files) string
	Chmod(branch, path string, mode forge.Mode) string
	AnnotatedTag(name, at string)
	DeleteRelease(tag string)
	ClosePull(number int)
	MergePull(number int, method githubtest.MergeMethod) string
	Rename(name string)
	archive()
	setTopics(topics ...string)
	makePrivate()
	AddStatus(at, context, state string)
	AddReview(number int, login string, state githubtest.ReviewState)
	DismissReviews(number int, login string)
	// protect applies the rules that both forges have: Checks, Approvals and UpToDate.
	protect(branch string, rules githubtest.Protection)
	allowMethods(methods ...forge.MergeMethod)

	Head(name string) string
	Files(at string) files
	Mode(at, path string) forge.Mode
	Mirror() string
}

// world is one test's organisation on one kind of server, behind a proxy that sees every request.
type world struct {
	*testing.T
	host
	kind   string // the value of --forge
	owner  string
	url    string
	client forge.Forge

	mu        sync.Mutex
	writes    []string
	intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)
}

var owners atomic.Int32

func onEach(t *testing.T, test func(*world)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { newWorld(t, "github", newMemoryHost(t)).run(test) })
	t.Run("gitea", func(t *testing.T) { onGitea(t, test) })
}

func onGitea(t *testing.T, test func(*world)) { newWorld(t, "gitea", newGiteaHost(t)).run(test) }

// run keeps a panic from ending the process, which would leave the server running.
func (w *world) run(test func(*world)) {
	defer func() {
		if problem := recover(); problem != nil {
			w.Fatalf("%v\n%s", problem, debug.Stack())
		}
	}()
	test(w)
}

func newWorld(t *testing.T, kind string, h host) *world {
	w := &world{T: t, host: h, kind: kind, owner: fmt.Sprint("acme", owners.Add(1))}
	target := got(url.Parse(h.address()))
	origin := target.Scheme + "://" + target.Host
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
			// Small pages, so that every list has several.
			if query := r.Out.URL.Query(); query.Has("page") || query.Has("per_page") {
				size := "per_page"
				if kind == "gitea" && !query.Has("recursive") {
					size = "limit"
				}
				query.Set(size, "3")
				r.Out.URL.RawQuery = query.Encode()
			}
		},
		ModifyResponse: func(r *http.Response) error {
			r.Header.Set("Location", strings.TrimPrefix(r.Header.Get("Location"), origin))
			if kind == "gitea" {
				return awaitConflictSearch(r)
			}
			return nil
		},
	}
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		if r.Method != http.MethodGet {
			w.writes = append(w.writes, r.Method+" "+r.URL.Path)
		}
		intercept := w.intercept
		w.mu.Unlock()
		if intercept == nil {
			proxy.ServeHTTP(out, r)
		} else {
			intercept(out, r, proxy)
		}
	}))
	t.Cleanup(front.Close)
	w.url = front.URL + target.Path
	w.client = w.connect(h.token())
	return w
}

func (w *world) connect(token string) forge.Forge {
	options := rest.Options{URL: w.url, Tokens: forge.StaticToken(token)}
	if w.kind == "gitea" {
		return got(gitea.New(options))
	}
	return got(github.New(options))
}

func (w *world) add(name string, content files) (forge.Repo, person) {
	repo := forge.Repo{Owner: w.owner, Name: name}
	return repo, w.addRepo(repo, content)
}

// writesOf returns the writes that are sent while act runs.
func (w *world) writesOf(act func()) []string {
	take := func() (writes []string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		writes, w.writes = w.writes, nil
		return writes
	}
	take()
	act()
	return take()
}

// onWrites has handle serve each write, counted from 1. With nil, they go through again.
func (w *world) onWrites(handle func(n int, out http.ResponseWriter, r *http.Request, next http.Handler)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var count atomic.Int32
	w.intercept = func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if handle == nil || r.Method == http.MethodGet {
			next.ServeHTTP(out, r)
		} else {
			handle(int(count.Add(1)), out, r, next)
		}
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("(-want +got)\n%s", diff)
	}
}

func (w *world) fails(err, kind error, phrases ...string) {
	w.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		w.Fatalf("got %v, want %v", err, kind)
	}
	w.contains(err.Error(), phrases...)
}

func (w *world) contains(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// got unwraps a result that must not fail; the panic carries the line, and run turns it into a failure.
func got[T any](value T, err error) T {
	must(err)
	return value
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func failureOf[T any](_ T, err error) error { return err }

type memoryHost struct{ *githubtest.Server }

func newMemoryHost(t *testing.T) host {
	return memoryHost{githubtest.New(t, githubtest.Options{Prefix: "/api/v3"})}
}

func (h memoryHost) address() string { return h.URL }
func (h memoryHost) token() string   { return githubtest.Token }

func (h memoryHost) readOnlyToken() string {
	return h.NewToken(githubtest.Grant{Kind: githubtest.FineGrained, ReadOnly: true})
}

func (h memoryHost) addRepo(name forge.Repo, content files) person {
	return memoryPerson{h.AddRepo(name.String(), content)}
}

type memoryPerson struct{ *githubtest.Repo }

func (p memoryPerson) archive()                   { p.Archive() }
func (p memoryPerson) setTopics(topics ...string) { p.Topics(topics...) }
func (p memoryPerson) makePrivate()               { p.Private() }

func (p memoryPerson) protect(branch string, rules githubtest.Protection) { p.Protect(branch, rules) }
func (p memoryPerson) allowMethods(methods ...forge.MergeMethod)          { p.AllowMethods(methods...) }
