package scaffold

import (
	"context"
	"errors"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
)

// addFleet makes a target of an entry, even if some of its apps do not render, and tells of those.
func (c *choice) addFleet(ctx context.Context, e entry) (isAdded bool) {
	target := e.target
	target.Name = e.folder
	outputs, err := render.Each(ctx, []render.Job{{Config: c.configOf(target), Target: target}}, render.Options{StandIn: pin.StandIn},
		func(_ render.Job, output source.Output) (source.Output, error) { return output, nil })
	var output source.Output
	if len(outputs) > 0 {
		output = outputs[0]
	}
	switch {
	case len(output.Objects) > 0:
	case err != nil:
		c.skipFor(e.folder, err)
		return false
	case e.presumed == nil:
		c.skip(e.folder, "it does not render: it needs a chart that is not fetched; run `goldpin init --fetch`")
		return false
	default:
		c.skip(e.folder, "it is a target, but its apps are in a chart that is not fetched; add `fetch: true` to the config, and run `goldpin update`")
	}
	c.add(e.target)
	c.argoReadsTop = c.argoReadsTop || e.target.Flux == "" && glob.Covers(output.Sources, defaultGoldenDir+"/file.yaml")
	if output.Incomplete != nil {
		c.noteIncomplete(e.folder, c.targets[len(c.targets)-1].Name, output)
	}
	return true
}

func (c *choice) noteIncomplete(folder, target string, output source.Output) {
	c.incomplete = append(c.incomplete, target)
	for _, object := range output.Objects {
		c.ofIncomplete.Files++
		c.ofIncomplete.Bytes += len(manifest.AppendYAML(nil, object.Tree))
	}
	const lead = "it is a target, but has no goldens until `goldpin update` can render this: "
	faults, isBadInput := errors.AsType[diag.List](output.Incomplete)
	if !isBadInput {
		c.skip(folder, lead+strings.Join(strings.Fields(output.Incomplete.Error()), " "))
	}
	for _, fault := range faults {
		c.skip(folder, lead+inOneLine(fault))
	}
}
