package installation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/helmupgrade"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

const subcommand = "goldpin-render-values"

// The child's exit codes, clear of the Go runtime's.
const (
	exitFailed = 10 + iota
	exitMemory
	exitSubcharts
	exitTime
)

// Serve lets Compare run this program again as its child. In that child it does the work, and never returns.
func Serve() {
	if len(os.Args) == 2 && os.Args[1] == subcommand {
		// A caller in init is locked to its thread, and a paused Helm engine that starts there cannot be resumed from another.
		go func() { os.Exit(serve()) }()
		select {}
	}
	serving.Store(true)
}

// serving is set in a program that has called Serve. Any other would take the subcommand for an argument of its own.
var serving atomic.Bool

func serve() int {
	log.SetOutput(io.Discard) // Helm's remarks would crowd out what the runtime says about memory
	var request Request
	if restrain() != nil || json.NewDecoder(os.Stdin).Decode(&request) != nil {
		return exitFailed
	}
	result, err := compare(request)
	switch fault, ranAway := errors.AsType[watchdog.Fault](err); {
	case ranAway && fault.Slow:
		return exitTime
	case ranAway:
		return exitMemory
	case errors.Is(err, ErrSubcharts):
		return exitSubcharts
	case err != nil || json.NewEncoder(os.Stdout).Encode(result) != nil:
		return exitFailed
	}
	return 0
}

func restrain() error {
	runtime.GOMAXPROCS(2) // one renders, one watches
	debug.SetMemoryLimit(memoryLimit * 3 / 4)
	debug.SetMaxStack(memoryLimit / 4)
	// The parent keeps the time. This is for a child whose parent was killed.
	time.AfterFunc(2*TimeLimit, func() { os.Exit(exitFailed) })
	go func() {
		used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for range time.Tick(5 * time.Millisecond) {
			if metrics.Read(used); used[0].Value.Uint64()-used[1].Value.Uint64() > memoryLimit {
				os.Exit(exitMemory)
			}
		}
	}()
	// One allocation can outrun the watch. The room to spare is for addresses that are reserved and never used.
	return limitAddressSpace(2 * memoryLimit)
}

func compare(request Request) (Result, error) {
	renderer := &helm.Renderer{Values: func() (map[string]any, error) { return valuesOf(request.Release) }}
	defer renderer.Close()
	var sides [2]helmupgrade.Chart
	for i, chart := range []Chart{request.Old, request.New} {
		tree, target := chart.tree(), chart.target(request.Release)
		output, err := renderer.Render(context.Background(), tree, target)
		if watchdog.IsFault(err) { // which is no refusal of the chart's
			return Result{}, err
		}
		var problems diag.List
		if err := problems.Collect(err); err != nil {
			return Result{}, err
		}
		if slices.ContainsFunc(slices.Concat(problems, output.Warnings), func(d diag.Diagnostic) bool {
			return d.Code == "missing-dependency" || d.Code == "dependency-version"
		}) {
			return Result{}, ErrSubcharts
		}
		if len(problems) > 0 {
			refusal := &Refusal{New: i == 1, File: problems[0].File}
			if problems[0].Code == "values-schema" {
				refusal.File = "values.schema.json"
			}
			return Result{Refusal: refusal}, nil
		}
		sides[i] = helmupgrade.Chart{Installed: output, Upgrade: func(cluster source.Cluster) (source.Output, error) {
			return renderer.Upgrade(context.Background(), tree, target, cluster)
		}}
	}
	plan, err := judge(request, sides[0], sides[1])
	if err != nil {
		return Result{}, err
	}
	plan = platforms.ForNotes(plan)
	for i, change := range plan.Changes {
		plan.Changes[i] = anonymous(change)
	}
	for i, finding := range plan.Findings {
		plan.Findings[i] = impact.Finding{Code: finding.Code, Level: finding.Level, Subject: strconv.Itoa(i)} // its words may quote a value
	}
	for i := range plan.Unseen {
		plan.Unseen[i] = impact.Unseen{File: request.New.Folder, Why: "what the upgrade does depends on the cluster"}
	}
	return Result{Plan: plan}, nil
}

func judge(request Request, old, now helmupgrade.Chart) (impact.Plan, error) {
	if request.Release.Kind == "Application" || request.Release.Kind == "ApplicationSet" {
		// Argo CD renders an install each time, and applies the objects itself.
		input := impact.Input{
			Old: slices.Clone(old.Installed.Objects), New: slices.Clone(now.Installed.Objects),
			KubeVersion: now.Installed.KubeVersion, APIVersions: request.New.APIVersions,
		}
		for _, objects := range [][]manifest.Object{input.Old, input.New} {
			for i := range objects {
				objects[i].Origin = manifest.Origin{}
			}
		}
		return platforms.Compare([]impact.Input{input}, request.Rules), nil
	}
	name, namespace := helm.ReleaseOf(request.New.target(request.Release))
	upgrade, err := helmupgrade.Model(helmupgrade.Request{
		Name: name, Namespace: namespace, Old: old, New: now, AppliesCRDs: request.Release.UpgradesCRDs, Rules: request.Rules,
	})
	if err != nil {
		return impact.Plan{}, err
	}
	upgrade.Input.KubeVersion, upgrade.Input.APIVersions = now.Installed.KubeVersion, request.New.APIVersions
	return impact.Join(platforms.Compare([]impact.Input{upgrade.Input}, request.Rules), upgrade.Found), nil
}

// tree has the real version as the stand-in, which gives repeatable randomness and hides nothing that the version causes.
func (c Chart) tree() *source.Tree {
	return &source.Tree{
		Root: c.Root, Overlay: c.Overlay, Generated: c.Generated, Version: c.Version, StandIn: true, Modelled: true,
		Charts: chartfetch.Given(c.Dependencies),
	}
}

func (c Chart) target(release pin.Release) schema.Target {
	return schema.Target{Helm: c.Folder, Release: release.Name, Namespace: release.Namespace, KubeVersion: c.KubeVersion, APIVersions: c.APIVersions}
}

func valuesOf(release pin.Release) (map[string]any, error) {
	values, err := loader.LoadValues(bytes.NewReader(release.Values))
	for _, parameter := range release.Parameters {
		if err != nil {
			break
		}
		err = argocd.SetParameter(values, parameter.Name, parameter.Value, parameter.ForceString)
	}
	if err != nil {
		return nil, diag.New(diag.Position{}, "values", "Helm cannot read the values", "mend them")
	}
	return values, nil
}

var specField = regexp.MustCompile(`^spec\.[a-zA-Z]+`)

// anonymous keeps only words that Kubernetes defines: any name, key or custom kind may have been made from a value.
func anonymous(change impact.Change) impact.Change {
	kept := impact.Change{Kind: "custom resource", Action: change.Action, NotChecked: change.NotChecked, Recurring: change.Recurring}
	if change.Handled != "" {
		kept.Handled = "the deployer handles it"
	}
	if kube.Builtin(kube.GroupKind{Group: change.Group, Kind: change.Kind}) != nil {
		kept.Kind = change.Kind
		if change.Action == impact.Replace && len(change.Fields) > 0 {
			kept.Fields = []impact.Field{{Path: specField.FindString(change.Fields[0].Path)}}
		}
	}
	return kept
}
