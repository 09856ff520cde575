package flux

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// variables are those of one Kustomization.
type variables struct {
	known map[string]string
	// encrypted holds the ciphertext of those that are.
	encrypted map[string]string
	// outside names the ConfigMaps and Secrets that git does not hold, which may set any other.
	outside []string
	always  bool
	from    []manifest.Object
}

// dataOf returns the values of a ConfigMap or a Secret as the server gives them.
func dataOf(object manifest.Object) map[string]string {
	data := map[string]string{}
	for key, value := range manifest.Map(object.Tree, "data") {
		data[key] = manifest.Text(value)
		if decoded, err := base64.StdEncoding.DecodeString(data[key]); err == nil && object.IsSecret() {
			data[key] = string(decoded)
		}
	}
	for key, value := range manifest.Map(object.Tree, "stringData") {
		data[key] = manifest.Text(value)
	}
	return data
}

func (w *walk) variables(app fleet.App) variables {
	postBuild := manifest.Get(app.Owner.Tree, "spec", "postBuild")
	v := variables{known: map[string]string{}, encrypted: map[string]string{}, always: manifest.Text(postBuild, "substituteStrategy") == "Always"}
	set := func(name, value string) {
		if delete(v.encrypted, name); fleet.IsEncrypted(value) {
			delete(v.known, name)
			v.encrypted[name] = value
		} else {
			v.known[name] = strings.ReplaceAll(value, "\n", "")
		}
	}
	for _, entry := range manifest.List(postBuild, "substituteFrom") {
		wanted := reference{app.OwnerCluster, manifest.Text(entry, "kind"), namespaceOf(app.Owner), manifest.Text(entry, "name")}
		object, found := w.lookUp(wanted)
		if !found {
			v.outside = append(v.outside, wanted.String())
			continue
		}
		v.from = append(v.from, object)
		for name, value := range dataOf(object) {
			if object.IsSecret() && !fleet.IsEncrypted(value) && value != "" && w.checkout.Tree().StandIn {
				value = fleet.Hidden(wanted.String()+" "+name, value)
			}
			set(name, value)
		}
	}
	for name, value := range manifest.Map(postBuild, "substitute") {
		if text, isText := value.(string); isText {
			set(name, text)
		} else {
			set(name, fleet.JSONText(value))
		}
	}
	return v
}

// digest covers all that substituting in a build depends on. One build may stand at several places.
func (v variables) digest(objects []manifest.Object) fleet.Digest {
	files := make([]string, len(objects))
	for i, object := range objects {
		files[i] = object.Source.File
	}
	return fleet.DigestOf(v.known, v.encrypted, v.outside, v.always, files)
}

func (v variables) isUnknown(name string) bool {
	value, known := v.known[name]
	return !known && (v.outside != nil || v.encrypted[name] != "") || isPlaceholder(value)
}

// isPlaceholder holds for a variable that a parent has passed on without knowing it.
func isPlaceholder(value string) bool { return placeholder.MatchString(value) }

var (
	placeholder  = lazyregexp.New(`^\$\{[^}]*\}$`)
	variableName = lazyregexp.New(`^[_[:alpha:]][_[:alnum:]]*$`)
	// expressionStart also matches an escaped dollar sign, so that what follows it is passed over.
	expressionStart = lazyregexp.New(`\$\$|\$\{#?([_[:alnum:]]*)`)
)

type substituted struct {
	objects  []manifest.Object
	gaps     []fleet.Gap
	warnings diag.List
}

// substitute works on each object's YAML as Kustomize prints it, so a value may change its type.
func (v variables) substitute(objects []manifest.Object) (done substituted, err error) {
	if len(v.known)+len(v.encrypted)+len(v.outside) == 0 && !v.always {
		return substituted{objects: objects}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(v.known)) {
		if !variableName.MatchString(name) {
			return done, diag.New(diag.Position{}, "substitution", "Flux refuses the variable name "+name, "use letters, digits and _, and no digit first")
		}
	}
	unknown := map[string]string{}
	for _, object := range objects {
		if hasDollar(object.Tree) && !isMarked(object, "substitute", "disabled") {
			var use usage
			if object, use, err = v.substituteIn(object); err != nil {
				return done, err
			}
			for _, name := range use.unknown {
				unknown[name] = v.encrypted[name]
			}
			if use.unset != nil {
				done.warnings.Add(object.Source, "unset-variable", "no value is given for "+strings.Join(use.unset, ", ")+", which is empty up to Flux 2.8 and an error later",
					"set it under postBuild, give it a default, or write $${NAME} to keep it")
			}
		}
		done.objects = append(done.objects, object)
	}
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		gap := fleet.Gap{Why: "the variable " + name + " is encrypted", Depends: fleet.DigestOf(unknown[name]), Assumes: "variable " + name}
		if unknown[name] == "" {
			gap.Why = "the variable " + name + " may come from " + strings.Join(v.outside, " or ") + ", which git does not hold"
			gap.Depends = fleet.DigestOf(v.outside)
		}
		done.gaps = append(done.gaps, gap)
	}
	return done, nil
}

func hasDollar(tree any) bool {
	for key, value := range manifest.Map(tree) {
		if strings.Contains(key, "$") || hasDollar(value) {
			return true
		}
	}
	return strings.Contains(manifest.Text(tree), "$") || slices.ContainsFunc(manifest.List(tree), hasDollar)
}

// usage names the variables of an object that have no value.
type usage struct{ unknown, unset []string }

func (v variables) substituteIn(object manifest.Object) (manifest.Object, usage, error) {
	var use usage
	if tree, ok := v.substituteWords(object.Tree, &use); ok {
		object.Tree = tree
		return object, use, nil
	}
	return v.substitutePrinted(object)
}

// expand fills in the variables of some YAML. Quote no error of it, as that may hold a value.
func (v variables) expand(text string) (string, usage, error) {
	text, use := v.keepingUnknown(text)
	text, err := envsubst.Eval(text, func(name string) (string, bool) {
		if _, known := v.known[name]; !known && v.isUnknown(name) {
			return fleet.Unknown(name), true // the default of a variable that is known
		}
		return v.known[name], true
	})
	return text, use, err
}

func (v variables) substitutePrinted(object manifest.Object) (manifest.Object, usage, error) {
	printed, err := yaml.Marshal(object.Tree)
	if err != nil {
		return object, usage{}, err
	}
	text, use, err := v.expand(string(printed))
	if err != nil {
		return object, use, diag.New(object.Source, "substitution", object.ID().String()+" has a ${…} that Flux cannot read",
			"write $${ to keep it, or annotate the object with "+kustomizeGroup+"/substitute: disabled")
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	documents, _ := manifest.ParseDocuments("", encoded)
	if err != nil || len(documents) != 1 {
		return object, use, diag.New(object.Source, "substitution", object.ID().String()+" is no valid YAML once its variables are filled in",
			"put quotes into the variable's value")
	}
	object.Tree = documents[0].Tree
	return object, use, nil
}

// keepingUnknown escapes each expression whose variable is not known, so that it stays as it is written, with its default.
// One that stands for a parent's unknown or hidden value gives that value, whatever the expression would do to it.
func (v variables) keepingUnknown(text string) (string, usage) {
	var kept strings.Builder
	var use usage
	for {
		found := expressionStart.FindStringSubmatchIndex(text)
		if found == nil {
			return kept.String() + text, use
		}
		end := found[1]
		if found[2] < 0 {
			kept.WriteString(text[:end])
			text = text[end:]
			continue
		}
		name := text[found[2]:end]
		value, known := v.known[name]
		if closed := closingBrace(text, end); v.isUnknown(name) && variableName.MatchString(name) && closed > 0 {
			if !known {
				value, use.unknown = text[found[0]:closed], append(use.unknown, name)
			}
			kept.WriteString(text[:found[0]] + strings.ReplaceAll(value, "$", "$$"))
			text = text[closed:]
			continue
		}
		if !known && strings.HasPrefix(text[end:], "}") && !slices.Contains(use.unset, name) {
			use.unset = append(use.unset, name)
		}
		kept.WriteString(text[:end])
		text = text[end:]
	}
}

// closingBrace returns where an expression ends that is open at a place, or 0.
func closingBrace(text string, from int) int {
	for i, depth := from, 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "${") {
			depth++
		} else if text[i] == '}' {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
