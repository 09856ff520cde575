package chartpush

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

// prelude makes a chart, and the commands `commit`, `needs VERSION` and `fetch VERSION` for its dependency db.
const prelude = `set -e
git init -q; mkdir -p app/charts
printf 'components: [app]\nrelease: {publish: "oci://127.0.0.1:9/acme"}\n' >goldpin.yaml
printf 'apiVersion: v2\nname: app\nversion: 1.0.0\n' >app/Chart.yaml
commit() { git add -A; git commit -qm a; }
needs() { echo "dependencies: [{name: db, version: '$1', repository: 'oci://127.0.0.1:9/a'}]" >>app/Chart.yaml; }
fetch() { mkdir db; echo "{apiVersion: v2, name: db, version: $1}" >db/Chart.yaml; tar czf "app/charts/db-$1.tgz" db; rm -r db; }
`

func TestWhatIsPackaged(t *testing.T) {
	const alone, withDB = "app:1.0.0 Chart.yaml", "app:1.0.0 Chart.yaml charts/db/Chart.yaml"
	for name, test := range map[string]struct{ script, want string }{
		"nothing untracked":       {`echo key >.gitignore; commit; touch app/key app/new`, alone},
		"a linked file":           {`echo a >LICENSE; ln -s ../LICENSE app; commit`, alone + " LICENSE"},
		"a fetched dependency":    {`needs 2.x; echo '*.tgz' >.gitignore; commit; fetch 2.1.0`, withDB},
		"a library's":             {`echo 'type: library' >>app/Chart.yaml; needs 2.1.0; commit; fetch 2.1.0`, withDB},
		"a version with a v":      {`echo '{apiVersion: v2, name: app, version: v1.0.0}' >app/Chart.yaml; commit`, "app:v1.0.0 Chart.yaml"},
		"a dependency not there":  {`needs 2.1.0; commit; fetch 2.2.0`, "the dependency db is not in app/charts"},
		"a stale dependency":      {`needs 2.1.0; fetch 1.0.0; commit`, "the dependency db is not in app/charts"},
		"two of one name":         {`needs '*'; fetch 1.0.0; fetch 2.0.0; commit`, "several subcharts named db"},
		"a link out of the repo":  {`touch ../outside; ln -s "$PWD/../outside" app; commit`, "outside is not read from git"},
		"another version":         {`echo '{apiVersion: v2, name: app, version: 0.9.0}' >app/Chart.yaml; commit`, "the chart says 0.9.0, not 1.0.0"},
		"a name with big letters": {`echo '{apiVersion: v2, name: App, version: 1.0.0}' >app/Chart.yaml; commit`, "is no address in a registry"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, ctx := t.TempDir(), t.Context()
			rendertest.Run(t, dir, "sh", "-c", prelude+test.script)
			root, err := schema.Load(filepath.Join(dir, "goldpin.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			checkout, err := git.Open(ctx, dir)
			if err != nil {
				t.Fatal(err)
			}
			unit, version := root.Units()[0], semver.MustParse("1.0.0")
			packages, _, err := Pack(ctx, Release{Checkout: checkout, Root: root, Unit: unit, Version: version, Tag: "app-1.0.0", Commit: checkout.Resolve(ctx, "HEAD")})
			if err != nil {
				if !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %v, want %s", err, test.want)
				}
				return
			}
			files, err := unpack(packages[0].archive)
			got := filepath.Base(packages[0].Address) + " " + strings.Join(slices.Sorted(maps.Keys(files)), " ")
			if err != nil || got != test.want || Addresses(unit, version)[0] != packages[0].Address {
				t.Errorf("got %s, want %s: %v", got, test.want, err)
			}
		})
	}
}
