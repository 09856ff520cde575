package kube

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// definitionFaults judges a CRD as the server does, apart from its metadata.
func definitionFaults(written fields) []Fault {
	metadata := fields{"name": manifest.Get(written, "metadata", "name"), "annotations": manifest.Get(written, "metadata", "annotations")}
	external, ok := convert[apiextensionsv1.CustomResourceDefinition](fields{"metadata": metadata, "spec": written["spec"]})
	if !ok {
		return nil
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	var crd apiextensions.CustomResourceDefinition
	if apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &crd, nil) != nil {
		return nil
	}
	faults := faultsOf(slices.DeleteFunc(crdvalidation.ValidateCustomResourceDefinition(context.Background(), &crd), isPastFormat))
	for i, fault := range faults {
		// The library moves what all versions share to the top, so a fault would move when a second version differs.
		if _, rest, found := strings.Cut(fault.Path, "openAPIV3Schema"); found {
			faults[i] = faultAt("openAPIV3Schema"+rest, fault.Problem)
		}
	}
	return slices.DeleteFunc(faults, func(fault Fault) bool { return strings.HasPrefix(fault.Path, "status.") })
}

// validators are the server's own, for one schema.
type validators struct {
	structural *structuralschema.Structural
	values     validation.SchemaValidator
	rules      *cel.Validator
}

// newValidators returns nil for a schema that the server would not take.
func newValidators(schema fields) *validators {
	external, ok := convert[apiextensionsv1.JSONSchemaProps](schema)
	var props apiextensions.JSONSchemaProps
	if !ok || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil) != nil {
		return nil
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil || len(structuralschema.ValidateStructural(nil, structural)) > 0 {
		return nil
	}
	values, _, err := validation.NewSchemaValidatorForVersion(&props, version.MajorMinor(1, modelledMinor))
	if err != nil {
		return nil
	}
	// A rule's error then names the value that the rule is on, and is the same whatever that value is.
	plainErrors := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
		for i := range s.XValidations {
			rule := &s.XValidations[i]
			rule.MessageExpression, rule.FieldPath, rule.Reason = "", "", nil
		}
		return false
	}}
	plainErrors.Visit(structural)
	return &validators{structural: structural, values: values, rules: cel.NewValidator(structural, true, celconfig.PerCallLimit)}
}

const unusableSchema = "the server would refuse the CRD's schema, so goldpin cannot hold the resource to it"

func (t *Type) validateCustom(written fields) Verdict {
	server := NewServer("", nil)
	walk := structure{server: server}
	walk.enter("metadata")
	walk.visit(metadataShape(), written["metadata"])
	verdict := Verdict{Unchecked: []string{unusableSchema}}
	if v := t.definition.validators(); v != nil {
		verdict = v.validate(written, t.ignoreStatus)
	}
	verdict.Faults = slices.Concat(verdict.Faults, walk.faults, server.metadataFaults(written, apivalidation.NameIsDNSSubdomain, t.definition.clusterScoped))
	return verdict
}

// validate follows the server's steps for a resource that is applied where none exists.
func (v *validators) validate(written fields, ignoreStatus bool) (verdict Verdict) {
	resource := manifest.Clone(written).(fields)
	for _, path := range pruning.PruneWithOptions(resource, v.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		verdict.Faults = append(verdict.Faults, faultAt(path, isUnknown))
	}
	defaulting.Default(resource, v.structural)
	if ignoreStatus {
		delete(resource, "status")
	}
	errs := slices.Concat(validation.ValidateCustomResource(nil, resource, v.values),
		objectmeta.Validate(context.Background(), nil, resource, v.structural, false), listtype.ValidateListSetsAndMaps(nil, v.structural, resource))
	if errs = slices.DeleteFunc(errs, isPastFormat); !slices.ContainsFunc(errs, stopsRules) {
		broken, undecided := v.runRules(resource, nil)
		if errs = append(errs, broken...); undecided != "" {
			verdict.Unchecked = []string{undecided}
		}
	}
	verdict.Faults = append(verdict.Faults, faultsOf(errs)...)
	return verdict
}

// stopsRules holds for the errors after which the server runs no rule, since a rule relies on the schema.
func stopsRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

var pastFormat = lazyregexp.New(`^(Checked|MultipleOf|M\w+ boundary) value must be of type `)

// isPastFormat holds for a number or a bound that a format such as int32 cannot hold. The linked library refuses
// that, and the modelled server does not.
func isPastFormat(err *field.Error) bool { return pastFormat.MatchString(err.Detail) }
