package impact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

// Level says how bad a finding is.
type Level string

// The levels.
const (
	// Error is a change that fails for everyone, also on a fresh install. It asks for a patch, since it must be mended.
	Error Level = "error"
	// Breaking is a change that fails for some who upgrade. It asks for a major.
	Breaking Level = "breaking"
	Warning  Level = "warning"
)

var levelsWorstFirst = []Level{Error, Breaking, Warning}

// Code names a kind of finding.
type Code string

// The codes. docs/impact.md says when each is given.
const (
	Invalid        Code = "invalid"
	Dangling       Code = "dangling"
	UpgradeFails   Code = "upgrade-fails"
	ValueRemoved   Code = "value-removed"
	ValuesRefused  Code = "values-refused"
	CRDTightened   Code = "crd-tightened"
	WorkflowInput  Code = "workflow-input"
	EveryUpgrade   Code = "every-upgrade"
	KubeVersion    Code = "kube-version"
	PermissionLost Code = "permission-lost"
)

// Finding is a harm that a change brings, besides what it does to each object. A fault that both sides have is none.
type Finding struct {
	Code   Code   `json:"code"`
	Level  Level  `json:"level"`
	Target string `json:"target"`
	// Subject is an object as Kind/name, a value's dotted key, or a file.
	Subject string `json:"subject"`
	// Why and Fix are clauses with no full stop. They never hold a Secret's value.
	Why string `json:"why"`
	Fix string `json:"fix"`
	// Accepted is the reason that the config gives for living with it.
	Accepted string `json:"accepted,omitempty"`
	// App and File are as in a Change.
	App  string `json:"app,omitempty"`
	File string `json:"file,omitempty"`
	// Values is set if it takes a probe to see it, and holds the probe's values.
	Values schema.Tree `json:"values,omitempty"`

	Source diag.Position `json:"-"`
}

// Bump returns the least bump that the finding needs.
func (f Finding) Bump() Bump {
	if f.Accepted != "" {
		return NoBump
	}
	return map[Level]Bump{Error: Patch, Breaking: Major}[f.Level]
}

// Reason says what was found, worded to follow "because".
func (f Finding) Reason() string { return "of " + f.Subject + ": " + f.Why }

func compareFindings(a, b Finding) int {
	return cmp.Or(slices.Index(levelsWorstFirst, a.Level)-slices.Index(levelsWorstFirst, b.Level),
		cmp.Compare(a.Code, b.Code), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Target, b.Target))
}

// Open returns the findings of some levels that the config does not accept, worst first. Given no level, it takes all.
func (p Plan) Open(levels ...Level) []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool {
		return f.Accepted != "" || len(levels) > 0 && !slices.Contains(levels, f.Level)
	})
}

// Accepting returns the plan with each finding marked that one of the entries accepts.
func (p Plan) Accepting(entries []schema.Accept) Plan {
	p.Findings = slices.Clone(p.Findings)
	for i, finding := range p.Findings {
		if at := slices.IndexFunc(entries, finding.fits); at >= 0 {
			p.Findings[i].Accepted = entries[at].Why
		}
	}
	return p
}

func (f Finding) fits(entry schema.Accept) bool {
	// A subject is no path, so a star matches a slash too.
	flat := strings.NewReplacer("/", "\x00").Replace
	return entry.Code == string(f.Code) && (entry.Subject == "" || doublestar.MatchUnvalidated(flat(entry.Subject), flat(f.Subject)))
}
