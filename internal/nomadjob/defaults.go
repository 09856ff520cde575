package nomadjob

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// fillDefaults gives a job the values that a server stores for it: the library's defaults, and those that only the server knows.
// Users' hashes depend on every one, and testdata/format1 freezes them.
func fillDefaults(job *api.Job) {
	for _, text := range []**string{&job.Name, &job.Namespace, &job.Region, &job.Type} {
		*text = unsetIfZero(*text)
	}
	job.Priority = unsetIfZero(job.Priority)
	job.Canonicalize()
	*job.NodePool = cmp.Or(*job.NodePool, api.NodePoolDefault)
	if len(job.Datacenters) == 0 {
		job.Datacenters = []string{"*"}
	}
	// The groups have taken these over, and the job keeps only its pace.
	job.Reschedule, job.Migrate = nil, nil
	if job.Update != nil {
		job.Update = &api.UpdateStrategy{Stagger: job.Update.Stagger, MaxParallel: job.Update.MaxParallel}
	}
	if job.ParameterizedJob != nil {
		job.ParameterizedJob.Payload = cmp.Or(job.ParameterizedJob.Payload, "optional")
	}
	for _, group := range job.TaskGroups {
		fillGroup(*job.Name, group)
	}
}

func unsetIfZero[T comparable](value *T) *T {
	if value == nil || *value == *new(T) {
		return nil
	}
	return value
}

func fillGroup(job string, group *api.TaskGroup) {
	fillNetworks(group.Networks)
	fillServices(group.Services, job, *group.Name, "group")
	if policy := group.Scaling; policy != nil {
		group.Scaling = &api.ScalingPolicy{Min: policy.Min, Max: policy.Max, Policy: policy.Policy, Enabled: policy.Enabled, Type: policy.Type}
	}
	if disconnect := group.Disconnect; disconnect != nil {
		disconnect.LostAfter = unsetIfZero(disconnect.LostAfter)
	}
	for _, task := range group.Tasks {
		resources := task.Resources
		for _, amount := range []**int{&resources.MemoryMaxMB, &resources.SecretsMB, &resources.DiskMB, &resources.IOPS} {
			*amount = unsetIfZero(*amount)
		}
		fillNetworks(resources.Networks)
		fillServices(task.Services, job, *group.Name, task.Name)
		fillIdentities(task)
		if task.Vault != nil {
			*task.Vault.ChangeSignal = strings.ToUpper(*task.Vault.ChangeSignal)
		}
	}
}

func fillNetworks(networks []*api.NetworkResource) {
	for _, network := range networks {
		network.MBits = unsetIfZero(network.MBits)
		for _, ports := range [][]api.Port{network.ReservedPorts, network.DynamicPorts} {
			for i := range ports {
				ports[i].HostNetwork = cmp.Or(ports[i].HostNetwork, "default")
			}
		}
	}
}

func fillServices(services []*api.Service, job, group, task string) {
	names := strings.NewReplacer("${JOB}", job, "${TASKGROUP}", group, "${TASK}", task, "${BASE}", job+"-"+group+"-"+task)
	for _, service := range services {
		service.Name = names.Replace(service.Name)
		for i := range service.Checks {
			service.Checks[i].Name = cmp.Or(service.Checks[i].Name, fmt.Sprintf("service: %q check", service.Name))
		}
	}
}

// fillIdentities leaves out the identity that every task has unasked.
func fillIdentities(task *api.Task) {
	unasked := api.WorkloadIdentity{Name: "default", Audience: []string{"nomadproject.io"}}
	for _, identity := range task.Identities {
		identity.ChangeSignal = strings.ToUpper(identity.ChangeSignal)
	}
	if task.Identity == nil {
		return
	}
	task.Identity.Name = cmp.Or(task.Identity.Name, unasked.Name)
	if task.Identity.Name == unasked.Name {
		task.Identity.Audience = unasked.Audience // whatever the job asks for
	}
	if reflect.DeepEqual(*task.Identity, unasked) {
		task.Identity = nil
	}
}
