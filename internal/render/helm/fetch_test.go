package helm

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestFetchingStopsOnceTheDependenciesArePastTheLimit(t *testing.T) {
	dir := rendertest.Unpack(t, "-- app/Chart.yaml --\napiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n"+
		"- {name: "+strings.Join(strings.Split("abcdefghijkl", ""), ", repository: 'oci://127.0.0.1'}\n- {name: ")+", repository: 'oci://127.0.0.1'}\n")
	large := make([]byte, maxLoadedBytes/2+1)
	var asked atomic.Int64
	_, err := loadWith(rendertest.Golden(dir), "app", func(chartfetch.Request) (chartfetch.Chart, error) {
		asked.Add(1)
		return chartfetch.Chart{Archive: large}, nil
	}, nil)
	rendertest.WantProblem(t, err, "dependencies are larger than the limit")
	if asked.Load() > 5 {
		t.Errorf("%d of 12 were fetched", asked.Load())
	}
}
