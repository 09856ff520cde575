package golden

import (
	"bytes"
	"os"
	"path"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

// withRecord adds what it takes for a folder of goldens to record these versions of fetched charts, and no others.
func (o outcome) withRecord(config *schema.Config, folder string, resolved []chartfetch.Resolution) (outcome, error) {
	file, wanted := path.Join(folder, chartfetch.RecordName), chartfetch.FormatRecord(resolved)
	info, absent := os.Lstat(filepath.Join(config.Dir, file))
	var stored []byte
	if absent == nil && info.Mode().IsRegular() {
		var err error
		if stored, err = boundary.Around(config.Dir).Naming(folder).ReadFile(file); err != nil {
			return o, err
		}
	}
	owned, err := chartfetch.IsRecord(file, stored)
	if owned { // as it would be without a checkout's line ends
		recorded, _ := chartfetch.ReadRecord(config.Dir, folder) // a damaged one is written anew
		stored = chartfetch.FormatRecord(recorded)
	}
	switch {
	case err != nil:
	case wanted == nil && owned:
		o.removals = append(o.removals, file)
	case wanted != nil && absent == nil && !owned:
		err = diag.New(diag.Position{File: file}, "not-owned", "the record of the charts' versions belongs here, but this file has no goldpin marker", "move the file away")
	case wanted != nil && !bytes.Equal(stored, wanted):
		o.writes[file] = wanted
	}
	return o, err
}
