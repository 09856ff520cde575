package followup

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
)

// The conditions that both forges have are tested on both, in internal/forge/forgetest.
func TestWhatOnlyGitHubHasStopsAMerge(t *testing.T) {
	t.Parallel()
	stops := []struct {
		phrase string
		change func(*githubtest.Repo)
	}{
		{"checks have failed: test", func(r *githubtest.Repo) {
			r.AddCheckRun(bumpBranch, githubtest.CheckRun{Name: "test", Conclusion: "timed_out"})
		}},
		{"checks are pending: test", func(r *githubtest.Repo) { r.AddCheckRun(bumpBranch, githubtest.CheckRun{Name: "test"}) }},
		{"merge queue", func(r *githubtest.Repo) { r.Protect("main", githubtest.Protection{Queue: true}) }},
		{"rule", func(r *githubtest.Repo) { r.Protect("main", githubtest.Protection{Approvals: 1, Classic: true}) }},
		{"someone else's commit", func(r *githubtest.Repo) {
			r.Commit("main", "Unrelated", githubtest.Files{"README.md": "new"})
			r.UpdateBranch(1)
		}},
	}
	f := newChartFleet(t, len(stops)+1, githubtest.Options{Clock: &githubtest.Clock{}})
	for i, c := range f.bump("1.0.1").Consumers {
		repo := f.server.Repo(c.Name)
		if i < len(stops) {
			stops[i].change(repo)
		}
		repo.AddStatus(bumpBranch, "ci", "success")
	}
	f.pass(time.Hour)
	f.server.Repo("acme/r5").Private()
	f.client.Tokens = forge.StaticToken(f.server.NewToken(githubtest.Grant{Kind: githubtest.App, NoChecks: true}))
	f.equal(f.bump("1.0.1").Consumers[len(stops)].Checks, forge.ChecksUnreadable)
	f.equal(len(f.server.Writes()), 0)

	f.client.Tokens = forge.StaticToken(f.server.NewToken(githubtest.Grant{Kind: githubtest.App, Admin: true}))
	consumers := f.bump("1.0.1").Consumers
	for i, stop := range stops {
		if c := consumers[i]; c.Outcome != proposal.Unchanged || !strings.Contains(c.Reason, stop.phrase) {
			t.Errorf("%s is %s, because %q; want %q", c.Name, c.Outcome, c.Reason, stop.phrase)
		}
	}
	f.equal([]any{consumers[len(stops)].Outcome, len(f.server.Writes())}, []any{Automerged, 1})
}

func TestACheckThatFailsAfterTheVerdictStopsTheMerge(t *testing.T) {
	t.Parallel()
	f := newChartFleet(t, 1, githubtest.Options{Clock: &githubtest.Clock{}})
	repo := f.server.Repo("acme/r0")
	f.bump("1.0.1")
	repo.AddStatus(bumpBranch, "ci", "success")
	f.pass(time.Hour)
	f.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.Method == http.MethodGet && strings.Contains(r.Path, "/compare/") {
			repo.AddStatus(bumpBranch, "ci", "failure")
		}
		return nil
	})
	f.expect("1.0.1", "unchanged acme/r0")
}

func TestWhichStepsMayMerge(t *testing.T) {
	for step, allowed := range map[string]bool{
		"1.0.0 1.9.0": true, "0.4.1 0.4.2": true, "1.1.0-rc.1 1.1.0": true,
		"1.9.0 2.0.0": false, "0.4.1 0.5.0": false, "0.9.0 1.0.0": false, "1.0.2 1.0.1": false,
	} {
		from, to, _ := strings.Cut(step, " ")
		var next candidate
		next.task.offer = &offer{Released: Released{Version: semver.MustParse(to)}}
		next.Pins = []pin.Pin{{Version: semver.MustParse(from), New: to}}
		if why := stepObstacle(next); (why == "") != allowed {
			t.Errorf("%s: %q", step, why)
		}
		next.past = proposal.Past{{Version: semver.MustParse(to), Refused: true}}
		if stepObstacle(next) == "" {
			t.Errorf("%s may merge although it was declined", step)
		}
	}
}

// reconfigure replaces each old text with the new one after it, in the checkout and on the producer's default branch.
func (f *fleet) reconfigure(oldNew ...string) {
	producer := f.server.Repo("acme/platform")
	config := strings.NewReplacer(oldNew...).Replace(producer.Files("main")["goldpin.yaml"])
	producer.Commit("main", "Configure", githubtest.Files{"goldpin.yaml": config})
	f.write("goldpin.yaml", config)
}

func TestConsentThatIsWithdrawnAfterTheVerdictStopsTheMerge(t *testing.T) {
	t.Parallel()
	f := newChartFleet(t, 1, githubtest.Options{Clock: &githubtest.Clock{}})
	repo := f.server.Repo("acme/r0")
	f.bump("1.0.1")
	repo.AddStatus(bumpBranch, "ci", "success")
	f.pass(time.Hour)
	f.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if strings.Contains(r.Path, "/compare/") {
			repo.Topics()
		}
		return nil
	})
	f.expectReason("1.0.1", "lacks the topic", "unchanged acme/r0")
}
