package helm

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/memo"
)

// schemaURL is the address that Helm gives a chart's schema.
const schemaURL = "file:///values.schema.json"

type valuesSchema struct {
	*jsonschema.Schema // nil if the chart has none
	warnings           diag.List
}

var compiledSchemas = memo.New[document, valuesSchema](256 << 10)

// compileSchema stands in for Helm's validation, which compiles anew for each render and fetches references.
func compileSchema(name string, data []byte) (compiled valuesSchema, err error) {
	at := diag.Position{File: name}
	tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		if err := explainYAML(name, data); err != nil {
			return compiled, err
		}
		return compiled, diag.New(at, "values-schema", "the schema is not JSON: "+err.Error(), "correct it")
	}
	for _, address := range dropRemoteRefs(tree) {
		compiled.warnings.Add(at, "remote-schema", "values are not checked against "+address+", because rendering fetches nothing",
			"copy that schema into this one's $defs")
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err = compiler.AddResource(schemaURL, tree); err == nil {
		compiled.Schema, err = compiler.Compile(schemaURL)
	}
	if err != nil {
		return compiled, diag.New(at, "values-schema", "the schema is not valid: "+oneLine(err.Error()), "correct it")
	}
	return compiled, nil
}

// validate checks the values of c and its subcharts. keys lead from the root chart's values to those of c.
func (r *rendering) validate(c *chart.Chart, values map[string]any, keys []string) error {
	part := r.partOf(c)
	schema, err := part.schema()
	if err != nil {
		return err
	}
	r.warnings = append(r.warnings, schema.warnings...)
	var problems diag.List
	if schema.Schema != nil {
		for _, violation := range violations(schema.Validate(values)) {
			whole := slices.Concat(keys, violation.InstanceLocation)
			problems.Add(r.locateValue(whole), "values-schema",
				fmt.Sprintf("%s: %s", strings.Join(append([]string{"values"}, whole...), "."), describe(violation.ErrorKind)),
				"change the value to fit "+part.file("values.schema.json"))
		}
	}
	for _, sub := range c.Dependencies() {
		if values, ok := values[sub.Name()].(map[string]any); ok {
			if err := problems.Collect(r.validate(sub, values, append(slices.Clip(keys), sub.Name()))); err != nil {
				return err
			}
		}
	}
	return problems.Err()
}

// violations lists the innermost causes of a failed validation.
func violations(err error) (leaves []*jsonschema.ValidationError) {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil
	}
	if len(invalid.Causes) == 0 {
		return append(leaves, invalid)
	}
	for _, cause := range invalid.Causes {
		leaves = append(leaves, violations(cause)...)
	}
	return leaves
}

// describe words a violation without the value, which may be a password.
func describe(violation jsonschema.ErrorKind) string {
	switch violation := violation.(type) {
	case *kind.Pattern:
		return "does not match the pattern " + violation.Want
	case *kind.Format:
		return "is not a valid " + violation.Want
	case *kind.Minimum:
		return "must be at least " + number(violation.Want)
	case *kind.Maximum:
		return "must be at most " + number(violation.Want)
	case *kind.ExclusiveMinimum:
		return "must be above " + number(violation.Want)
	case *kind.ExclusiveMaximum:
		return "must be below " + number(violation.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + number(violation.Want)
	case *kind.AdditionalProperties:
		slices.Sort(violation.Properties)
	}
	return violation.LocalizedString(message.NewPrinter(language.English))
}

func number(exact *big.Rat) string {
	digits, _ := exact.FloatPrec() // a JSON number has a finite decimal form
	return exact.FloatString(digits)
}

// locateValue finds the file that most likely set a value: the last of those that hold most of its path.
func (r *rendering) locateValue(keys []string) diag.Position {
	best, deepest := r.target.At("helm"), 0
	for _, name := range append([]string{r.partOf(r.chart).file("values.yaml")}, r.target.Values...) {
		data, _ := r.tree.ReadFile(name) // a chart need not have a values.yaml
		if at, depth := locate(name, data, keys); depth > 0 && depth >= deepest {
			best, deepest = at, depth
		}
	}
	if len(keys) > 0 && inlineDepth(r.target.ValuesInline, keys) >= max(deepest, 1) {
		return r.target.At("valuesInline")
	}
	return best
}

func inlineDepth(values map[string]any, keys []string) (depth int) {
	for ; depth < len(keys); depth++ {
		value, ok := values[keys[depth]]
		if !ok {
			break
		}
		if values, ok = value.(map[string]any); !ok {
			return len(keys)
		}
	}
	return depth
}
