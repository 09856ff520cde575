package notes

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
)

func TestUpgradeNotesCountOneInstallationAndDenyNoRestart(t *testing.T) {
	deployment := func(action impact.Action, target, name, source, image string) impact.Change {
		change := changeOf(target, name, "image", "1", image)
		change.Kind, change.Action, change.Source.File = "Deployment", action, source
		change.Fields[0].Action, change.Fields[0].Why = action, "so"
		return change
	}
	const template = "chart/templates/web.yaml"
	recurring := deployment(impact.Restart, "a", "web", "", "2")
	recurring.Recurring, recurring.Fields[0].Recurring = true, true
	forced := deployment(impact.Replace, "a", "web", "", "2")
	forced.Handled = "Flux forces it"
	for name, test := range map[string]struct {
		changes []impact.Change
		want    string
	}{
		"overlays with their own images": {
			[]impact.Change{deployment(impact.Restart, "dev", "dev/web", "", "2"), deployment(impact.Restart, "prod", "prod/web", "", "3")},
			"1 Deployment restarts, nothing is replaced\n- **Restarts:** 'Deployment web'\n"},
		"releases of one chart with their own images": {
			[]impact.Change{deployment(impact.Restart, "a", "a-web", template, "2"), deployment(impact.Restart, "b", "b-web", template, "3")},
			"1 Deployment restarts, nothing is replaced\n- **Restarts:** 'Deployment a-web'\n"},
		"two charts that change alike": {
			[]impact.Change{deployment(impact.Restart, "a", "pay-api", "pay/templates/d.yaml", "2"), deployment(impact.Restart, "b", "shop-api", "shop/templates/d.yaml", "2")},
			"2 Deployments restart, nothing is replaced\n- **Restarts:** 'Deployment pay-api'\n- **Restarts:** 'Deployment shop-api'\n"},
		"a replace in each overlay": {
			[]impact.Change{deployment(impact.Replace, "dev", "dev/web", "", "2"), deployment(impact.Replace, "prod", "prod/web", "", "2")},
			"nothing restarts, 1 Deployment is replaced\n- **Must be recreated:** 'Deployment dev/web' (also named 'prod/web'), because 'image' changes: so\n"},
		"a warning of a later target": {
			[]impact.Change{changeOf("dev", "m", "v", "1", "2"), changeOf("prod", "m", "v", "1", "2", "Left stale.")},
			"nothing restarts, nothing is replaced\n- **Take care:** 'ConfigMap m'\n  - Left stale.\n"},
		"a restart at every upgrade":   {[]impact.Change{recurring}, "nothing changes beyond what every upgrade does\n"},
		"that, and an update":          {[]impact.Change{recurring, changeOf("a", "m", "v", "1", "2")}, "nothing is replaced\n"},
		"a workload that is recreated": {[]impact.Change{forced}, "1 Deployment restarts, nothing is replaced\n- **Recreated for you:** 'Deployment web', since Flux forces it\n"},
	} {
		plan := impact.Plan{Changes: test.changes}
		if diff := cmp.Diff(strings.ReplaceAll(test.want, "'", "`"), upgradeSummary(plan)+"\n"+UpgradeNotes(plan)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
