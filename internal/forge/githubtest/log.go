package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Request is one entry of the server's log.
type Request struct {
	N      int // from 1, since the last ResetLog
	Method string
	Path   string // without Options.Prefix
	Query  string
	Token  string
	Body   string
	Status int // 0 until it is answered
}

// Write reports whether the request tries to change something.
func (r Request) Write() bool { return r.Method != http.MethodGet }

func (r Request) String() string { return r.Method + " " + r.Path }

// Requests returns the log.
func (s *Server) Requests() []Request {
	defer s.locked()()
	return slices.Clone(s.log)
}

// Writes returns the log's writes, successful or not.
func (s *Server) Writes() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return !r.Write() })
}

// Reads returns the log's reads.
func (s *Server) Reads() []Request { return slices.DeleteFunc(s.Requests(), Request.Write) }

// ResetLog empties the log, so that the next request is number 1.
func (s *Server) ResetLog() {
	defer s.locked()()
	s.log = nil
}

// When is the moment at which a request fails.
type When int

// A request fails before it takes effect, or after, when only the reply is lost.
const (
	Before When = iota
	After
)

func (w When) String() string { return [...]string{"before", "after"}[w] }

// Fault is a failure to answer with.
type Fault struct {
	When    When
	Status  int // 500 by default
	Message string
	Header  http.Header
	Hang    bool // send nothing until the client gives up
}

func (f *Fault) send(w http.ResponseWriter, r *http.Request) {
	if f.Hang {
		<-r.Context().Done()
	}
	maps.Copy(w.Header(), f.Header)
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	failure(status, cmp.Or(f.Message, http.StatusText(status))).send(w)
}

// Intercept has decide look at each request before it is served, and fail it by returning a Fault.
// It may be called concurrently, and may use the server's helpers to act as a person at that moment.
func (s *Server) Intercept(decide func(Request) *Fault) {
	defer s.locked()()
	s.intercept = decide
}

// Fail makes request number n fail once, as a passing server error does.
func (s *Server) Fail(n int, when When) {
	s.Intercept(func(r Request) *Fault {
		if r.N != n {
			return nil
		}
		return &Fault{When: when}
	})
}

// Kill makes request number n fail, and lets no later one through until Heal: to the server,
// the run was killed there.
func (s *Server) Kill(n int, when When) {
	s.Intercept(func(r Request) *Fault {
		switch {
		case r.N == n:
			return &Fault{When: when}
		case r.N > n:
			return &Fault{}
		}
		return nil
	})
}

// Heal ends Intercept, Fail and Kill.
func (s *Server) Heal() { s.Intercept(nil) }

func (s *Server) admit(r *http.Request, body []byte) (Request, *Fault) {
	s.mu.Lock()
	request := Request{
		N: len(s.log) + 1, Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, s.options.Prefix),
		Query: r.URL.RawQuery, Token: tokenOf(r), Body: string(body),
	}
	s.log = append(s.log, request)
	decide := s.intercept
	s.mu.Unlock()
	if decide == nil {
		return request, nil
	}
	return request, decide(request)
}

func (s *Server) finish(request Request, status int) {
	defer s.locked()()
	if request.N <= len(s.log) && s.log[request.N-1] == request {
		s.log[request.N-1].Status = status
	}
}
