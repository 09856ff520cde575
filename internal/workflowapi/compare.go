package workflowapi

import (
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
)

// Compare gives a finding for each way in which a call that worked with the old files fails, or does less, with the new.
func Compare(old, now Files) (plan impact.Plan) {
	for _, name := range old.Offered() {
		before, wasCallable, _ := readInterface(name, old[name])
		if !wasCallable {
			continue
		}
		successor, kept := now.successor(name)
		after, callable, err := readInterface(successor, now[successor])
		switch {
		case kept && err != nil:
			plan.Unseen = append(plan.Unseen, impact.Unseen{File: successor, Why: "it is not valid YAML"})
		case !callable:
			plan.Findings = append(plan.Findings, finding(name, "it can no longer be called", "stop calling it"))
		default:
			plan.Findings = append(plan.Findings, compareParameters(successor, before, after)...)
		}
	}
	return plan
}

func compareParameters(file string, before, after []parameter) (findings []impact.Finding) {
	lost, added := without(before, after), without(after, before)
	for _, p := range lost {
		fix := map[bool]string{false: "stop passing it", true: "stop reading it"}[p.kind == "output"]
		if gone, come := ofKind(lost, p.kind), ofKind(added, p.kind); len(gone) == 1 && len(come) == 1 {
			fix += ", and see whether the new " + p.kind + " " + come[0].name + " takes its place"
		}
		findings = append(findings, finding(file, fmt.Sprintf("it no longer has the %s %s", p.kind, p.name), fix))
	}
	for _, p := range after {
		var was parameter
		if at := slices.IndexFunc(before, p.sameAs); at >= 0 {
			was = before[at]
		}
		if p.required && !was.required {
			findings = append(findings, finding(file, fmt.Sprintf("it now requires the %s %s", p.kind, p.name), "pass "+p.name))
		}
		// Any value can be read as a string.
		if was.valueType != "" && p.valueType != was.valueType && p.valueType != "string" && p.valueType != "" {
			findings = append(findings, finding(file, fmt.Sprintf("its input %s is now a %s, and was a %s", p.name, p.valueType, was.valueType), "pass a "+p.valueType))
		}
	}
	return findings
}

func without(all, others []parameter) []parameter {
	return slices.DeleteFunc(slices.Clone(all), func(p parameter) bool { return slices.ContainsFunc(others, p.sameAs) })
}

func ofKind(all []parameter, kind string) []parameter {
	return slices.DeleteFunc(slices.Clone(all), func(p parameter) bool { return p.kind != kind })
}

func finding(file, why, fix string) impact.Finding {
	return impact.Finding{Code: impact.WorkflowInput, Level: impact.Breaking, Subject: file, Why: why, Fix: fix, Source: diag.Position{File: file}}
}
