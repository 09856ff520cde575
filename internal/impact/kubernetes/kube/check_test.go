package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// checkCase is a manifest, and whether a real server refuses it.
type checkCase struct {
	name    string
	tree    fields
	refused bool
}

// checkCases reads testdata/checks. Each section is a valid manifest, a line of ---, and lines that edit it:
//
//	at PATH                           later paths start here
//	bad PATH = YAML ; PATH = YAML     the server refuses the result; after "ok", it takes it
//
// The value - removes a field, and <N a> is N letters.
func checkCases(t *testing.T) (bases, edited []checkCase) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", "checks", "*.txtar"))
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			text, edits, _ := strings.Cut(string(section.Data), "\n---\n")
			base, at := manifest.Map(parseTree(t, text)), ""
			bases = append(bases, checkCase{name: section.Name, tree: base})
			for line := range strings.Lines(edits) {
				verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
				if verb == "at" {
					at = rest + "."
					continue
				}
				edited = append(edited, checkCase{name: section.Name + ": " + at + strings.TrimSpace(rest), tree: edit(t, base, at, rest), refused: verb == "bad"})
			}
		}
	}
	if len(edited) == 0 {
		t.Fatal("no cases")
	}
	return bases, edited
}

func parseTree(t *testing.T, text string) any {
	t.Helper()
	objects, err := manifest.Parse("case.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%.200s", err, text)
	}
	return objects[0].Tree
}

var letters = regexp.MustCompile(`<(\d+) a>`)

func edit(t *testing.T, base fields, at, edits string) fields {
	t.Helper()
	tree := manifest.Clone(base)
	for one := range strings.SplitSeq(edits, " ; ") {
		written, text, _ := strings.Cut(strings.TrimSpace(one), " = ")
		path, err := manifest.ParsePath(at + written)
		if err != nil {
			t.Fatal(err)
		}
		var value any = removed{}
		if text != "-" {
			value = manifest.Get(parseTree(t, "value: "+letters.ReplaceAllStringFunc(text, func(match string) string {
				n, _ := strconv.Atoi(letters.FindStringSubmatch(match)[1])
				return strings.Repeat("a", n)
			})), "value")
		}
		tree = put(tree, path, value)
	}
	return manifest.Map(tree)
}

type removed struct{}

func put(tree any, path manifest.Path, value any) any {
	switch {
	case len(path) == 0:
		return value
	case path[0].Kind == manifest.ByIndex:
		items, i := manifest.List(tree), path[0].Index
		if items[i] = put(items[i], path[1:], value); items[i] == (removed{}) {
			return slices.Delete(items, i, i+1)
		}
		return items
	}
	object := with(fields{}, manifest.Map(tree))
	if object[path[0].Key] = put(object[path[0].Key], path[1:], value); object[path[0].Key] == (removed{}) {
		delete(object, path[0].Key)
	}
	return object
}

var modelled = NewServer("", nil)

func TestChecks(t *testing.T) {
	bases, edited := checkCases(t)
	for _, c := range slices.Concat(bases, edited) {
		if got := modelled.Validate(c.tree, nil).Faults; (len(got) > 0) != c.refused {
			t.Errorf("%s: want refused to be %t, got %q", c.name, c.refused, got)
		}
	}
}

// A row that refuses no measured case could drift from Kubernetes unseen.
func TestEveryCheckRefusesAMeasuredCase(t *testing.T) {
	_, edited := checkCases(t)
	walk := checker{server: modelled}
	for _, c := range edited {
		if kind := Builtin(GroupKind{(&unstructured.Unstructured{Object: c.tree}).GroupVersionKind().Group, manifest.Text(c.tree, "kind")}); kind != nil {
			walk.apply(metadataChecks(), c.tree)
			walk.visit(kind.shape, kind.checked(c.tree))
		}
	}
	for i, row := range allChecks() {
		if !slices.Contains(walk.failed, i) {
			t.Errorf("no case for the check in %s at %q", row.in, row.at)
		}
	}
}

func TestChecksNameRealFields(t *testing.T) {
	shapes := map[string]*shape{}
	walk(func(s *shape) { shapes[s.name] = s })
	shapes[anyObject] = shapes["core.Pod"]
	for name, rows := range checksByType() {
		for _, row := range rows {
			s := shapes[name]
			for _, segment := range row.path {
				s = s.of(segment.Key)
			}
			if s == nil || row.at != "" && row.path == nil {
				t.Errorf("%s has no %s", name, row.path)
			}
		}
	}
}

// spoilt returns each base with one value at a time put in the place of another, for a share of all such changes.
func spoilt(bases []checkCase, oneIn int) (cases []checkCase) {
	random := rand.New(rand.NewPCG(1, 2))
	wrong := []any{removed{}, nil, "", "A_b c", "a", "a.b", "1", "/a", strings.Repeat("a", 64), int64(0), int64(-1), int64(70000), 0.5, true,
		[]any{}, []any{nil}, []any{"a"}, []any{fields{}}, fields{}, fields{"a": "b"}}
	for _, base := range bases {
		var visit func(path manifest.Path, value any)
		visit = func(path manifest.Path, value any) {
			for _, other := range wrong {
				// The request's URL is made of these.
				inURL := slices.Contains([]string{"", "apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, path.String())
				if !inURL && random.IntN(oneIn) == 0 {
					cases = append(cases, checkCase{name: fmt.Sprintf("%s: %s = %#v", base.name, path, other), tree: manifest.Map(put(manifest.Clone(base.tree), path, other))})
				}
			}
			for _, key := range manifest.Keys(manifest.Map(value)) {
				visit(path.Key(key), manifest.Get(value, key))
			}
			for i, item := range manifest.List(value) {
				visit(path.Index(i), item)
			}
		}
		visit(nil, base.tree)
	}
	return cases
}

func TestRefusesWhatServerSideApplysSchemaRefuses(t *testing.T) {
	bases, _ := checkCases(t)
	converter, refused := applyconfigurations.NewTypeConverter(scheme.Scheme), 0
	for _, c := range spoilt(bases, 5) {
		object := &unstructured.Unstructured{Object: c.tree}
		if _, err := converter.ObjectToTyped(object); err != nil && scheme.Scheme.Recognizes(object.GroupVersionKind()) {
			if refused++; len(modelled.Validate(c.tree, nil).Faults) == 0 {
				t.Errorf("%s: %v", c.name, err)
			}
		}
	}
	if refused < 1000 {
		t.Errorf("the schema refused only %d", refused)
	}
}

// refusals returns a function that gives a real server's reason to refuse a manifest, or "".
func refusals(t *testing.T) func(fields) string {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", testtool.ControlPlane(t))
	if err != nil {
		t.Fatal(err)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	send := func(method, url string, body []byte) string {
		request, _ := http.NewRequest(method, url, bytes.NewReader(body))
		request.Header.Set("Content-Type", "application/apply-patch+yaml")
		reply, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		if answer, _ := io.ReadAll(reply.Body); reply.StatusCode >= http.StatusMultipleChoices {
			var status struct{ Message string }
			_ = json.Unmarshal(answer, &status) // a path that is not served gets plain text
			return fmt.Sprintf("%s: %.300s", reply.Status, status.Message)
		}
		return ""
	}
	return func(tree fields) string {
		object := &unstructured.Unstructured{Object: tree}
		kind, url := object.GroupVersionKind(), config.Host+"/apis/"+object.GetAPIVersion()
		if kind.Group == "" {
			url = config.Host + "/api/v1"
		}
		if !ClusterScoped(GroupKind{kind.Group, kind.Kind}) {
			url += "/namespaces/default"
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		body, _ := json.Marshal(tree)
		url += "/" + resource.Resource + "/" + object.GetName()
		if kind.Kind != "Service" {
			return send(http.MethodPatch, url+"?fieldManager=test&dryRun=All", body)
		}
		defer send(http.MethodDelete, url, nil) // a dry run allocates no node port, and so refuses none
		return send(http.MethodPatch, url+"?fieldManager=test", body)
	}
}

func TestChecksMatchTheControlPlane(t *testing.T) {
	testtool.Slow(t)
	refusal := refusals(t)
	bases, edited := checkCases(t)
	for _, c := range slices.Concat(bases, edited) {
		if got := refusal(c.tree); (got != "") != c.refused {
			t.Errorf("%s: want refused to be %t, and the server says %q", c.name, c.refused, got)
		}
	}
	refused, missed, all := 0, 0, spoilt(bases, 1)
	for _, c := range all {
		switch want, got := refusal(c.tree), modelled.Validate(c.tree, nil).Faults; {
		case want == "" && len(got) > 0:
			t.Errorf("%s: the server takes it, got %q", c.name, got)
		case want != "":
			if refused++; len(got) == 0 {
				missed++
				t.Logf("missed %s: %s", c.name, want)
			}
		}
	}
	t.Logf("of %d spoilt manifests the server refuses %d, and goldpin misses %d", len(all), refused, missed)
	if missed*100 > refused {
		t.Error("that is more than one in a hundred")
	}
}
