package kubernetes

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	networksAnnotation       = "k8s.v1.cni.cncf.io/networks"
	defaultNetworkAnnotation = "v1.multus-cni.io/default-network"
)

// reading is one use that a pod makes of another object.
type reading struct {
	kind, namespace, name string
	key                   string // the only one that is read, if it is not all of them
	through               string
}

// The ways of reading. All but the last take effect only when a pod is set up.
const (
	throughEnv     = "env"
	throughSubPath = "subPath"
	throughNetwork = "a network annotation"
	throughVolume  = "a volume"
)

// warnOfStaleReaders names the workloads that have read the old object and that nothing restarts.
func (c *comparison) warnOfStaleReaders(objects pair, changes map[*entry]*impact.Change) {
	source, change := objects.now, changes[objects.now]
	if change == nil || objects.was.id.Name != source.id.Name || !source.is("ConfigMap", "Secret", networkKind) {
		return
	}
	stale := map[string][]*entry{}
	for _, workload := range c.readersOf(source) {
		if restarted := changes[workload]; restarted != nil && restarted.Action >= impact.Restart || reloads(workload, source) {
			continue
		}
		for _, read := range readings(workload) {
			frozen := read.through != throughVolume || change.Action == impact.Replace // the kubelet does not watch an immutable object
			if listed := stale[read.through]; frozen && read.names(source) && read.affectedBy(change) && (listed == nil || listed[len(listed)-1] != workload) {
				stale[read.through] = append(listed, workload)
			}
		}
	}
	for _, through := range []string{throughEnv, throughSubPath, throughVolume, throughNetwork} {
		if stale[through] != nil {
			impact.Warn(change, "It is read through %s only when a pod is set up, and nothing restarts the pods. Left stale: %s.", through, nameSome(stale[through]))
		}
	}
}

var byReading = &index{keys: func(workload *entry) (keys []string) {
	for _, read := range readings(workload) {
		keys = append(keys, read.kind+"/"+read.name, read.kind+"/"+read.name+"/"+read.namespace)
	}
	return keys
}}

// readersOf takes an object with no namespace to be in whichever the other has.
func (c *comparison) readersOf(source *entry) []*entry {
	key := source.id.Kind + "/" + source.id.Name
	keys := []string{key}
	if source.id.Namespace != "" {
		keys = []string{key + "/" + source.id.Namespace, key + "/"}
	}
	var readers []*entry
	for _, key := range keys {
		for _, reader := range c.after.filed(byReading, indexKey{key: key, anyTarget: true}) {
			// A target with its own copy of the object reads that one.
			if copied := c.after.first(configByName, reader.target, source.id.String()); reader.target == source.target || copied.target != reader.target {
				readers = append(readers, reader)
			}
		}
	}
	return readers
}

var configByName = &index{keys: func(e *entry) []string {
	if e.is("ConfigMap", "Secret", networkKind) {
		return []string{e.id.String()}
	}
	return nil
}}

func (r reading) names(source *entry) bool {
	return r.kind == source.id.Kind && r.name == source.id.Name &&
		(r.namespace == source.id.Namespace || r.namespace == "" || source.id.Namespace == "")
}

func (r reading) affectedBy(change *impact.Change) bool {
	return slices.ContainsFunc(change.Fields, func(field impact.Field) bool {
		path, _ := manifest.ParsePath(field.Path)
		if r.through == throughNetwork {
			return under(path, "spec")
		}
		return (under(path, "data") || under(path, "binaryData")) && (r.key == "" || len(path) < 2 || path[1].Key == r.key)
	})
}

// reloads reports whether the workload asks Stakater's Reloader to restart it when the source changes.
func reloads(workload, source *entry) bool {
	kind := strings.ToLower(source.id.Kind)
	return !source.is(networkKind) && (workload.annotation("reloader.stakater.com/auto") == "true" ||
		workload.annotation(kind+".reloader.stakater.com/auto") == "true" || workload.lists(kind+".reloader.stakater.com/reload", source.id.Name))
}

// readings lists what a workload's pods read. Jobs are left out: each run starts new pods.
func readings(workload *entry) []reading {
	pod := workload.Tree
	if workload.is("Deployment.apps", "DaemonSet.apps", statefulSetKind, "ReplicaSet.apps", "ReplicationController") {
		pod = manifest.Get(pod, "spec", "template")
	} else if !workload.is("Pod") {
		return nil
	}
	if workload.isHook("helm.sh/hook") || workload.isHook("argocd.argoproj.io/hook") {
		return nil
	}
	annotations := manifest.Map(pod, "metadata", "annotations")
	found := slices.Concat(networks(manifest.Text(annotations, networksAnnotation)), networks(manifest.Text(annotations, defaultNetworkAnnotation)))
	for _, container := range slices.Concat(manifest.List(pod, "spec", "initContainers"), manifest.List(pod, "spec", "containers")) {
		found = append(found, environment(container)...)
		for _, mount := range manifest.List(container, "volumeMounts") {
			found = append(found, mounted(mount, manifest.List(pod, "spec", "volumes"))...)
		}
	}
	for i := range found {
		found[i].namespace = cmp.Or(found[i].namespace, workload.id.Namespace)
	}
	return found
}

var configKinds = []struct{ kind, field string }{{"ConfigMap", "configMap"}, {"Secret", "secret"}}

func environment(container any) []reading {
	var found []reading
	for _, config := range configKinds {
		for _, variable := range manifest.List(container, "env") {
			if ref := manifest.Map(variable, "valueFrom", config.field+"KeyRef"); ref != nil {
				found = append(found, reading{kind: config.kind, name: manifest.Text(ref, "name"), key: manifest.Text(ref, "key"), through: throughEnv})
			}
		}
		for _, source := range manifest.List(container, "envFrom") {
			if ref := manifest.Map(source, config.field+"Ref"); ref != nil {
				found = append(found, reading{kind: config.kind, name: manifest.Text(ref, "name"), through: throughEnv})
			}
		}
	}
	return found
}

func mounted(mount any, volumes []any) []reading {
	at := slices.IndexFunc(volumes, func(volume any) bool { return manifest.Text(volume, "name") == manifest.Text(mount, "name") })
	if at < 0 {
		return nil
	}
	subPath, through := manifest.Text(mount, "subPath"), throughVolume
	if subPath != "" || manifest.Text(mount, "subPathExpr") != "" {
		through = throughSubPath
	}
	var found []reading
	for _, source := range append([]any{volumes[at]}, manifest.List(volumes[at], "projected", "sources")...) {
		for _, config := range configKinds {
			if ref := manifest.Map(source, config.field); ref != nil {
				name := cmp.Or(manifest.Text(ref, "name"), manifest.Text(ref, "secretName"))
				for _, key := range keysAt(subPath, manifest.List(ref, "items")) {
					found = append(found, reading{kind: config.kind, name: name, key: key, through: through})
				}
			}
		}
	}
	return found
}

// keysAt returns the keys whose files lie at or under a path of the volume; "" stands for all.
func keysAt(subPath string, items []any) []string {
	if len(items) == 0 {
		return []string{subPath}
	}
	var keys []string
	for _, item := range items {
		if subPath == "" || strings.HasPrefix(manifest.Text(item, "path")+"/", strings.TrimSuffix(subPath, "/")+"/") {
			keys = append(keys, manifest.Text(item, "key"))
		}
	}
	return keys
}

// networks reads a Multus annotation: a JSON list, or names as namespace/name@interface with commas between.
func networks(annotation string) []reading {
	if annotation == "" {
		return nil
	}
	type network struct{ Name, Namespace string }
	var selected []network
	if json.Unmarshal([]byte(annotation), &selected) != nil {
		for item := range strings.SplitSeq(annotation, ",") {
			name, _, _ := strings.Cut(strings.TrimSpace(item), "@")
			slash := strings.LastIndex(name, "/")
			selected = append(selected, network{Name: name[slash+1:], Namespace: name[:max(slash, 0)]})
		}
	}
	found := make([]reading, len(selected))
	for i, network := range selected {
		found[i] = reading{kind: "NetworkAttachmentDefinition", namespace: network.Namespace, name: network.Name, through: throughNetwork}
	}
	return found
}
