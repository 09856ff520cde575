// Package nomadjob turns a Nomad job, as JSON or as HCL, into the object that goldens store and plans compare.
//
// That object has the fields of the job's JSON, with Nomad's defaults filled in, and an apiVersion, a kind and metadata
// that give it an identity like any other object's.
package nomadjob

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Group is the API group of a job. It has no dot, so no custom resource can have it.
const Group = "nomad"

// IsJob reports whether a document is a job's JSON, with or without the Job wrapper.
func IsJob(document manifest.Object) bool {
	if document.Named() {
		return false
	}
	_, hasGroups := fieldOf(unwrapped(document.Tree), "TaskGroups")
	return hasGroups
}

func unwrapped(tree any) any {
	if job, _ := fieldOf(tree, "Job"); manifest.Map(job) != nil {
		return job
	}
	return tree
}

// fieldOf ignores the case of letters, as Nomad does when it reads JSON.
func fieldOf(tree any, name string) (value any, found bool) {
	for key, value := range manifest.Map(tree) {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return nil, false
}

// FromJSON returns the object for a document that holds a job's JSON. The error is a diag.List.
func FromJSON(document manifest.Object) (manifest.Object, error) {
	written := maps.Clone(manifest.Map(unwrapped(document.Tree)))
	maps.DeleteFunc(written, func(key string, _ any) bool {
		return slices.ContainsFunc(notTheUsers, func(name string) bool { return strings.EqualFold(key, name) })
	})
	job, err := decode(written)
	if err != nil {
		return manifest.Object{}, diag.New(document.Source, "nomad-job", "this is no valid Nomad job: "+err.Error(),
			"mend it, or write it anew with `nomad job run -output`")
	}
	fillDefaults(job)
	tree := structTree(reflect.ValueOf(job).Elem(), written)
	for _, name := range notTheUsers {
		delete(tree, name)
	}
	metadata := map[string]any{"name": *job.ID}
	if *job.Namespace != api.DefaultNamespace {
		metadata["namespace"] = *job.Namespace
	}
	tree["apiVersion"], tree["kind"], tree["metadata"] = Group+"/v1", "Job", metadata
	return manifest.Object{Tree: tree, Source: document.Source}, nil
}

// notTheUsers are the fields that hold a token, and those that the server writes.
var notTheUsers = []string{
	"VaultToken", "ConsulToken", "NomadTokenID", "SecretID", "DispatchIdempotencyToken",
	"Status", "StatusDescription", "Stable", "Version", "VersionTag", "SubmitTime", "CreateIndex", "ModifyIndex", "JobModifyIndex",
}

func decode(written map[string]any) (*api.Job, error) {
	if at := nullItem(written, nil); at != nil {
		return nil, fmt.Errorf("%s is null", at)
	}
	data, err := json.Marshal(written)
	if err != nil {
		return nil, err
	}
	job := new(api.Job)
	err = json.Unmarshal(data, job)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		found, _, _ := strings.Cut(wrong.Value, " ")
		return nil, fmt.Errorf("%s holds a JSON %s, where Nomad wants %s", wrong.Field, found, wrong.Type.Kind())
	}
	switch {
	case err != nil:
		return nil, err
	case job.ID == nil || *job.ID == "":
		return nil, errors.New("it has no ID")
	}
	if err := checkNames("the job", "group", job.TaskGroups, func(group *api.TaskGroup) *string { return group.Name }); err != nil {
		return nil, err
	}
	for _, group := range job.TaskGroups {
		if err := checkNames(fmt.Sprintf("group %q", *group.Name), "task", group.Tasks, func(task *api.Task) *string { return &task.Name }); err != nil {
			return nil, err
		}
	}
	return job, nil
}

func checkNames[Part any](owner, what string, parts []Part, nameOf func(Part) *string) error {
	if len(parts) == 0 {
		return fmt.Errorf("%s has no %s", owner, what)
	}
	seen := map[string]bool{}
	for _, part := range parts {
		switch name := nameOf(part); {
		case name == nil || *name == "":
			return fmt.Errorf("%s has a %s with no name", owner, what)
		case seen[*name]:
			return fmt.Errorf("%s has the %s %q twice", owner, what, *name)
		default:
			seen[*name] = true
		}
	}
	return nil
}

// nullItem finds a null in a list, on which Nomad's library would panic. A driver's or a plugin's settings may hold one.
func nullItem(tree any, at manifest.Path) manifest.Path {
	for _, key := range manifest.Keys(manifest.Map(tree)) {
		if strings.EqualFold(key, "Config") || strings.EqualFold(key, "Policy") {
			continue
		}
		if found := nullItem(manifest.Get(tree, key), at.Key(key)); found != nil {
			return found
		}
	}
	for i, item := range manifest.List(tree) {
		if item == nil {
			return at.Index(i)
		}
		if found := nullItem(item, at.Index(i)); found != nil {
			return found
		}
	}
	return nil
}
