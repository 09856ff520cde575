package githubtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// OpenAPIVariable names GitHub's OpenAPI description, generated/api.github.com.json of the npm package
// @octokit/openapi. If it is set, a request that breaks the description fails the test.
const OpenAPIVariable = "GOLDPIN_OPENAPI"

// It is read at start-up, before any test changes the environment.
var descriptionFile = os.Getenv(OpenAPIVariable)

// description is decoded only as far as requests lead into it, as it is over ten megabytes.
type description struct {
	Paths      map[string]map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage

	mu         sync.Mutex
	operations map[string]*operation          // by method and path template
	templates  map[string]map[string][]string // by section, and each split at its slashes
}

var loadDescription = sync.OnceValues(func() (*description, error) {
	data, err := os.ReadFile(descriptionFile)
	if err != nil {
		return nil, err
	}
	d := &description{operations: map[string]*operation{}, templates: map[string]map[string][]string{}}
	err = json.Unmarshal(data, d)
	for template := range d.Paths {
		if strings.Contains(template, "}...{") { // a second spelling of compare/{basehead}
			continue
		}
		parts := strings.Split(template, "/")
		if d.templates[sectionOf(parts)] == nil {
			d.templates[sectionOf(parts)] = map[string][]string{}
		}
		d.templates[sectionOf(parts)][template] = parts
	}
	return d, err
})

type operation struct {
	parameters   map[string]parameter // by place and name, as in "query page"
	body         *jsonschema.Schema
	bodyRequired bool
}

type parameter struct {
	Name, In     string
	Required     bool
	MultiSegment bool `json:"x-multi-segment"`
	Schema       object
	compiled     *jsonschema.Schema
}

// A renamed repository redirects here, which the description leaves out.
var repositoryByID = regexp.MustCompile(`^/repositories/\d+`)

// check tells how a request breaks the description. The path is as it was sent, escapes and all.
func (d *description) check(method, path, rawQuery string, body []byte) error {
	op, values, err := d.find(method, strings.Split(repositoryByID.ReplaceAllString(path, "/repos/owner/name"), "/"))
	if err != nil {
		return err
	}
	query, err := url.ParseQuery(rawQuery)
	for name := range query {
		values["query "+name] = query.Get(name)
	}
	for name, value := range values {
		err = errors.Join(err, op.parameters[name].check(name, value))
	}
	for name, p := range op.parameters {
		if p.Required && values[name] == "" {
			err = errors.Join(err, fmt.Errorf("the %s is missing", name))
		}
	}
	return errors.Join(err, op.checkBody(body))
}

// find picks the operation whose template matches with the most literal segments, and returns its path's parameters.
func (d *description) find(method string, segments []string) (best *operation, values map[string]string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	mostLiterals := 0
	for template, parts := range d.templates[sectionOf(segments)] {
		raw, exists := d.Paths[template][strings.ToLower(method)]
		if !exists || !matches(parts, segments) {
			continue
		}
		key := method + " " + template
		if d.operations[key] == nil {
			op, err := d.compile(raw)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", key, err)
			}
			d.operations[key] = op
		}
		op, found := d.operations[key], valuesOf(parts, segments)
		fits := len(parts) == len(segments) || op.parameters[parameterIn(parts[len(parts)-1])].MultiSegment
		if literals := len(parts) - len(found); fits && literals > mostLiterals {
			best, values, mostLiterals = op, found, literals
		}
	}
	if best == nil {
		return nil, nil, errors.New("there is no such operation")
	}
	return best, values, nil
}

// sectionOf is a path's first segment or, below a repository, the first after its name. It spares trying a thousand templates on each request.
func sectionOf(segments []string) string {
	if len(segments) > 4 && segments[1] == "repos" {
		return "repos/" + segments[4]
	}
	return segments[min(1, len(segments)-1)]
}

// parameterIn names the parameter that a part of a template stands for, or returns "".
func parameterIn(part string) string {
	if name, isParameter := strings.CutPrefix(part, "{"); isParameter {
		return "path " + strings.TrimSuffix(name, "}")
	}
	return ""
}

func matches(parts, segments []string) bool {
	return len(parts) <= len(segments) && slices.EqualFunc(parts, segments[:len(parts)], func(part, segment string) bool {
		return part == segment || strings.HasPrefix(part, "{")
	})
}

// valuesOf gives what is left of the path to the last parameter.
func valuesOf(parts, segments []string) map[string]string {
	values := map[string]string{}
	for i, part := range parts {
		if name := parameterIn(part); name != "" && i == len(parts)-1 {
			values[name] = strings.Join(segments[i:], "/")
		} else if name != "" {
			values[name] = segments[i]
		}
	}
	return values
}

func (p parameter) check(name, text string) error {
	if p.compiled == nil {
		return fmt.Errorf("there is no %s", name)
	}
	var value any = text
	if number, err := strconv.Atoi(text); err == nil && p.Schema["type"] == "integer" {
		value = number
	} else if truth, err := strconv.ParseBool(text); err == nil && p.Schema["type"] == "boolean" {
		value = truth
	}
	if err := p.compiled.Validate(value); err != nil {
		return fmt.Errorf("the %s: %w", name, err)
	}
	return nil
}

func (op *operation) checkBody(body []byte) error {
	switch {
	case len(body) == 0 && op.bodyRequired:
		return errors.New("the body is missing")
	case len(body) == 0:
		return nil
	case op.body == nil:
		return errors.New("it takes no body")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return op.body.Validate(value)
}

func (d *description) compile(raw json.RawMessage) (*operation, error) {
	var sketch struct{ Parameters, RequestBody any }
	var spec struct {
		Parameters  []parameter
		RequestBody struct {
			Required bool
			Content  map[string]struct{ Schema object }
		}
	}
	err := json.Unmarshal(raw, &sketch)
	expanded, marshalErr := json.Marshal(object{"parameters": d.expand(sketch.Parameters), "requestBody": d.expand(sketch.RequestBody)})
	if err := errors.Join(err, marshalErr, json.Unmarshal(expanded, &spec)); err != nil {
		return nil, err
	}
	op := &operation{parameters: map[string]parameter{}, bodyRequired: spec.RequestBody.Required}
	for _, p := range spec.Parameters {
		if p.compiled, err = compileSchema(p.Schema); err != nil {
			return nil, err
		}
		op.parameters[p.In+" "+p.Name] = p
	}
	if schema := spec.RequestBody.Content["application/json"].Schema; schema != nil {
		op.body, err = compileSchema(schema)
	}
	return op, err
}

// expand follows references and turns OpenAPI 3.0 into JSON Schema. It also forbids the fields
// that an object does not list, which GitHub would silently ignore.
func (d *description) expand(node any) any {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			node[i] = d.expand(item)
		}
	case object:
		if ref, isRef := node["$ref"].(string); isRef {
			kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
			var target any
			_ = json.Unmarshal(d.Components[kind][name], &target) // a dangling one fails as a schema
			return d.expand(target)
		}
		for key, value := range node {
			node[key] = d.expand(value)
		}
		if node["nullable"] == true && node["type"] != nil {
			node["type"] = []any{node["type"], "null"}
		}
		if node["properties"] != nil && node["additionalProperties"] == nil {
			node["additionalProperties"] = false
		}
	}
	return node
}

func compileSchema(schema object) (*jsonschema.Schema, error) {
	const name = "urn:github"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	if err := compiler.AddResource(name, schema); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}
