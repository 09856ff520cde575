package scaffold

import (
	"path"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	releaserConfigs = []string{
		"{,.github/}{release-please-config.json,.release-please-manifest.json,cr.yaml,release-drafter.yml}",
		".releaserc*", "release.config.*js", "{.,}goreleaser.y{a,}ml", ".release-it.*", ".changeset/config.json",
	}
	releaserStep = lazyregexp.New(`(?m)^[^#\n]*?\b(chart-releaser|release-please|semantic-release|goreleaser|release-drafter|release-it|` +
		`action-gh-release|create-release|release-action|changesets/action|github-tag-action|helm-gh-pages|` +
		`gh release create|helm push|cr upload|git tag [-"$v])`)
)

// findReleaser names a file which shows that another tool makes this repository's releases.
func findReleaser(repo *repository) string {
	for _, name := range workflows(repo) {
		if text, _ := repo.ReadFile(name); releaserStep.Match(text) {
			return quote(name)
		}
	}
	for _, dir := range []string{".", repo.top} {
		if found := glob.Files(repo.DiskPath(dir), releaserConfigs); len(found) > 0 {
			return "the tool that reads " + quote(path.Join(dir, found[0]))
		}
	}
	return ""
}

func workflows(repo *repository) []string {
	return glob.Files(repo.Root, []string{path.Join(repo.top, ".{github,gitea,forgejo}/workflows/*.y{a,}ml")})
}
