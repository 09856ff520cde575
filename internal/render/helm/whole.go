package helm

import (
	"context"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/source"
)

// LoadArchive reads a packaged chart, within the limits on a chart and its subcharts. Diagnostics call it name.
func LoadArchive(name string, data []byte) (*chart.Chart, error) {
	l := &loaded{tree: &source.Tree{}, parts: map[*common.File]*part{}}
	return l.unpack(name, data)
}

// LoadWhole reads a chart for packaging. Where a render only warns of a subchart that is missing or of another version, it refuses.
func LoadWhole(ctx context.Context, tree *source.Tree, folder string) (*chart.Chart, diag.List, error) {
	l, err := loadFetching(ctx, tree, folder)
	if err != nil {
		return nil, nil, err
	}
	var problems diag.List
	for _, c := range withSubcharts(l.root) {
		part := l.partOf(c)
		if part.archived {
			continue
		}
		problems = slices.AppendSeq(problems, maps.Values(part.missing))
		for _, wanted := range c.Metadata.Dependencies {
			switch named := subchartsNamed(c, wanted.Name); {
			case len(named) > 1:
				problems.Add(l.declaration(c, wanted), "chart", "there are several subcharts named "+wanted.Name+", and a package has one folder for them", "keep one version of it")
			case len(named) == 1 && wanted.Version != "" && !satisfies(wanted)(named[0]):
				problems = append(problems, l.missingDependency(c, wanted))
			}
		}
	}
	return l.root, l.warnings, problems.Sorted().Err()
}
