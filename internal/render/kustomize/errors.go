package kustomize

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

var (
	quotedWord  = lazyregexp.New(`from '([^'\n]+)'|"([^"\n]+)"`)
	stackNoise  = lazyregexp.New(`accumulating resources: (accumulation err=')?|'[^']*' must resolve to a file': `)
	fetchFailed = lazyregexp.New(`failed to run '[^']*git |hit \S+ timeout running|no 'git' program|Get "https?://`)
	// Kustomize prints whole patches, resources and generators, any of which may hold a Secret's values.
	dump = lazyregexp.New(`(?s)with config: \x60.*\x60|(\[patch: ?"|map\[|\{"|\{\{|sources? \[|\bfrom \[|\bapiVersion: ).*`)
)

// explain turns Kustomize's error into a diagnostic. top is the target's own kustomization file.
func explain(cause error, top string, files *disk) error {
	if len(files.refused) > 0 {
		return files.refused
	}
	message := strings.ReplaceAll(cause.Error(), files.tree.Root+string(filepath.Separator), "")
	if err := syntaxError(message, files.read); err != nil {
		return err
	}
	at := mention(message, top, files.read)
	shown := secret.Scrub(stackNoise.ReplaceAllString(dump.ReplaceAllString(message, "…"), ""), secrets(files.read), wording(files.read))
	shown = strings.Join(strings.Fields(shown), " ")
	asExec := func(flags string) string {
		return "use an exec target: `exec: [kustomize, build, " + flags + ", " + path.Dir(top) + "]`"
	}
	switch {
	case strings.Contains(message, "--enable-helm"):
		return diag.New(mention(`"helmCharts"`, top, files.read), "kustomize-helm",
			"helmCharts runs the helm program and fetches charts, which a kustomize target does not do", asExec("--enable-helm"))
	case strings.Contains(message, "external plugins disabled"):
		return diag.New(at, "kustomize", "a kustomize target runs no plugins", asExec("--enable-alpha-plugins, --enable-exec"))
	case strings.Contains(message, "is not in or below"):
		return diag.New(at, "kustomize", shown, "move the file there, or "+asExec("--load-restrictor=LoadRestrictionsNone"))
	case fetchFailed.MatchString(message):
		return fmt.Errorf("%s: fetch a remote base: %s", at, shown)
	}
	return diag.New(at, "kustomize", shown, "mend the kustomization; `kustomize build "+path.Dir(top)+"` gives the error in full")
}

// syntaxError checks the files that the message may be about. Others need not be YAML at all.
func syntaxError(message string, read []file) error {
	for i, f := range slices.Backward(read) {
		suspect := i == len(read)-1 || strings.Contains(message, path.Base(f.name))
		if isYAML := isKustomization(f.name) || slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(f.name)); !suspect || !isYAML {
			continue
		}
		if _, err := manifest.ParseDocuments(f.name, f.data); err != nil {
			return err
		}
	}
	return nil
}

// mention finds a word that the message quotes in the kustomizations, innermost first.
func mention(message, top string, read []file) diag.Position {
	for _, quoted := range slices.Backward(quotedWord.FindAllStringSubmatch(message, -1)) {
		word := quoted[1] + quoted[2]
		for _, f := range slices.Backward(read) {
			if before, _, found := bytes.Cut(f.data, []byte(word)); found && isKustomization(f.name) {
				return diag.Position{File: f.name, Line: bytes.Count(before, []byte("\n")) + 1, Col: len(before) - bytes.LastIndexByte(before, '\n')}
			}
		}
	}
	return diag.Position{File: top}
}

// secrets lists the values of the Secrets, and of the generators of Secrets, in the files that were read.
func secrets(read []file) (values []string) {
	var assignments []string
	for _, f := range read {
		objects, _ := manifest.Parse(f.name, f.data)
		values = append(values, secret.Values(objects...)...)
		for _, object := range objects {
			for _, generator := range manifest.List(object.Tree, "secretGenerator") {
				assignments = append(assignments, envLines(generator, path.Dir(f.name), read)...)
			}
		}
	}
	for _, assignment := range assignments {
		values = append(values, assignment[strings.IndexByte(assignment, '=')+1:])
	}
	return values
}

// wording lists what a message is made of besides values: Kustomize's commonest phrases, and the names of files and objects.
func wording(read []file) secret.Wording {
	texts := []string{"accumulating resources from", "no such file or directory", "failed to find unique target for patch", "no matches for id", "loading kv pairs", "error parsing"}
	for _, f := range read {
		texts = append(texts, f.name)
		objects, _ := manifest.Parse(f.name, f.data)
		for _, object := range objects {
			id := object.ID()
			texts = append(texts, id.String(), id.Name+"."+id.Namespace, id.Kind+"."+manifest.Text(object.Tree, "apiVersion"))
		}
	}
	return secret.Wording{Texts: texts}
}

func envLines(generator any, dir string, read []file) (assignments []string) {
	for _, env := range append(slices.Clip(manifest.List(generator, "envs")), manifest.Text(generator, "env")) {
		if i := slices.IndexFunc(read, func(f file) bool { return f.name == path.Join(dir, fmt.Sprint(env)) }); i >= 0 {
			assignments = append(assignments, strings.Split(string(read[i].data), "\n")...)
		}
	}
	return assignments
}
