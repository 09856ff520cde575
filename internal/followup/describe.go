package followup

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
	"github.com/goldpin/goldpin/schema"
)

const defaultFollowUpTitle = "chore(deps): bump {name} to {version}"

var (
	followUpFields = []string{"{name}", "{producer}", "{component}", "{version}", "{tag}", "{from}", "{consumer}", "{env}"}
	templateField  = lazyregexp.New(`\{\w+\}`)
)

// CheckTemplates returns what is wrong with the templates for a title and a commit message.
func CheckTemplates(config schema.FollowUps) (problems diag.List) {
	for key, template := range map[string]string{"title": config.Title, "commit": config.Commit} {
		for _, field := range templateField.FindAllString(template, -1) {
			if !slices.Contains(followUpFields, field) {
				problems.Add(config.At(key), "value", fmt.Sprintf("a template has no field %s", field), diag.Suggest(field, followUpFields))
			}
		}
	}
	return problems
}

// describe writes the texts and settings of a consumer's pull request.
func (b *bumper) describe(ctx context.Context, at *contents, m move, possible []pin.Possible) proposal.Request {
	t, result := m.task, m.Result
	config := t.Unit.FollowUps
	request := proposal.Request{
		Version: t.Version, Draft: *cmp.Or(t.entry.Draft, &config.Draft),
		Triage: forge.Triage{Labels: overriding(t.entry.Labels, config.Labels), Reviewers: overriding(t.entry.Reviewers, config.Reviewers)},
	}
	if len(result.Edited) == 0 {
		return request
	}
	text := pinsAsText(result)
	text.Name, text.To = b.audience.displayName(t.Unit), t.Version.String()
	text.Automerges = t.policy().limit != "" && at.repository.Automerge
	for _, left := range m.leaves() {
		text.Retracted = append(text.Retracted, [2]string{left.Version.String(), left.Why})
	}
	if server, known := strings.CutSuffix(at.repository.URL, at.repository.Repo.String()); known {
		text.ReleaseURL = server + b.audience.Producer.String() + "/releases/tag/" + (&url.URL{Path: t.Tag()}).EscapedPath()
	}
	// Only the full text has line numbers: they change with unrelated commits, which is no reason to rewrite a pull request.
	full := text
	for _, one := range possible {
		text.Possible = append(text.Possible, [3]string{one.File, one.Version, one.Rule})
		full.Possible = append(full.Possible, [3]string{one.Place(), one.Version, one.Rule})
	}
	consumer := at.asConsumer(ctx, result)
	request.Inputs, request.Detail = b.describer.ValuesDigest(ctx, consumer), func() (body string, gaps int) {
		if b.brief {
			return "", math.MaxInt // so that no body gives way to it
		}
		full.Notes, gaps = b.describer.Notes(ctx, b.release(at, t), consumer)
		return full.Body(), gaps
	}
	fill := strings.NewReplacer("{name}", text.Name, "{producer}", b.audience.Producer.String(), "{component}", t.Unit.Name,
		"{version}", text.To, "{tag}", t.Tag(), "{from}", text.From, "{consumer}", at.name, "{env}", t.entry.Env).Replace
	title := strings.TrimSpace(config.Title)
	switch {
	case title == "" && t.entry.Env != "":
		title = defaultFollowUpTitle + " in {env}"
	case title == "":
		title = defaultFollowUpTitle
	}
	request.Title, request.Body = fill(title), text.Body()
	request.Message = conventional.SignedOff(fill(cmp.Or(strings.TrimSpace(config.Commit), title)), t.Unit.Release, b.audience.Signer)
	return request
}

// asConsumer gives the files from which a result was made, for working out its impact.
func (at *contents) asConsumer(ctx context.Context, result pin.Result) upgrade.Consumer {
	consumer := upgrade.Consumer{Paths: at.paths, Edited: result.Edited, Pins: result.Pins, URL: at.repository.URL, Read: func(path string) ([]byte, error) {
		if content := at.files[path]; content != nil {
			return content, nil
		}
		return at.readFile(ctx, path)
	}}
	if at.base != nil {
		consumer.AtHand = func(path string) bool { return at.base.Cached(path) != nil }
		if consumer.Branches = []string{at.baseBranch()}; consumer.Branches[0] == at.repository.DefaultBranch {
			consumer.Branches = append(consumer.Branches, "HEAD")
		}
	}
	return consumer
}

// overriding lets an empty list override too.
func overriding(own, general []string) []string {
	if own != nil {
		return own
	}
	return general
}

// displayName is what a follow-up calls the thing that it bumps.
func (a Audience) displayName(unit *schema.Config) string {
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
