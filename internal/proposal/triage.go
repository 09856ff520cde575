package proposal

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// addTriage adds the labels and reviewers that the forge will take. It warns of the others, and notes in the marker that they
// were tried, so that they are next tried when the pull request changes.
func (w *work) addTriage(ctx context.Context, f Forge, report *Report) error {
	var refusals []string
	for _, kind := range []struct {
		names []string
		only  func([]string) forge.Triage
	}{
		{w.triage.Labels, func(names []string) forge.Triage { return forge.Triage{Labels: names} }},
		{w.triage.Reviewers, func(names []string) forge.Triage { return forge.Triage{Reviewers: names} }},
	} {
		refused, err := addEach(kind.names, func(names []string) error { return f.Triage(ctx, w.repo, report.Pull.Number, kind.only(names)) })
		if err != nil {
			return err
		}
		refusals = append(refusals, refused...)
	}
	if len(refusals) == 0 {
		return nil
	}
	report.Warnings = append(report.Warnings, refusals...)
	return w.note(ctx, f, report.Pull, "refused="+digestOfTriage(w.request.Triage))
}

// addEach adds all names at once or else one by one, since a forge refuses a whole request for one bad name.
func addEach(names []string, add func([]string) error) (refusals []string, _ error) {
	if len(names) > 1 {
		if err := add(names); !forge.IsRefusal(err) {
			return nil, err
		}
	}
	for one := range slices.Chunk(names, 1) {
		if err := add(one); forge.IsRefusal(err) {
			refusals = append(refusals, err.Error())
		} else if err != nil {
			return refusals, err
		}
	}
	return refusals, nil
}

func digestOfTriage(t forge.Triage) string {
	return digest(digest(t.Labels...), digest(t.Reviewers...))
}
