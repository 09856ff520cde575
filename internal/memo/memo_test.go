package memo

import (
	"slices"
	"testing"
)

func TestTableKeepsWhatWasUsedLast(t *testing.T) {
	table := New[string, string](1000)
	var worked []string
	for _, key := range []string{"a", "b", "a", "c", "a", "d", "e", "a", "b", "huge", "huge"} {
		size := 600
		if key == "huge" {
			size = 9000
		}
		got, _ := table.Get(key, size, func() (string, error) { worked = append(worked, key); return key + "!", nil })
		if got != key+"!" {
			t.Errorf("Get(%q) = %q", key, got)
		}
	}
	if want := []string{"a", "b", "c", "d", "e", "b", "huge", "huge"}; !slices.Equal(worked, want) {
		t.Errorf("worked out %q, want %q", worked, want)
	}
}
