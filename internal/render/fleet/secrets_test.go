package fleet

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestADigestIsMaskedAsATemplatePrintsIt(t *testing.T) {
	hidden := Hidden("salt", "hunter2")
	for _, printed := range []string{hidden, strings.ToUpper(hidden), base64.StdEncoding.EncodeToString([]byte(hidden))} {
		if got := Masked("key: "+printed+".", "*"); got != "key: *." {
			t.Errorf("%s is masked as %s", printed, got)
		}
	}
}
