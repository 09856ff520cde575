package fleet

import (
	"strings"
	"testing"
)

func TestValuesThatCannotBeReadNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{"```yaml\na: hunter2\n```\n": "remove the ``` lines", "a: hunter2\nb:\n\tc: d\n": "in v.yaml, at line 3", "- hunter2": "a YAML mapping"} {
		if _, err := ParseValues("v.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
