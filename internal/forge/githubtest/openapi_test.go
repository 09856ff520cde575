package githubtest

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

// complaints stands in for a test that is meant to fail.
type complaints struct {
	testing.TB
	mu   sync.Mutex
	text string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += fmt.Sprintf(format, args...)
}

func TestARequestThatBreaksTheDescriptionFailsTheTest(t *testing.T) {
	testtool.NeedEnv(t, OpenAPIVariable)
	for _, test := range []struct{ request, body, want string }{
		{"GET /pulls?state=all&per_page=100", "", ""},
		{"GET /git/ref/heads/topic/x", "", ""},
		{"POST /git/trees", `{"tree": [{"path": "a", "mode": "100644", "sha": null}]}`, ""},
		{"GET /pull", "", "no such operation"},
		{"PUT /pulls", "", "no such operation"},
		{"GET /git/blobs/a/b", "", "no such operation"},
		{"GET /pulls/first", "", "path pull_number"},
		{"GET /pulls?branch=x", "", "no query branch"},
		{"GET /pulls?state=merged", "", "query state"},
		{"GET /pulls?page=last", "", "query page"},
		{"GET /pulls", "{}", "takes no body"},
		{"POST /pulls", "", "body is missing"},
		{"POST /pulls", `{"head": "x"}`, "missing property 'base'"},
		{"POST /pulls", `{"head": "x", "base": "main", "draft": "yes"}`, "want boolean"},
		{"POST /pulls", `{"head": "x", "base": "main", "labels": []}`, "'labels' not allowed"},
		{"POST /git/trees", `{"tree": [{"path": "a", "mode": "644"}]}`, "/tree/0/mode"},
	} {
		heard := &complaints{TB: t}
		server := New(heard, Options{Prefix: "/api/v3"})
		method, path, _ := strings.Cut(test.request, " ")
		request, _ := http.NewRequest(method, server.URL+"/repos/acme/app"+path, strings.NewReader(test.body))
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil {
			t.Fatal(err)
		}
		heard.mu.Lock()
		if (heard.text == "") != (test.want == "") || !strings.Contains(heard.text, test.want) {
			t.Errorf("%s %s: got %q, want %q", test.request, test.body, heard.text, test.want)
		}
		heard.mu.Unlock()
	}
}
