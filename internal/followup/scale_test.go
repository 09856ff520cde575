package followup

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

func TestMain(m *testing.M) {
	installation.Serve()
	m.Run()
}

const workflowsEach = 5

// releaseListings is what the notes cost a whole run.
const releaseListings = 1

// newLargeFleet lists consumers by name, which costs one read more than discovering them.
func newLargeFleet(tb testing.TB, consumers int, options githubtest.Options) *fleet {
	config := usesRule + "downstream:\n"
	for i := range consumers {
		config += fmt.Sprintf("  - acme/r%d\n", i)
	}
	f := newFleet(tb, options, config)
	steps := strings.Repeat("      - name: Test\n        run: make test\n", 40)
	for i := range consumers {
		files := githubtest.Files{"README.md": "", "src/main.go": "package main\n"}
		for w := range workflowsEach {
			files[fmt.Sprintf(".github/workflows/w%d.yml", w)] = fmt.Sprintf("name: r%d w%d\n%s%s", i, w, using("v1.0.0")[consumerWorkflow], steps)
		}
		f.server.AddRepo(fmt.Sprint("acme/r", i), files)
	}
	return f
}

func (f *fleet) wantCost(result Result, outcome proposal.Outcome, writesEach int) {
	f.Helper()
	for _, c := range result.Consumers {
		if c.Outcome != outcome {
			f.Fatalf("%s: %s, %v; want %s", c.Name, c.Outcome, c.Err, outcome)
		}
	}
	consumers, reads, writes := len(result.Consumers), len(f.server.Reads()), len(f.server.Writes())
	if reads > consumers*(6+workflowsEach)+releaseListings || writes > consumers*writesEach || f.server.Limited() > 0 {
		f.Errorf("%d consumers %s: %d reads, %d writes, %d refused", consumers, outcome, reads, writes, f.server.Limited())
	}
}

func TestRequestsPerConsumer(t *testing.T) {
	f := newLargeFleet(t, 1, githubtest.Options{})
	repo := f.server.Repo("acme/r0")
	f.wantCost(f.bump("1.1.0"), proposal.Created, 4)
	f.wantCost(f.bump("1.1.0"), proposal.Unchanged, 0)
	repo.Commit("main", "Unrelated", githubtest.Files{"src/main.go": "package main // v2\n"})
	f.wantCost(f.bump("1.2.0"), proposal.Updated, 4)
	repo.ClosePull(1)
	f.wantCost(f.bump("1.3.0"), proposal.Created, 4)
	repo.MergePull(2, githubtest.MergeCommit)
	f.wantCost(f.bump("1.3.0"), proposal.UpToDate, 0)
	f.wantCost(f.bump("1.4.0"), proposal.Created, 4)
	repo.MergePull(3, githubtest.Squash)
	f.expect("1.5.0", "created acme/r0")
	// The branch that the squash left behind is checked and deleted first.
	f.equal([]int{len(f.server.Reads()), len(f.server.Writes())}, []int{7 + workflowsEach + releaseListings, 5})
}

func TestARunOutOfBudgetIsContinuedByTheNext(t *testing.T) {
	clock := &githubtest.Clock{}
	f := newLargeFleet(t, 130, githubtest.Options{Clock: clock, Limits: githubtest.DocumentedLimits})
	f.equal(tally(f.bump("1.1.0")), map[proposal.Outcome]int{proposal.Created: 125, Left: 5})
	f.equal(clock.SleepUntil(t.Context(), clock.Now().Add(time.Hour)), nil)
	f.equal(tally(f.bump("1.1.0")), map[proposal.Outcome]int{proposal.Created: 5, proposal.Unchanged: 125})
	f.equal(f.server.Limited(), 0)
}

// BenchmarkFollowUps bumps 1,000 consumers at 50 ms a request under GitHub's documented limits, which are
// waited out on a fake clock. Its memory includes the in-memory GitHub's.
func BenchmarkFollowUps(b *testing.B) {
	const consumers = 1000
	for b.Loop() {
		b.StopTimer()
		clock := &githubtest.Clock{}
		f := newLargeFleet(b, consumers, githubtest.Options{Clock: clock, Limits: githubtest.DocumentedLimits, Latency: 50 * time.Millisecond})
		f.client.MaxWait = 2 * time.Hour
		b.StartTimer()
		f.wantCost(f.bump("1.1.0"), proposal.Created, 4)
		b.StopTimer()
		b.ReportMetric(float64(len(f.server.Reads()))/consumers, "reads/consumer")
		b.ReportMetric(float64(len(f.server.Writes()))/consumers, "writes/consumer")
		b.ReportMetric(clock.Elapsed().Hours(), "hours-at-GitHub's-limits")

		f.equal(clock.SleepUntil(b.Context(), clock.Now().Add(time.Hour)), nil)
		f.wantCost(f.bump("1.1.0"), proposal.Unchanged, 0)
		b.ReportMetric(float64(len(f.server.Reads()))/consumers, "rerun-reads/consumer")
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
		b.StartTimer()
	}
}

// BenchmarkRollout takes a chart to 1,000 consumers with ten sets of values, under GitHub's documented limits on a fake clock.
// A tenth decline, goldpin merges the others, and then a scheduled run finds nothing to do.
func BenchmarkRollout(b *testing.B) {
	const consumers = 1000
	for b.Loop() {
		f := newChartFleet(b, consumers, githubtest.Options{Clock: &githubtest.Clock{}, Limits: githubtest.DocumentedLimits})
		f.client.MaxWait = 2 * time.Hour
		run := func(name string) map[proposal.Outcome]int {
			f.pass(time.Hour)
			outcomes := tally(f.bump("1.0.1"))
			f.equal(f.server.Limited(), 0)
			b.ReportMetric(float64(len(f.server.Requests()))/consumers, name+"-requests/consumer")
			return outcomes
		}
		f.equal(run("opening"), map[proposal.Outcome]int{proposal.Created: consumers})
		for i := range consumers {
			if repo := f.server.Repo(fmt.Sprint("acme/r", i)); i%10 == 0 {
				repo.ClosePull(1)
			} else {
				repo.AddStatus(bumpBranch, "ci", "success")
			}
		}
		// A merge that has to wait for GitHub's hourly limit is left to the next run.
		merging, late := run("merging"), run("next")[Automerged]
		f.equal(merging[Automerged]+late, consumers*9/10)
		f.equal(merging[proposal.Declined], consumers/10)
		b.ReportMetric(float64(late), "late-merges")
		f.equal(run("scheduled"), map[proposal.Outcome]int{proposal.UpToDate: consumers * 9 / 10, proposal.Declined: consumers / 10})
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
	}
}

func tally(result Result) map[proposal.Outcome]int {
	counts := map[proposal.Outcome]int{}
	for _, c := range result.Consumers {
		counts[c.Outcome]++
	}
	return counts
}

// newChartFleet has a producer whose 1.0.1 restarts its chart's pods, and consumers that consent to merges.
func newChartFleet(tb testing.TB, consumers int, options githubtest.Options) *fleet {
	config := "targets: {web: {helm: chart}}\npins: [{chart: web}]\nfollowUps: {automerge: restart}\ndownstream:\n"
	f := newFleet(tb, options, "")
	for i := range consumers {
		config += fmt.Sprintf("  - acme/r%d\n", i)
		f.server.AddRepo(fmt.Sprint("acme/r", i), githubtest.Files{"README.md": fmt.Sprint(i), "web.yaml": fmt.Sprintf(
			"apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: apps}\n"+
				"spec:\n  chart: {spec: {chart: web, version: 1.0.0}}\n  values: {replicas: %d}\n", i%10+1)}).Topics(forge.AutomergeTopic)
	}
	producer := f.server.AddRepo("acme/platform", githubtest.Files{schema.ConfigFile: config})
	for _, version := range []string{"1.0.0", "1.0.1"} {
		commit := producer.Commit("main", "Release", githubtest.Files{"chart/Chart.yaml": "{apiVersion: v2, name: web, version: " + version + "}", "chart/templates/web.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:{{ .Chart.Version }}"}]}}
`})
		producer.AddRelease(forge.NewRelease{Tag: "v" + version, Commit: commit, Body: "Notes"})
	}
	f.dir = tb.TempDir()
	rendertest.Run(tb, f.dir, "git", "clone", "-q", "--template=", producer.Mirror(), ".")
	var err error
	if f.request.Checkout, err = git.Open(tb.Context(), f.dir); err != nil {
		tb.Fatal(err)
	}
	return f
}

func TestAnEndedFollowUpCostsThreeRequestsAndAHeadSettlesFirst(t *testing.T) {
	t.Parallel()
	f := newChartFleet(t, 2, githubtest.Options{Clock: &githubtest.Clock{}})
	merged, declined := f.server.Repo("acme/r0"), f.server.Repo("acme/r1")
	f.expect("1.0.1", "created acme/r0", "created acme/r1")
	merged.AddStatus(bumpBranch, "ci", "success")
	declined.ClosePull(1)
	f.pass(4 * time.Minute)
	f.expect("1.0.1", "unchanged acme/r0", "declined acme/r1")
	f.pass(time.Minute)
	f.expect("1.0.1", "automerged acme/r0", "declined acme/r1")
	for _, repo := range []*githubtest.Repo{merged, declined} {
		repo.Commit("main", "Unrelated", githubtest.Files{"other.yaml": "a: 1\n"})
	}
	f.expect("1.0.1", "up-to-date acme/r0", "declined acme/r1")
	f.equal(len(f.server.Requests()), 2*3)
}

func TestAScheduledRunOfAPlainConfigSkipsWhatHasEndedAndKeepsItsMarkers(t *testing.T) {
	t.Parallel()
	f := newLargeFleet(t, 1, githubtest.Options{})
	f.options.Scheduled = true
	f.expect("1.1.0", "created acme/r0")
	f.equal(regexp.MustCompile(`version=1.1.0 text=\w+( gaps=\d)? -->$`).MatchString(f.server.Repo("acme/r0").Pull(1).Body), true)
	f.server.Repo("acme/r0").MergePull(1, githubtest.Squash)
	f.expect("1.1.0", "merged acme/r0")
	f.equal(len(f.server.Requests()), 2)
}
