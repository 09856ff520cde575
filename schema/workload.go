package schema

import "time"

// WorkloadFile is a short description of workloads, from which goldpin renders their manifests.
type WorkloadFile struct {
	Place
	SchemaVersion string     `yaml:"schemaVersion" required:"true" doc:"This repository's version, such as 0.17.0."`
	Context       Context    `yaml:"context" doc:"Where and how the workloads are deployed."`
	Workloads     []Workload `yaml:"workloads" doc:"The workloads."`
}

// Context is what all workloads in a file share.
type Context struct {
	Place
	Namespace         string        `yaml:"namespace" doc:"The namespace of every object."`
	ReconcileInterval time.Duration `yaml:"reconcileInterval" doc:"How often the deployer applies the manifests."`
	HealthCheckWindow time.Duration `yaml:"healthCheckWindow" doc:"How long the deployer waits for them to be healthy."`
}

// Workload is one Job, CronJob, Deployment or StatefulSet with one container.
type Workload struct {
	Place
	Name           string              `yaml:"name" required:"true" doc:"The name of the objects and of the container."`
	Kind           string              `yaml:"kind" required:"true" enum:"job,cronjob,deployment,statefulset" doc:"One of job, cronjob, deployment and statefulset."`
	Image          string              `yaml:"image" required:"true" doc:"The container's image."`
	Command        []string            `yaml:"command" also:"number,boolean" doc:"Replaces the image's entry point."`
	Args           []string            `yaml:"args" also:"number,boolean" doc:"Replaces the image's arguments."`
	Env            map[string]Variable `yaml:"env" doc:"Environment variables, by name."`
	EnvFrom        []EnvSource         `yaml:"envFrom" doc:"Secrets and ConfigMaps whose every key becomes a variable."`
	Resources      Resources           `yaml:"resources" doc:"The container's requests and limits."`
	Ports          []Port              `yaml:"ports" doc:"The container's ports. With any, a Service is rendered too."`
	Probes         Probes              `yaml:"probes" doc:"The container's health checks."`
	Replicas       *int64              `yaml:"replicas" doc:"For a deployment or statefulset. Leave it out under an autoscaler."`
	Claims         []Claim             `yaml:"claims" doc:"Existing PersistentVolumeClaims to mount."`
	ServiceAccount string              `yaml:"serviceAccount" doc:"An existing ServiceAccount."`
	Networks       []string            `yaml:"networks" doc:"Extra Multus networks, as [NAMESPACE/]NAME[@INTERFACE]."`
	Schedule       string              `yaml:"schedule" doc:"For a cronjob: when it runs, in cron's form."`
	TTL            string              `yaml:"ttlSecondsAfterFinished" also:"integer" doc:"For a job or cronjob: seconds until a finished Job is removed, or never. Default: 3600."`
	Run            string              `yaml:"run" enum:"once" doc:"For a job: with once, it has no TTL and is named after its spec, so it runs once per change."`
	Patch          Tree                `yaml:"patch" doc:"A strategic merge patch for the rendered workload."`
}

// The values of Workload.Kind.
const (
	KindJob         = "job"
	KindCronJob     = "cronjob"
	KindDeployment  = "deployment"
	KindStatefulSet = "statefulset"
)

// Variable is a value, or a reference to one key of a Secret or ConfigMap.
type Variable struct {
	Place
	Value     string `yaml:"value" shorthand:"true" also:"number,boolean" doc:"The text, exactly as written."`
	Secret    string `yaml:"secret" doc:"An existing Secret."`
	ConfigMap string `yaml:"configMap" doc:"An existing ConfigMap."`
	Key       string `yaml:"key" only:"secret,configMap" doc:"The key to read. Default: the variable's name."`
	Optional  bool   `yaml:"optional" only:"secret,configMap" doc:"Start even if the key is absent."`
}

// EnvSource is a Secret or ConfigMap whose every key becomes a variable.
type EnvSource struct {
	Place
	Secret    string `yaml:"secret" doc:"An existing Secret."`
	ConfigMap string `yaml:"configMap" doc:"An existing ConfigMap."`
}

// Resources are quantities by resource name.
type Resources struct {
	Place
	Requests map[string]string `yaml:"requests" also:"number" doc:"What the scheduler reserves."`
	Limits   map[string]string `yaml:"limits" also:"number" doc:"What the container may not exceed."`
}

// Port is a container's port, which its Service exposes.
type Port struct {
	Place
	Port        int64  `yaml:"port" shorthand:"true" required:"true" doc:"The port that the container listens on."`
	Name        string `yaml:"name" doc:"Default: the protocol and the number, such as tcp-8080."`
	Protocol    string `yaml:"protocol" enum:"TCP,UDP,SCTP" doc:"Default: TCP."`
	ServicePort int64  `yaml:"servicePort" doc:"The Service's port. Default: the same number."`
}

// Probes are a container's health checks.
type Probes struct {
	Place
	Startup   *Probe `yaml:"startup" doc:"Holds the other two back until it passes."`
	Readiness *Probe `yaml:"readiness" doc:"Takes the pod out of its Service while it fails."`
	Liveness  *Probe `yaml:"liveness" doc:"Restarts the container when it fails."`
}

// Probe is an HTTP request if it has a path, a command if it has one, and otherwise a TCP connection.
type Probe struct {
	Place
	Path                string   `yaml:"path" shorthand:"true" doc:"The path to GET."`
	Port                string   `yaml:"port" also:"integer" doc:"A port's number or name. Default: the first port."`
	Command             []string `yaml:"command" also:"number,boolean" doc:"A command to run in the container."`
	InitialDelaySeconds int64    `yaml:"initialDelaySeconds" doc:"As in Kubernetes."`
	PeriodSeconds       int64    `yaml:"periodSeconds" doc:"As in Kubernetes."`
	TimeoutSeconds      int64    `yaml:"timeoutSeconds" doc:"As in Kubernetes."`
	FailureThreshold    int64    `yaml:"failureThreshold" doc:"As in Kubernetes."`
}

// Claim mounts an existing PersistentVolumeClaim.
type Claim struct {
	Place
	Name      string `yaml:"name" required:"true" doc:"The claim's name."`
	MountPath string `yaml:"mountPath" required:"true" doc:"Where the container sees it."`
	SubPath   string `yaml:"subPath" doc:"The folder of the volume to mount."`
	ReadOnly  bool   `yaml:"readOnly" doc:"Mount it read-only."`
}
