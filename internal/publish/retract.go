package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// The actions of a retraction, besides MoveFloating.
const (
	MarkRetracted Action = "mark-retracted"
	MarkLatest    Action = "mark-latest"
)

// retractedMarker starts the text of a release that says that it is retracted.
const retractedMarker = "<!-- goldpin-retracted v1 -->"

// Retraction is what should hold once some releases are retracted.
type Retraction struct {
	Repo forge.Repo
	// Notices holds, for each retracted tag, the paragraph to put above its release's text.
	Notices []Notice
	// Floating holds the short tags that may lead to a retracted release, each with the commit of the good one to lead to.
	Floating []forge.Tag
	// Latest is the tag of the newest good release, if there is one.
	Latest string
}

// Notice is the paragraph for one release.
type Notice struct{ Tag, Markdown string }

// PreparedRetraction is a set of writes that has not been made.
type PreparedRetraction struct {
	repo   forge.Repo
	writes []retractionWrite
}

type retractionWrite struct {
	Step
	release int64
	body    string
}

// ReadRetraction finds out which writes are still missing, and makes none.
func ReadRetraction(ctx context.Context, f Forge, wanted Retraction) (PreparedRetraction, error) {
	p := PreparedRetraction{repo: wanted.Repo}
	for _, notice := range wanted.Notices {
		release, err := optional(f.PublishedRelease(ctx, wanted.Repo, notice.Tag))
		if err != nil {
			return p, err
		}
		if release != nil && !strings.HasPrefix(strings.TrimSpace(release.Body), retractedMarker) {
			body := retractedMarker + "\n" + notice.Markdown + "\n" + release.Body
			p.writes = append(p.writes, retractionWrite{Step{Action: MarkRetracted, Tag: notice.Tag, URL: release.URL}, release.ID, body})
		}
	}
	for _, floating := range wanted.Floating {
		tag, err := optional(f.Tag(ctx, wanted.Repo, floating.Name))
		if err != nil {
			return p, err
		}
		if tag != nil && tag.Commit != floating.Commit {
			p.writes = append(p.writes, retractionWrite{Step: Step{Action: MoveFloating, Tag: floating.Name, Commit: floating.Commit}})
		}
	}
	if wanted.Latest == "" {
		return p, nil
	}
	latest, err := optional(f.LatestRelease(ctx, wanted.Repo))
	if err != nil || latest == nil || !slices.ContainsFunc(wanted.Notices, func(notice Notice) bool { return notice.Tag == latest.Tag }) {
		return p, err
	}
	good, err := f.PublishedRelease(ctx, wanted.Repo, wanted.Latest)
	p.writes = append(p.writes, retractionWrite{Step: Step{Action: MarkLatest, Tag: good.Tag, URL: good.URL}, release: good.ID})
	return p, err
}

// Plan tells what Apply would do.
func (p PreparedRetraction) Plan() (summary Summary) {
	for _, write := range p.writes {
		summary.Steps = append(summary.Steps, write.Step)
	}
	return summary
}

// Apply makes the writes. One that the forge refuses stops no other. With an error come the writes made before it.
func (p PreparedRetraction) Apply(ctx context.Context, f Forge) (applied Applied, err error) {
	for _, write := range p.writes {
		switch write.Action {
		case MarkRetracted:
			_, err = f.EditRelease(ctx, p.repo, write.release, write.body)
		case MoveFloating:
			_, err = f.MoveTag(ctx, p.repo, forge.Tag{Name: write.Tag, Commit: write.Commit})
		case MarkLatest:
			err = f.MarkLatest(ctx, p.repo, write.release)
		}
		switch {
		case err == nil:
			applied.summary.Steps = append(applied.summary.Steps, write.Step)
		case errors.Is(err, errors.ErrUnsupported): // the forge alone decides which is the latest
		case forge.IsRefusal(err):
			applied.refused = append(applied.refused, Refusal{write.Step, err})
		default:
			return applied, err
		}
	}
	return applied, nil
}
