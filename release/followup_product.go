package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

const defaultFollowUpTitle = "chore(deps): bump {name} to {version}"

var (
	followUpFields = []string{"{name}", "{producer}", "{component}", "{version}", "{tag}", "{from}", "{consumer}"}
	templateField  = regexp.MustCompile(`\{\w+\}`)
)

// product is a release with the rules that find its pins.
type product struct {
	Released
	rules *pin.Rules

	shortOnce sync.Once
	shortRefs []string
	shortErr  error
}

// products validates what it is given, and leaves out the units that nobody can pin.
func (a Audience) products(releases []Released) ([]*product, error) {
	var products []*product
	var problems, ruleless diag.List
	var units []*schema.Config
	for _, released := range releases {
		unit := released.Unit
		if len(unit.Pins) == 0 {
			if len(a.entries(unit)) > 0 {
				ruleless.Add(unit.At("pins"), "no-pins", "the config does not say how consumers pin this repository", "add a rule under pins, such as `- uses: OWNER/REPO`")
			}
			continue
		}
		rules, err := pin.Compile(unit.Pins)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		problems = append(problems, checkTemplates(unit.FollowUps)...)
		products, units = append(products, &product{Released: released, rules: rules}), append(units, unit)
	}
	if !slices.ContainsFunc(a.Config.Units(), func(unit *schema.Config) bool { return len(unit.Pins) > 0 }) {
		problems = append(problems, ruleless...)
	}
	if a.NeedsForge(units) && a.Producer == (forge.Repo{}) {
		problems = append(problems, unknownProducer)
	}
	return products, problems.Err()
}

var unknownProducer = diag.Diagnostic{
	Code: "usage", Problem: "follow-ups are named after this repository, and nothing says what it is called",
	Remedy: "set GITHUB_REPOSITORY to its OWNER/NAME, or give the checkout a git remote",
}

func checkTemplates(config schema.FollowUps) (problems diag.List) {
	for key, template := range map[string]string{"title": config.Title, "commit": config.Commit} {
		for _, field := range templateField.FindAllString(template, -1) {
			if !slices.Contains(followUpFields, field) {
				problems.Add(config.At(key), "value", fmt.Sprintf("a template has no field %s", field), diag.Suggest(field, followUpFields))
			}
		}
	}
	return problems
}

func (p *product) goal() pin.Goal {
	return pin.Goal{Version: p.Version, SHA: p.SHA, Tag: p.Unit.Release.Tag}
}

// bump edits a repository's files. The producer is asked for its short refs only if a pin is one.
func (p *product) bump(ctx context.Context, a Audience, files pin.Files) (pin.Goal, pin.Result, error) {
	goal, asked := p.goal(), false
	goal.HasTag = func(string) bool { asked = true; return false }
	result := p.rules.Bump(files, goal)
	if !asked {
		return goal, result, nil
	}
	p.shortOnce.Do(func() { p.shortRefs, p.shortErr = a.existingRefs(ctx, goal.ShortTags()) })
	goal.HasTag = func(ref string) bool { return slices.Contains(p.shortRefs, ref) || slices.Contains(p.Floating, ref) }
	return goal, p.rules.Bump(files, goal), p.shortErr
}

// existingRefs keeps the names that the producer has as a tag or, as many actions do, as a branch.
func (a Audience) existingRefs(ctx context.Context, names []string) ([]string, error) {
	var existing []string
	for _, name := range names {
		_, err := a.Home.Tag(ctx, a.Producer, name)
		if errors.Is(err, forge.ErrNotFound) {
			_, err = a.Home.Branch(ctx, a.Producer, name)
		}
		if err == nil {
			existing = append(existing, name)
		} else if !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	return existing, nil
}

// describe writes the texts and settings of a consumer's pull request.
func (r *followUpRun) describe(ctx context.Context, at *site, t task, result pin.Result) proposal.Request {
	config := t.Unit.FollowUps
	request := proposal.Request{
		Version: t.Version, Draft: *cmp.Or(t.entry.Draft, &config.Draft),
		Triage: forge.Triage{Labels: overriding(t.entry.Labels, config.Labels), Reviewers: overriding(t.entry.Reviewers, config.Reviewers)},
	}
	if len(result.Edited) == 0 {
		return request
	}
	text := pinsAsText(result)
	text.Name, text.To = r.productName(t.Unit), t.Version.String()
	if server, known := strings.CutSuffix(at.repository.URL, at.repository.Repo.String()); known {
		text.ReleaseURL = server + r.Producer.String() + "/releases/tag/" + (&url.URL{Path: t.Tag()}).EscapedPath()
	}
	to := destination{t.product, at.folder == "" && !r.offline}
	request.Inputs, request.Detail = valuesDigest(result.Pins), func() (body string, gaps int) {
		full := text
		full.Notes, gaps = r.upgrades.notes(ctx, to, result.Pins)
		return full.Body(), gaps
	}
	fill := strings.NewReplacer("{name}", text.Name, "{producer}", r.Producer.String(), "{component}", t.Unit.Name,
		"{version}", text.To, "{tag}", t.Tag(), "{from}", text.From, "{consumer}", at.name).Replace
	title := cmp.Or(strings.TrimSpace(config.Title), defaultFollowUpTitle)
	request.Title, request.Body, request.Message = fill(title), text.Body(), r.signed(t.Unit, fill(cmp.Or(strings.TrimSpace(config.Commit), title)))
	return request
}

// overriding lets an empty list override too.
func overriding(own, general []string) []string {
	if own != nil {
		return own
	}
	return general
}

func (a Audience) productName(unit *schema.Config) string {
	if unit.Name == "" && a.Producer != (forge.Repo{}) {
		return a.Producer.String()
	}
	return cmp.Or(unit.Name, filepath.Base(unit.Dir))
}

func pinsAsText(result pin.Result) (text notes.FollowUp) {
	var from *semver.Version
	for _, p := range result.Pins {
		switch {
		case p.Moved():
			text.Moved = append(text.Moved, [3]string{p.File, p.Old, p.New})
			if p.Version != nil && (from == nil || p.Version.LessThan(from)) {
				from, text.From = p.Version, p.Version.String()
			}
		case p.Reason != pin.Current:
			text.Left = append(text.Left, [3]string{p.File, p.Old, string(p.Reason)})
		}
	}
	for _, problem := range slices.Concat(result.Problems, result.Warnings).Sorted() {
		text.Warnings = append(text.Warnings, strings.TrimPrefix(problem.File+": "+problem.Problem+"; "+problem.Remedy, ": "))
	}
	return text
}
