package helm

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// The limits on a chart with all its subcharts. Helm limits only each archive by itself.
const (
	maxLoadedBytes = 200 << 20
	maxSubcharts   = 2000
)

// Intake counts what one chart and its subcharts have put into memory. The zero value is ready.
type Intake struct{ bytes, charts int }

// ReadArchive returns the files of a packaged chart. Diagnostics call it name. Archives within it stay packed.
func (in *Intake) ReadArchive(name string, data []byte) ([]*archive.BufferedFile, error) {
	notAnArchive := func(cause error) error {
		return diag.New(diag.Position{File: name}, "chart", "this is not a chart archive: "+cause.Error(),
			"name a chart's folder or a file that `helm package` made; fetch a damaged dependency again")
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, notAnArchive(err)
	}
	// Helm does not count headers, of which there can be any number. It reads only gzip, so the counted stream is wrapped again.
	counted := &io.LimitedReader{R: unzipped, N: int64(maxLoadedBytes - in.bytes + 1)}
	reader, writer := io.Pipe()
	copied := make(chan int64)
	go func() {
		stored, _ := gzip.NewWriterLevel(writer, gzip.NoCompression) // the level is valid
		size, err := io.Copy(stored, counted)
		_ = stored.Close() // fails only if Helm has stopped reading
		writer.CloseWithError(err)
		copied <- size
	}()
	files, err := archive.LoadArchiveFiles(reader)
	_ = reader.Close() // never fails
	// A sparse file is larger than its part of the stream.
	if err := in.add(name, max(int(<-copied), sizeOf(files))); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, notAnArchive(err)
	}
	return files, nil
}

func sizeOf(files []*archive.BufferedFile) (size int) {
	for _, file := range files {
		size += len(file.Data)
	}
	return size
}

func (in *Intake) add(name string, size int) error {
	if in.bytes += size; in.bytes > maxLoadedBytes {
		return diag.New(diag.Position{File: name}, "limit",
			fmt.Sprintf("this takes the chart and its subcharts, unpacked, past the limit of %d MiB", maxLoadedBytes>>20),
			"remove subcharts, or list what they do not need in their .helmignore")
	}
	watchdog.Expect(size)()
	return nil
}

func (in *Intake) addChart(at location) error {
	if in.charts++; in.charts > 1+maxSubcharts {
		return tooManySubcharts(at)
	}
	return nil
}

func tooManySubcharts(at location) error {
	return diag.New(diag.Position{File: at.file("Chart.yaml")}, "limit",
		fmt.Sprintf("the chart has more subcharts than the limit of %d, with one for each alias", maxSubcharts), "use fewer dependencies of dependencies")
}

// countAliased returns how many subcharts c has once Helm has copied one for each alias, or else a number past the limit.
func countAliased(c *chart.Chart) (count int) {
	for _, sub := range c.Dependencies() {
		copies := 0
		for _, wanted := range c.Metadata.Dependencies {
			if satisfies(wanted)(sub) {
				copies++
			}
		}
		count = min(count+max(copies, 1)*(1+countAliased(sub)), maxSubcharts+1)
	}
	return count
}
