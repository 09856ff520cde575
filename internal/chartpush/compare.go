package chartpush

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"time"

	helmarchive "helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/render/helm"
)

// findDifference names a file in which two archives of a chart differ, or returns "".
func findDifference(ours, theirs []byte) (string, error) {
	a, err := unpack(ours)
	if err != nil {
		return "", err
	}
	b, err := unpack(theirs)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
		inA, hasA := a[name]
		if inB, hasB := b[name]; hasA != hasB || inA != inB {
			return name, nil
		}
	}
	return "", nil
}

// unpack returns the files as Helm writes them, with subcharts unpacked too. It leaves out locks: each
// `helm dependency update` dates them anew, and the subcharts tell what they would.
func unpack(data []byte) (map[string]string, error) {
	loaded, err := helm.LoadArchive("chart.tgz", data)
	if err != nil {
		return nil, err
	}
	if data, err = archive(loaded, time.Time{}); err != nil {
		return nil, err
	}
	listed, err := helmarchive.LoadArchiveFiles(bytes.NewReader(data))
	files := map[string]string{}
	for _, file := range listed {
		if !slices.Contains(chartfile.LockNames, path.Base(file.Name)) {
			files[file.Name] = string(file.Data)
		}
	}
	return files, err
}
