package pin

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Release is how a consumer installs the chart that a pin chooses, as far as its own file tells.
// The marker of a follow-up holds a digest of its JSON, so a further field would rewrite every open one.
type Release struct {
	// File declares it. Releases that differ in nothing else encode alike.
	File string `json:"-"`
	// Kind is HelmRelease, Application or ApplicationSet.
	Kind string
	// Chart is the chart's name, or its folder in a git source.
	Chart string
	// Name and Namespace are those of the Helm release. One that is absent or templated is empty.
	Name, Namespace string
	// Values is the inline values as one YAML document, or nil.
	Values []byte
	// Parameters apply after Values, in order.
	Parameters []Parameter
	// Unreadable names each source of values that is not inline, such as "valuesFrom Secret/db".
	Unreadable []string
}

// Parameter is one --set of Helm, or with ForceString one --set-string.
type Parameter struct {
	Name, Value string
	ForceString bool
}

func fluxRelease(object value, file string) *Release {
	spec := object.get("spec")
	name, target := object.get("metadata", "name").text(), spec.get("targetNamespace").text()
	if target != "" {
		name = target + "-" + name
	}
	release := &Release{
		File:      file,
		Kind:      "HelmRelease",
		Chart:     spec.get("chart", "spec", "chart").text(),
		Name:      literal(cmp.Or(spec.get("releaseName").text(), name)),
		Namespace: literal(cmp.Or(target, object.get("metadata", "namespace").text())),
	}
	release.setValues(spec.get("values"), "${", "values that Flux substitutes")
	for _, from := range spec.get("valuesFrom").items() {
		release.cannotRead("valuesFrom " + from.get("kind").text() + "/" + from.get("name").text())
	}
	for _, file := range spec.get("chart", "spec", "valuesFiles").items() {
		release.cannotRead("valuesFiles " + file.text())
	}
	return release
}

// argoSource is one source of an Application, or of an ApplicationSet's template.
type argoSource struct {
	value
	kind        string
	application value
}

func argoSources(object value) []argoSource {
	var applications []value
	kind := object.get("kind").text()
	switch kind {
	case "Application":
		applications = append(applications, object)
	case "ApplicationSet":
		// A generator may have a template of its own.
		object.get("spec").walk(func(v value) bool {
			if v.key == "template" {
				applications = append(applications, v)
			}
			return v.key != "template"
		})
	}
	var sources []argoSource
	for _, application := range applications {
		for _, source := range append(application.get("spec", "sources").items(), application.get("spec", "source")) {
			sources = append(sources, argoSource{source, kind, application})
		}
	}
	return sources
}

func (s argoSource) release(file string) *Release {
	const generated = "values that the generators fill in"
	helm, placeholder := s.get("helm"), ""
	if s.kind == "ApplicationSet" {
		placeholder = "{{"
	}
	release := &Release{
		File:      file,
		Kind:      s.kind,
		Chart:     cmp.Or(s.get("chart").text(), s.get("path").text()),
		Name:      literal(cmp.Or(helm.get("releaseName").text(), s.application.get("metadata", "name").text())),
		Namespace: literal(cmp.Or(helm.get("namespace").text(), s.application.get("spec", "destination", "namespace").text())),
	}
	// Argo CD reads values only where there is no valuesObject.
	values := helm.get("valuesObject")
	if !values.is(yaml.MappingNode) {
		values = helm.get("values")
	}
	release.setValues(values, placeholder, generated)
	for _, parameter := range helm.get("parameters").items() {
		name, text := parameter.get("name").text(), parameter.get("value").text()
		if placeholder != "" && strings.Contains(name+text, placeholder) {
			release.cannotRead(generated)
			continue
		}
		release.Parameters = append(release.Parameters, Parameter{name, text, parameter.get("forceString").text() == "true"})
	}
	for _, file := range helm.get("valueFiles").items() {
		release.cannotRead("valueFiles " + file.text())
	}
	for _, parameter := range helm.get("fileParameters").items() {
		release.cannotRead("fileParameters " + parameter.get("path").text())
	}
	return release
}

// setValues takes a mapping, or a string of YAML. If it holds the placeholder, filler is noted as unreadable.
func (r *Release) setValues(values value, placeholder, filler string) {
	if values.text() != "" {
		r.Values = []byte(values.node.Value)
	} else if values.is(yaml.MappingNode) {
		var err error
		if r.Values, err = yaml.Marshal(values.standalone()); err != nil {
			r.cannotRead("inline values")
		}
	}
	if placeholder != "" && strings.Contains(string(r.Values), placeholder) {
		r.cannotRead(filler)
	}
}

func (r *Release) cannotRead(source string) {
	if !slices.Contains(r.Unreadable, source) {
		r.Unreadable = append(r.Unreadable, source)
	}
}

func literal(text string) string {
	if strings.ContainsAny(text, "{$") {
		return ""
	}
	return text
}
