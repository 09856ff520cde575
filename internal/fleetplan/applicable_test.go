package fleetplan

import (
	"strings"
	"testing"
)

func TestPathsIn(t *testing.T) {
	const text = "# see a.md\nfiles: [key=../b.ini, \"c/d\"] # e.md\r\nvalueFiles:\n- '$values/f.txt'\n- {path: .g, name: h}\n"
	if got := strings.Join(pathsIn(text), " "); got != "../b.ini c/d f.txt .g" {
		t.Error(got)
	}
}
