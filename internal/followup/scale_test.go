package followup

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/proposal"
)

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
	tally := func() map[proposal.Outcome]int {
		counts := map[proposal.Outcome]int{}
		for _, c := range f.bump("1.1.0").Consumers {
			counts[c.Outcome]++
		}
		return counts
	}
	f.equal(tally(), map[proposal.Outcome]int{proposal.Created: 125, Left: 5})
	f.equal(clock.SleepUntil(t.Context(), clock.Now().Add(time.Hour)), nil)
	f.equal(tally(), map[proposal.Outcome]int{proposal.Created: 5, proposal.Unchanged: 125})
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
