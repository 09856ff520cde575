package scaffold

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/schema"
)

const (
	defaultGoldenDir = "golden"
	sourceIgnore     = ".sourceignore"
	// neverPackaged is ignored by Helm whatever .helmignore says.
	neverPackaged = "templates/.golden"
)

// goldenFolder picks a folder that is free, that git will keep, and that no chart would package. If the top
// folder is a chart with no .helmignore, it needs one; an existing one is never edited. Flux ignores .github unasked.
func goldenFolder(ctx context.Context, repo *repository, hideFromDeployer bool) (dir string, needsIgnore bool) {
	isChart := repo.exists("Chart.yaml")
	needsIgnore = isChart && !repo.exists(".helmignore")
	folders := []string{defaultGoldenDir, "goldpin-golden", ".github/golden"}
	if hideFromDeployer {
		folders = folders[len(folders)-1:]
	}
	for _, dir := range folders {
		packaged := isChart && !needsIgnore && helm.WouldPackage(repo.Tree, ".", dir)
		if !packaged && !repo.exists(dir) && repo.git(ctx, "check-ignore", dir+"/target/file.yaml") == "" {
			return dir, needsIgnore
		}
	}
	if isChart {
		return neverPackaged, false
	}
	return ".goldpin-golden", false
}

func configText(chosen *choice, goldenDir string, goldens Goldens, tag, releaser string) string {
	var text strings.Builder
	if chosen.repo.fetch {
		text.WriteString("fetch: true\n")
	}
	if len(chosen.targets) > 0 {
		text.WriteString("targets:\n")
	}
	for _, target := range chosen.targets {
		fmt.Fprintf(&text, "  %s: {%s}\n", quote(target.Name), targetText(target))
	}
	if len(chosen.globs) == 1 {
		text.WriteString("components: " + quoteAll(chosen.globs) + "\n")
	} else if len(chosen.globs) > 1 {
		text.WriteString("components:\n")
		for _, pattern := range chosen.globs {
			text.WriteString("  - " + quote(pattern) + "\n")
		}
	}
	if goldenDir != defaultGoldenDir || goldens.TooMany() || chosen.argoReadsTop {
		text.WriteString("golden:\n")
	}
	if chosen.argoReadsTop {
		text.WriteString("  store: " + digests.Store + " # Argo CD could take goldens in full for manifests\n")
	} else if goldens.TooMany() {
		text.WriteString("  store: " + digests.Store + " # one small file for each target; `files` keeps each object in full\n")
	}
	if goldenDir != defaultGoldenDir {
		text.WriteString("  dir: " + quote(goldenDir))
		if chosen.rootChart.dir == "." {
			text.WriteString(" # where `helm package` does not look; any folder in .helmignore will do")
		}
		text.WriteString("\n")
	}
	if tag != "" || releaser != "" {
		text.WriteString("release:\n")
	}
	if tag != "" {
		text.WriteString("  tag: " + quote(tag) + "\n")
	}
	if releaser != "" {
		text.WriteString("  by: external # releases are left to " + releaser + "\n")
	}
	return text.String()
}

func targetText(target schema.Target) string {
	switch {
	case len(target.EachValues) > 0:
		return "helm: " + quote(target.Helm) + ", eachValues: " + quoteAll(target.EachValues)
	case target.Flux != "":
		return "flux: " + quote(target.Flux)
	case len(target.Self) > 0:
		return "argocd: " + quoteAll(target.ArgoCD) + ", self: " + quoteAll(target.Self)
	case len(target.ArgoCD) > 0:
		return "argocd: " + quoteAll(target.ArgoCD)
	case target.Helm != "":
		return "helm: " + quote(target.Helm)
	case target.Kustomize != "":
		return "kustomize: " + quote(target.Kustomize)
	case len(target.VarFiles) > 0:
		return "nomad: " + quote(target.Nomad) + ", varFiles: " + quoteAll(target.VarFiles)
	case target.Nomad != "":
		return "nomad: " + quote(target.Nomad)
	case target.Workload != "":
		return "workload: " + quote(target.Workload)
	}
	return "files: " + quoteAll(target.Files)
}

var (
	plainWord    = lazyregexp.New(`^(\.|\.?[A-Za-z][\w./-]*)$`)
	reservedWord = lazyregexp.New(`(?i)^(y|n|yes|no|on|off|true|false|null|\.inf|\.nan)$`)
)

// quote writes text as a YAML scalar that is also safe inside [ ] and { }.
func quote(text string) string {
	if plainWord.MatchString(text) && !reservedWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
