package workload

import (
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

const patchRemedy = "write the patch as a part of the rendered object, which `goldpin render` shows; containers merge by name"

// ownFields say what the object is and who owns it. A patch that could change them could render a Secret.
var ownFields = [][]string{
	{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"},
	{"metadata", "annotations", "goldpin/schema-version"}, {"metadata", "annotations", "goldpin/context-digest"},
}

func applyPatch(object fields, w schema.Workload) (fields, error) {
	if len(w.Patch) == 0 {
		return object, nil
	}
	typed := map[string]runtime.Object{
		schema.KindJob: &batchv1.Job{}, schema.KindCronJob: &batchv1.CronJob{},
		schema.KindDeployment: &appsv1.Deployment{}, schema.KindStatefulSet: &appsv1.StatefulSet{},
	}[w.Kind]
	patched, err := merge(object, w.Patch, typed)
	if err != nil {
		return nil, diag.New(w.At("patch"), "patch", "the patch does not apply: "+err.Error(), patchRemedy)
	}
	var problems diag.List
	for _, keys := range ownFields {
		if !manifest.Equal(manifest.Get(object, keys...), manifest.Get(patched, keys...)) {
			problems.Add(w.At("patch"), "patch", "a patch cannot change "+strings.Join(keys, "."), "remove that from the patch")
		}
	}
	for _, problem := range misfits(patched, typed) {
		problems.Add(w.At("patch"), "patch", "after the patch, "+problem, patchRemedy)
	}
	return patched, problems.Err()
}

func merge(object, patch fields, typed runtime.Object) (merged fields, err error) {
	defer func() {
		// The library panics on lists whose items have the wrong shape.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a list in it has items of the wrong type (%v)", cause)
		}
	}()
	return strategicpatch.StrategicMergeMapPatch(manifest.Map(manifest.Clone(object)), manifest.Map(manifest.Clone(patch)), typed)
}

// misfits names what the API server would refuse in the shape of the object.
func misfits(object fields, typed runtime.Object) []string {
	data, err := json.Marshal(object)
	if err != nil {
		return []string{err.Error()}
	}
	unknown, err := strictjson.UnmarshalStrict(data, typed)
	if err != nil {
		return []string{strings.TrimPrefix(err.Error(), "json: ")}
	}
	var problems []string
	for _, field := range unknown {
		problems = append(problems, "there is an "+field.Error())
	}
	template := manifest.Get(object, "spec", "template")
	if template == nil {
		template = manifest.Get(object, "spec", "jobTemplate", "spec", "template")
	}
	for _, container := range manifest.List(template, "spec", "containers") {
		if manifest.Text(container, "image") == "" {
			problems = append(problems, fmt.Sprintf("container %q has no image", manifest.Text(container, "name")))
		}
	}
	return problems
}
