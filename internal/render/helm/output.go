package helm

import (
	"bytes"
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/chart/common"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// origin is a template's file on disk, and its text.
type origin struct {
	name string
	text []byte
}

// origins gives each template's origin by the name that Helm's engine knows it by.
func (r *rendering) origins() map[string]origin {
	origins := map[string]origin{}
	for _, c := range withSubcharts(r.chart) {
		for _, file := range c.Templates {
			origins[templateName(c, file)] = origin{r.partOf(c).file(file.Name), file.Data}
		}
	}
	return origins
}

// parseAll returns the chart's objects in Helm's order: crds/, then by kind, then hooks.
func (r *rendering) parseAll(files map[string]string) ([]manifest.Object, error) {
	defer r.watch.Pause()()
	crds, problems := r.crds()
	var objects []manifest.Object
	for _, parsed := range r.parseEach(files) {
		if err := problems.Collect(parsed.err); err != nil {
			return nil, err
		}
		objects = append(objects, slices.DeleteFunc(parsed.objects, r.skipUnknownHook)...)
	}
	slices.SortStableFunc(objects, installOrder)
	return append(crds, objects...), problems.Err()
}

type parsedOutput struct {
	objects []manifest.Object
	err     error
}

// parseEach goes by the templates' names. Large outputs, such as CRDs, are parsed side by side, or a run would wait for that one chart.
func (r *rendering) parseEach(files map[string]string) []parsedOutput {
	const large = 64 << 10
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	origins, all := r.origins(), make([]parsedOutput, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		parse := func() (err error) {
			all[i].objects, err = r.parseOutput(origins[name], files[name])
			return err
		}
		if len(files[name]) < large {
			all[i].err = parse()
			continue
		}
		group.Go(func() error {
			all[i].err = watchdog.Recovering(r.task.At, r.task.Target, parse)
			return nil
		})
	}
	_ = group.Wait() // each has kept its own error
	return all
}

func (r *rendering) crds() (objects []manifest.Object, problems diag.List) {
	defer r.watch.Pause()()
	names := map[*common.File]string{}
	for _, c := range withSubcharts(r.chart) {
		for _, file := range c.Files {
			names[file] = r.partOf(c).file(file.Name)
		}
	}
	seen := map[manifest.ID]any{}
	for _, crd := range r.chart.CRDObjects() {
		parsed, err := r.reads.parsed().documents.objects(yamlText{file: names[crd.File], text: string(crd.File.Data)})
		_ = problems.Collect(err) // they are all diagnostics
		for _, object := range parsed {
			// A subchart under two aliases brings its CRDs twice, and Helm installs them once.
			if first, ok := seen[object.ID()]; !ok || !manifest.Equal(first, object.Tree) {
				seen[object.ID()] = object.Tree
				object.Origin = manifest.Origin{Helm: true, HelmCRD: true}
				objects = append(objects, object)
			}
		}
	}
	return objects, problems
}

// parseOutput reads what one template printed. As in Helm, any line that starts with --- ends a document,
// even if trimming has pulled the next line up behind it.
func (r *rendering) parseOutput(from origin, output string) (objects []manifest.Object, err error) {
	output = strings.TrimPrefix(strings.TrimLeftFunc(output, unicode.IsSpace), "---")
	for text := range strings.SplitAfterSeq(output, "\n---") {
		if strings.HasSuffix(text, "\n---") {
			text = strings.TrimSuffix(text, "---")
		}
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			continue
		}
		parsed, err := r.parseDocument(from, text)
		if err != nil {
			return nil, err
		}
		if r.tree.Modelled {
			hookAsTheirList(parsed, from, text)
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

func (r *rendering) parseDocument(from origin, text string) ([]manifest.Object, error) {
	objects, err := r.reads.parsed().documents.objects(yamlText{file: from.name, text: text, printed: true})
	if err != nil {
		return nil, outputError(from, text, err)
	}
	for i, object := range objects {
		if object.Map() == nil {
			return nil, diag.New(diag.Position{File: from.name}, "template", "the template prints a document that is not a mapping",
				"remove the stray text, or start the file's name with _ if it only holds definitions")
		}
		objects[i].Origin.Helm = true
		objects[i].Source = from.head().find("kind: " + manifest.Text(object.Tree, "kind"))
	}
	return objects, nil
}

// head keeps the search for each of a huge template's objects from taking quadratic time.
func (o origin) head() origin {
	const searched = 32 << 10
	return origin{o.name, o.text[:min(len(o.text), searched)]}
}

// find returns where text first stands in the template, or else the template's start.
func (o origin) find(text string) diag.Position {
	before := o.text[:max(bytes.Index(o.text, []byte(text)), 0)]
	return diag.Position{File: o.name, Line: bytes.Count(before, []byte("\n")) + 1, Col: len(before) - bytes.LastIndexByte(before, '\n')}
}

var knownHooks = []string{
	"pre-install", "post-install", "pre-delete", "post-delete", "pre-upgrade", "post-upgrade",
	"pre-rollback", "post-rollback", "test", "test-success",
}

// hookEvents is nil for an object that is no hook.
func hookEvents(object manifest.Object) []string {
	events, ok := manifest.Get(object.Tree, "metadata", "annotations", "helm.sh/hook").(string)
	if !ok {
		return nil
	}
	return strings.Split(strings.ToLower(strings.Join(strings.Fields(events), "")), ",")
}

func (r *rendering) skipUnknownHook(object manifest.Object) bool {
	for _, event := range hookEvents(object) {
		if !slices.Contains(knownHooks, event) {
			r.warnings.Add(object.Source, "unknown-hook", "Helm leaves out "+object.ID().String()+", as it knows no hook `"+event+"`",
				"use one of "+strings.Join(knownHooks, ", "))
			return true
		}
	}
	return false
}

func installOrder(a, b manifest.Object) int {
	kindA, kindB := manifest.Text(a.Tree, "kind"), manifest.Text(b.Tree, "kind")
	return cmp.Or(
		min(len(hookEvents(a)), 1)-min(len(hookEvents(b)), 1),
		// An unlisted kind has index -1, which comes last when unsigned.
		cmp.Compare(uint(slices.Index(releaseutil.InstallOrder, kindA)), uint(slices.Index(releaseutil.InstallOrder, kindB))),
		cmp.Compare(kindA, kindB),
	)
}
