package helmupgrade

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// refusals reports the templates that fail at an upgrade, unless the old chart's did already.
func (r Request) refusals(past settled, upgraded rendered, future settled) (plan impact.Plan) {
	if past.again.refusal != nil {
		if upgraded.refusal != nil {
			plan.Unseen = append(plan.Unseen, impact.Unseen{
				File: upgraded.refusal.File, Why: "with these values it fails at every upgrade, as it did before, so the plan compares two installs",
			})
		}
		return plan
	}
	finding := func(code impact.Code, level impact.Level, when string, refusal *diag.Diagnostic, fix string) impact.Finding {
		return impact.Finding{
			Code: code, Level: level, Target: r.Target, Subject: refusal.File, Source: refusal.Position,
			Why: when + ": " + quoted(refusal.Problem, slices.Concat(past.cluster.objects, future.cluster.objects)), Fix: fix,
		}
	}
	if upgraded.refusal != nil {
		plan.Findings = append(plan.Findings, finding(impact.UpgradeFails, impact.Breaking, "it renders at an install, and fails at an upgrade",
			upgraded.refusal, "give the release the values or objects that this template asks for"))
	}
	if future.again.refusal != nil {
		plan.Findings = append(plan.Findings, finding(impact.EveryUpgrade, impact.Warning, "from now on every upgrade fails, also of a new release",
			future.again.refusal, "make the template fail only for the releases that need a step by hand"))
	}
	return plan
}

// quoted gives a template's message as a short clause. It may hold what a lookup has read, so it loses every Secret's values.
func quoted(message string, objects []manifest.Object) string {
	var secrets []string
	for _, object := range objects {
		if !object.IsSecret() {
			continue
		}
		for _, encoded := range secretData(object) {
			decoded, _ := base64.StdEncoding.DecodeString(manifest.Text(encoded)) // the server refuses what is not base64
			secrets = append(secrets, manifest.Text(encoded), strings.Join(strings.Fields(string(decoded)), " "))
		}
	}
	const longest = 300
	if message = source.Mask(message, secrets); len(message) > longest {
		return strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return strings.TrimSuffix(message, ".")
}
