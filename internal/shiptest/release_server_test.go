package shiptest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

// assets are the files of a release, by name.
type assets map[string]string

var releaseLine = regexp.MustCompile(`(?m)^release=(\S+)`)

// releaseOf returns the version that a copy of the action downloads.
func releaseOf(t testing.TB, action string) string {
	t.Helper()
	return releaseLine.FindStringSubmatch(read(t, filepath.Join(action, "action/install.sh")))[1]
}

const hostArchive = runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

// publish returns a release of a copy of the action. Binaries are keyed by how their archive's name ends.
func publish(t testing.TB, action string, binaries map[string]string) assets {
	t.Helper()
	release := assets{"source.txt": shell{dir: action}.run(t, "bash", "action/source.sh")}
	for ending, binary := range binaries {
		release["goldpin_"+releaseOf(t, action)+"_"+ending] = archive(t, ending, binary)
	}
	var sums strings.Builder
	for name, content := range release {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(content)), name)
	}
	release["checksums.txt"] = sums.String()
	return release
}

func archive(t testing.TB, name, binary string) string {
	t.Helper()
	holding := func(file string) fs.FS { return fstest.MapFS{file: {Data: []byte(binary), Mode: 0o755}} }
	var out bytes.Buffer
	if strings.HasSuffix(name, ".zip") {
		files := zip.NewWriter(&out)
		check(t, files.AddFS(holding("goldpin.exe")))
		check(t, files.Close())
		return out.String()
	}
	compressed, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	check(t, err)
	files := tar.NewWriter(compressed)
	check(t, files.AddFS(holding("goldpin")))
	check(t, files.Close())
	check(t, compressed.Close())
	return out.String()
}

// releaseServer serves one release as GitHub does, through a redirect.
type releaseServer struct {
	*httptest.Server
	requests atomic.Int32
}

func serve(t testing.TB, version string, release assets) *releaseServer {
	t.Helper()
	release = maps.Clone(release)
	server, routes := new(releaseServer), http.NewServeMux()
	routes.HandleFunc("GET /v"+version+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		server.requests.Add(1)
		http.Redirect(w, r, "/storage/"+r.PathValue("name"), http.StatusFound)
	})
	routes.HandleFunc("GET /storage/{name}", func(w http.ResponseWriter, r *http.Request) {
		content, found := release[r.PathValue("name")]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, content)
	})
	server.Server = httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server
}
