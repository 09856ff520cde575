package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestInitChoosesDigestsWhereFullGoldensAreTooMany(t *testing.T) {
	for _, test := range []struct {
		objects, bytesEach int
		says               string
	}{
		{200, 1, ""},
		{201, 1, "in full they would be 201 files and 0.0 MB. To keep them in full, set golden.store to files"},
		{2, 600_000, "in full they would be 2 files and 1.2 MB"},
	} {
		var manifests strings.Builder
		for i := range test.objects {
			fmt.Fprintf(&manifests, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: m%d}\ndata: {v: %s}\n", i, strings.Repeat("x", test.bytesEach))
		}
		p := initProject{t, rendertest.Unpack(t, "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n-- app/templates/a.yaml --\n"+manifests.String())}
		out := p.goldpin(0, "init")
		files := p.files()
		_, hasDigests := files["golden/app/digests.yaml"]
		if want := test.says != ""; hasDigests != want || strings.Contains(files["goldpin.yaml"], "store: digests") != want ||
			strings.Contains(out, "digests") != want || !strings.Contains(out, test.says) {
			t.Errorf("%d objects of %d bytes:\n%s\n%s", test.objects, test.bytesEach, out, files["goldpin.yaml"])
		}
		p.goldpin(0, "check")
	}
}

func TestABotsPullRequestGetsItsDigestsOnce(t *testing.T) {
	s := newSetUp(t, "update-bots", "v1.0.0")
	switching := s.propose("digests", "Keep digests", s.replaced("main", "goldpin.yaml", "targets:", "golden: {store: digests}\ntargets:"))
	s.onPull(switching, exitDone)
	wantSame(t, changedFiles(s.producer, "main", "digests"), []string{"golden/web/digests.yaml", "golden/worker/digests.yaml", "goldpin.yaml"})
	wantSame(t, changedFiles(s.producer, "digests", "main"), []string{webGolden, workerGolden, "goldpin.yaml"})
	s.merge()

	number := s.propose("bot", "Update an image", s.replaced("main", "apps/web.yaml", "2.3.0", "2.4.0"))
	bots := s.producer.Head("bot")
	checked := s.action(s.mergeCheckout(number), exitFinding, "pull_request", s.pullRequestEvent(number), "INPUT_COMMAND=check")
	s.holds(checked.log, "2.3.0 -> ")
	s.onPull(number, exitDone)
	s.onPull(number, exitDone)
	wantSame(t, changedFiles(s.producer, bots, "bot"), []string{"golden/web/digests.yaml"})
	wantSame(t, len(s.producer.Log(bots, "bot")), 1)
	s.merge()
	s.runIn(s.checkout("main"), exitDone, "check")
}
