package helmupgrade

import (
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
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
			Why: when + ": " + quoted(refusal.Problem), Fix: fix,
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

// quoted gives a template's message as a short clause.
func quoted(message string) string {
	const longest = 300
	if len(message) > longest {
		return strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return strings.TrimSuffix(message, ".")
}
