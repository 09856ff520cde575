package chartfetch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/chartfetch/chartfetchtest"
	"github.com/goldpin/goldpin/internal/diag"
)

func init() { firstPause = time.Millisecond }

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func serve(t *testing.T, versions ...string) *chartfetchtest.Server {
	server := chartfetchtest.NewServer(t)
	for _, version := range versions {
		server.Add("db", version, chartfetchtest.Archive(t, "db", version, nil))
	}
	return server
}

// get is a run of its own.
func get(t *testing.T, request Request, recorded ...Resolution) Chart {
	t.Helper()
	chart, err := New(recorded).Get(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return chart
}

func failure(t *testing.T, request Request, parts ...string) error {
	t.Helper()
	_, err := New(nil).Get(t.Context(), request)
	if err == nil {
		t.Fatal("the fetch did not fail")
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is in: %v", err)
	}
	return err
}

func TestAVersionOrARangeGivesItsChart(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t, "1.10.0", "1.2.0", "v2.0.0", "2.1.0+build.4", "3.0.0-rc.1")
	for _, repository := range []string{server.Repository, server.Registry + "/"} {
		for asked, want := range map[string]string{
			"1.2.0": "1.2.0", "=1.2.0": "1.2.0", "v1.2.0": "1.2.0", "2.0.0": "v2.0.0", "2.1.0": "2.1.0+build.4", "2.1.0+build.4": "2.1.0+build.4",
			"^1": "1.10.0", "1.2": "1.2.0", "2.0.x": "v2.0.0", "": "2.1.0+build.4", ">=0.0.0-0": "3.0.0-rc.1",
		} {
			chart := get(t, Request{Repository: repository, Name: "db", Version: asked})
			same(t, chart.Version, want)
			same(t, chart.Archive, chartfetchtest.Archive(t, "db", want, nil))
			same(t, len(chart.Resolved) == 0, IsExact(asked))
			same(t, chart.Digest == "", repository == server.Repository)
		}
		same(t, get(t, Request{Repository: repository, Name: "db", Filter: regexp.MustCompile(`^1\.2`)}).Version, "1.2.0")
		for _, gone := range []Request{{Name: "db", Version: "1.3.0"}, {Name: "db", Version: "^4"}, {Name: "other", Version: "1.2.0"}, {Name: "other"}} {
			gone.Repository = repository
			same(t, IsGone(failure(t, gone, "cannot fetch the chart "+gone.Name)), true)
		}
	}
}

func TestNothingIsFetchedWhileItIsOff(t *testing.T) {
	server := serve(t, "1.0.0")
	_, err := (*Charts)(nil).Get(t.Context(), Request{Repository: server.Repository, Name: "db"})
	same(t, errors.Is(err, ErrOff), true)
	same(t, server.Taken(), nil)
}

func TestARequestThatMakesNoSenseIsBadInput(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	for part, request := range map[string]Request{
		"no URL":              {Repository: "s3://user:hunter2@bucket", Name: "db"},
		"start it with":       {Repository: "file:///etc", Name: "db"},
		"no repository named": {Repository: "@stable", Name: "db"},
		"nor a range":         {Repository: server.Repository, Name: "db", Version: "newest"},
		"no tags":             {Repository: server.Repository, Name: "db", Tag: "latest"},
		"not a digest":        {Repository: server.Registry, Name: "db", Digest: "latest"},
		"a chart's name":      {Repository: server.Registry, Name: "../other/db", Version: "1.0.0"},
	} {
		_, isBadInput := errors.AsType[diag.List](failure(t, request, part))
		same(t, isBadInput, true)
	}
	same(t, server.Taken(), nil)
}

func TestARecordHoldsWhileItsRangeAdmitsIt(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0", "1.1.0", "2.0.0")
	recorded := []Resolution{
		{Repository: server.Repository, Chart: "db", Range: "^1", Version: "1.0.0"},
		{Repository: server.Repository, Chart: "db", Range: "~1.1", Version: "1.1.0"},
		{Repository: server.Registry, Chart: "db", Range: "*", Version: "1.0.0"},
	}
	for asked, want := range map[string]string{"^1": "1.0.0", "~1.1": "1.1.0", ">=1": "1.1.0", "^2": "2.0.0"} {
		chart := get(t, Request{Repository: server.Repository + "/", Name: "db", Version: asked}, recorded...)
		same(t, chart.Resolved, []Resolution{{Repository: server.Repository, Chart: "db", Range: asked, Version: want}})
		same(t, New(recorded).Recorded(chart.Resolved), asked != "^2")
	}
}

func TestATagThatMovesIsRecordedByItsDigest(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t)
	first := server.Add("db", "1.0.0", chartfetchtest.Archive(t, "db", "1.0.0", nil), "latest")
	request := Request{Repository: server.Registry + "/db", Tag: "latest"}
	recorded := get(t, request).Resolved
	same(t, recorded, []Resolution{{Repository: server.Registry, Chart: "db", Tag: "latest", Version: "1.0.0", Digest: first}})
	server.Add("db", "1.1.0", chartfetchtest.Archive(t, "db", "1.1.0", nil), "latest")
	server.Taken()
	same(t, get(t, request, recorded...).Resolved, recorded)
	same(t, server.Taken(), nil)
	same(t, get(t, request).Version, "1.1.0")
	chartfetchtest.Isolate(t)
	same(t, get(t, Request{Repository: server.Registry, Name: "db", Digest: first, Version: "1.1.0"}).Version, "1.0.0")
}

func TestARecordIsReadAsPeopleSaveIt(t *testing.T) {
	resolved := []Resolution{
		{Repository: "oci://b.example", Chart: "on", Tag: "123", Digest: "sha256:ab"},
		{Repository: "https://a.example", Chart: "db", Range: "1.10", Version: "1.10"},
	}
	dir, text := t.TempDir(), string(FormatRecord(append(resolved[1:], resolved...)))
	read := func(text string) ([]Resolution, error) {
		if err := os.WriteFile(filepath.Join(dir, RecordName), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return ReadRecord(dir, ".")
	}
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text), "---\n" + text} {
		recorded, err := read(saved)
		same(t, err, nil)
		same(t, recorded, resolved)
	}
	for saved, code := range map[string]string{
		"<<<<<<< ours\n" + text + "=======\n>>>>>>> theirs\n": "damaged-golden", strings.Replace(text, "version:", "other:", 1): "damaged-golden",
		strings.Replace(text, "format 1", "format 2", 1): "golden-format",
	} {
		_, err := read(saved)
		problems, _ := errors.AsType[diag.List](err)
		same(t, len(problems) == 1 && problems[0].Code == code, true)
	}
}

func TestARunAsksOnceAndACachedVersionCostsNoRequest(t *testing.T) {
	dir := chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	var progress [][2]int
	ctx := WithSession(t.Context(), func(done, total int) { progress = append(progress, [2]int{done, total}) })
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			_, err := New(nil).Get(ctx, Request{Repository: server.Repository, Name: "db", Version: "^1"})
			same(t, err, nil)
		})
	}
	group.Wait()
	same(t, server.Taken(), []string{"/charts/index.yaml", "/charts/db-1.0.0.tgz"})
	same(t, slices.Compact(progress), [][2]int{{0, 1}, {1, 1}, {1, 2}, {2, 2}})

	locked := Request{Repository: server.Repository, Name: "db", Version: "1.0.0"}
	want := get(t, locked)
	same(t, server.Taken(), nil)
	cached, _ := filepath.Glob(filepath.Join(dir, "goldpin", "charts", "*"))
	same(t, len(cached), 2)
	for _, file := range cached {
		same(t, os.WriteFile(file, []byte("damaged"), 0o600), nil)
		same(t, get(t, locked), want)
		same(t, len(server.Taken()), 2)
	}
}

func TestADownloadThatGoesOnIsReportedAgain(t *testing.T) {
	reports := make(chan [2]int, 100)
	finish := (&progress{report: func(done, total int) { reports <- [2]int{done, total} }}).start()
	defer finish()
	same(t, [][2]int{<-reports, <-reports}, [][2]int{{0, 1}, {0, 1}})
}

func TestRunsShareACacheOrDoWithoutOne(t *testing.T) {
	dir := chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	request, want := Request{Repository: server.Registry, Name: "db", Version: "1.0.0"}, chartfetchtest.Archive(t, "db", "1.0.0", nil)
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			chart, err := New(nil).Get(t.Context(), request)
			same(t, err == nil && bytes.Equal(chart.Archive, want), true)
		})
	}
	group.Wait()
	cached, _ := filepath.Glob(filepath.Join(dir, "goldpin", "charts", "*"))
	same(t, len(cached), 2)
	t.Setenv("XDG_CACHE_HOME", cached[0]) // a file
	same(t, get(t, request).Archive, want)
}

func TestADownloadThatIsNotWhatWasPromisedIsRefused(t *testing.T) {
	dir := chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	archive := chartfetchtest.Archive(t, "db", "1.0.0", nil)
	other := bytes.Clone(archive)
	other[len(other)/2]++
	server.Put("/charts/db-1.0.0.tgz", other)
	server.Put("/v2/charts/db/blobs/"+chartfetchtest.Digest(archive), other)
	request := Request{Repository: server.Repository, Name: "db", Version: "1.0.0"}
	_ = failure(t, request, "does not have the digest")
	_ = failure(t, Request{Repository: server.Registry, Name: "db", Version: "1.0.0"}, "does not have the digest")

	server.Put("/page", []byte("<html>hunter2"))
	for index, part := range map[string]string{
		"hunter2: [": "is not the index", "<html>hunter2": "is not the index",
		"entries: {db: [{version: 1.0.0, urls: [/page]}]}":               "is not a chart's archive",
		"entries: {db: [{version: 1.0.0, urls: ['file:///etc/hosts']}]}": "no URL",
		"a: [" + strings.Repeat("a,", maxIndexSeparators+1):              "[limit]",
	} {
		server.Put("/charts/index.yaml", []byte(index))
		_ = failure(t, request, part)
	}
	server.Before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "999999999")
		return true
	})
	_ = failure(t, request, "larger than the limit of 64 MiB [limit]")
	_, err := readAtMost(strings.NewReader("unannounced"), -1, 4)
	same(t, err, error(limitError("the download is larger than the limit of 0 MiB")))
	_, err = os.Stat(filepath.Join(dir, "goldpin"))
	same(t, os.IsNotExist(err), true)
}

func TestAFailureThatMayPassIsTriedThreeTimes(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t, "1.0.0")
	failFirst := func(times, status int) {
		server.Taken()
		var mutex sync.Mutex
		server.Before(func(w http.ResponseWriter, _ *http.Request) bool {
			mutex.Lock()
			defer mutex.Unlock()
			if times--; times >= 0 {
				http.Error(w, `{"errors": [{"code": "X", "message": "hunter2"}]}`, status)
			}
			return times >= 0
		})
	}
	for _, repository := range []string{server.Repository, server.Registry} {
		request := Request{Repository: repository, Name: "db", Version: "1.0.0"}
		failFirst(9, http.StatusServiceUnavailable)
		failed, _ := errors.AsType[*Error](failure(t, request, "answers 503"))
		same(t, failed.MayPass && len(server.Taken()) == 3, true)
		failFirst(9, http.StatusForbidden)
		failed, _ = errors.AsType[*Error](failure(t, request, "answers 403", "if the chart is private, run `helm re"))
		same(t, !failed.MayPass && len(server.Taken()) == 1, true)
		failFirst(2, http.StatusTooManyRequests)
		same(t, get(t, request).Version, "1.0.0")
	}
}

func TestAServerThatHangsIsGivenUp(t *testing.T) {
	chartfetchtest.Isolate(t)
	server := serve(t)
	request := Request{Repository: server.Repository, Name: "db"}
	ctx, cancel := context.WithCancel(t.Context())
	server.Before(func(_ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	_, err := New(nil).Get(ctx, request)
	same(t, errors.Is(err, context.Canceled), true)

	usual := downloadTimeout
	t.Cleanup(func() { downloadTimeout = usual })
	downloadTimeout = 20 * time.Millisecond
	_ = failure(t, request, "longer than the limit of 20ms")
}

func TestMirrorsRewriteEveryURL(t *testing.T) {
	chartfetchtest.Isolate(t)
	server, origin := serve(t, "1.0.0", "2.0.0", "3.0.0"), serve(t)
	from := "http://" + origin.Host
	server.Put("/listed/index.yaml", []byte("entries: {db: [{version: 1.0.0, urls: ["+from+"/downloads/db-1.0.0.tgz]}, odd, "+
		"{version: 2.0.0, urls: ['"+origin.Registry+"/db:2.0.0']}, {version: 3.0.0, urls: [moved]}]}"))
	server.Before(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/listed/moved" {
			http.Redirect(w, r, from+"/downloads/db-3.0.0.tgz", http.StatusFound)
		}
		return r.URL.Path == "/listed/moved"
	})
	t.Setenv(mirrorsVariable, from+"=http://"+server.Host+"/listed, "+from+"/downloads/="+server.Repository+",oci://"+origin.Host+"=oci://"+server.Host)
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		chart := get(t, Request{Repository: from, Name: "db", Version: "~" + version})
		same(t, chart.Archive, chartfetchtest.Archive(t, "db", version, nil))
		same(t, chart.Resolved[0].Repository, from)
	}
	same(t, get(t, Request{Repository: origin.Registry, Name: "db"}).Version, "3.0.0")
	t.Setenv(mirrorsVariable, from+"="+server.Registry)
	same(t, get(t, Request{Repository: from, Name: "db", Version: "1.0.0"}).Digest != "", true)
	same(t, origin.Taken(), nil)

	t.Setenv(mirrorsVariable, from+"="+server.Repository+",http://me:hunter2@"+server.Host)
	_ = failure(t, Request{Repository: from, Name: "db"}, "entry 2 of GOLDPIN_CHART_MIRRORS", "[usage]")
}
