package probe

import (
	"fmt"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
)

// narrowedKubeVersion warns if the chart's kubeVersion no longer admits a version of Kubernetes that it did.
func narrowedKubeVersion(old, next *chart, target string) []impact.Finding {
	const lastMinor, lastPatch = 99, 30
	before, after := old.loaded.Root.Metadata.KubeVersion, next.loaded.Root.Metadata.KubeVersion
	if before == after {
		return nil
	}
	admits := func(constraint, version string) bool {
		return constraint == "" || chartutil.IsCompatibleRange(constraint, version)
	}
	// Hosted clusters add a suffix, which only a constraint with one admits.
	for _, suffix := range []string{"", "-gke.1"} {
		for minor := lastMinor; minor >= 0; minor-- {
			for patch := lastPatch; patch >= 0; patch-- {
				if version := fmt.Sprintf("1.%d.%d%s", minor, patch, suffix); admits(before, version) && !admits(after, version) {
					file := next.pathOf(chartfile.Name)
					return []impact.Finding{{
						Code: impact.KubeVersion, Level: impact.Warning, Target: target, Subject: file, Source: diag.Position{File: file},
						Why: fmt.Sprintf("kubeVersion is %q and was %q, so Helm refuses the chart on some clusters that took it", after, before),
						Fix: "check that your cluster's version fits",
					}}
				}
			}
		}
	}
	return nil
}
