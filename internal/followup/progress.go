package followup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// evidence is what a progress rests on, weakest first.
type evidence int

const (
	unread      evidence = iota
	fromMarker           // a pull request's marker, and the ids of the base's files
	fromFiles            // the pins on the base
	fromHistory          // those, and the commits that changed their files
)

// progress is which versions a consumer has, and since when.
type progress struct {
	evidence evidence
	lacking  lacking
	arrivals []arrival
	// state says why it lacks the latest version, to follow its name.
	state string
}

// lacking is the pins that are behind the latest version. One with no version stands for pins that could not be read.
type lacking []pin.Pin

var lacksAll = lacking{{}}

// arrival is a merge or a commit that moved pins, or may have.
type arrival struct {
	at     time.Time
	before lacking
}

// lackingIn keeps only the versions of the pins: a run holds these for every consumer.
func lackingIn(result pin.Result) (behind lacking) {
	if len(result.Pins) == 0 && len(result.Problems) > 0 {
		return lacksAll
	}
	for _, p := range result.Pins {
		if p.Moved() || p.Reason == pin.NoCommit || p.Reason == pin.WorkflowDenied || p.Reason == pin.Stable {
			behind = append(behind, pin.Pin{Old: p.Old, Version: p.Version, Floats: p.Floats})
		}
	}
	return behind
}

// has reports whether each pin has a version or a newer one, or would not move to it.
func (l lacking) has(version *semver.Version) bool {
	return !slices.ContainsFunc(l, func(p pin.Pin) bool {
		return p.Version == nil || p.Version.LessThan(version) && !pin.Admits(p, version) && (versiontag.IsStable(version) || !versiontag.IsStable(p.Version))
	})
}

// vouchesFor is has, for the sake of a later wave. A retracted version vouches for none, as its fault may be in an earlier one too.
func (l lacking) vouchesFor(version *semver.Version, retractions versiontag.Retractions) bool {
	return l.has(version) && !slices.ContainsFunc(l, func(p pin.Pin) bool { return !p.Floats && retractions.Has(p.Version) })
}

// since is when the consumer got a version that it has. It is zero if that is long ago, or if no pin had to move.
func (p progress) since(version *semver.Version, retractions versiontag.Retractions) (last time.Time) {
	for _, a := range p.arrivals {
		if !a.before.vouchesFor(version, retractions) && a.at.After(last) {
			last = a.at
		}
	}
	return last
}

// after is the progress once a move has reached the base.
func (p progress) after(m move, at time.Time, from evidence) progress {
	stayed := lackingIn(pin.Result{Pins: slices.DeleteFunc(slices.Clone(m.Pins), pin.Pin.Moved)})
	return progress{
		evidence: from, lacking: append(stayed, pin.Pin{Version: m.task.Version}), state: notYet,
		arrivals: append(p.arrivals, arrival{at, p.lacking}),
	}
}

// foresee lets a dry run's later waves go by a merge or an edit that it has not made. No read could tell them more.
func (b *bumper) foresee(c Consumer, m move) Consumer {
	if !b.forStatus {
		c.progress = c.progress.after(m, b.options.Now(), fromHistory)
	}
	return c
}

const notYet = "does not have it yet"

func progressOf(behind lacking, past proposal.Past, from evidence) progress {
	p := progress{evidence: from, lacking: behind, state: notYet}
	for _, pull := range past {
		if pull.State == forge.Merged {
			p.arrivals = append(p.arrivals, arrival{pull.MergedAt, lacking{{Version: pull.From}}})
		}
	}
	switch {
	case len(behind) > 0 && behind[0].Version == nil:
		p.state = "has a file that cannot be read"
	case past.Open() != nil:
		p.state = hasOpen(past.Open().Pull)
	case len(past) == 0:
	case past[0].Refused:
		p.state = fmt.Sprintf("declined %s in #%d", past[0].Version, past[0].Number)
	case past[0].State == forge.Merged && !behind.has(past[0].Version):
		p.state = fmt.Sprintf("merged #%d, and has an older version again", past[0].Number)
	}
	return p
}

func hasOpen(pull forge.Pull) string { return fmt.Sprintf("has #%d open", pull.Number) }

// progressIn returns what a result tells of a consumer's progress. One that could not be read lacks every version.
func progressIn(c Consumer) progress {
	switch {
	case c.Outcome == Archived || c.Outcome == Empty:
		return progress{evidence: fromHistory}
	case c.Err != nil && c.progress.evidence == unread:
		return progress{evidence: fromHistory, lacking: lacksAll, state: "cannot be read"}
	}
	return c.progress
}

// readProgress reads a consumer for the sake of a later wave, and writes nothing.
func (b *bumper) readProgress(ctx context.Context, at *contents, t task, from evidence) (p progress, err error) {
	m, err := b.makeMove(ctx, at, t)
	if err != nil {
		return progress{}, err
	}
	var past proposal.Past
	if at.folder == "" {
		if past, err = proposal.ReadPast(ctx, at.forge, at.repository.Repo, b.audience.proposalID(at, t), nil); err != nil {
			return progress{}, err
		}
	}
	if p = progressOf(lackingIn(m.Result), past, max(from, fromFiles)); from < fromHistory {
		return p, nil
	}
	var files []string
	for _, found := range m.Pins {
		if found.Moved() || slices.Contains([]pin.Reason{pin.Current, pin.Newer, pin.Admitted, pin.NoCommit, pin.Stable}, found.Reason) {
			files = append(files, found.File)
		}
	}
	for _, file := range slices.Compact(files) {
		arrivals, err := b.readArrivals(ctx, at, m, file)
		if err != nil {
			return progress{}, err
		}
		p.arrivals = append(p.arrivals, arrivals...)
	}
	return p, nil
}

// readArrivals gives each change to a pinned file that is younger than the soak, with the pins that the file had before it.
func (b *bumper) readArrivals(ctx context.Context, at *contents, m move, file string) (arrivals []arrival, _ error) {
	if at.folder != "" {
		changed, err := lastChange(ctx, string(at.folder), file)
		return []arrival{{changed, lacksAll}}, err
	}
	commits, err := at.forge.FileHistory(ctx, at.repository.Repo, at.base.Commit.SHA, file)
	if err != nil {
		return nil, err
	}
	for i, commit := range commits {
		if b.options.Now().Sub(commit.Time) >= m.task.Unit.FollowUps.Soak {
			break
		}
		before := lacksAll
		if len(commit.Parents) > 0 && i < forge.MaxFileHistory-1 { // what came before the last one is not listed
			if before, err = lackingAt(ctx, at, m, commit.Parents[0], file); err != nil {
				return nil, err
			}
		}
		arrivals = append(arrivals, arrival{commit.Time, before})
	}
	return arrivals, nil
}

// lackingAt finds a file's pins as they were at a commit, among the other files as they are now.
func lackingAt(ctx context.Context, at *contents, m move, commit, file string) (lacking, error) {
	content, err := at.forge.File(ctx, at.repository.Repo, commit, file)
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	then := *at
	then.files = pin.Files{file: content}
	for name, content := range at.files {
		if name != file {
			then.files[name] = content
		}
	}
	m.goal.Covers = func(name string) bool { return name == file }
	result, err := then.bump(ctx, m.task.rules, m.goal)
	if len(content) == 0 || len(result.Pins) == 0 {
		return lacksAll, err
	}
	return lackingIn(result), err
}

// lastChange is the time of a file's last commit or, if git does not have it as it is, the time at which it was written.
func lastChange(ctx context.Context, folder, file string) (time.Time, error) {
	if checkout, notACheckout := git.Open(ctx, folder); notACheckout == nil {
		modified, err := checkout.Modified(ctx, "HEAD")
		if commit := git.LastChange(ctx, checkout, checkout.FromTop(file)); err == nil && commit != "" && !slices.Contains(modified, checkout.FromTop(file)) {
			return git.CommittedAt(ctx, checkout, commit)
		}
	}
	info, err := os.Stat(filepath.Join(folder, filepath.FromSlash(file)))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
