package deployed

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/schema"
)

// bumped moves the pins of the chart web to 2.0.0. It has read only the files that a survey takes.
func bumped(t *testing.T, files pin.Files) Repository {
	t.Helper()
	rules, err := pin.Compile([]schema.Pin{{Chart: "web"}, {Source: "git.test/acme/platform"}})
	if err != nil {
		t.Fatal(err)
	}
	result := rules.Bump(files, pin.Goal{Version: semver.MustParse("2.0.0"), Tag: "v{version}"})
	repository := Repository{
		Paths: slices.Sorted(maps.Keys(files)), Files: maps.Clone(files), Edited: result.Edited, Pinned: slices.Sorted(maps.Keys(result.Edited)),
		URL: "https://git.test/acme/fleet", Branches: []string{"HEAD", "main"},
	}
	maps.DeleteFunc(repository.Files, func(name string, _ []byte) bool { return !IsSurveyed(name) })
	return repository
}

// describe gives a line for each thing that is found, and for each place that sets the value replicas.
func describe(t *testing.T, files pin.Files) string {
	t.Helper()
	repository := bumped(t, files)
	var out strings.Builder
	if NewSurvey(repository).IsPlain() {
		out.WriteString("plain\n")
	}
	found, err := Find(t.Context(), NewSurvey(repository))
	if found.Wanted != nil {
		fmt.Fprintln(&out, "reads", found.Wanted)
		for _, name := range found.Wanted {
			repository.Files[name] = files[name]
		}
		found, err = Find(t.Context(), NewSurvey(repository))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, use := range found.Uses {
		fmt.Fprintf(&out, "%s %s/%s in %s through %q: %s %s to %s\n", use.Kind, use.Namespace, use.Name, use.File, use.Overlay, use.Takes, use.Old, use.New)
		if use.After != nil && use.After.Release.Values != nil {
			fmt.Fprintf(&out, "  values %s\n", use.After.Release.Values)
		}
		if use.After != nil && len(use.After.Release.Parameters)+len(use.After.Options.Chart.DefaultsFrom) > 0 {
			fmt.Fprintln(&out, "  parameters", use.After.Release.Parameters, "defaults", use.After.Options.Chart.DefaultsFrom)
		}
		for _, unread := range use.Unread {
			fmt.Fprintln(&out, strings.TrimRight("  unread "+unread.What+" "+unread.Why, " "))
		}
		if use.After != nil && use.After.Sets("replicas") {
			fmt.Fprintln(&out, "  replicas at", Where(use, "replicas", repository.Files))
		}
	}
	for _, doubt := range found.Doubts {
		fmt.Fprintf(&out, "doubt %s: %s\n", doubt.File, doubt.Why)
	}
	return out.String()
}

// readCase returns a case's files, and what is to be found in them. RELEASE and APPLICATION stand for the start of one.
func readCase(t *testing.T, name string) (files pin.Files, want string) {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	expand := strings.NewReplacer(
		"RELEASE", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease", "APPLICATION", "{apiVersion: argoproj.io/v1alpha1, kind: Application",
		"FLUX", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization", "SOURCE", "{apiVersion: source.toolkit.fluxcd.io/v1",
		"CHART", "chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: acme}}}", "OWN", "sourceRef: {kind: GitRepository, name: flux-system}",
	)
	files = pin.Files{}
	for _, file := range txtar.Parse(data).Files {
		files[file.Name] = []byte(expand.Replace(string(file.Data)))
	}
	want = string(files["want"])
	delete(files, "want")
	return files, want
}

func TestFind(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			files, want := readCase(t, name)
			if diff := cmp.Diff(want, describe(t, files)); diff != "" {
				t.Errorf("%s\ngot:\n%s", diff, describe(t, files))
			}
		})
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	files, want := readCase(t, "testdata/overlays.txtar")
	for name, data := range files {
		files[name] = append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	}
	if diff := cmp.Diff(want, describe(t, files)); diff != "" {
		t.Error(diff)
	}
}

func TestInputs(t *testing.T) {
	for name, want := range map[string]string{
		"inline":       "",
		"gathered":     "",
		"overlays":     "base/kustomization.yaml base/web.yaml extra/kustomization.yaml prod/kustomization.yaml prod/values.yaml staging/kustomization.yaml",
		"values-from":  "app/kustomization.yaml app/more.yaml app/secret.yaml app/values.txt app/web.yaml",
		"argocd-files": "app.yaml values/common.yaml values/prod.yaml",
	} {
		files, _ := readCase(t, "testdata/"+name+".txtar")
		if got := strings.Join(NewSurvey(bumped(t, files)).Inputs(), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestSets(t *testing.T) {
	settings := Settings{Release: pin.Release{
		Values:     []byte(`{"image": {"name": null}, "hosts": [{"tls": true}], "labels": {"acme.io/team": "a"}}`),
		Parameters: []pin.Parameter{{Name: "env[0].name"}},
	}}
	for key, want := range map[string]bool{
		"image": true, "image.name": true, "image.tag": false, "name": false, "hosts.*.tls": true, "hosts.*.path": false,
		"labels.acme.io/team": true, "env": true, "env.*.name": true, "en": false,
	} {
		if settings.Sets(key) != want {
			t.Errorf("%s: want %v", key, want)
		}
	}
}
