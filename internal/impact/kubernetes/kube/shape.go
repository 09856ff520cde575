package kube

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// shape says how the server decodes, merges and defaults one value. A nil shape is kept as it is written.
type shape struct {
	form   form
	goType reflect.Type      // of a built-in value
	name   string            // of a built-in struct, as "core.Container"
	fields map[string]*shape // of an object
	item   *shape            // of a list or a mapping

	keys         []string // the fields that identify an item of a list; without them or set, a list is atomic
	set          bool     // the items of a list identify themselves
	atomic       bool     // an object or mapping is owned and replaced whole
	literal      bool     // a zero or empty value differs from none: a pointer in Go, and all of a custom resource
	zero         any      // what null becomes in a list or a mapping
	gate         string   // the feature gate without which the field is dropped
	assumedGate  string   // the same, for a field that changes are judged with all the same
	newer        bool     // the modelled server does not have the field yet
	alwaysSent   bool     // left out of a list's item, the field counts as its zero value in the item's key
	milli        bool     // quantities in a mapping are rounded up to thousandths
	defaults     fields
	defaulter    func(fields)
	implied      []string // the fields that get defaults even when they are left out
	editsBelow   bool     // the defaulter may write into the fields' values too
	getsDefaults bool     // a value may get defaults, itself or further down

	custom   bool // from a CRD, as are the rest
	nullable bool
	rules    []celRule
}

type form int

const (
	scalar form = iota
	quantity
	binary
	object
	mapping
	list
)

// of returns the shape of the value under a key.
func (s *shape) of(key string) *shape {
	if s == nil {
		return nil
	}
	if field, ok := s.fields[key]; ok {
		return field
	}
	return s.item
}

// fits reports whether a value is a mapping or a list, and the one that the shape asks for.
func (s *shape) fits(value any) bool {
	switch value.(type) {
	case fields:
		return s != nil && (s.form == object || s.form == mapping)
	case []any:
		return s != nil && s.form == list
	}
	return false
}

// isBuiltinMapOfScalars is true of labels and the like, in which there is nothing to check.
func (s *shape) isBuiltinMapOfScalars() bool {
	return s.goType != nil && s.form == mapping && s.item.form < object
}

// Go's struct tags give most merge rules. These tables hold the rest, and a test compares the result with a real server's.
var (
	atomicShapes = []string{
		"core.ConfigMapKeySelector", "core.EndpointAddress", "core.EndpointPort", "core.FileKeySelector",
		"core.LocalObjectReference", "core.NodeSelector", "core.NodeSelectorTerm", "core.ObjectFieldSelector",
		"core.ObjectReference", "core.ResourceFieldSelector", "core.ScopeSelector", "core.SecretKeySelector",
		"core.SecretReference", "core.TopologySelectorTerm", "core.TypedLocalObjectReference",
		"core.PodSpec.nodeSelector", "core.ReplicationControllerSpec.selector", "core.ServiceSpec.selector",
		"meta.LabelSelector", "meta.OwnerReference", "node.Scheduling.nodeSelector",
		"admissionregistration.MatchResources", "admissionregistration.NamedRuleWithOperations",
		"admissionregistration.ParamKind", "admissionregistration.ParamRef", "admissionregistration.Variable",
		"discovery.EndpointPort", "networking.ServiceBackendPort",
		"rbac.RoleRef", "rbac.Subject",
	}
	granularShapes = []string{"core.PersistentVolumeSpec.claimRef"}
	setLists       = []string{
		"admissionregistration.ValidatingAdmissionPolicyBindingSpec.validationActions",
		"storage.CSIDriverSpec.volumeLifecycleModes", "discovery.Endpoint.addresses",
		"batch.PodFailurePolicyOnExitCodesRequirement.values", "core.ContainerRestartRuleOnExitCodes.values",
		"flowcontrol.NonResourcePolicyRule.nonResourceURLs", "flowcontrol.NonResourcePolicyRule.verbs",
		"flowcontrol.ResourcePolicyRule.apiGroups", "flowcontrol.ResourcePolicyRule.namespaces",
		"flowcontrol.ResourcePolicyRule.resources", "flowcontrol.ResourcePolicyRule.verbs",
	}
	listKeys = map[string][]string{
		"core.Container.ports":                   {"containerPort", "protocol"},
		"core.EphemeralContainerCommon.ports":    {"containerPort", "protocol"},
		"core.PodSpec.topologySpreadConstraints": {"topologyKey", "whenUnsatisfiable"},
		"core.ResourceRequirements.claims":       {"name"},
		"core.ServiceSpec.ports":                 {"port", "protocol"},
	}
	gatedFields = map[string]string{
		"apps.RollingUpdateStatefulSetStrategy.maxUnavailable":     "MaxUnavailableStatefulSet",
		"autoscaling.HPAScalingRules.tolerance":                    "HPAConfigurableTolerance",
		"coordination.LeaseSpec.preferredHolder":                   "CoordinatedLeaderElection",
		"coordination.LeaseSpec.strategy":                          "CoordinatedLeaderElection",
		"core.Container.restartPolicyRules":                        "ContainerRestartRules",
		"core.Lifecycle.stopSignal":                                "ContainerStopSignals",
		"core.PodSpec.hostnameOverride":                            "HostnameOverride",
		"resource.DeviceClassSpec.extendedResourceName":            "DRAExtendedResource",
		"storage.CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds": "MutableCSINodeAllocatableCount",
	}
	assumedGates = map[string]string{
		"core.EnvVarSource.fileKeyRef":                      "EnvFiles",
		"core.TypedObjectReference.namespace":               "CrossNamespaceVolumeDataSource",
		"core.VolumeProjection.clusterTrustBundle":          "ClusterTrustBundleProjection",
		"core.VolumeProjection.podCertificate":              "PodCertificateRequest",
		"core.VolumeSource.image":                           "ImageVolume",
		"resource.Device.allowMultipleAllocations":          "DRAConsumableCapacity",
		"resource.Device.bindingConditions":                 "DRADeviceBindingConditions",
		"resource.Device.bindingFailureConditions":          "DRADeviceBindingConditions",
		"resource.Device.bindsToNode":                       "DRADeviceBindingConditions",
		"resource.Device.consumesCounters":                  "DRAPartitionableDevices",
		"resource.Device.taints":                            "DRADeviceTaints",
		"resource.DeviceConstraint.distinctAttribute":       "DRAConsumableCapacity",
		"resource.DeviceSubRequest.capacity":                "DRAConsumableCapacity",
		"resource.DeviceSubRequest.tolerations":             "DRADeviceTaints",
		"resource.ExactDeviceRequest.capacity":              "DRAConsumableCapacity",
		"resource.ExactDeviceRequest.tolerations":           "DRADeviceTaints",
		"resource.ResourceSliceSpec.perDeviceNodeSelection": "DRAPartitionableDevices",
		"resource.ResourceSliceSpec.sharedCounters":         "DRAPartitionableDevices",
	}
	newerFields = []string{
		"batch.JobSpec.scheduling", "core.ClusterTrustBundleProjection.user", "core.ConfigMapVolumeSource.defaultUser",
		"core.DownwardAPIVolumeFile.user", "core.DownwardAPIVolumeSource.defaultUser", "core.EmptyDirVolumeSource.mode",
		"core.GRPCAction.mode", "core.HTTPGetAction.protocol", "core.KeyToPath.user", "core.NodeSpec.podPreemptionPolicy",
		"core.PodCertificateProjection.user", "core.PodCertificateProjection.userAnnotations", "core.PodSpec.evictionResponders",
		"core.PodSpec.schedulingGroup", "core.ProjectedVolumeSource.defaultUser", "core.SecretVolumeSource.defaultUser",
		"core.ServiceAccountTokenProjection.user", "core.VolumeMount.bindMountOptions",
		"resource.Device.nodeAllocatableResources", "resource.DeviceAttribute.bools", "resource.DeviceAttribute.ints",
		"resource.DeviceAttribute.strings", "resource.DeviceAttribute.versions", "resource.DeviceCounterConsumption.compatibilityGroups",
		"resource.DeviceSubRequest.derivedAttributes", "resource.ExactDeviceRequest.derivedAttributes",
		"resource.ResourceSliceSpec.partitionTypeAttribute", "resource.ResourceSliceSpec.skipNodeOperations",
		"storage.CSIDriverSpec.preventPodSchedulingIfMissing", "storage.CSIDriverSpec.serviceAccountTokenInSecrets", "storage.CSINode.status",
	}
)

// structShapes is filled as kinds are met, so that a command that compares nothing pays nothing.
var structShapes = struct {
	sync.Mutex
	known map[reflect.Type]*shape
}{known: map[reflect.Type]*shape{}}

// builtinShape takes a struct's type, and returns a shape that is shared.
func builtinShape(t reflect.Type) *shape {
	structShapes.Lock()
	defer structShapes.Unlock()
	return structShape(t)
}

func metadataShape() *shape { return builtinShape(reflect.TypeFor[metav1.ObjectMeta]()) }

// shapeOf returns a copy that the caller may adjust for one field.
func shapeOf(t reflect.Type) *shape {
	s := formOf(t)
	if s.goType == nil {
		s.goType = t
	}
	return s
}

func formOf(t reflect.Type) *shape {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		s := shapeOf(t.Elem())
		s.literal = true
		return s
	case t == reflect.TypeFor[resource.Quantity]():
		return &shape{form: quantity, zero: "0"}
	case t == reflect.TypeFor[intstr.IntOrString]():
		return &shape{}
	case strings.HasPrefix(t.Name(), "JSONSchemaPropsOr") && t.Name() != "JSONSchemaPropsOrStringArray":
		schema, _ := t.FieldByName("Schema")
		return shapeOf(schema.Type)
	case structShapes.known[t] == nil && t.PkgPath() != "" && decodesItself(t):
		return &shape{literal: true}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &shape{form: binary, zero: ""}
	case kind == reflect.Slice:
		item := shapeOf(t.Elem())
		return &shape{form: list, item: item, getsDefaults: item.getsDefaults}
	case kind == reflect.Map:
		item := shapeOf(t.Elem())
		return &shape{form: mapping, item: item, getsDefaults: item.getsDefaults, milli: t.Name() == "ResourceList"}
	case kind == reflect.Struct:
		s := *structShape(t)
		return &s
	case kind == reflect.String:
		return &shape{zero: ""}
	}
	return &shape{}
}

// decodesItself is slow, as these types have many methods.
func decodesItself(t reflect.Type) bool {
	_, is := reflect.Zero(reflect.PointerTo(t)).Interface().(json.Unmarshaler)
	return is
}

func structShape(t reflect.Type) *shape {
	if s, ok := structShapes.known[t]; ok {
		return s
	}
	s := &shape{form: object, goType: t, name: typeName(t), fields: map[string]*shape{}, zero: fields{}}
	s.atomic = slices.Contains(atomicShapes, s.name)
	structShapes.known[t] = s // before its fields, since a schema holds schemas
	s.addFields(t)
	return s
}

func (s *shape) addFields(t reflect.Type) {
	owner := typeName(t)
	if defaults, ok := constantDefaults[owner]; ok {
		s.defaults, s.getsDefaults = defaults, true
	}
	if defaulter, ok := computedDefaults[owner]; ok {
		s.defaulter, s.getsDefaults, s.editsBelow = defaulter, true, !slices.Contains(shallowDefaulters, owner)
	}
	for i := range t.NumField() {
		field := t.Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" && field.Anonymous {
			s.addFields(field.Type)
			continue
		}
		added := fieldShape(field, owner+"."+key)
		s.fields[key], s.getsDefaults = added, s.getsDefaults || added.getsDefaults
		if added.form == object && !added.literal && (added.defaults != nil || added.defaulter != nil) {
			s.implied = append(s.implied, key)
		}
	}
}

func fieldShape(field reflect.StructField, name string) *shape {
	s := shapeOf(field.Type)
	s.atomic = (s.atomic || slices.Contains(atomicShapes, name)) && !slices.Contains(granularShapes, name)
	s.gate, s.assumedGate, s.newer = gatedFields[name], assumedGates[name], slices.Contains(newerFields, name)
	s.alwaysSent = !strings.Contains(field.Tag.Get("json"), "omitempty") || name == "core.LocalObjectReference.name"
	if name == "core.PodSpec.containers" { // an init container's restart policy needs no gate
		policy := *s.item.fields["restartPolicy"]
		policy.gate, s.item.fields = "ContainerRestartRules", maps.Clone(s.item.fields)
		s.item.fields["restartPolicy"] = &policy
	}
	merges, key := strings.Contains(field.Tag.Get("patchStrategy"), "merge"), field.Tag.Get("patchMergeKey")
	switch {
	case s.form != list:
	case listKeys[name] != nil:
		s.keys = listKeys[name]
	case merges && key != "":
		s.keys = []string{key}
	default:
		s.set = merges || slices.Contains(setLists, name)
	}
	return s
}

// typeName gives "core.Container" for Container in k8s.io/api/core/v1.
func typeName(t reflect.Type) string { return path.Base(path.Dir(t.PkgPath())) + "." + t.Name() }
