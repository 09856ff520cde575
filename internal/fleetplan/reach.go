package fleetplan

import (
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// reach is what the changes in one cluster may have to do with charts that have not changed.
type reach struct {
	// names are of objects that a chart may refer to, if its values have the name.
	names map[string]bool
	// namespaces have lost an object, or have a reference that a chart may answer.
	namespaces map[string]bool
	// texts are what a file of a chart has if it uses a CRD that changes, or has a definition that a change is judged by.
	texts [][]string
}

// reachedBy returns the unchanged apps whose charts it takes to judge the changes.
func reachedBy(ctx context.Context, judged judgement, pairs []*pair) (reached []*pair) {
	reaches := reachesOf(judged, pairs)
	for _, p := range pairs {
		r := reaches[cluster{p.target.Label, p.either().Cluster}]
		if !p.changed && r != nil && slices.ContainsFunc(p.now.Charts, func(chart fleet.Chart) bool {
			return r.namespaces[chart.Namespace] || hasAny(chart.Values, r.names) || hasAny(chart.Defaults, r.names) || p.now.checkout.Mentions(ctx, chart, r.texts)
		}) {
			reached = append(reached, p)
		}
	}
	return reached
}

func reachesOf(judged judgement, pairs []*pair) map[cluster]*reach {
	reaches, defined := map[cluster]*reach{}, map[cluster]map[string]bool{}
	in := func(at placed) *reach {
		key := cluster{at.target.Label, at.cluster}
		if reaches[key] == nil {
			reaches[key] = &reach{names: map[string]bool{}, namespaces: map[string]bool{}}
		}
		return reaches[key]
	}
	for _, p := range pairs {
		key := cluster{p.target.Label, p.either().Cluster}
		for _, object := range p.either().Objects {
			if spec := manifest.Get(object.Tree, "spec"); object.ID().Kind == crdKind {
				if defined[key] == nil {
					defined[key] = map[string]bool{}
				}
				defined[key][manifest.Text(spec, "names", "kind")+"."+manifest.Text(spec, "group")] = true
			}
		}
	}
	for _, change := range judged.Changes {
		if at, found := judged.apps[change.Target]; found && change.Action != impact.None {
			in(at).add(change, defined[cluster{at.target.Label, at.cluster}][change.Kind+"."+change.Group])
		}
	}
	for _, finding := range judged.Findings {
		if at, found := judged.apps[finding.Target]; found && finding.Code == impact.Dangling {
			for _, object := range at.either().Objects {
				in(at).namespaces[object.ID().Namespace] = true
			}
		}
	}
	return reaches
}

const crdKind = "CustomResourceDefinition"

func (r *reach) add(change impact.Change, hasCRD bool) {
	if platforms.IsDeployers(change.ID()) {
		return
	}
	isLost := change.Action >= impact.Replace && change.Handled == ""
	isMoreThanMetadata := isLost || slices.ContainsFunc(change.Fields, func(field impact.Field) bool { return !strings.HasPrefix(field.Path, "metadata.") })
	_, group, _ := strings.Cut(change.Name, ".")
	var text []string
	switch {
	case change.Kind == crdKind && isMoreThanMetadata:
		text = []string{group + "/"}
	case change.Kind == "Namespace":
		r.namespaces[change.Name] = r.namespaces[change.Name] || isLost
	case change.Kind == "PersistentVolumeClaim" && isMoreThanMetadata:
		text = []string{"kind: StorageClass"}
	case !hasCRD && !platforms.IsBuiltin(change.ID()) && change.Action != impact.Delete:
		text = []string{crdKind, change.Group, change.Kind}
	}
	if text != nil && !slices.ContainsFunc(r.texts, func(known []string) bool { return slices.Equal(known, text) }) {
		r.texts = append(r.texts, text)
	}
	if isMoreThanMetadata && !platforms.Restarts(change) && !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod"}, change.Kind) {
		r.names[change.Name] = true
		r.namespaces[change.Namespace] = r.namespaces[change.Namespace] || isLost
	}
}

// hasAny reports whether one of the names is a key or a value in a tree.
func hasAny(tree any, names map[string]bool) bool {
	for key, value := range manifest.Map(tree) {
		if names[key] || hasAny(value, names) {
			return true
		}
	}
	return names[manifest.Text(tree)] || slices.ContainsFunc(manifest.List(tree), func(item any) bool { return hasAny(item, names) })
}
