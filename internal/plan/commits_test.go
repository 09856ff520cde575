package plan

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

// prelude makes two components, and the command `c FILES MESSAGE...`, which commits a new line in each file.
const prelude = `set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.com GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.com
c() { for f in $1; do echo x >>"$f"; done; shift; git add -A; printf '%s\n\n' "$@" | git commit -q --allow-empty -F -; }
undo() { git revert --no-edit "$@"; }
git init -q -b main; mkdir api web
echo 'components: [api, web]' >goldpin.yaml
echo '{apiVersion: v2, name: backend, version: 1.0.0}' >api/Chart.yaml
c web/old 'feat!: old'; git tag base
`

func TestWhatCommitsAskFor(t *testing.T) {
	testtool.Need(t, "git", "sh")
	for name, test := range map[string]struct{ script, web string }{
		"a revert":                  {`c web/a 'fix: a'; c web/b 'feat!: b'; undo HEAD`, "patch fix: a"},
		"a revert of a revert":      {`c web/b 'feat!: b'; undo HEAD; undo HEAD`, "major feat!: b"},
		"a revert of the release":   {`c web/b 'feat!: old'; c 'web/old web/b' 'Revert "feat!: old"' "This reverts commit $(git rev-parse base)."`, `major feat!: old; none Revert "feat!: old"`},
		"a rebased revert":          {`c web/b 'feat!: b'; c web/b 'Revert "feat!: b"' 'This reverts commit 0123456789.'`, ""},
		"a partial revert":          {`c 'web/a web/b' 'feat!: b'; c web/b Back "This reverts commit $(git rev-parse HEAD)."`, "major feat!: b; none Back"},
		"a revert for a sibling":    {`c 'web/a api/a' 'feat!: b'; c api/a Back "This reverts commit $(git rev-parse HEAD)."`, "major feat!: b"},
		"a revert type":             {`c web/b 'feat!: b'; c web/b 'revert!: not yet' "Refs: $(git rev-parse --short HEAD)"`, ""},
		"a feature that reverts":    {`c web/b 'feat!: b'; c web/b 'feat: c' "This reverts commit $(git rev-parse HEAD)."`, "minor feat: c"},
		"a reverted merge":          {`git checkout -qb x; c web/a 'feat!: a'; c web/b 'fix: b'; git checkout -q main; git merge --no-ff -m 'feat: all' x; undo -m 1 HEAD`, ""},
		"a reverted squash":         {`c web/a 'Rework (#1)' '* feat!: a'; c web/a 'Revert "Rework" (#2)' 'Reverts acme/app#1'`, ""},
		"a squashed revert":         {`c web/a 'fix: a'; c web/a 'fix: a'; c web/a 'Revert "fix: a" (#2)' '* Revert "fix: a"' "This reverts commit $(git rev-parse HEAD)."`, "patch fix: a"},
		"a revert in a squash":      {`c web/a 'Rework (#1)' '* feat!: a' '* fix: b' '* Revert "feat!: a"' 'This reverts commit 0123456789.'`, "none Rework (#1); patch fix: b"},
		"a squash":                  {`c web/a 'fix: a (#1)' '* fix: a' '* docs: b' '* feat!: c'`, "patch fix: a (#1); major feat!: c"},
		"a squash's footer":         {`c web/a 'feat: a (#1)' '* feat: a' 'BREAKING CHANGE: b' '* fix: c'`, "major feat: a (#1); patch fix: c"},
		"a squash reworded":         {`c web/a 'feat(web): Add a (#1)' '* feat: add a'; c web/a 'Add b (#2)' '* feat: add b' '* fix(x): c' '* fix(y): c'`, "minor feat(web): Add a (#1); minor feat: add b; patch fix(x): c; patch fix(y): c"},
		"a sibling's squash":        {`c 'api/a web/a' 'feat(api): a (#1)' '* feat: a' 'BREAKING CHANGE: b'`, "none feat(api): a (#1)"},
		"a squash by its title":     {`c web/a 'feat!: a (#1)' '* feat!: a' '* feat: b'; c web/a 'Revert "feat!: a" (#2)' 'Reverts acme/app#1'`, ""},
		"a rebased reapply":         {`c web/a 'feat!: a'; c web/a 'Revert "feat!: a"' 'This reverts commit 0123456.'; c web/a 'Reapply "feat!: a"' 'This reverts commit 0123457.'`, "major feat!: a"},
		"a revert with a prefix":    {`c web/a 'feat!: a'; c web/b 'feat: b'; c web/a 'fix(web): Revert "feat!: a" (#3)'; c web/b '[web] Revert "feat: b"'`, ""},
		"a revert that says partly": {`c web/a 'feat!: a'; c web/a 'Partial revert "feat!: a"' "This reverts commit $(git rev-parse HEAD)."`, `major feat!: a; none Partial revert "feat!: a"`},
		"a whole revert of that":    {`c web/a 'fix: partly revert a'; undo HEAD`, ""},
		"a fix that does more":      {`c web/a 'feat!: a'; c 'web/a web/b' 'fix: b' "This reverts commit $(git rev-parse HEAD)."`, "patch fix: b"},
		"a sibling's scope":         {`c 'api/a web/a' 'feat(api)!: a' 'Release-As: 5.0.0'`, "none feat(api)!: a"},
		"its chart's name":          {`c 'api/a web/a' 'feat(charts/Backend)!: a'`, "none feat(charts/Backend)!: a"},
		"both scopes":               {`c 'api/a web/a' 'feat(api, web)!: a'; c '' 'fix(api,web): b'`, "major feat(api, web)!: a; patch fix(api,web): b"},
		"another scope":             {`c 'api/a web/a' 'feat(log)!: a'; c web/a 'feat(api): b'`, "major feat(log)!: a; minor feat(api): b"},
		"scopes in a squash":        {`c 'api/a web/a' Both '* feat(api)!: a' '* fix(web): b'`, "none Both; patch fix(web): b"},
		"releases":                  {`c web/a 'chore(web): release web 1.0.1 (#3)'; c web/a 'chore: release v1.0.2 [skip ci]'; c web/CHANGELOG.md 'chore(main): release pkg 1.0.3'`, ""},
		"no releases": {
			`c web/a 'chore: release operator 2.0.0'; c web/a 'chore: release 2.0.0 of it'; c web/a 'chore(deps): release 2.0.0'; c web/a 'chore: release 3.0.0' 'BREAKING CHANGE: a'`,
			"none chore: release operator 2.0.0; none chore: release 2.0.0 of it; none chore(deps): release 2.0.0; major chore: release 3.0.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, ctx := t.TempDir(), t.Context()
			rendertest.Run(t, dir, "sh", "-c", prelude+test.script)
			root, err := schema.Load(filepath.Join(dir, "goldpin.yaml"))
			must(t, err)
			checkout, err := git.Open(ctx, dir)
			must(t, err)
			files, err := ReadFiles(ctx, checkout, root, root.Units()[1])
			must(t, err)
			history := git.OpenHistory(ctx, checkout)
			commits, err := files.ReadCommits(ctx, history, checkout.Resolve(ctx, "base"), history.Head)
			must(t, err)
			var said []string
			for _, commit := range slices.Backward(commits) {
				said = append(said, commit.Bump().String()+commit.ReleaseAs+" "+commit.Subject)
			}
			if got := strings.Join(said, "; "); got != test.web {
				t.Errorf("got  %s\nwant %s", got, test.web)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
