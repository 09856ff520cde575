package schema

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/goldpin/goldpin/internal/manifest"
)

var update = flag.Bool("update", false, "rewrite the JSON Schemas from the Go types")

// jsonSchema is the part of JSON Schema that the Go types need.
type jsonSchema struct {
	Schema      string                 `json:"$schema,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Const       *bool                  `json:"const,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Additional  json.RawMessage        `json:"additionalProperties,omitempty"`
}

func schemaOf(t reflect.Type, key string, tag reflect.StructTag) *jsonSchema {
	switch {
	case t == reflect.TypeFor[Tree]():
		return &jsonSchema{Type: []string{"object"}}
	case t == reflect.TypeFor[time.Duration]():
		return &jsonSchema{Type: []string{"string"}, Pattern: `^([0-9.]+(ms|s|m|h))+$`}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), key, tag)
	case t.Kind() == reflect.Struct:
		return structSchema(t)
	case t.Kind() == reflect.Slice:
		list := &jsonSchema{Type: []string{"array"}, Items: schemaOf(t.Elem(), key, tag)}
		if isArgumentList(key) || t.Elem().Kind() == reflect.Struct {
			return list
		}
		return &jsonSchema{AnyOf: []*jsonSchema{list, list.Items}}
	case t.Kind() == reflect.Map:
		values, _ := json.Marshal(schemaOf(t.Elem(), key, tag))
		return &jsonSchema{Type: []string{"object"}, Additional: values}
	case t.Kind() == reflect.Bool:
		return &jsonSchema{Type: []string{"boolean"}}
	case t.Kind() == reflect.Int64:
		return &jsonSchema{Type: []string{"integer"}}
	}
	words := func(name string) []string {
		return strings.FieldsFunc(tag.Get(name), func(r rune) bool { return r == ',' })
	}
	if len(words("enum")) > 0 && len(words("also")) > 0 { // the one value of another type that a choice has is false
		return &jsonSchema{AnyOf: []*jsonSchema{{Type: []string{"string"}, Enum: words("enum")}, {Const: new(false)}}}
	}
	return &jsonSchema{Type: append([]string{"string"}, words("also")...), Enum: words("enum")}
}

func structSchema(t reflect.Type) *jsonSchema {
	object := &jsonSchema{Type: []string{"object"}, Properties: map[string]*jsonSchema{}, Additional: json.RawMessage("false")}
	whole := object
	for _, key := range keysOf(t) {
		property := schemaOf(key.Type, keyName(key), key.Tag)
		property.Description = key.Tag.Get("doc")
		object.Properties[keyName(key)] = property
		if key.Tag.Get("required") != "" {
			object.Required = append(object.Required, keyName(key))
		}
		if key.Tag.Get("shorthand") != "" {
			whole = &jsonSchema{AnyOf: []*jsonSchema{object, property}}
		}
	}
	return whole
}

func TestJSONSchemasMatchTheGoTypes(t *testing.T) {
	for file, of := range map[string]reflect.Type{"goldpin.schema.json": reflect.TypeFor[Config](), "workload.schema.json": reflect.TypeFor[WorkloadFile]()} {
		generated := structSchema(of)
		generated.Schema, generated.Title = "http://json-schema.org/draft-07/schema#", strings.TrimSuffix(file, ".schema.json")+" file"
		want, err := json.MarshalIndent(generated, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, '\n')
		if *update {
			if err := os.WriteFile(file, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(file)
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s is out of date; run `go test ./schema -update`:\n%s", file, diff)
		}
	}
}

func TestJSONSchemasJudgeFilesAsGoldpinDoes(t *testing.T) {
	accepts := func(schemaFile string, data []byte) error {
		compiled, err := jsonschema.NewCompiler().Compile(schemaFile)
		if err != nil {
			t.Fatal(err)
		}
		documents, err := manifest.Parse("file", data)
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(documents[0].Tree)
	}
	configs, _ := filepath.Glob("../examples/*/goldpin.yaml")
	for schemaFile, files := range map[string][]string{
		"goldpin.schema.json":  slices.Concat(configs, []string{"../goldpin.yaml", "testdata/every-key.yaml"}),
		"workload.schema.json": {"../examples/platform/deploy/provisioner.yaml", "../golden/testdata/format1/workloads.yaml"},
	} {
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if err := accepts(schemaFile, data); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
	for _, bad := range []string{"target: {}", "release: {stopAfter: never}", "targets: {a: {exec: node render.js}}", "golden: {ignore: [{kind: Job}]}"} {
		if accepts("goldpin.schema.json", []byte(bad)) == nil {
			t.Errorf("the schema accepts %s", bad)
		}
		if _, err := Parse("goldpin.yaml", []byte(bad)); err == nil {
			t.Errorf("goldpin accepts %s", bad)
		}
	}
}
