package kustomize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/watchdog"
)

func TestBaseEarnsTimeAndReadsOnlyByNewOverlays(t *testing.T) {
	base := []byte("kind: A\nmetadata: {name: a}\n")
	tenants := reads{watch: new(watchdog.Watch), files: map[string]fileReads{}}
	for i := range 2 * maxReads {
		_ = tenants.count(fmt.Sprint(i, "/kustomization.yaml"), nil)
		if err := tenants.count("base.yaml", base); err != nil || tenants.objects != i+1 {
			t.Fatalf("tenant %d: %d objects, %v", i, tenants.objects, err)
		}
	}
	doubling := reads{watch: new(watchdog.Watch), files: map[string]fileReads{}}
	for i := range maxReads + 1 {
		if err := doubling.count("base.yaml", base); err != nil || doubling.objects != 1 {
			t.Fatalf("read %d: %d objects, %v", i, doubling.objects, err)
		}
	}
	if err := doubling.count("base.yaml", base); !strings.Contains(fmt.Sprint(err), "more often than the limit of 1000 times") {
		t.Errorf("got %v", err)
	}
}
