package git

import (
	"slices"
	"testing"
)

func TestOnlyTrustIsPassedOn(t *testing.T) {
	environment := configVariables(nil, [2]string{"http.extraheader", "Authorization: secret"})
	environment = append(environment, configVariables(environment, [2]string{trustSetting, "/work"})...)
	want := []string{"GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=/work", "GIT_CONFIG_COUNT=1"}
	if got := TrustIn(environment); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
