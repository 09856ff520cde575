package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPublishNeedsARegistryAChartAndATag(t *testing.T) {
	const chart, components = "targets: {a: {helm: app}}\n", "components: [app]\n"
	for _, test := range []struct{ root, own, want string }{
		{chart + "release: {publish: 'oci://ghcr.io/acme/helm-charts/', stopAfter: tag}", "", ""},
		{chart + "release: {publish: 'oci://[::1]:5000'}", "", ""},
		{chart + "release: {publish: 'https://ghcr.io/acme'}", "", "not the address"},
		{chart + "release: {publish: 'oci://ghcr.io/Acme'}", "", "not the address"},
		{chart + "release: {publish: 'oci://ghcr.io/acme/app:1.0.0'}", "", "not the address"},
		{chart + "release: {publish: 'oci://me:hunter2@ghcr.io/acme'}", "", "not the address"},
		{chart + "release: {publish: 'oci://a/b', stopAfter: pr}", "", "`stopAfter: pr`"},
		{components + "release: {publish: 'oci://a/b', by: external}", "", "`by: external`"},
		{components + "release: {publish: 'oci://a/b'}", "release: {by: external}", "app/goldpin.yaml:1:15"},
		{components + "release: {publish: 'oci://a/b'}", "release: {by: external, publish: ''}", ""},
		{"targets: {a: {files: a.yaml}}\nrelease: {publish: 'oci://a/b'}", "", "no chart to publish"},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{"app/Chart.yaml": {Data: []byte("name: app")}, "app/goldpin.yaml": {Data: []byte(test.own)}}); err != nil {
			t.Fatal(err)
		}
		got := ""
		if _, err := Parse(filepath.Join(dir, ConfigFile), []byte(test.root)); err != nil {
			got = err.Error()
		}
		if (got == "") != (test.want == "") || got != "" && strings.Count(got, test.want) != 1 || strings.Contains(got, "hunter2") {
			t.Errorf("%s, %s: got %q, want %q", test.root, test.own, got, test.want)
		}
	}
}
