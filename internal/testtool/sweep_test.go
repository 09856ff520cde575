package testtool

import (
	"fmt"
	"testing"
)

func TestSweepsAreSampledOnALaptopAndWholeInCI(t *testing.T) {
	for _, c := range []struct{ ci, measure, want string }{
		{"", "", "20 1 [2 5] [1]"},
		{"true", "", "200 5 [1 2 3 4 5 6] [1]"},
		{"", "1", "200 5 [1 2 3 4 5 6] [1]"},
	} {
		t.Setenv("CI", c.ci)
		t.Setenv("GOLDPIN_MEASURE", c.measure)
		if got := fmt.Sprint(Rounds(200), Rounds(5), Sample([]int{1, 2, 3, 4, 5, 6}, 2), Sample([]int{1}, 2)); got != c.want {
			t.Errorf("CI=%q GOLDPIN_MEASURE=%q: got %s, want %s", c.ci, c.measure, got, c.want)
		}
	}
}
