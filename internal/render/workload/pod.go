package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

func podTemplate(w schema.Workload) fields {
	annotations := compact(fields{"k8s.v1.cni.cncf.io/networks": strings.Join(w.Networks, ",")})
	volumes, mounts := storage(w.Claims)
	container := compact(fields{
		"name": w.Name, "image": w.Image, "command": texts(w.Command), "args": texts(w.Args),
		"env": environment(w.Env), "envFrom": environmentSources(w.EnvFrom), "ports": containerPorts(w.Ports), "volumeMounts": mounts,
		"resources":      compact(fields{"requests": quantities(w.Resources.Requests), "limits": quantities(w.Resources.Limits)}),
		"startupProbe":   probe(w.Probes.Startup, w.Ports),
		"readinessProbe": probe(w.Probes.Readiness, w.Ports),
		"livenessProbe":  probe(w.Probes.Liveness, w.Ports),
	})
	return fields{
		"metadata": compact(fields{"labels": ownerLabels(w), "annotations": annotations}),
		"spec":     compact(fields{"containers": list{container}, "serviceAccountName": w.ServiceAccount, "volumes": volumes}),
	}
}

func texts(values []string) list {
	items := make(list, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}

func quantities(byName map[string]string) fields {
	mapping := fields{}
	for name, quantity := range byName {
		mapping[name] = quantity
	}
	return mapping
}

var variableReference = lazyregexp.New(`\$\(([^()]+)\)`)

// environment lists variables by name, but each after those it names as $(NAME): Kubernetes expands only earlier ones.
func environment(variables map[string]schema.Variable) list {
	var items list
	listed := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		variable, defined := variables[name]
		if !defined || listed[name] {
			return
		}
		listed[name] = true
		for _, reference := range variableReference.FindAllStringSubmatch(variable.Value, -1) {
			add(reference[1])
		}
		items = append(items, environmentItem(name, variable))
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		add(name)
	}
	return items
}

func environmentItem(name string, variable schema.Variable) fields {
	reference := compact(fields{"name": cmp.Or(variable.Secret, variable.ConfigMap), "key": cmp.Or(variable.Key, name), "optional": variable.Optional})
	switch {
	case variable.Secret != "":
		return fields{"name": name, "valueFrom": fields{"secretKeyRef": reference}}
	case variable.ConfigMap != "":
		return fields{"name": name, "valueFrom": fields{"configMapKeyRef": reference}}
	}
	return fields{"name": name, "value": variable.Value}
}

func environmentSources(sources []schema.EnvSource) list {
	items := make(list, len(sources))
	for i, source := range sources {
		items[i] = compact(fields{"secretRef": compact(fields{"name": source.Secret}), "configMapRef": compact(fields{"name": source.ConfigMap})})
	}
	return items
}

func containerPorts(ports []schema.Port) list {
	items := make(list, len(ports))
	for i, port := range ports {
		items[i] = fields{"name": port.Label(), "containerPort": port.Port, "protocol": cmp.Or(port.Protocol, "TCP")}
	}
	return items
}

func probe(p *schema.Probe, ports []schema.Port) fields {
	if p == nil {
		return nil
	}
	check := compact(fields{
		"initialDelaySeconds": p.InitialDelaySeconds, "periodSeconds": p.PeriodSeconds,
		"timeoutSeconds": p.TimeoutSeconds, "failureThreshold": p.FailureThreshold,
	})
	if len(p.Command) > 0 {
		check["exec"] = fields{"command": texts(p.Command)}
		return check
	}
	connection := compact(fields{"path": p.Path, "port": p.Port})
	if number, err := strconv.ParseInt(p.Port, 10, 64); err == nil {
		connection["port"] = number
	} else if p.Port == "" {
		connection["port"] = ports[0].Port
	}
	if p.Path != "" {
		check["httpGet"] = connection
	} else {
		check["tcpSocket"] = connection
	}
	return check
}

// storage gives each claim one volume, however often it is mounted.
func storage(claims []schema.Claim) (volumes, mounts list) {
	declared := map[string]bool{}
	for _, claim := range claims {
		name := volumeName(claim.Name)
		if !declared[name] {
			volumes = append(volumes, fields{"name": name, "persistentVolumeClaim": fields{"claimName": claim.Name}})
		}
		declared[name] = true
		mounts = append(mounts, compact(fields{"name": name, "mountPath": claim.MountPath, "subPath": claim.SubPath, "readOnly": claim.ReadOnly}))
	}
	return volumes, mounts
}

// volumeName is the claim's name, unless that has dots or is longer than a volume's may be.
func volumeName(claim string) string {
	const longestLabel = 63
	if strings.Contains(claim, ".") || len(claim) > longestLabel {
		return "claim-" + digest(claim)[:suffixLength]
	}
	return claim
}
