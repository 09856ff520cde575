package followup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/schema"
)

// discovery is what an org entry finds.
type discovery struct {
	repositories []forge.Repository
	failed       bool
}

func (l *destinationList) addDiscovered(ctx context.Context, t task) {
	found, excepted := l.discover(ctx, t.entry), t.entry.Except
	if NeedsSchedule(t.Unit) && len(found.repositories) > 0 {
		var err error
		if excepted, err = l.followRenames(ctx, t, found.repositories); err != nil {
			found = l.failedDiscovery(t.entry, err)
		}
	}
	if found.failed {
		l.unlisted = append(l.unlisted, t)
	}
	for _, repository := range found.repositories {
		name := repository.Repo.String()
		if !slices.ContainsFunc(excepted, func(other string) bool { return strings.EqualFold(other, name) }) {
			l.add(&destination{name: name, repository: repository, discovered: true, forge: l.audience.Downstream}, t)
		}
	}
}

func (l *destinationList) discover(ctx context.Context, entry schema.Consumer) discovery {
	key := [2]string{strings.ToLower(entry.Org), entry.Topic}
	if found, done := l.found[key]; done {
		return found
	}
	found, err := l.audience.Downstream.Discover(ctx, entry.Org, entry.Topic)
	if l.found[key] = (discovery{repositories: found}); err != nil {
		l.found[key] = l.failedDiscovery(entry, err)
	} else if len(found) == 0 {
		l.warnings.Add(entry.At("org"), "no-consumers", "this entry finds no repository", "check the topic, and that the token can see the repositories")
	}
	return l.found[key]
}

func (l *destinationList) failedDiscovery(entry schema.Consumer, err error) discovery {
	l.failures = append(l.failures, Consumer{Name: entry.Org + "/*", Wave: waveOf(entry), private: true}.withError(err))
	return discovery{failed: true}
}

// followRenames keeps an org entry from taking a repository that the config lists or excepts under an earlier name, and so from
// opening it in another wave or merging there. It returns the entry's exceptions by their present names.
func (l *destinationList) followRenames(ctx context.Context, t task, found []forge.Repository) (excepted []string, _ error) {
	read := func(d *destination) (err error) {
		isSame := func(other forge.Repository) bool { return other.Repo.Is(d.repository.Repo) }
		if d.folder != "" || d.isRead() || slices.ContainsFunc(found, isSame) {
			return nil
		}
		repository, err := d.forge.Repository(ctx, d.repository.Repo)
		if err == nil {
			d.repository = repository
		} else if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrPermission) { // then no discovery finds it either
			return nil
		}
		return err
	}
	for _, d := range l.destinations {
		if err := read(d); err != nil {
			return nil, err
		}
		if key := repositoryKey(d.repository.Repo.String(), d.branch); d.folder == "" && l.byKey[key] == nil {
			l.byKey[key] = d
		}
	}
	for _, name := range t.entry.Except {
		d := l.named(schema.Consumer{Repo: name})
		if err := read(d); err != nil {
			return nil, err
		}
		excepted = append(excepted, d.repository.Repo.String())
	}
	return excepted, nil
}
