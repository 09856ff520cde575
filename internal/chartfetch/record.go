package chartfetch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// RecordName is the file, among a target's goldens, that keeps its Resolutions. No object's golden has its extension.
const RecordName = "charts.lock"

const recordMarker = "# goldpin charts, format 1. Written by `goldpin update`, which alone takes newer versions.\n"

// recordFormat allows a conflict marker before it, so that update can mend a file that two branches added.
var recordFormat = lazyregexp.New(`\A(?:<{7} .*\n|---\r?\n)?# goldpin charts, format (\d{1,6})\b`)

// Resolution is what a range, or a tag that can move, stood for.
type Resolution struct {
	Repository, Chart string
	// One of Range and Tag is set, and Digest with Tag.
	Range, Tag      string
	Version, Digest string
}

func (r Resolution) isOf(other Resolution) bool {
	return r.Repository == other.Repository && r.Chart == other.Chart
}

// Resolved returns what to record of a request that a copy at hand has answered, with no call of Get.
func Resolved(request Request, version string) []Resolution {
	repository, err := url.Parse(request.Repository)
	if err != nil || !isFetchable(repository) || IsExact(request.Version) {
		return nil
	}
	return []Resolution{{Repository: strings.TrimRight(shown(repository), "/"), Chart: request.Name, Range: cmp.Or(request.Version, "*"), Version: version}}
}

// Recorded reports whether the record gave each of these versions. Otherwise another day may give others.
func (c *Charts) Recorded(resolved []Resolution) bool {
	return !slices.ContainsFunc(resolved, func(r Resolution) bool {
		return c == nil || !slices.ContainsFunc(c.recorded, func(kept Resolution) bool {
			return kept.isOf(r) && kept.Version == r.Version && kept.Digest == r.Digest
		})
	})
}

// recordedVersion prefers the very same range's version, as a target may use a chart with several ranges.
func recordedVersion(recorded []Resolution, wanted Resolution, admits func(*semver.Version) bool) string {
	var same, others []string
	for _, r := range recorded {
		if r.isOf(wanted) && r.Range == wanted.Range {
			same = append(same, r.Version)
		} else if r.isOf(wanted) && r.Range != "" {
			others = append(others, r.Version)
		}
	}
	return cmp.Or(newest(same, admits), newest(others, admits))
}

func recordedDigest(recorded []Resolution, wanted Resolution) string {
	for _, r := range recorded {
		if r.isOf(wanted) && r.Tag == wanted.Tag {
			return r.Digest
		}
	}
	return ""
}

// FormatRecord returns the content of a record, or nil if there is nothing to keep.
func FormatRecord(resolved []Resolution) []byte {
	var entries [][]byte
	for _, r := range resolved {
		entry := map[string]any{}
		for key, value := range map[string]string{"repository": r.Repository, "chart": r.Chart, "range": r.Range, "tag": r.Tag, "version": r.Version, "digest": r.Digest} {
			if value != "" {
				entry[key] = value
			}
		}
		entries = append(entries, manifest.AppendYAML([]byte("---\n"), entry))
	}
	if entries == nil {
		return nil
	}
	slices.SortFunc(entries, bytes.Compare)
	return append([]byte(recordMarker), bytes.Join(slices.CompactFunc(entries, bytes.Equal), nil)...)
}

// IsRecord reports whether goldpin wrote a file as a record. A format that is not known is an error.
func IsRecord(file string, data []byte) (bool, error) {
	found := recordFormat.FindSubmatch(manifest.Decode(data))
	if found != nil && string(found[1]) != "1" {
		return false, diag.New(diag.Position{File: file}, "golden-format",
			fmt.Sprintf("this record of charts has format %s, and this goldpin knows format 1", found[1]), "upgrade goldpin")
	}
	return found != nil, nil
}

// ReadRecord returns the record in a target's folder of goldens, which is a slash path from dir. Having none is no error.
func ReadRecord(dir, folder string) ([]Resolution, error) {
	file := path.Join(folder, RecordName)
	disk := filepath.Join(dir, file)
	if info, err := os.Lstat(disk); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || !info.Mode().IsRegular() { // a link is no golden
		return nil, nil
	}
	data, err := boundary.Around(dir).Naming(folder).ReadFile(file)
	if err != nil {
		return nil, err
	}
	if marked, err := IsRecord(file, data); !marked {
		return nil, err
	}
	damaged := diag.New(diag.Position{File: file}, "damaged-golden", "this record of the charts' versions cannot be read", "run `goldpin update`")
	documents, err := manifest.ParseDocuments(file, data)
	if err != nil {
		return nil, damaged
	}
	var recorded []Resolution
	for _, document := range documents {
		field := func(key string) string { return manifest.Text(document.Tree, key) }
		r := Resolution{field("repository"), field("chart"), field("range"), field("tag"), field("version"), field("digest")}
		if r.Repository == "" || r.Chart == "" || (r.Range == "" || r.Version == "") && (r.Tag == "" || !isDigest(r.Digest)) {
			return nil, damaged
		}
		recorded = append(recorded, r)
	}
	return recorded, nil
}
