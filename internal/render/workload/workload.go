// Package workload renders workload files. Its output is part of the golden format, so it is built as plain trees
// that no library upgrade can change.
package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

const (
	ttlKey       = "ttlSecondsAfterFinished"
	defaultTTL   = int64(3600)
	suffixLength = 10
)

type (
	fields = map[string]any
	list   = []any
)

// Render returns the objects of a workload file, with standIn for its schemaVersion unless that is empty.
// The error is a diag.List with every problem found.
func Render(name string, data []byte, standIn string) ([]manifest.Object, error) {
	var problems diag.List
	file, err := schema.ParseWorkloadFile(name, data)
	if err := problems.Collect(err); err != nil {
		return nil, err
	}
	file.SchemaVersion = cmp.Or(standIn, file.SchemaVersion)
	var objects []manifest.Object
	for _, w := range file.Workloads {
		trees, err := render(file, w)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		for _, tree := range trees {
			objects = append(objects, manifest.Object{Tree: tree, Source: w.At(""), Origin: manifest.Origin{Workload: true}})
		}
	}
	if len(problems) > 0 {
		return nil, append(problems, manifest.Duplicates(objects)...).Err()
	}
	return objects, nil
}

func render(file *schema.WorkloadFile, w schema.Workload) ([]fields, error) {
	object, err := applyPatch(controller(file, w), w)
	if err != nil {
		return nil, err
	}
	if err := checkTTL(object, file.Context, w); err != nil {
		return nil, err
	}
	if w.Run != "" {
		metadata := manifest.Map(object, "metadata")
		metadata["name"] = w.Name + "-" + digest(object["spec"])[:suffixLength]
		manifest.Map(metadata, "annotations")["goldpin/run"] = w.Run
	}
	if len(w.Ports) == 0 {
		return []fields{object}, nil
	}
	return []fields{object, service(file, w)}, nil
}

func controller(file *schema.WorkloadFile, w schema.Workload) fields {
	switch w.Kind {
	case schema.KindJob:
		return newObject("batch/v1", "Job", file, w, jobSpec(w))
	case schema.KindCronJob:
		template := fields{"metadata": fields{"labels": ownerLabels(w)}, "spec": jobSpec(w)}
		return newObject("batch/v1", "CronJob", file, w, fields{"schedule": w.Schedule, "jobTemplate": template})
	}
	spec := fields{"selector": fields{"matchLabels": selector(w)}, "template": podTemplate(w)}
	if w.Replicas != nil {
		spec["replicas"] = *w.Replicas
	}
	if w.Kind == schema.KindDeployment {
		return newObject("apps/v1", "Deployment", file, w, spec)
	}
	// Set with or without ports: the field is immutable, so adding a port must not change it.
	spec["serviceName"] = w.Name
	return newObject("apps/v1", "StatefulSet", file, w, spec)
}

func jobSpec(w schema.Workload) fields {
	template := podTemplate(w)
	manifest.Map(template, "spec")["restartPolicy"] = "Never"
	spec := fields{"template": template}
	if seconds, err := strconv.ParseInt(w.TTL, 10, 64); err == nil {
		spec[ttlKey] = seconds
	} else if w.TTL == "" && w.Run == "" {
		spec[ttlKey] = defaultTTL
	}
	return spec
}

// checkTTL looks at the patched object, because a patch can set the TTL too.
func checkTTL(object fields, context schema.Context, w schema.Workload) error {
	spec := manifest.Map(object, "spec")
	if w.Kind == schema.KindCronJob {
		spec = manifest.Map(spec, "jobTemplate", "spec")
	}
	seconds, hasTTL := spec[ttlKey].(int64)
	at := w.At(ttlKey)
	if cmp.Or(w.TTL, strconv.FormatInt(defaultTTL, 10)) != strconv.FormatInt(seconds, 10) || w.Run != "" {
		at = w.At("patch")
	}
	least := context.ReconcileInterval + context.HealthCheckWindow
	switch {
	case hasTTL && w.Run != "":
		return diag.New(at, "ttl", "a Job that is removed is created and run again, which `run: once` forbids", "remove "+ttlKey+" from the patch")
	case hasTTL && time.Duration(seconds)*time.Second <= least:
		return diag.New(at, "ttl",
			fmt.Sprintf("%s of %s is %d, not above reconcileInterval + healthCheckWindow (%.0f s): the Job could vanish before it is seen to finish",
				ttlKey, w.Name, seconds, least.Seconds()),
			fmt.Sprintf("set %s to more than %.0f, or to never", ttlKey, least.Seconds()))
	}
	return nil
}

func service(file *schema.WorkloadFile, w schema.Workload) fields {
	ports := make(list, len(w.Ports))
	for i, port := range w.Ports {
		ports[i] = fields{"name": port.Label(), "port": cmp.Or(port.ServicePort, port.Port), "targetPort": port.Port, "protocol": cmp.Or(port.Protocol, "TCP")}
	}
	spec := fields{"selector": selector(w), "ports": ports}
	if w.Kind == schema.KindStatefulSet {
		spec["clusterIP"] = "None" // only a headless Service gives each pod a DNS name
	}
	return newObject("v1", "Service", file, w, spec)
}

func newObject(apiVersion, kind string, file *schema.WorkloadFile, w schema.Workload, spec fields) fields {
	annotations := fields{"goldpin/schema-version": file.SchemaVersion, "goldpin/context-digest": "sha256:" + digest(fields{
		"schemaVersion": file.SchemaVersion,
		"context": fields{
			"namespace":         file.Context.Namespace,
			"reconcileInterval": file.Context.ReconcileInterval.Milliseconds(),
			"healthCheckWindow": file.Context.HealthCheckWindow.Milliseconds(),
		},
	})}
	metadata := compact(fields{"name": w.Name, "namespace": file.Context.Namespace, "labels": ownerLabels(w), "annotations": annotations})
	return fields{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": spec}
}

// selector holds the kind, so that a Service never selects the pods of a Job with the same name.
func selector(w schema.Workload) fields {
	return fields{"app.kubernetes.io/name": w.Name, "app.kubernetes.io/instance": w.Name, "app.kubernetes.io/component": w.Kind}
}

func ownerLabels(w schema.Workload) fields {
	labels := selector(w)
	labels["app.kubernetes.io/managed-by"] = "goldpin"
	return labels
}

func digest(tree any) string {
	sum := sha256.Sum256(manifest.AppendYAML(nil, tree))
	return hex.EncodeToString(sum[:])
}

// compact drops the fields that hold their type's zero value.
func compact(mapping fields) fields {
	maps.DeleteFunc(mapping, func(_ string, value any) bool {
		switch value := value.(type) {
		case fields:
			return len(value) == 0
		case list:
			return len(value) == 0
		}
		return slices.Contains(list{"", false, int64(0)}, value)
	})
	return mapping
}
