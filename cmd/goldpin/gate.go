package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/report"
)

// onlyErrors is the value of --fail-on that no action reaches.
const onlyErrors = "error"

// gate is the value of --fail-on. The zero value lets every plan pass.
type gate struct {
	least      impact.Action
	onlyErrors bool
}

func (g *gate) addTo(command *cobra.Command) {
	command.Flags().Var(g, "fail-on",
		"exit 1 on an error, or if a change has this `ACTION` or a worse one: update, restart, create, replace, delete, or error for errors alone")
}

func (g *gate) Set(name string) error {
	if *g = (gate{onlyErrors: name == onlyErrors}); g.onlyErrors {
		return nil
	}
	if err := g.least.UnmarshalText([]byte(name)); err != nil {
		return fmt.Errorf("%w, and %s is for errors alone", err, onlyErrors)
	}
	return nil
}

func (g *gate) String() string {
	if g.onlyErrors {
		return onlyErrors
	}
	return g.least.String()
}

func (g *gate) Type() string { return "action" }

func (g *gate) check(out *report.Printer, plan impact.Plan) error {
	reason := g.reasonToFail(impact.WithoutRecurring(plan))
	if reason == "" {
		return nil
	}
	out.Fail(errors.New("--fail-on " + g.String() + " fails, because " + reason))
	return errFinding
}

func (g *gate) reasonToFail(plan impact.Plan) string {
	failing, breaking := plan.Open(impact.Error), plan.Open(impact.Breaking)
	switch {
	case *g == gate{}:
	case len(failing) > 0:
		return failing[0].Reason()
	case g.onlyErrors:
	case len(breaking) > 0 && g.least <= impact.Replace:
		return breaking[0].Reason()
	case plan.Worst() >= g.least:
		return plan.Changes[0].Reason()
	}
	return ""
}
