package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/source"
)

// fetcher gives a dependency that the chart's folder lacks.
type fetcher func(chartfetch.Request) (chartfetch.Chart, error)

// loadFetching loads a chart, with the dependencies fetched if the tree may do so.
func loadFetching(ctx context.Context, tree *source.Tree, name string) (*loaded, error) {
	return loadWith(tree, name, fetcherOf(ctx, tree), readsOf(ctx))
}

// fetcherOf is nil if the tree may not fetch.
func fetcherOf(ctx context.Context, tree *source.Tree) fetcher {
	if tree.Charts == nil {
		return nil
	}
	return func(request chartfetch.Request) (chartfetch.Chart, error) { return tree.Charts.Get(ctx, request) }
}

// FetchDependencies returns what it takes to load a chart where there is no network, for chartfetch.Given.
// It leaves the chart's own faults to that load.
func FetchDependencies(ctx context.Context, tree *source.Tree, folder string) ([]chartfetch.Answer, error) {
	l, err := loadFetching(ctx, tree, folder)
	if err != nil {
		return nil, new(diag.List).Collect(err)
	}
	return l.fetched, nil
}

func isRemote(dependency *chart.Dependency) bool {
	return chartfile.Dependency{Repository: dependency.Repository}.IsFetched()
}

// addFetched gives a chart in a folder the archives that `helm dependency build` would leave in its charts/.
func (l *loaded) addFetched(c *chart.Chart) error {
	at := l.partOf(c).location
	if l.fetch == nil || at.archived {
		return nil
	}
	var answers []chartfetch.Answer
	used := map[*chart.Chart]bool{}
	for _, wanted := range c.Metadata.Dependencies {
		request := l.requestFor(c, wanted)
		if held := l.findHeld(c, wanted, request.Version); held != nil {
			used[held] = true
			// Git may ignore the archive, and a fresh checkout must then fetch the same.
			if isRemote(wanted) && l.partOf(held).archived {
				l.resolved = append(l.resolved, chartfetch.Resolved(request, held.Metadata.Version)...)
			}
		} else if isRemote(wanted) {
			answers = append(answers, chartfetch.Answer{Request: request})
		}
	}
	if len(answers) == 0 {
		return nil
	}
	if err := l.fetchAll(answers); err != nil {
		return err
	}
	subcharts := slices.DeleteFunc(slices.Clone(c.Dependencies()), func(sub *chart.Chart) bool {
		return !used[sub] && slices.ContainsFunc(answers, func(a chartfetch.Answer) bool { return a.Request.Name == sub.Name() })
	})
	for _, answer := range answers {
		l.fetched, l.resolved = append(l.fetched, answer), append(l.resolved, answer.Chart.Resolved...)
		name := at.file(fmt.Sprintf("charts/%s-%s.tgz", answer.Request.Name, answer.Chart.Version))
		if slices.ContainsFunc(subcharts, func(sub *chart.Chart) bool { return l.partOf(sub).name == name }) {
			continue // it has a second alias
		}
		sub, err := l.unpack(name, answer.Chart.Archive)
		if err != nil {
			return err
		}
		if sub.Name() != answer.Request.Name {
			return diag.New(answer.Request.At, "chart", fmt.Sprintf("what the repository has as %s is the chart %q", answer.Request.Name, sub.Name()), "give the dependency that chart's name")
		}
		subcharts = append(subcharts, sub)
	}
	slices.SortStableFunc(subcharts, func(a, b *chart.Chart) int { return cmp.Compare(l.partOf(a).name, l.partOf(b).name) })
	c.SetDependencies(subcharts...)
	return nil
}

// fetchAll fills in each answer's chart. Of several failures it returns the first in the chart's order.
func (l *loaded) fetchAll(answers []chartfetch.Answer) error {
	const mostAtOnce = 4
	var group errgroup.Group
	var downloaded atomic.Int64
	group.SetLimit(mostAtOnce)
	failures := make([]error, len(answers))
	for i := range answers {
		group.Go(func() error {
			if downloaded.Load() > maxLoadedBytes { // the load would refuse them, but only once all are in memory
				failures[i] = diag.New(answers[i].Request.At, "limit", fmt.Sprintf("the chart's dependencies are larger than the limit of %d MiB", maxLoadedBytes>>20), "split the chart")
				return nil
			}
			answers[i].Chart, failures[i] = l.fetch(answers[i].Request)
			downloaded.Add(int64(len(answers[i].Chart.Archive)))
			return nil
		})
	}
	_ = group.Wait() // none fails
	return cmp.Or(failures...)
}

// requestFor asks for the locked version, unless the lock is of an earlier Chart.yaml.
func (l *loaded) requestFor(c *chart.Chart, wanted *chart.Dependency) chartfetch.Request {
	request := chartfetch.Request{Repository: wanted.Repository, Name: wanted.Name, Version: wanted.Version, At: l.declaration(c, wanted)}
	index := slices.Index(c.Metadata.Dependencies, wanted)
	if l.holdsStandIn(wanted.Version, "") { // no repository has that version
		if written := chartfile.Read(l.tree.DiskPath(l.partOf(c).name)).Dependencies; index < len(written) {
			request.Version = written[index].Version
		}
	}
	if c.Lock == nil || !isRemote(wanted) {
		return request
	}
	// A lock has the order of Chart.yaml, which tells apart two ranges of one chart.
	entries := c.Lock.Dependencies
	for _, locked := range slices.Concat(entries[min(index, len(entries)):], entries) {
		if locked != nil && locked.Name == wanted.Name && admits(request.Version, locked.Version) {
			if !strings.Contains(wanted.Repository, "://") { // the lock has the URL for an @NAME
				request.Repository = locked.Repository
			}
			request.Version = locked.Version
			return request
		}
	}
	if request.Version == wanted.Version {
		l.warnings.Add(request.At, "stale-lock", fmt.Sprintf("the chart's lock has no %s %s, so it does not count for that dependency", wanted.Name, wanted.Version),
			"run `helm dependency update "+l.partOf(c).name+"`")
	}
	return request
}

func admits(versions, version string) bool {
	return versions == "" || versions == version || chartutil.IsCompatibleRange(versions, version)
}

// findHeld returns the subchart that makes a fetch needless. A folder always does, as someone may have edited it.
func (l *loaded) findHeld(c *chart.Chart, wanted *chart.Dependency, versions string) *chart.Chart {
	for _, sub := range subchartsNamed(c, wanted.Name) {
		if !l.partOf(sub).archived || admits(versions, sub.Metadata.Version) {
			return sub
		}
	}
	return nil
}
