package chartpush

import (
	"fmt"
	"strings"
	"testing"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

func TestAPulledChartIsHeldToTheLimitsOfAChart(t *testing.T) {
	named := func(name string) *chart.Chart {
		return &chart.Chart{Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: name, Version: "1.0.0"}}
	}
	pulled := named("app")
	for i := range 2001 {
		pulled.AddDependency(named(fmt.Sprint("sub", i)))
	}
	data, err := archive(pulled, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := unpack(data); !strings.Contains(fmt.Sprint(err), "more subcharts than the limit of 2000") {
		t.Errorf("got %v", err)
	}
}
