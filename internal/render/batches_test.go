package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/schema"
)

func TestBatchesCoverEachJobOnceAndKeepToOneChart(t *testing.T) {
	const charts = "aaaaab--bbcaa" // a dash is a target of another kind
	var jobs []Job
	for _, chart := range strings.Split(charts, "") {
		jobs = append(jobs, Job{Target: schema.Target{Helm: strings.Trim(chart, "-")}})
	}
	for workers, want := range map[int]string{1: "aaa aa b - - bb c aa", 8: "a a a a a b - - b b c a a"} {
		var got []string
		for start, end := range batches(jobs, workers) {
			got = append(got, charts[start:end])
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%d workers: got %v, want %s", workers, got, want)
		}
	}
}
