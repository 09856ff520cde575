package forge

import (
	"strings"
	"testing"
)

func TestParseRepo(t *testing.T) {
	if repo, err := ParseRepo("acme/.github"); err != nil || repo != (Repo{"acme", ".github"}) {
		t.Errorf("got %v, %v", repo, err)
	}
	for _, text := range []string{"", "acme", "acme/", "a/b/c", "acme/..", "../app", "acme/a b", "acme/app?x"} {
		if _, err := ParseRepo(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBlobIDIsGits(t *testing.T) {
	for _, want := range []string{
		"ce013625030ba8dba906f756967f9e9ca394464a",
		"2cf8d83d9ee29543b34a87727421fdecb7e3f3a183d337639025de576db9ebb4",
	} {
		if got := BlobID([]byte("hello\n"), strings.Repeat("0", len(want))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
