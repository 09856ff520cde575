package followup

import (
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const twoWaves = usesRule + "downstream: [acme/first, {repo: acme/second, wave: 2}]\n"

// newWaves has two consumers on 1.0.0, and a producer that has published the versions.
func newWaves(t *testing.T, config string, versions ...string) (f *fleet, first, second *githubtest.Repo) {
	t.Parallel()
	f = newFleet(t, githubtest.Options{Clock: &githubtest.Clock{}}, config)
	producer := f.server.AddRepo("acme/platform", githubtest.Files{"README.md": ""})
	for _, version := range append([]string{"1.0.0"}, versions...) {
		producer.AddRelease(forge.NewRelease{Tag: "v" + version, Commit: producer.Head("main"), Body: "Notes"})
	}
	first, second = f.server.AddRepo("acme/first", using("v1.0.0")), f.server.AddRepo("acme/second", using("v1.0.0"))
	f.pass(30 * 24 * time.Hour)
	return f, first, second
}

func (f *fleet) pass(length time.Duration) {
	f.equal(f.client.Clock.SleepUntil(f.Context(), f.client.Clock.Now().Add(length)), nil)
}

// expectReason is expect, and also looks in the last consumer's reason.
func (f *fleet) expectReason(version, phrase string, want ...string) {
	f.Helper()
	consumers := f.expect(version, want...).Consumers
	if reason := consumers[len(consumers)-1].Reason; !strings.Contains(reason, phrase) {
		f.Errorf("%q is not in %q", phrase, reason)
	}
}

func TestAnOpenDeclinedOrRevertedFollowUpHoldsUpTheNextWave(t *testing.T) {
	f, first, second := newWaves(t, twoWaves, "1.1.0")
	f.expectReason("1.1.0", "wave 1 is not through with 1.1.0: acme/first has #1 open", "created acme/first", "waiting acme/second")
	f.expectReason("1.1.0", "acme/first has #1 open", "unchanged acme/first", "waiting acme/second")
	first.ClosePull(1)
	f.expectReason("1.1.0", "acme/first declined 1.1.0 in #1", "declined acme/first", "waiting acme/second")
	first.EditPull(1, func(pull *forge.Pull) { pull.State = forge.Open })
	first.MergePull(1, githubtest.Squash)
	first.Commit("main", "Revert", using("v1.0.0"))
	f.expectReason("1.1.0", "has an older version again", "merged acme/first", "waiting acme/second")
	first.Commit("main", "Revert, and more", githubtest.Files{consumerWorkflow: "# More.\n" + using("v1.0.0")[consumerWorkflow]})
	f.expectReason("1.1.0", "has an older version again", "merged acme/first", "waiting acme/second")
	f.equal(second.Branches(), []string{"main"})

	first.Commit("main", "By hand, and newer", using("v1.2.0"))
	f.expect("1.1.0", "merged acme/first", "created acme/second")
	first.Commit("main", "Revert again", using("v1.0.0"))
	f.expect("1.1.0", "merged acme/first", "waiting acme/second")
	f.equal(second.Pull(1).State, forge.Open)
}

func TestNoMarkerOpensAWave(t *testing.T) {
	f, first, _ := newWaves(t, twoWaves, "1.1.0")
	f.bump("1.1.0")
	first.Commit("main", "Another pin", githubtest.Files{".github/workflows/new.yml": using("v1.0.0")[consumerWorkflow]})
	first.MergePull(1, githubtest.Squash)
	f.expect("1.1.0", "up-to-date acme/first", "waiting acme/second")
}

func TestWhichConsumersAWaveWaitsFor(t *testing.T) {
	for entry, want := range map[string]string{
		"acme/archived": "created", "acme/bare": "created", "acme/branch": "created", "acme/floating": "created", "{org: acme, topic: none}": "created",
		"acme/gone": "waiting", "{org: gone}": "waiting", "acme/broken": "waiting", "{org: acme, topic: canary}": "waiting",
		"{org: acme, topic: canary, except: [Acme/First]}": "created",
	} {
		t.Run(entry, func(t *testing.T) {
			f, first, _ := newWaves(t, usesRule+"downstream: ["+entry+", {repo: acme/second, wave: 7}]\n", "1.1.0")
			first.Topics("canary")
			f.server.Repo("acme/platform").Tag("v1", "main")
			f.server.AddRepo("acme/archived", using("v1.0.0")).Archive()
			f.server.AddRepo("acme/bare", githubtest.Files{"README.md": ""})
			f.server.AddRepo("acme/branch", using("main"))
			f.server.AddRepo("acme/floating", using("v1"))
			f.server.AddRepo("acme/broken", using("v1.0.0\n\t- ["))
			f.request.DryRun = true
			for _, only := range [][]string{nil, {"acme/second"}} {
				f.request.Only = only
				consumers := f.bump("1.1.0").Consumers
				f.equal(string(consumers[len(consumers)-1].Outcome), want)
			}
		})
	}
}

func TestAShardWaitsForTheOthersConsumers(t *testing.T) {
	f, first, _ := newWaves(t, twoWaves, "1.1.0")
	f.request.Shard, f.request.Total = 2, 2
	f.expect("1.1.0", "waiting acme/second")
	first.Commit("main", "By hand", using("v1.1.0"))
	f.expect("1.1.0", "created acme/second")
}

func TestTheSoakStartsWhenThePinArrives(t *testing.T) {
	for name, arrive := range map[string]func(*fleet, *githubtest.Repo){
		"squash": func(_ *fleet, first *githubtest.Repo) { first.MergePull(1, githubtest.Squash) },
		"merge":  func(_ *fleet, first *githubtest.Repo) { first.MergePull(1, githubtest.MergeCommit) },
		"hand":   func(_ *fleet, first *githubtest.Repo) { first.Commit("main", "By hand", using("v1.1.0")) },
		"again": func(f *fleet, first *githubtest.Repo) {
			first.MergePull(1, githubtest.Squash)
			first.Commit("main", "Revert", using("v1.0.0"))
			f.pass(48 * time.Hour)
			first.Commit("main", "Again", using("v1.1.0"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, first, second := newWaves(t, twoWaves+"followUps: {soak: 24h}\n", "1.1.0")
			f.bump("1.1.0")
			f.pass(48 * time.Hour)
			arrive(f, first)
			f.pass(23 * time.Hour)
			first.Commit("main", "Not the pin", githubtest.Files{consumerWorkflow: "# More.\n" + using("v1.1.0")[consumerWorkflow]})
			f.equal(strings.HasPrefix(f.bump("1.1.0").Consumers[1].Reason, "the soak of 1.1.0"), true)
			f.equal(len(second.Pulls()), 0)
			f.pass(time.Hour)
			f.bump("1.1.0")
			f.equal(len(second.Pulls()), 1)
		})
	}
}

func TestALaterWaveGetsTheNewestVersionThatIsThrough(t *testing.T) {
	f, first, second := newWaves(t, twoWaves+"followUps: {soak: 24h}\n", "1.1.0", "1.2.0", "1.3.0")
	f.bump("1.1.0")
	first.MergePull(1, githubtest.Squash)
	f.pass(20 * time.Hour)
	f.expect("1.2.0", "created acme/first", "waiting acme/second")
	first.MergePull(2, githubtest.Squash)
	f.pass(5 * time.Hour)
	f.expectReason("1.3.0", "not through with 1.3.0", "created acme/first", "created acme/second")
	f.equal(second.Files(bumpBranch), using("v1.1.0"))
	f.expect("1.3.0", "unchanged acme/first", "unchanged acme/second")
	f.pass(20 * time.Hour)
	f.expect("1.3.0", "unchanged acme/first", "updated acme/second")
	f.equal(second.Files(bumpBranch), using("v1.2.0"))
	second.MergePull(1, githubtest.Squash)
	f.expect("1.3.0", "unchanged acme/first", "waiting acme/second")
}

func TestFoldersComeInWavesToo(t *testing.T) {
	t.Parallel()
	config := usesRule + "downstream: [{dir: b, wave: 2}, {dir: a}]\n"
	f := newFleet(t, githubtest.Options{}, config+"followUps: {soak: 1h}\n")
	for _, folder := range []string{"a/", "b/"} {
		f.write(folder+consumerWorkflow, using("v1.0.0")[consumerWorkflow])
	}
	f.expectReason("1.1.0", "the soak", "edited a", "waiting b")
	f.write("goldpin.yaml", config)
	f.expect("1.1.0", "up-to-date a", "edited b")
}

func TestTheNarrowestEntryGivesAConsumerItsWave(t *testing.T) {
	for _, config := range []string{
		"downstream: [{org: acme, topic: all}, {repo: acme/second, base: main, wave: 2}]",
		"downstream: [{org: acme, topic: all, base: main}, {repo: acme/second, wave: 2}]",
		"downstream: [{org: acme, except: [acme/platform]}, {org: acme, topic: critical, wave: 2}]",
		"downstream: [{org: acme, except: [acme/platform], wave: 2}, {org: acme, topic: canary}]",
	} {
		t.Run(config, func(t *testing.T) {
			f, first, second := newWaves(t, usesRule+config, "1.1.0")
			first.Topics("all", "canary")
			second.Topics("all", "critical")
			f.expect("1.1.0", "created acme/first", "waiting acme/second")
		})
	}
}

func TestADryRunForeseesTheWaveThatItsMergesOpen(t *testing.T) {
	for soak, want := range map[string]string{"0s": "created", "1h": "waiting"} {
		t.Run(soak, func(t *testing.T) {
			t.Parallel()
			f := newChartFleet(t, 2, githubtest.Options{Clock: &githubtest.Clock{}})
			f.reconfigure("- acme/r1", "- {repo: acme/r1, wave: 2}", "automerge: restart", "automerge: restart, requireChecks: false, soak: "+soak)
			f.bump("1.0.1")
			f.pass(2 * time.Hour)
			for _, f.request.DryRun = range []bool{true, false} {
				f.expect("1.0.1", "automerged acme/r0", want+" acme/r1")
			}
		})
	}
}

func TestADryRunForeseesTheWaveThatItsEditsOpen(t *testing.T) {
	t.Parallel()
	f := newFleet(t, githubtest.Options{}, usesRule+"downstream: [{dir: a}, {dir: b, wave: 2}, {dir: c, wave: 3}]\n")
	for folder, ref := range map[string]string{"a/": "v1.0.0", "b/": "v1.0.0\n      - uses: acme/platform@" + strings.Repeat("a", 40) + " # v1.0.0", "c/": "v1.0.0"} {
		f.write(folder+consumerWorkflow, using(ref)[consumerWorkflow])
	}
	for _, f.request.DryRun = range []bool{true, false} {
		f.expect("1.1.0", "edited a", "edited b", "waiting c")
	}
}

func TestARenamedRepositoryKeepsItsWaveAndItsException(t *testing.T) {
	f, _, second := newWaves(t, usesRule+"downstream: [{org: acme, except: [acme/platform, acme/sandbox, acme/gone]}, {repo: acme/second, wave: 2}]", "1.1.0")
	second.Rename("acme/production")
	f.server.AddRepo("acme/sandbox", using("v1.0.0")).Rename("acme/playground")
	f.equal(f.expect("1.1.0", "created acme/first", "waiting acme/production").Consumers[1].Former, "acme/second")

	f.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.Path == "/repos/acme/sandbox" {
			return &githubtest.Fault{}
		}
		return nil
	})
	f.expect("1.1.0", "failed acme/*", "waiting acme/production")
}
