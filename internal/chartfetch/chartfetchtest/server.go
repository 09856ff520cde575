// Package chartfetchtest is a chart repository and a registry on loopback, for tests.
package chartfetchtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"helm.sh/helm/v4/pkg/registry"
)

// Isolate gives a test an empty cache, and none of the user's mirrors or credentials. It returns the folder that has them.
func Isolate(t testing.TB) string {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"XDG_CACHE_HOME": dir, "DOCKER_CONFIG": dir, "GOLDPIN_CHART_MIRRORS": "",
		"HELM_REPOSITORY_CONFIG": filepath.Join(dir, "repositories.yaml"), "HELM_REGISTRY_CONFIG": filepath.Join(dir, "registry.json"),
	} {
		t.Setenv(name, value)
	}
	return dir
}

// Archive packages a chart that has these files besides its Chart.yaml.
func Archive(t testing.TB, name, version string, files map[string]string) []byte {
	all := map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)}
	maps.Copy(all, files)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	var errs []error
	for _, file := range slices.Sorted(maps.Keys(all)) {
		errs = append(errs, archive.WriteHeader(&tar.Header{Name: name + "/" + file, Mode: 0o644, Size: int64(len(all[file]))}))
		_, err := archive.Write([]byte(all[file]))
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, archive.Close(), zipped.Close())...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// Digest is sha256:HEX.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Server serves the same charts at both of its URLs.
type Server struct {
	// Host has the port. Repository starts with http://, and Registry with oci://.
	Host, Repository, Registry string

	mutex    sync.Mutex
	files    map[string][]byte
	entries  map[string][]map[string]any
	tags     map[string][]string
	requests []string
	before   func(http.ResponseWriter, *http.Request) bool
}

// NewServer starts one for the length of the test.
func NewServer(t testing.TB) *Server {
	s := &Server{files: map[string][]byte{}, entries: map[string][]map[string]any{}, tags: map[string][]string{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.Host = server.Listener.Addr().String()
	s.Repository, s.Registry = server.URL+"/charts", "oci://"+s.Host+"/charts"
	return s
}

// Add publishes an archive under its version and any further tags. It returns the digest of its manifest.
func (s *Server) Add(name, version string, archive []byte, tags ...string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, in := name+"-"+version+".tgz", "/v2/charts/"+name
	s.files["/charts/"+file] = archive
	s.entries[name] = append(s.entries[name], map[string]any{"name": name, "version": version, "urls": []string{file}, "digest": Digest(archive)[len("sha256:"):]})
	s.files["/charts/index.yaml"] = encode(map[string]any{"apiVersion": "v1", "entries": s.entries})

	blob := func(mediaType string, data []byte) map[string]any {
		s.files[in+"/blobs/"+Digest(data)] = data
		return map[string]any{"mediaType": mediaType, "digest": Digest(data), "size": len(data)}
	}
	manifest := encode(map[string]any{
		"schemaVersion": 2, "config": blob(registry.ConfigMediaType, encode(map[string]any{"name": name, "version": version})),
		"layers": []any{blob(registry.ChartLayerMediaType, archive)},
	})
	tags = append(tags, strings.ReplaceAll(version, "+", "_"))
	for _, reference := range append(tags, Digest(manifest)) {
		s.files[in+"/manifests/"+reference] = manifest
	}
	s.tags[name] = append(s.tags[name], tags...)
	s.files[in+"/tags/list"] = encode(map[string]any{"tags": s.tags[name]})
	return Digest(manifest)
}

func encode(value map[string]any) []byte {
	data, _ := json.Marshal(value) // plain data always encodes
	return data
}

// Put serves other content at a path, or nothing for nil.
func (s *Server) Put(path string, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[path] = data
}

// Before lets a handler see each request first. It reports whether it has answered.
func (s *Server) Before(handler func(http.ResponseWriter, *http.Request) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.before = handler
}

// Taken returns the paths that were asked for since the last call. Each is followed by its Authorization, if it had one.
func (s *Server) Taken() (requests []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func (s *Server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mutex.Lock()
	s.requests = append(s.requests, strings.TrimSpace(request.URL.Path+" "+request.Header.Get("Authorization")))
	data, before := s.files[request.URL.Path], s.before
	s.mutex.Unlock()
	switch {
	case before != nil && before(w, request):
	case data == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		if strings.Contains(request.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		}
		_, _ = w.Write(data) // the client may have left
	}
}
