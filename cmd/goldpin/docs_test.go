package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/workload"
	"github.com/goldpin/goldpin/internal/testtool"
)

// manual returns each page by its path from the top of the checkout.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, name := range glob.Files(testtool.Root(), []string{"README.md", "docs/*.md"}) {
		pages[name] = rendertest.Read(t, testtool.Root(), name)
	}
	return pages
}

func codeBlocks(page, language string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, found[1])
	}
	return blocks
}

func runInCheckout(t *testing.T, line string) string {
	t.Chdir(testtool.Root())
	var out bytes.Buffer
	env := map[string]string{"GITHUB_API_URL": "http://127.0.0.1:9"}
	if exit := newApp(func(name string) string { return env[name] }, &out, &out).run(t.Context(), strings.Fields(line)); exit != exitDone {
		t.Errorf("goldpin %s: exit %d\n%s", line, exit, &out)
	}
	return out.String()
}

func TestTheReadmesFirstCommandRunsTheStory(t *testing.T) {
	command := regexp.MustCompile(`(?m)^go run ./cmd/goldpin ([^#\n]+)`).FindStringSubmatch(manual(t)["README.md"])
	consumer := "examples/mail-provisioner/.github/workflows/release.yml"
	before := rendertest.Read(t, testtool.Root(), consumer)
	if out := runInCheckout(t, command[1]); !strings.Contains(out, "\n+      schema-version: 0.17.1 #") || strings.Contains(out, "warning") {
		t.Errorf("it printed:\n%s", out)
	}
	wantSame(t, rendertest.Read(t, testtool.Root(), consumer), before)
}

func TestDocumentedCommandsPrintWhatIsShown(t *testing.T) {
	ran := 0
	for _, page := range manual(t) {
		for _, block := range codeBlocks(page, "console") {
			for _, shown := range strings.Split(block, "$ goldpin ")[1:] {
				if line, want, _ := strings.Cut(shown, "\n"); strings.Contains(line, "examples/") {
					wantSame(t, runInCheckout(t, line), want)
					ran++
				}
			}
		}
	}
	if ran < 3 {
		t.Errorf("only %d commands were found", ran)
	}
}

func TestDocumentedFilesAreValid(t *testing.T) {
	configs, err := jsonschema.NewCompiler().Compile("../../schema/goldpin.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	workflows := map[string]string{}
	for name, page := range manual(t) {
		for i, block := range codeBlocks(page, "yaml") {
			documents, err := manifest.ParseDocuments(name, []byte(block))
			if err != nil {
				t.Fatal(err)
			}
			switch top := documents[0].Map(); {
			case top["workloads"] != nil:
				_, err = workload.Render(name, []byte(block), "")
			case top["jobs"] != nil:
				workflows[fmt.Sprintf("%s-%d.yml", path.Base(name), i)] = block
			case slices.ContainsFunc(manifest.Keys(top), func(key string) bool { return configs.Properties[key] != nil }):
				err = configs.Validate(top)
			}
			if err != nil {
				t.Errorf("%s: %v\n%s", name, err, block)
			}
		}
	}
	testtool.Need(t, "actionlint")
	dir := t.TempDir()
	for name, text := range workflows {
		rendertest.Write(t, dir, name, text)
		rendertest.Run(t, dir, "actionlint", name)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for name, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			found := link[2] == ""
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(pages[target], -1) {
				found = found || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}
			if _, err := fs.Stat(os.DirFS(testtool.Root()), target); err != nil || !found {
				t.Errorf("%s links to %s", name, link[0])
			}
		}
		if !strings.Contains(pages["README.md"]+"(README.md)", "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestEveryDiagnosticCodeIsDocumented(t *testing.T) {
	page, found := manual(t)["docs/errors.md"], 0
	for _, name := range glob.Files(testtool.Root(), []string{"{cmd,golden,internal,release,schema}/**/*.go", "!**/*_test.go"}) {
		file, err := parser.ParseFile(token.NewFileSet(), name, rendertest.Read(t, testtool.Root(), name), 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if code, isText := diagnosticCode(node).(*ast.BasicLit); isText && code.Kind == token.STRING && !strings.Contains(name, "githubtest") {
				if found++; !strings.Contains(page, "`"+strings.Trim(code.Value, `"`)+"`") {
					t.Errorf("%s has the code %s", name, code.Value)
				}
			}
		}
	}
	if found < 50 {
		t.Errorf("only %d codes were found", found)
	}
}

// diagnosticCode returns the code in diag.New(at, code, problem, remedy), in List.Add, or in a Diagnostic's literal.
func diagnosticCode(node ast.Node) ast.Expr {
	if field, isField := node.(*ast.KeyValueExpr); isField && fmt.Sprint(field.Key) == "Code" {
		return field.Value
	}
	if call, isCall := node.(*ast.CallExpr); isCall && len(call.Args) == 4 {
		if method, isMethod := call.Fun.(*ast.SelectorExpr); isMethod && (method.Sel.Name == "New" || method.Sel.Name == "Add") {
			return call.Args[1]
		}
	}
	return nil
}
