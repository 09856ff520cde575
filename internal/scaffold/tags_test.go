package scaffold

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInferTags(t *testing.T) {
	siblings := []chart{{dir: "charts/web", version: "2.0.0"}, {dir: "charts/web-proxy", version: "0.3.0"}}
	operator := chart{dir: "operator", name: "web-operator", version: "1.0.0"}
	for _, c := range []struct {
		tags   string
		chosen choice
		want   tagPatterns
	}{
		{tags: ""},
		{tags: "latest v1 v1.2.0 v1.1.0"},
		{tags: "1.2.0-rc.1 1.1.0", want: tagPatterns{shared: "{version}"}},
		{tags: "k8s-app-1.2.0", want: tagPatterns{shared: "k8s-app-{version}"}},
		{tags: "try-0.0.1 release/v1.2.0 release/v1.1.0 release/v1.0.0", want: tagPatterns{shared: "release/v{version}"}},
		{tags: "2.2.0 2.1.0 2.0.0 v1.3.0 v1.2.0 v1.1.0 v1.0.0", want: tagPatterns{shared: "{version}"}},
		{tags: "v5.2.0 v5.1.0 v5.0.0 chart-0.4.0", chosen: choice{rootChart: chart{version: "0.4.0"}}, want: tagPatterns{shared: "chart-{version}"}},
		{tags: "web-proxy-0.3.0 web-2.0.0", chosen: choice{components: siblings}},
		{tags: "charts/web/v2.0.0", chosen: choice{components: siblings}, want: tagPatterns{shared: "charts/{name}/v{version}"}},
		{tags: "v2.0.0 web-proxy_v0.3.0", chosen: choice{components: siblings},
			want: tagPatterns{shared: "{name}_v{version}", own: map[string]string{"charts/web": "v{version}"}}},
		{tags: "metrics-4.0.0 metrics-1.0.0 web-operator-1.0.0", chosen: choice{components: []chart{operator}},
			want: tagPatterns{own: map[string]string{"operator": "web-operator-{version}"}}},
		{tags: "metrics-1.0.0", chosen: choice{components: []chart{operator}}},
		{tags: "operator-1.0.0", chosen: choice{components: []chart{operator, {dir: "old", name: "operator"}}},
			want: tagPatterns{own: map[string]string{"operator": "web-operator-{version}", "old": "operator-{version}"}}},
		{tags: "web-chart-2.0.0 web-1.0.0", chosen: choice{components: []chart{{dir: "web", name: "web"}, {dir: "web-chart", name: "web-chart"}}}},
		{tags: "metrics-4.0.0 metrics-1.0.0 web-operator-0.9.0", chosen: choice{rootChart: operator}, want: tagPatterns{shared: "web-operator-{version}"}},
		{tags: "metrics-4.0.0 metrics-1.0.0", chosen: choice{rootChart: operator}},
		{tags: "platform-1.0.0 platform-0.9.0", chosen: choice{rootChart: operator}, want: tagPatterns{shared: "platform-{version}"}},
	} {
		got := inferTags(strings.Fields(c.tags), &c.chosen)
		if len(got.own) == 0 {
			got.own = nil
		}
		if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(tagPatterns{})); diff != "" {
			t.Errorf("tags %q:\n%s", c.tags, diff)
		}
	}
}
