package kustomize

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

const project = `
-- base/kustomization.yaml --
resources: [web.yaml]
configMapGenerator: [{name: settings, files: [app.conf]}]
secretGenerator: [{name: auth, literals: [password=hunter2], envs: [auth.env]}]
-- base/app.conf --
a = 1
-- base/auth.env --
token=swordfish
-- base/unread.yaml --
-- base/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null}
spec:
  paused: no
  template:
    spec:
      volumes: [{name: v, configMap: {name: settings, defaultMode: 0644}}]
      containers: [{name: web, image: acme/web, args: ["on", 1.0, 2020-01-01, "<&>"]}, {name: proxy, image: proxy}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
-- small/kustomization.yaml --
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, labels: [{pairs: {size: small}}]}
-- prod/kustomization.yaml --
resources: [../base]
components: [../small]
namePrefix: prod-
namespace: shop
images: [{name: acme/web, newTag: 1.2.3}]
patches:
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy, image: other}]}}}}"
`

func tryRender(t *testing.T, tree *source.Tree, dir string) (source.Output, error) {
	t.Helper()
	return new(Renderer).Render(t.Context(), tree, rendertest.Target(t, tree.Root, "{kustomize: "+dir+"}"))
}

func render(t *testing.T, tree *source.Tree, dir string) string {
	t.Helper()
	output, err := tryRender(t, tree, dir)
	if err != nil {
		t.Fatal(err)
	}
	return rendertest.YAML(output.Objects)
}

func TestSameObjectsAsKustomizeBuild(t *testing.T) {
	dir := rendertest.Unpack(t, project, customSchema)
	for _, name := range []string{"base", "prod", "custom", "plain"} {
		want := rendertest.YAML(rendertest.Printed(t, dir, "kustomize", "build", name))
		if diff := cmp.Diff(want, render(t, &source.Tree{Root: dir}, name)); diff != "" {
			t.Errorf("%s differs from kustomize (-):\n%s", name, diff)
		}
	}
}

func TestSourcesAreTheFilesRead(t *testing.T) {
	output, err := tryRender(t, rendertest.Golden(rendertest.Unpack(t, project)), "prod")
	want := strings.Fields("base/app.conf base/auth.env base/kustomization.yaml base/web.yaml prod/kustomization.yaml small/kustomization.yaml")
	if diff := cmp.Diff(want, output.Sources); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestOverlayReachesGeneratedNamesThroughALinkedRoot(t *testing.T) {
	dir, link := rendertest.Unpack(t, project), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip(err)
	}
	tree := rendertest.Golden(link)
	tree.Overlay = map[string][]byte{"base/app.conf": []byte("a = 2\n")}
	want := render(t, rendertest.Golden(rendertest.Unpack(t, project, "-- base/app.conf --\na = 2\n")), "prod")
	if diff := cmp.Diff(want, render(t, tree, "prod")); diff != "" {
		t.Error(diff)
	}
}

func TestLineEndsChangeNoGolden(t *testing.T) {
	dir := rendertest.Unpack(t, project)
	want := render(t, rendertest.Golden(dir), "prod")
	for _, name := range []string{"base/app.conf", "base/auth.env", "base/web.yaml", "prod/kustomization.yaml"} {
		rendertest.Write(t, dir, name, strings.ReplaceAll(rendertest.Read(t, dir, name), "\n", "\r\n"))
	}
	if diff := cmp.Diff(want, render(t, rendertest.Golden(dir), "prod")); diff != "" {
		t.Error(diff)
	}
}

func TestManagedByLabelIsFrozen(t *testing.T) {
	dir := rendertest.Unpack(t, project, "-- top/kustomization.yaml --\n{resources: [../base], buildMetadata: [managedByLabel]}")
	if got := render(t, rendertest.Golden(dir), "top"); !strings.Contains(got, "app.kubernetes.io/managed-by: kustomize-v5\n") {
		t.Error(got)
	}
}

// With the schema a patch merges into a Widget's parts, and without it replaces them.
const customSchema = `
-- plain/kustomization.yaml --
resources: [widget.yaml, ../base]
patches:
  - patch: "{apiVersion: acme.io/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: b}]}}"
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, image: x}]}}}}"
-- plain/widget.yaml --
{apiVersion: acme.io/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: a}]}}
-- custom/kustomization.yaml --
resources: [../plain]
openapi: {path: schema.json}
-- custom/schema.json --
{"definitions": {"Widget": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "acme.io", "version": "v1", "kind": "Widget"}],
 "properties": {"spec": {"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "object"},
  "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}
`

func TestOpenAPIDoesNotLeakBetweenTargets(t *testing.T) {
	tree := rendertest.Golden(rendertest.Unpack(t, project, customSchema))
	first := map[string]string{}
	for _, name := range []string{"custom", "custom", "plain", "custom", "plain"} {
		output, err := tryRender(t, tree, name)
		if err != nil {
			t.Fatal(err)
		}
		parts := manifest.List(rendertest.Find(t, output.Objects, "w").Tree, "spec", "parts")
		if merged := len(parts) == 2; merged != (name == "custom") {
			t.Errorf("%s has parts %v", name, parts)
		}
		got := rendertest.YAML(output.Objects)
		if want, seen := first[name]; seen && want != got {
			t.Errorf("%s changed:\n%s", name, cmp.Diff(want, got))
		}
		first[name] = got
	}
}

func TestRemoteBaseIsFetchedAndIsNoSource(t *testing.T) {
	remote := filepath.Join(t.TempDir(), "remote.git")
	if err := os.Rename(rendertest.Unpack(t, project), remote); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"init -q", "add .", "commit -qm first", "tag v1"} {
		rendertest.Run(t, remote, "git", strings.Fields(command)...)
	}
	tree := rendertest.Golden(rendertest.Unpack(t, "-- kustomization.yaml --\nresources: ['file://"+remote+"//base?ref=v1']"))
	output, err := tryRender(t, tree, ".")
	if diff := cmp.Diff([]string{"kustomization.yaml"}, output.Sources); err != nil || diff != "" || len(output.Objects) != 4 {
		t.Error(err, diff, len(output.Objects))
	}
}

func TestBadInput(t *testing.T) {
	const top = "-- prod/kustomization.yaml --\nresources:\n  - ../base\n"
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: gone}, stringData: {password: hunter2}}"
	aliases := "{apiVersion: v1, kind: Namespace, metadata: {name: shop}, a0: &a0 [1, 2]"
	for i := range 20 {
		aliases += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i)
	}
	for name, c := range map[string]struct {
		files string
		want  []string
	}{
		"aliases in a file":  {"-- base/web.yaml --\n" + aliases + "}", []string{"base/web.yaml:1:", "[limit]"}},
		"aliases in a patch": {top + "patches: [{patch: '" + aliases + "}'}]", []string{"prod/kustomization.yaml:1:", "[limit]"}},
		"missing resource":   {top + "  - gone.yaml", []string{"prod/kustomization.yaml:3:5: ", "gone.yaml"}},
		"broken resource":    {"-- base/web.yaml --\na: 1\nb: c: hunter2", []string{"base/web.yaml:2:1: ", "invalid YAML"}},
		"broken itself":      {top + "a: b: c", []string{"prod/kustomization.yaml:3:1: "}},
		"unknown field":      {top + "imagez: []", []string{"prod/kustomization.yaml:3:1: ", "imagez"}},
		"helmCharts":         {top + "helmCharts: [{name: a}]", []string{"prod/kustomization.yaml:3:1: ", "exec: [kustomize, build, --enable-helm, prod]"}},
		"outside its root":   {top + "  - ../base/web.yaml", []string{"LoadRestrictionsNone"}},
		"bad schema":         {top + "openapi: {path: s.json}\nnamespace: a\npatches: [{patch: '{apiVersion: v1, kind: Namespace, metadata: {name: shop}}'}]\n-- prod/s.json --\n[1]", []string{"schema"}},
		"plugin":             {top + "transformers: [p.yaml]\n-- prod/p.yaml --\n{apiVersion: a/v1, kind: P, metadata: {name: p}}", []string{"no plugins"}},
		"unmatched patch":    {top + "patches: [{patch: '" + secret + "'}]", []string{"gone"}},
		"unreadable patch":   {top + "patches: [{patch: 'password: [letmein'}]", []string{"patch"}},
		"nameless Secret":    {"-- base/web.yaml --\n" + strings.Replace(secret, "name: gone", "", 1), []string{"metadata.name"}},
		"malformed literal":  {top + "secretGenerator: [{name: b, literals: [letmein]}]", []string{"literal"}},
		"repeated key":       {"-- base/auth.env --\npassword=swordfish", []string{"password"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := rendertest.Unpack(t, project, c.files)
			_, err := tryRender(t, rendertest.Golden(dir), "prod")
			rendertest.WantProblem(t, err, c.want...)
			for _, hidden := range []string{"hunter2", "swordfish", "letmein", dir} {
				if strings.Contains(err.Error(), hidden) {
					t.Errorf("the error shows %q:\n%v", hidden, err)
				}
			}
		})
	}
}
