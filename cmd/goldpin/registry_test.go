package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// memoryRegistry is as much of an OCI registry as Helm uses. Like the real ones, it accepts a version twice.
type memoryRegistry struct {
	address string

	mutex    sync.Mutex
	stored   map[string][]byte // by path
	requests []string
	refused  string // a method
}

func newRegistry(t *testing.T) *memoryRegistry {
	r := &memoryRegistry{stored: map[string][]byte{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.address = "oci://" + server.Listener.Addr().String() + "/acme"
	return r
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (r *memoryRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	name := request.URL.Path
	r.requests = append(r.requests, request.Method+" "+name)
	switch data, has := r.stored[name]; {
	case request.Method == r.refused:
		w.WriteHeader(http.StatusForbidden)
	case request.Method == http.MethodPost:
		w.Header().Set("Location", path.Dir(path.Clean(name))+"/upload")
		w.WriteHeader(http.StatusAccepted)
	case request.Method == http.MethodPut:
		data, _ = io.ReadAll(request.Body)
		r.stored[name], r.stored[path.Dir(name)+"/"+digestOf(data)] = data, data
		w.WriteHeader(http.StatusCreated)
	case has:
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Docker-Content-Digest", digestOf(data))
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(data))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (r *memoryRegistry) refuse(method string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.refused = method
}

// manifest returns the digest of a version of the chart app, or "".
func (r *memoryRegistry) manifest(version string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if data, has := r.stored["/v2/acme/app/manifests/"+version]; has {
		return digestOf(data)
	}
	return ""
}

func (r *memoryRegistry) remove(version string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.stored, "/v2/acme/app/manifests/"+version)
}

// taken returns the requests since the last call that start with a prefix.
func (r *memoryRegistry) taken(prefix string) []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	requests := r.requests
	r.requests = nil
	return slices.DeleteFunc(requests, func(request string) bool { return !strings.HasPrefix(request, prefix) })
}
