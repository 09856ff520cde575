package nomad

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

func isReordered(_ groupChange, changed difference) bool { return changed.reordered }

// addedOrRemoved returns the value that only one side has, or nil.
func (d difference) addedOrRemoved() any {
	switch {
	case d.old == nil:
		return d.next
	case d.next == nil:
		return d.old
	}
	return nil
}

func spellsHostMode(_ groupChange, changed difference) bool {
	return changed.addedOrRemoved() == "host"
}

func isEmptyBlock(_ groupChange, changed difference) bool {
	return manifest.Equal(changed.addedOrRemoved(), map[string]any{})
}

func isEmptySetting(_ groupChange, changed difference) bool {
	return slices.ContainsFunc([]any{false, "", int64(0), []any{}}, func(empty any) bool { return manifest.Equal(changed.addedOrRemoved(), empty) })
}

// isRespelled holds for 50 and "50", and for "0644" and "644".
func isRespelled(_ groupChange, changed difference) bool {
	return strings.TrimLeft(fmt.Sprint(changed.old), "0") == strings.TrimLeft(fmt.Sprint(changed.next), "0")
}

// reachesTask holds if a key of meta ends up otherwise in a task, whose own wins over its group's and its job's.
func reachesTask(g groupChange, changed difference) bool {
	key := changed.path[len(changed.path)-1].Key
	valueIn := func(side groupInJob, task any) any {
		for _, holder := range []any{task, side.group} {
			if value := manifest.Get(holder, "Meta", key); value != nil {
				return value
			}
		}
		return manifest.Get(side.job, "Meta", key)
	}
	differsIn := func(former, task any) bool { return !manifest.Equal(valueIn(g.was, former), valueIn(g.now, task)) }
	return slices.ContainsFunc(manifest.List(g.now.group, "Tasks"), func(task any) bool {
		return differsIn(itemNamed(g.was.group, "Tasks", manifest.Text(task, "Name")), task)
	}) || slices.ContainsFunc(manifest.List(g.now.group, "Services"), func(service any) bool {
		proxy := manifest.Get(service, "Connect", "SidecarTask")
		return hasProxy(service) && differsIn(proxy, proxy)
	})
}

func reordersProxies(g groupChange, changed difference) bool {
	withoutProxy := func(name any) bool { return !hasProxy(itemNamed(g.now.group, "Services", manifest.Text(name))) }
	proxies := func(names any) []any { return slices.DeleteFunc(slices.Clone(manifest.List(names)), withoutProxy) }
	return changed.reordered && !manifest.Equal(proxies(changed.old), proxies(changed.next))
}

func changesConsulNamespace(_ groupChange, changed difference) bool {
	return changed.path[len(changed.path)-1].Key == "Namespace" || manifest.Text(changed.addedOrRemoved(), "Namespace") != ""
}

func namesConsulPartition(_ groupChange, changed difference) bool {
	return manifest.Text(changed.next, "Partition") != ""
}

func hasProxy(service any) bool {
	return manifest.Get(service, "Connect", "SidecarService") != nil || manifest.Get(service, "Connect", "Gateway") != nil
}

func bringsProxy(_ groupChange, changed difference) bool { return hasProxy(changed.addedOrRemoved()) }

func usesConnect(g groupChange, changed difference) bool {
	const service = 3 // in TaskGroups[…].Services[…]
	for i, item := range manifest.List(g.now.group, "Services") {
		if changed.path[service].MatchesItem(i, item) {
			return manifest.Get(item, "Connect") != nil
		}
	}
	return false
}

// changesExposedPorts holds if Nomad makes up other ports for the exposed checks that name none.
func changesExposedPorts(g groupChange, _ difference) bool {
	exposed := func(group any) (checks []any) {
		for _, service := range manifest.List(group, "Services") {
			for _, check := range manifest.List(service, "Checks") {
				if manifest.Get(check, "Expose") == true && manifest.Text(check, "PortLabel") == "" {
					checks = append(checks, check)
				}
			}
		}
		return checks
	}
	return !manifest.Equal(exposed(g.was.group), exposed(g.now.group))
}
