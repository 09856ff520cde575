package schema

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// longestDerivedName leaves room within 63 characters for the suffix of a run-once Job, a CronJob's Job or a StatefulSet's revision.
const longestDerivedName = 52

var (
	networkName  = lazyregexp.New(`^([a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9.-]*(@[\w.-]{1,15})?$`)
	cronSchedule = lazyregexp.New(`^(@(yearly|annually|monthly|weekly|daily|midnight|hourly|every \S+)|([\w*?/,-]+\s+){4}[\w*?/,-]+)$`)
)

// ParseWorkloadFile reads and validates a workload file. With bad input it returns a diag.List of every error found,
// and what is sound of the file: the workloads that have no error, so that a caller can check them further.
func ParseWorkloadFile(file string, data []byte) (*WorkloadFile, error) {
	parsed := &WorkloadFile{}
	problems, err := decode(file, data, parsed)
	if err != nil {
		return &WorkloadFile{}, err
	}
	v := validator{problems}
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(parsed.SchemaVersion, "v")); err != nil && parsed.has("schemaVersion") {
		v.once(parsed.At("schemaVersion"), fmt.Sprintf("schemaVersion %q is not a full version", parsed.SchemaVersion), "write all three numbers, such as 1.10.0")
	}
	v.kubernetesName(parsed.Context.Place, "namespace", parsed.Context.Namespace, validation.IsDNS1123Label)
	var sound []Workload
	for i, workload := range parsed.Workloads {
		v.workload(workload)
		last := math.MaxInt
		if i+1 < len(parsed.Workloads) {
			last = max(parsed.Workloads[i+1].start.Line-1, workload.start.Line)
		}
		if !slices.ContainsFunc(v.List, func(d diag.Diagnostic) bool { return d.Line >= workload.start.Line && d.Line <= last }) {
			sound = append(sound, workload)
		}
	}
	parsed.Workloads = sound
	return parsed, v.Err()
}

// once reports a bad value unless the decoder already has.
func (v *validator) once(at diag.Position, problem, remedy string) {
	if !v.reported(at) {
		v.Add(at, "value", problem, remedy)
	}
}

func (v *validator) kubernetesName(place Place, key, name string, check func(string) []string) {
	if reasons := check(name); place.has(key) && len(reasons) > 0 {
		reason, _, _ := strings.Cut(reasons[0], " (")
		v.once(place.At(key), fmt.Sprintf("Kubernetes refuses the %s %q", key, name), "mend it: "+reason)
	}
}

func (v *validator) workload(w Workload) {
	v.kubernetesName(w.Place, "name", w.Name, validation.IsDNS1123Label)
	if len(w.Ports) > 0 {
		v.kubernetesName(w.Place, "name", w.Name, validation.IsDNS1035Label)
	}
	if len(w.Name) > longestDerivedName && (w.Run != "" || w.Kind == KindCronJob || w.Kind == KindStatefulSet) {
		v.once(w.At("name"), "the name leaves no room for the suffix that this workload gets", fmt.Sprintf("use at most %d characters", longestDerivedName))
	}
	if w.has("image") && (w.Image == "" || strings.ContainsAny(w.Image, " \t\n")) {
		v.once(w.At("image"), fmt.Sprintf("%q is not an image", w.Image), "write it like ghcr.io/acme/app:1.4.0")
	}
	v.kubernetesName(w.Place, "serviceAccount", w.ServiceAccount, validation.IsDNS1123Subdomain)
	for i, network := range w.Networks {
		if !networkName.MatchString(network) {
			v.once(w.AtItem("networks", i), fmt.Sprintf("%q is not a network's name", network), "write it as [NAMESPACE/]NAME[@INTERFACE]")
		}
	}
	v.keysOfKind(w)
	v.lifetime(w)
	v.environment(w)
	v.resources(w.Resources)
	v.ports(w.Ports)
	v.claims(w.Claims)
	for _, probe := range []*Probe{w.Probes.Startup, w.Probes.Readiness, w.Probes.Liveness} {
		if probe != nil {
			v.probe(probe, w.Ports)
		}
	}
}

func (v *validator) keysOfKind(w Workload) {
	if !w.has("kind") || v.reported(w.At("kind")) {
		return
	}
	for key, kinds := range map[string][]string{
		"replicas": {KindDeployment, KindStatefulSet}, "schedule": {KindCronJob},
		"ttlSecondsAfterFinished": {KindJob, KindCronJob}, "run": {KindJob},
	} {
		if w.has(key) && !slices.Contains(kinds, w.Kind) {
			v.Add(w.At(key), "misplaced-key", fmt.Sprintf("%s is for a %s, not a %s", key, strings.Join(kinds, " or "), w.Kind), "remove "+key)
		}
	}
}

func (v *validator) lifetime(w Workload) {
	const ttl = "ttlSecondsAfterFinished"
	if _, isCount := parseCount(w.TTL); w.has(ttl) && !isCount && w.TTL != "never" {
		v.once(w.At(ttl), fmt.Sprintf("%s cannot be %q", ttl, w.TTL), "write a number of seconds, or never")
	} else if isCount && w.Run != "" {
		v.once(w.At(ttl), "a Job that is removed is created and run again, which `run: once` forbids", "remove "+ttl)
	}
	if w.Kind == KindCronJob && !w.has("schedule") {
		v.Add(w.start, "missing-key", "a cronjob has no schedule", `add one, such as schedule: "0 3 * * *"`)
	} else if w.has("schedule") && !cronSchedule.MatchString(w.Schedule) {
		v.once(w.At("schedule"), fmt.Sprintf("%q is not a schedule", w.Schedule), `write five fields, such as "0 3 * * *", or a word such as "@daily"`)
	}
}

func (v *validator) environment(w Workload) {
	for name, variable := range w.Env {
		if len(validation.IsRelaxedEnvVarName(name)) > 0 {
			v.once(variable.start, fmt.Sprintf("%q is not a variable's name", name), "use printable ASCII with no =")
		}
		v.oneOf(variable.Place, "variable "+name, "value", "secret", "configMap")
		v.reference(variable.Place, variable.Secret, variable.ConfigMap)
		v.kubernetesName(variable.Place, "key", variable.Key, validation.IsConfigMapKey)
	}
	for _, source := range w.EnvFrom {
		v.oneOf(source.Place, "the source", "secret", "configMap")
		v.reference(source.Place, source.Secret, source.ConfigMap)
	}
}

func (v *validator) reference(place Place, secret, configMap string) {
	v.kubernetesName(place, "secret", secret, validation.IsDNS1123Subdomain)
	v.kubernetesName(place, "configMap", configMap, validation.IsDNS1123Subdomain)
}

func (v *validator) resources(resources Resources) {
	for key, quantities := range map[string]map[string]string{"requests": resources.Requests, "limits": resources.Limits} {
		for name, text := range quantities {
			standard := []string{"cpu", "memory", "ephemeral-storage"}
			if !slices.Contains(standard, name) && !strings.Contains(name, "/") && !strings.HasPrefix(name, "hugepages-") {
				v.Add(resources.At(key), "unknown-key", fmt.Sprintf("unknown resource %q", name), diag.Suggest(name, standard))
			}
			quantity, err := resource.ParseQuantity(text)
			if err != nil || quantity.Sign() < 0 {
				v.Add(resources.At(key), "value", fmt.Sprintf("%s: %q is not a quantity", name, text), "write it like 250m, 2 or 512Mi")
			} else if limit, err := resource.ParseQuantity(resources.Limits[name]); err == nil && quantity.Cmp(limit) > 0 {
				v.Add(resources.At(key), "value", fmt.Sprintf("the request for %s is above its limit", name), "lower the request or raise the limit")
			}
		}
	}
}

// Label returns the port's name, or the one it gets by default.
func (p Port) Label() string {
	return cmp.Or(p.Name, fmt.Sprintf("%s-%d", strings.ToLower(cmp.Or(p.Protocol, "TCP")), p.Port))
}

func (v *validator) ports(ports []Port) {
	seen := map[string]bool{}
	for _, port := range ports {
		for key, number := range map[string]int64{"port": port.Port, "servicePort": port.ServicePort} {
			if port.has(key) && len(validation.IsValidPortNum(int(number))) > 0 {
				v.once(port.At(key), fmt.Sprintf("%d is not a port", number), "use a number from 1 to 65535")
			}
		}
		v.kubernetesName(port.Place, "name", port.Name, validation.IsValidPortName)
		protocol := cmp.Or(port.Protocol, "TCP")
		for _, what := range []string{
			fmt.Sprintf("port %d/%s", port.Port, protocol), "name " + port.Label(),
			fmt.Sprintf("Service port %d/%s", cmp.Or(port.ServicePort, port.Port), protocol),
		} {
			if seen[what] {
				v.once(port.start, "the "+what+" is used twice", "give each port its own number and name")
			}
			seen[what] = true
		}
	}
}

func (v *validator) claims(claims []Claim) {
	mounted := map[string]bool{}
	for _, claim := range claims {
		v.kubernetesName(claim.Place, "name", claim.Name, validation.IsDNS1123Subdomain)
		if claim.has("mountPath") && (!path.IsAbs(claim.MountPath) || mounted[claim.MountPath]) {
			v.once(claim.At("mountPath"), fmt.Sprintf("nothing can be mounted at %q", claim.MountPath), "use an absolute path that no other claim has")
		}
		if path.IsAbs(claim.SubPath) || slices.Contains(strings.Split(claim.SubPath, "/"), "..") {
			v.once(claim.At("subPath"), "subPath leaves the volume", "use a relative path with no ..")
		}
		mounted[claim.MountPath] = true
	}
}

func (v *validator) probe(probe *Probe, ports []Port) {
	number, err := strconv.Atoi(probe.Port)
	switch {
	case probe.has("command") && (probe.has("path") || probe.has("port") || len(probe.Command) == 0):
		v.once(probe.At("command"), "a probe is either a command or a connection", "give a command alone, or a path or port")
	case probe.has("command"):
	case probe.has("path") && !strings.HasPrefix(probe.Path, "/"):
		v.once(probe.At("path"), fmt.Sprintf("%q is not a URL's path", probe.Path), "start it with /")
	case !probe.has("port") && len(ports) == 0:
		v.once(probe.start, "the probe has no port to connect to", "add port to it, or ports to the workload")
	case err == nil && len(validation.IsValidPortNum(number)) > 0:
		v.once(probe.At("port"), fmt.Sprintf("%d is not a port", number), "use a number from 1 to 65535")
	case err != nil && probe.has("port") && !slices.ContainsFunc(ports, func(p Port) bool { return p.Label() == probe.Port }):
		v.once(probe.At("port"), fmt.Sprintf("no port is named %q", probe.Port), "use a number, or a name from ports")
	}
}
