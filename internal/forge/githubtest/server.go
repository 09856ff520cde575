// Package githubtest is a stateful GitHub in memory, served on loopback, for testing the real client.
//
// It enforces what GitHub documents or is known to do: token kinds, the workflow permission,
// fast-forwards, validation errors, paging, truncation, renames, archives and rate limits.
// Its objects are real git objects. Merging needs git on PATH.
package githubtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/testtool"
)

// Options configures a Server. The zero value is a quick GitHub with no limits.
type Options struct {
	Prefix    string        // such as /api/v3, for an Enterprise Server
	Latency   time.Duration // real time added to each request
	Clock     forge.Clock   // for rate limits, token expiry and the times of commits and pull requests; share a *Clock with the client
	Limits    Limits
	TreeLimit int // entries after which a tree listing is cut; 100,000 by default
	PageLimit int // the largest page; 100 by default
}

// Server is the in-memory GitHub.
type Server struct {
	URL string // the value for GITHUB_API_URL

	tb      testing.TB
	options Options
	mux     *http.ServeMux

	mu        sync.Mutex
	repos     []*Repo
	names     map[string]*Repo // in lower case, former names included
	tokens    map[string]*account
	log       []Request
	intercept func(Request) *Fault
	serial    int64 // the last id or commit time given out

	installations []Installation
	unvisited     map[string]bool // routes
}

// New starts a server that stops when the test ends.
func New(tb testing.TB, options Options) *Server {
	if options.Clock == nil {
		options.Clock = forge.SystemClock{}
	}
	if descriptionFile == "" && os.Getenv("CI") != "" {
		testtool.Missing(tb, "$"+OpenAPIVariable)
	}
	s := &Server{
		tb: tb, options: options, mux: http.NewServeMux(), names: map[string]*Repo{}, unvisited: map[string]bool{},
		tokens: map[string]*account{
			"":    {Grant: Grant{Kind: anonymous, ReadOnly: true}},
			Token: {Grant: Grant{Kind: Classic, Workflows: true, Admin: true}},
		},
	}
	s.routes()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	tb.Cleanup(server.Close)
	s.URL = server.URL + options.Prefix
	return s
}

func (s *Server) locked() func() {
	s.mu.Lock()
	return s.mu.Unlock
}

// now is the time as GitHub shows it.
func (s *Server) now() time.Time { return s.options.Clock.Now().UTC().Truncate(time.Second) }

func (s *Server) nextID() int64 {
	s.serial++
	return s.serial
}

// call is one request on its way through the server, which is locked meanwhile.
type call struct {
	*http.Request
	server  *Server
	header  http.Header
	account *account
	repo    *Repo
}

// reply is a status and a body to send as JSON.
type reply struct {
	status int
	body   any
}

// object is a JSON object in a reply.
type object = map[string]any

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }

func failure(status int, message string) reply {
	return reply{status, object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

func notFound() reply { return failure(http.StatusNotFound, "Not Found") }

func unprocessable(message string) reply { return failure(http.StatusUnprocessableEntity, message) }

func invalid(detail object) reply {
	return reply{http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{detail}}}
}

func invalidBecause(message string) reply {
	return invalid(object{"code": "custom", "message": message})
}

func (r reply) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body) // a client that has gone is no fault of the server
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body fails as bad JSON
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.conform(r, body)
	time.Sleep(s.options.Latency)
	request, fault := s.admit(r, body)
	recorder := httptest.NewRecorder()
	if fault == nil || fault.When == After {
		s.dispatch(recorder, r)
	}
	if fault != nil {
		recorder = httptest.NewRecorder()
		fault.send(recorder, r)
	}
	s.finish(request, recorder.Code)
	maps.Copy(w.Header(), recorder.Header())
	w.WriteHeader(recorder.Code)
	_, _ = recorder.Body.WriteTo(w) // as in send
}

func (s *Server) conform(r *http.Request, body []byte) {
	path, isAPI := strings.CutPrefix(r.URL.EscapedPath(), s.options.Prefix)
	if descriptionFile == "" || !isAPI {
		return
	}
	description, err := loadDescription()
	if err == nil {
		err = description.check(r.Method, path, r.URL.RawQuery, body)
	}
	if err != nil {
		s.tb.Errorf("%s %s breaks GitHub's OpenAPI description: %v", r.Method, r.URL, err)
	}
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	defer s.locked()()
	path, isAPI := strings.CutPrefix(r.URL.Path, s.options.Prefix)
	if rest, byID := strings.CutPrefix(path, "/repositories/"); byID {
		id, _, _ := strings.Cut(rest, "/")
		if n, _ := strconv.Atoi(id); n >= 1 && n <= len(s.repos) {
			path = "/repos/" + s.repos[n-1].name.String() + rest[len(id):]
		}
	}
	r.URL.Path, r.URL.RawPath = path, ""
	if _, pattern := s.mux.Handler(r); !isAPI || pattern == "" {
		notFound().send(w)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) handle(pattern string, handler http.HandlerFunc) {
	s.unvisited[pattern] = true
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		delete(s.unvisited, pattern)
		handler(w, r)
	})
}

// Unvisited lists the endpoints that no request has reached.
func (s *Server) Unvisited() []string {
	defer s.locked()()
	return slices.Sorted(maps.Keys(s.unvisited))
}

// route adds an endpoint that checks the token and its rate limits first.
func (s *Server) route(pattern string, handle func(*call) reply) {
	s.handle(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, server: s, header: w.Header(), account: s.tokens[tokenOf(r)]}
		if c.account == nil || c.account.expired(s.options.Clock.Now()) {
			failure(http.StatusUnauthorized, "Bad credentials").send(w)
		} else if refusal, limited := c.spend(); limited {
			refusal.send(w)
		} else {
			handle(c).send(w)
		}
	})
}

// repoRoute adds an endpoint below /repos/OWNER/NAME that checks access to the repository first.
func (s *Server) repoRoute(method, path string, handle func(*call) reply) {
	s.route(method+" /repos/{owner}/{repo}"+path, func(c *call) reply {
		name := forge.Repo{Owner: c.PathValue("owner"), Name: c.PathValue("repo")}
		c.repo = s.names[strings.ToLower(name.String())]
		switch {
		case c.repo == nil || !c.account.sees(c.repo):
			return notFound()
		case !c.repo.name.Is(name):
			return c.redirect(name)
		case c.writes() && c.account.Kind == anonymous:
			return failure(http.StatusUnauthorized, "Requires authentication")
		case c.writes() && !c.account.mayWrite(c.repo):
			return c.account.denied()
		case c.writes() && c.repo.archived:
			return failure(http.StatusForbidden, "Repository was archived so is read-only.")
		case len(c.repo.refs) == 0 && strings.HasPrefix(path, "/git/"):
			return failure(http.StatusConflict, "Git Repository is empty.")
		}
		return handle(c)
	})
}

func (s *Server) routes() {
	s.route("GET /orgs/{owner}/repos", (*call).listRepos)
	s.route("GET /users/{owner}/repos", (*call).listRepos)
	s.repoRoute("GET", "", (*call).getRepo)
	s.appRoutes()
	s.gitRoutes()
	s.refRoutes()
	s.pullRoutes()
	s.checkRoutes()
	s.mergeRoutes()
	s.issueRoutes()
	s.releaseRoutes()
}

func (c *call) writes() bool { return c.Method != http.MethodGet }

func (c *call) redirect(former forge.Repo) reply {
	target := *c.URL
	target.Path = fmt.Sprintf("/repositories/%d%s", c.repo.id, strings.TrimPrefix(c.URL.Path, "/repos/"+former.String()))
	c.header.Set("Location", c.server.URL+target.RequestURI())
	if c.writes() {
		return failure(http.StatusTemporaryRedirect, "Moved Permanently")
	}
	return failure(http.StatusMovedPermanently, "Moved Permanently")
}

// withBody decodes the request for a handler.
func withBody[T any](handle func(*call, T) reply) func(*call) reply {
	return func(c *call) reply {
		var body T
		if err := json.NewDecoder(c.Body).Decode(&body); err != nil {
			return failure(http.StatusBadRequest, "Problems parsing JSON")
		}
		return handle(c, body)
	}
}

// paging returns the size of a page, and the number of the one that the request asks for.
func (c *call) paging() (size, current int) {
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(c.URL.Query().Get(name)); err == nil && n > 0 {
			return n
		}
		return otherwise
	}
	return min(number("per_page", 30), 100, cmp.Or(c.server.options.PageLimit, 100)), number("page", 1)
}

// page renders the page of items that the request asks for, and links to the next.
func page[T any](c *call, items []T, render func(T) object) []object {
	query := c.URL.Query()
	size, current := c.paging()
	if current*size < len(items) {
		next := *c.URL
		query.Set("page", strconv.Itoa(current+1))
		next.RawQuery = query.Encode()
		c.header.Set("Link", fmt.Sprintf(`<%s%s>; rel="next"`, c.server.URL, next.RequestURI()))
	}
	return each(items[min((current-1)*size, len(items)):min(current*size, len(items))], render)
}

func each[T any](items []T, render func(T) object) []object {
	rendered := make([]object, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return rendered
}
