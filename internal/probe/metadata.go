package probe

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// probeMetadata is for two versions that differ at most in their name or appVersion, as most do. No value can have
// gone, and what is left to find is an object that no target renders and that cannot take the change in place.
func probeMetadata(ctx context.Context, request Request, old, next *chart) (impact.Plan, error) {
	if old.sameMetadata(next) || old.loaded.Root.Name() == next.loaded.Root.Name() && !next.mayReadAppVersion() {
		return impact.Plan{}, nil
	}
	analysed := old.analyse()
	old.adopt(analysed)
	next.adopt(analysed)
	plan := impact.Plan{Findings: refusedTargets(ctx, old, next, request.Label(request.New.Targets[0].Name))}
	// The plan has rendered a target that sets nothing. If the old one failed there, each probe does too.
	bare, found := next.bareTarget()
	both := starts{newStart(old, bare, schema.Tree{}), newStart(next, bare, schema.Tree{})}
	if !found || !slices.ContainsFunc(old.Targets, setsNothing) {
		both, found = findStarts(ctx, old, next)
	}
	if !found || request.Off {
		return plan, ctx.Err()
	}
	p := newProber(request, both)
	if err := p.tryDefaults(ctx); err != nil {
		return plan, err
	}
	p.clearBystanders(ctx)
	err := p.tryBystanders(ctx)
	return impact.Join(plan, withTarget(p.plan, request.Label(both.next.target.Name))), cmp.Or(err, ctx.Err())
}

// wholeChart matches a use of .Chart that names no field of it.
var wholeChart = lazyregexp.New(`\.Chart\b[^.]|"Chart"`)

// mayReadAppVersion looks at all that may run as a template.
func (c *chart) mayReadAppVersion() bool {
	reads := func(file *common.File) bool {
		return file.Name != chartfile.Name && helm.MayRunAsTemplate(file.Name) && (bytes.Contains(file.Data, []byte("AppVersion")) ||
			(bytes.Contains(file.Data, []byte(".Chart")) || bytes.Contains(file.Data, []byte(`"Chart"`))) && wholeChart.Match(file.Data))
	}
	for _, part := range folders(c.loaded.Root) {
		if slices.ContainsFunc(part.Raw, reads) {
			return true
		}
	}
	return !slices.ContainsFunc(c.Targets, setsNothing) // the probes would start from a target's values
}

// clearBystanders switches on many objects in one render. If that shows nothing new, none of them needs a probe of its own.
func (p *prober) clearBystanders(ctx context.Context) {
	var together settings
	for _, statement := range p.old.scan.Statements {
		if !statement.StartsObject() || isArchive(statement.Path) {
			continue
		}
		// Only what is added may be set: to switch something off could hide a change to another object.
		if ways := p.old.waysTo([]*templates.Statement{statement}); len(ways) > 0 && !slices.ContainsFunc(ways[0], p.switchesOff) {
			together = together.with(slices.DeleteFunc(slices.Clone(ways[0]), func(one setting) bool { return one.key != "" && together.sets(one.key) })...)
		}
	}
	t := p.render(ctx, together)
	if t.before.fault == nil && t.after.fault == nil && !p.mayShowMore(t, impact.Join(p.Shown, p.plan), impact.Replace) {
		p.note(t.before, t.after)
	}
}

func (p *prober) switchesOff(one setting) bool {
	return one.key != "" && templates.Truthy(one.key.In(p.old.values))
}
