package nomad

import (
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// rule is one row of the table. A changed field takes the first row that matches it, and is not checked if none does.
type rule struct {
	// under holds paths without their list items, separated by spaces. Each covers all beneath it, unless it ends in !.
	// One that starts with group or task is in any group or task.
	under   string
	when    condition // optional
	action  impact.Action
	why     string
	warning string
	// unmeasured is set where only Nomad Enterprise or a later version takes the field, so that the row rests on Nomad's source.
	unmeasured bool
}

type condition func(g groupChange, changed difference) bool

const (
	looksHarmless = "This looks harmless, but Nomad compares what is written, and replaces the group's allocations."
	dependsOnNode = "Depends on live state: an allocation whose node no longer fits is replaced. " + nowhereToGo
	nowhereToGo   = "If no node fits, a service job keeps its old allocations, and a system job loses them."
	needsNewNodes = "Depends on live state: the allocations need other nodes. " + nowhereToGo
	mayBeScaledUp = "Depends on live state: if something has scaled the group up, its allocations do not stay."
	runsAgain     = "Depends on live state: if this batch job has finished, it runs again."

	keepsItsConsul = "an allocation stays with the Consul that it started with"

	constraints = "Constraints group.Constraints task.Constraints"
	metas       = "Meta group.Meta task.Meta"
	networks    = "group.Networks task.Resources.Networks"
	connect     = "group.Services.Connect"
)

var rules = []rule{
	{under: "Type", action: impact.Replace, why: "nomad job run refuses another type", warning: "Stop the old job first, with nomad job stop -purge."},
	{under: "Periodic! ParameterizedJob!", action: impact.Replace, why: "nomad job run refuses to add or remove this block", warning: "Stop the old job first, with nomad job stop -purge."},

	{under: "task.Vault.Policies", action: impact.None, warning: "Nomad 1.11 ignores vault.policies. Before Nomad 1.10, a change to them replaces the group's allocations."},
	{
		under:  "group.MaxClientDisconnect group.StopAfterClientDisconnect group.PreventRescheduleOnLost task.LogConfig.Enabled",
		action: impact.None, warning: "Nomad 1.11 ignores a field that changes here, which an earlier version may heed.",
	},

	{under: "group.Networks.Mode", when: spellsHostMode, action: impact.Restart, why: "host is the default mode, but not the same as none", warning: looksHarmless},
	{under: "group.Networks", when: isEmptyBlock, action: impact.Restart, why: "an empty block is not the same as none", warning: looksHarmless},
	{under: networks + " task.Templates task.Artifacts task.Identities task.VolumeMounts", when: isReordered, action: impact.Restart, why: "the order counts", warning: looksHarmless},
	{under: "group.Services!", when: reordersProxies, action: impact.Restart, why: "the order of the proxies' ports counts", warning: looksHarmless},
	{under: "task.Config task.Templates.Perms", when: isRespelled, action: impact.Restart, why: "another spelling is another value", warning: looksHarmless},
	{under: "task.Config", when: isEmptySetting, action: impact.Restart, why: "Nomad does not know a driver's defaults", warning: looksHarmless},
	{under: "TaskGroups! group.Tasks! task.Resources.Devices!", when: isReordered, action: impact.Update, why: "the order is only stored"},

	{under: "group.Tasks!", action: impact.Restart, why: "an allocation's set of tasks is fixed"},
	{under: "task.Driver task.User task.Config task.Env", action: impact.Restart, why: "a task starts with it"},
	{under: metas, when: reachesTask, action: impact.Restart, why: "meta is part of a task's environment"},
	{under: metas, action: impact.Update, why: "each task ends up with the same meta"},
	{under: "task.Resources.NUMA", action: impact.Restart, why: "an allocation's resources are fixed", unmeasured: true},
	{
		under:  "task.Resources.CPU task.Resources.Cores task.Resources.MemoryMB task.Resources.MemoryMaxMB task.Resources.SecretsMB task.Resources.Devices group.EphemeralDisk",
		action: impact.Restart, why: "an allocation's resources are fixed",
	},
	{under: "group.Networks.ReservedPorts.IgnoreCollision", action: impact.Update, why: "it guides only new allocations"},
	{under: networks, action: impact.Restart, why: "an allocation's network is fixed"},
	{under: "task.Templates", action: impact.Restart, why: "any change to a template restarts, whatever its change_mode"},
	{under: "task.Artifacts", action: impact.Restart, why: "artifacts are fetched before a task starts"},
	{under: "group.Volumes task.VolumeMounts task.CSIPluginConfig", action: impact.Restart, why: "volumes are mounted before a task starts"},
	{under: "task.Identity task.Identities task.Vault task.Secrets", action: impact.Restart, why: "a task gets its credentials as it starts"},
	{under: "group.Consul.Partition task.Consul.Partition", action: impact.Restart, why: keepsItsConsul},
	{under: "group.Consul.Cluster task.Consul.Cluster", action: impact.Restart, why: keepsItsConsul, unmeasured: true},
	{
		under: "group.Consul task.Consul", when: changesConsulNamespace, action: impact.Update, why: "only Nomad Enterprise heeds it",
		warning: "Depends on live state: if the cluster runs Nomad Enterprise, another Consul namespace replaces the group's allocations.",
	},
	{under: "group.Consul! task.Consul!", when: namesConsulPartition, action: impact.Update, why: "in place if the node still fits", warning: dependsOnNode},
	{under: "group.Consul! task.Consul!", action: impact.Update, why: "it is only stored"},
	{under: "task.LogConfig.Disabled", action: impact.Restart, why: "a task's output is connected as it starts"},
	{under: "group.RestartPolicy.RenderTemplates task.RestartPolicy.RenderTemplates", action: impact.Restart, why: "a task starts with it"},

	{under: "group.Services!", when: bringsProxy, action: impact.Restart, why: "its Connect proxy is a task of the group"},
	{
		under:  connect + "! " + connect + ".Native " + connect + ".Gateway " + connect + ".SidecarTask " + connect + ".SidecarService! " + connect + ".SidecarService.Port",
		action: impact.Restart, why: "Connect is set up as an allocation starts",
	},
	{under: "group.Services.PortLabel", when: usesConnect, action: impact.Restart, why: "Connect is set up as an allocation starts"},
	{under: "group.Services.Checks", when: changesExposedPorts, action: impact.Restart, why: "an exposed check has a port of its own"},
	{under: "group.Services task.Services", when: startsToNeedConsul, action: impact.Update, why: "in place if the node has Consul", warning: dependsOnNode},
	{under: "group.Services task.Services", action: impact.Update, why: "services are registered anew"},

	{under: constraints, when: addsNoConstraint, action: impact.Update, why: "the nodes that fit still do"},
	{under: constraints, when: contradictsConstraint, action: impact.Restart, why: "no node fits both the old and the new", warning: needsNewNodes},
	{under: constraints, action: impact.Update, why: "in place if the node still fits", warning: dependsOnNode},
	{under: "Datacenters NodePool", when: widens, action: impact.Update, why: "the nodes that fit still do; where new allocations go depends on live state"},
	{under: "Datacenters NodePool", when: movesAway, action: impact.Restart, why: "no node fits both the old and the new", warning: needsNewNodes},
	{under: "Datacenters NodePool", action: impact.Update, why: "in place if the node still fits", warning: dependsOnNode},
	{
		under: "Affinities Spreads group.Affinities group.Spreads task.Affinities", action: impact.Update, why: "it guides only new allocations",
		warning: "Before Nomad 1.10, a change to an affinity or a spread replaces the group's allocations.",
	},

	{under: "group.Count group.Scaling", action: impact.Update, why: "only the number of allocations changes"},
	{
		under:  "Priority AllAtOnce Update group.Update group.Migrate group.ReschedulePolicy group.Disconnect group.RestartPolicy task.RestartPolicy",
		action: impact.Update, why: "it guides only what Nomad does later",
	},
	{
		under:  "group.ShutdownDelay task.ShutdownDelay task.KillTimeout task.KillSignal task.Leader task.Lifecycle task.LogConfig task.Actions",
		action: impact.Update, why: "running tasks are left as they are",
	},
	{under: "group.MaxRunDuration", action: impact.Update, why: "running tasks are left as they are", unmeasured: true},
	{under: "Name UI Periodic ParameterizedJob task.DispatchPayload task.Resources.IOPS", action: impact.Update, why: "it is only stored"},
}

func (r rule) covers(keys string) bool {
	for path := range strings.FieldsSeq(r.under) {
		path, isExact := strings.CutSuffix(inFull(path), "!")
		if keys == path || !isExact && strings.HasPrefix(keys, path+".") {
			return true
		}
	}
	return false
}

func inFull(path string) string {
	if rest, ok := strings.CutPrefix(path, "task."); ok {
		return "TaskGroups.Tasks." + rest
	}
	if rest, ok := strings.CutPrefix(path, "group."); ok {
		return "TaskGroups." + rest
	}
	return path
}
