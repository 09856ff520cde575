package scaffold

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// findings are the things in a repository that may become targets.
type findings struct {
	charts         []chart
	kustomizations []string // their files
	workloads      []string
	jobs           []string
	manifests      []string // files of Kubernetes objects, outside charts and kustomizations
	usesFlux       bool
	fluxPaths      []string // folders that a Flux Kustomization applies
	// fluxFiles hold Flux Kustomizations, and bootstrapped are the folders that Flux is told to start from.
	fluxFiles, bootstrapped []string
	applications            []definition
	skipped                 []Skip
}

type chart struct {
	dir, name, version string
	library            bool
	dependencies       []chartfile.Dependency
	ciValues           []string
}

// notOurs matches folders that hold other people's files, or a test's.
var notOurs = lazyregexp.New(`(^|/)(\.[^/]+|node_modules|vendor|testdata)/`)

func discover(repo *repository) *findings {
	found := &findings{}
	var others []string
	for _, name := range repo.files {
		base := path.Base(name)
		isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), base)
		switch folder := notOurs.FindStringIndex(name); {
		case folder != nil && (base == "Chart.yaml" || isKustomization):
			skip := Skip{name[:folder[1]-1], "hidden, vendored and test data folders are not searched"}
			if !slices.Contains(found.skipped, skip) {
				found.skipped = append(found.skipped, skip)
			}
		case folder != nil:
		case base == "Chart.yaml":
			found.charts = append(found.charts, readChart(repo, path.Dir(name)))
		case isKustomization:
			found.kustomizations = append(found.kustomizations, name)
		case path.Ext(name) == ".yaml" || path.Ext(name) == ".yml":
			others = append(others, name)
		case isJob(repo, name):
			found.jobs = append(found.jobs, name)
		}
	}
	found.charts = slices.DeleteFunc(slices.Clone(found.charts), func(c chart) bool { return found.partOfChart(c.dir) })
	found.kustomizations = slices.DeleteFunc(found.kustomizations, found.partOfChart)
	for _, name := range others {
		if !found.partOfChart(name) {
			found.classify(repo, name)
		}
	}
	return found
}

func readChart(repo *repository, dir string) chart {
	file := chartfile.Read(repo.DiskPath(dir))
	c := chart{dir: dir, name: file.Name, version: file.Version, library: file.IsLibrary(), dependencies: file.Dependencies}
	for _, name := range repo.files {
		if strings.HasSuffix(name, "-values.yaml") && path.Dir(name) == path.Join(dir, "ci") {
			c.ciValues = append(c.ciValues, name)
		}
	}
	return c
}

// partOfChart reports whether Helm gives a file or folder a meaning in some chart.
func (f *findings) partOfChart(name string) bool {
	return slices.ContainsFunc(f.charts, func(c chart) bool {
		return slices.ContainsFunc([]string{"charts", "templates", "crds", "ci", "files", "values.yaml"}, func(part string) bool {
			return within(path.Join(c.dir, part), name)
		})
	})
}

// fluxScans reports whether Flux applies every YAML file in the config's folder, for want of a kustomization.
func (f *findings) fluxScans() bool {
	covered := slices.ContainsFunc(f.fluxPaths, func(dir string) bool { return strings.Trim(dir, "./") == "" })
	return covered && !slices.ContainsFunc(f.kustomizations, func(file string) bool { return path.Dir(file) == "." })
}

func (f *findings) classify(repo *repository, name string) {
	objects := repo.objects(name)
	if len(objects) == 0 {
		return
	}
	if first := objects[0].Map(); first["schemaVersion"] != nil && first["workloads"] != nil {
		f.workloads = append(f.workloads, name)
		return
	}
	for _, object := range objects {
		f.noteDeployers(repo, name, object)
		id := object.ID()
		f.usesFlux = f.usesFlux || strings.HasSuffix(id.Group, ".toolkit.fluxcd.io")
		if id.Group == "kustomize.toolkit.fluxcd.io" {
			f.fluxPaths = append(f.fluxPaths, repo.Name(repo.DiskPath(path.Join(repo.top, manifest.Text(object.Tree, "spec", "path")))))
		}
	}
	// What lies beside or below a kustomization is its resource or its patch.
	inKustomization := slices.ContainsFunc(f.kustomizations, func(file string) bool { return within(path.Dir(file), name) })
	if !inKustomization && !slices.ContainsFunc(objects, func(object manifest.Object) bool { return !object.Named() }) {
		f.manifests = append(f.manifests, name)
	}
}
